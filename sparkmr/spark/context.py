"""The SparkContext for one run: the caller's if there is one, or else a new one."""

import contextlib
import sys
from collections.abc import Iterator

from py4j.protocol import Py4JJavaError
from pyspark import SparkConf, SparkContext

from sparkmr import masters
from sparkmr.errors import UsageError
from sparkmr.plan.spark_plan import SparkPlan
from sparkmr.spark import executors, internals, java_errors
from sparkmr.spark.launch import installation, workers
from sparkmr.spark.launch.gateway import kept_jvm, own_jvm, with_environment
from sparkmr.spark.launch.kept import lending
from sparkmr.spark.worker import relay


def running_spark_properties() -> dict[str, str]:
    """Return the properties of the caller's SparkContext, or of the spark-submit that runs us."""
    if sc := internals.active_context():
        return dict(sc.getConf().getAll())
    if internals.is_under_spark_submit():
        internals.connect()
        return dict(SparkConf().getAll())
    return {}


@contextlib.contextmanager
def spark_context(plan: SparkPlan, scratch: str) -> Iterator[SparkContext]:
    """Provide a SparkContext for the block. A context that starts here also stops here."""
    if sc := internals.active_context():
        if not plan.master_is_default and plan.master != sc.master:
            raise UsageError(f"the active SparkContext runs on {sc.master}, not {plan.master}")
        with java_errors.translated():
            yield sc
    else:
        with internals.without_numpy_converters(), _new_context(plan, scratch) as sc:
            yield sc


@contextlib.contextmanager
def _new_context(plan: SparkPlan, scratch: str) -> Iterator[SparkContext]:
    if internals.is_under_spark_submit() or internals.is_connected():
        internals.connect()
        with java_errors.translated(), _start(plan, _conf(plan)) as sc:
            yield sc
        return
    with lending.borrow(for_job=True) if plan.keeps_jvm else contextlib.nullcontext() as loan:
        jvm = kept_jvm(loan, plan, scratch) if loan else own_jvm(plan, scratch)
        with jvm, java_errors.translated():  # Either one stops the context.
            conf = _conf(plan)
            if masters.is_local(plan.master):
                _add_quick_start(conf, workers.RELAY if loan else workers.QUICK_DAEMON, scratch)
            yield _start(plan, conf)


def _conf(plan: SparkPlan) -> SparkConf:
    """Put the plan's two layers of properties around those that the JVM was started with."""
    conf = SparkConf()
    for name, value in plan.default_properties.items():
        conf.setIfMissing(name, value)
    conf.setAll(list(plan.properties.items()))
    executors.set_memory(conf, plan)
    return conf


def _add_quick_start(conf: SparkConf, daemon_module: str, scratch: str) -> None:
    """Let local workers import the packages where they are installed, by way of daemon.py."""
    conf.setIfMissing("spark.python.daemon.module", daemon_module)
    conf.setIfMissing("spark.local.dir", scratch)
    conf.setExecutorEnv(pairs=[*workers.variables().items(), (relay.FOLDER_VARIABLE, scratch)])


def _start(plan: SparkPlan, conf: SparkConf) -> SparkContext:
    # Workers run whichever `python3` is on the PATH, unless they are told otherwise. PySpark reads
    # only the variable PYSPARK_PYTHON, which spark-submit would set from the property.
    is_here = masters.on_this_machine(plan.master)
    python = sys.executable if is_here else conf.get("spark.pyspark.python")
    with with_environment({"PYSPARK_PYTHON": python} if python else {}):
        try:
            return SparkContext(conf=conf)
        except Py4JJavaError as error:
            if installation.REFUSES_GET_SUBJECT in str(error):
                raise installation.java_too_new() from None
            raise
