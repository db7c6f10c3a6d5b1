"""Plan Spark: choose its master, translate the settings, and refuse what cannot run there."""

import os
from collections.abc import Mapping, Sequence

from sparkmr import conf_files, masters
from sparkmr.errors import UsageError, disk_encryption_refused, spark_connect_refused
from sparkmr.plan.spark_plan import SparkPlan, Translation
from sparkmr.planner.input_files import is_pipe
from sparkmr.planner.jvm_reuse import keeps_jvm
from sparkmr.planner.output_folder import output_path
from sparkmr.planner.sources import input_paths
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings


def plan_spark(
    settings: Settings, submit_options: Sequence[str] | None, *, may_submit: bool
) -> SparkPlan:
    """Plan how Spark runs.

    `submit_options` are those of spark-submit.sh, if it was used. If `may_submit`, a job for YARN
    goes through spark-submit in any case.
    """
    master = _choose_master(settings, default="local[*]" if submit_options is None else "yarn")
    if settings.is_given(table.PREVIEW):
        master, submit_options = "local[*]", None
    elif submit_options is not None:
        if output_path(settings) is None and not settings[table.EXPLAIN]:
            raise UsageError("-output is required under spark-submit, which merges the two streams")
    elif may_submit and master == "yarn":
        submit_options = ()

    if conf_files.sandbox_jar() and not masters.on_this_machine(master):
        raise UsageError(
            f"the sandbox's HDFS is on this machine alone, so a job cannot run on {master}",
            hint="drop -master or -jt, or use a shell in which the sandbox is not active",
        )

    properties, default_properties = settings.for_spark(master)
    properties["spark.master"] = _with_attempts(master, settings.get(table.MAX_FAILURES))
    if submit_options is None:
        properties.pop("spark.submit.deployMode", None)  # This process cannot move to the cluster.
        if not settings.is_given(table.APP_NAME):
            properties["spark.app.name"] = "sparkmr"
    else:
        _check_submission(settings, master)
    if settings[table.DEPLOY_MODE] != "cluster":
        # The driver outlives the application's master, so a second attempt repeats nothing.
        default_properties.pop("spark.yarn.maxAppAttempts", None)

    return SparkPlan(
        master=master,
        master_is_default=not settings.is_given(table.MASTER),
        submit_options=None if submit_options is None else tuple(submit_options),
        properties=properties,
        secrets=settings.secrets,
        default_properties=default_properties,
        hadoop_properties=_hadoop_properties(settings.properties, properties),
        yarn_tags=settings.get(table.YARN_TAGS),
        default_fs=settings.get(table.DEFAULT_FS),
        task_memory=_task_memory(settings),
        user_sets_executor_memory=settings.is_from_user("spark.executor.memory"),
        java_options=_java_options(settings),
        needs_conf_folder=master == "yarn" and _is_named_by_flags_alone(settings),
        environment=_environment(settings),
        verbose=settings[table.VERBOSE],
        keeps_jvm=submit_options is None and keeps_jvm(settings, master, properties),
        translations=_translations(settings, default_properties),
    )


def refuse_unsupported(settings: Settings, master: str) -> None:
    """Raise UsageError for a Spark that a job cannot run on."""
    ways_to_connect = {
        f"-master {master}": master.startswith("sc://"),
        "spark.remote": settings.is_given(table.SPARK_CONNECT),
        "SPARK_REMOTE": "SPARK_REMOTE" in os.environ,
        "SPARK_CONNECT_MODE_ENABLED": "SPARK_CONNECT_MODE_ENABLED" in os.environ,
    }
    for way, is_used in ways_to_connect.items():
        if is_used:
            raise spark_connect_refused(f"{way} asks for")
    if settings[table.ENCRYPTS_DISK]:
        raise disk_encryption_refused()


def _choose_master(settings: Settings, default: str) -> str:
    master = settings.get(table.MASTER) or default
    if tracker := settings.get(table.JOB_TRACKER):
        agree = masters.on_this_machine(master) if tracker == "local" else master == "yarn"
        if not agree:
            raise UsageError(f"-jt {tracker} and -master {master} disagree")
    return master


def _with_attempts(master: str, attempts: int | None) -> str:
    """Add the number of attempts to a local master's URL, the only place where Spark reads it.

    >>> _with_attempts("local[*]", 3), _with_attempts("local", 3), _with_attempts("yarn", 3)
    ('local[*,3]', 'local[1,3]', 'yarn')
    """
    if attempts is None or not masters.is_local(master) or "," in master:
        return master
    threads = master.removeprefix("local").strip("[]") or "1"
    return f"local[{threads},{attempts}]"


def _check_submission(settings: Settings, master: str) -> None:
    """Refuse what cannot work through spark-submit."""
    if settings[table.DEPLOY_MODE] == "cluster":
        _check_cluster_mode(settings, master)
    # A site's own spark-submit may set HADOOP_CONF_DIR in its spark-env.sh.
    is_configured = conf_files.hadoop_conf_dir() or conf_files.site_spark_submit()
    if master == "yarn" and not is_configured and not settings.is_given(table.RESOURCE_MANAGER):
        raise UsageError(
            "no YARN cluster is configured",
            hint="set HADOOP_CONF_DIR, give -jt HOST:PORT, or run on a local master",
        )


def _check_cluster_mode(settings: Settings, master: str) -> None:
    """Refuse what cannot work with the driver on another machine."""
    hint = "use --deploy-mode client, or YARN and files on the cluster"
    if master != "yarn":
        message = f"sparkmr's cluster mode is for YARN alone, and not for {master}"
        raise UsageError(message, hint=hint)
    if not settings[table.WAITS_FOR_JOB]:
        raise UsageError(
            "unless spark-submit waits for the job, its exit status is not the job's",
            hint="give -D spark.yarn.submit.waitAppCompletion=true",
        )
    if any(map(is_pipe, input_paths(settings))):
        message = "in cluster mode the driver cannot read this machine's standard input"
        raise UsageError(message, hint=hint)
    if output_path(settings) is None and not settings[table.EXPLAIN]:
        message = "in cluster mode the driver cannot write to this machine's standard output"
        raise UsageError(message, hint=hint)


def _is_named_by_flags_alone(settings: Settings) -> bool:
    return settings.is_given(table.RESOURCE_MANAGER) and not conf_files.hadoop_conf_dir()


def _hadoop_properties(job: Mapping[str, str], spark: Mapping[str, str]) -> dict[str, str]:
    hadoop = {name: text for name, text in job.items() if not name.startswith("spark.")}
    for name, text in spark.items():
        if name.startswith("spark.hadoop."):
            hadoop[name.removeprefix("spark.hadoop.")] = text
    # The plan gives Hadoop its own paths and formats: a hidden folder, say, or a class for `orc`.
    for setting in (table.INPUT, table.INPUT_FORMAT, table.OUTPUT, table.OUTPUT_FORMAT):
        hadoop.pop(str(setting.name), None)
    return hadoop


def _task_memory(settings: Settings) -> int | None:
    if table.MEMORY_OVERHEAD.name in settings.properties:
        return None  # Spark's own property is for a whole executor, and takes precedence.
    sizes = [settings.get(table.MAP_MEMORY), settings.get(table.REDUCE_MEMORY)]
    return max((size for size in sizes if size is not None), default=None)


def _java_options(settings: Settings) -> str:
    rows = (table.DEFAULT_JAVA_OPTIONS, table.DRIVER_JAVA_OPTIONS)
    return " ".join(settings.get(row) or "" for row in rows)


def _environment(settings: Settings) -> dict[str, str]:
    variables = {}
    if token_file := settings.get(table.TOKEN_FILE):
        variables["HADOOP_TOKEN_FILE_LOCATION"] = os.path.abspath(token_file)
    if jar := conf_files.sandbox_jar():
        entries = [str(jar), os.environ.get("SPARK_DIST_CLASSPATH")]
        variables["SPARK_DIST_CLASSPATH"] = os.pathsep.join(filter(None, entries))
    return variables


def _translations(settings: Settings, ours: Mapping[str, str]) -> tuple[Translation, ...]:
    """List each row of the table that has a value and a Spark property."""
    translations = []
    for name, row in table.BY_NAME.items():
        if not row.spark:
            continue
        spark_name = row.spark.format(name=name)
        in_spark = settings.spark_value(spark_name)
        if name in settings.properties:
            given = f"{name}={settings.properties[name]}"
        elif row.default and in_spark is None:
            given = f"{name}={row.default} (default)"
            in_spark = ours[spark_name]
        elif row.default:
            given = f"{name} (set in Spark)"
        else:
            continue
        translations.append(Translation(given, f"{spark_name}={in_spark}"))
    return tuple(translations)
