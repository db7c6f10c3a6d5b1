import pytest

from sparkmr import UsageError
from tests.conftest import plan_of

CLUSTER = ["-jt", "rm:8032", "-output", "out"]


@pytest.fixture
def spark_of(here, no_site):
    here(text="a\n")
    return lambda *words, **options: plan_of("-input", "text", *words, **options).spark


def test_who_starts_the_driver(spark_of):
    assert spark_of(may_submit=True).submit_options is None
    assert spark_of(*CLUSTER).submit_options is None
    assert spark_of(*CLUSTER, may_submit=True).submit_options == ()
    assert spark_of(*CLUSTER, submit_options=["-v"]).submit_options == ("-v",)


def test_spark_submit_defaults_to_yarn_and_its_master_loses_to_the_flag(spark_of):
    named = {"spark.hadoop.yarn.resourcemanager.address": "rm:8032"}
    assert spark_of("-output", "o", submit_options=[], spark_submit=named).master == "yarn"
    given = {"submit_options": [], "spark_submit": {"spark.master": "local[1]"}}
    assert spark_of("-output", "o", **given).master == "local[1]"
    assert spark_of("-output", "o", "-master", "local[3]", **given).master == "local[3]"


@pytest.mark.parametrize(
    ("words", "layers"),
    [
        (["-D", "mapred.reduce.max.attempts=3"], {}),
        (["-D", "spark.task.maxFailures=3"], {"site": {"spark.task.maxFailures": "9"}}),
        ([], {"spark_submit": {"spark.task.maxFailures": "3"}}),
    ],
)
def test_attempts_go_into_a_local_masters_url(spark_of, words, layers):
    assert spark_of(*words, **layers).properties["spark.master"] == "local[*,3]"


def test_hadoops_memory_is_for_each_core_and_sparks_is_not(spark_of):
    hadoop = ["-D", "mapreduce.map.memory.mb=100", "-D", "mapreduce.reduce.memory.mb=200"]
    assert spark_of(*hadoop).task_memory == 200
    assert spark_of(*hadoop, "-D", "spark.executor.memoryOverhead=1g").task_memory is None


def test_hadoop_gets_the_jobs_properties_with_a_flag_winning(spark_of):
    words = ["-D", "own=1", "-D", "spark.hadoop.a=2", "-D", "spark.hadoop.fs.defaultFS=x:/"]
    properties = spark_of(*words, "-fs", "local", "-D", "spark.b=3").hadoop_properties
    assert {"own": "1", "a": "2", "fs.defaultFS": "file:///"}.items() <= properties.items()
    assert not any(name.startswith("spark.") for name in properties)


@pytest.mark.parametrize(
    ("words", "options", "said"),
    [
        (["-jt", "local", "-master", "yarn"], None, "disagree"),
        (["-master", "yarn"], None, "no YARN cluster is configured"),
        (["-master", "local"], [], "-output is required"),
        (
            ["-master", "local", "-output", "o", "-D", "spark.submit.deployMode=cluster"],
            [],
            "cluster mode is for YARN alone",
        ),
    ],
)
def test_refusals(spark_of, words, options, said):
    with pytest.raises(UsageError, match=said):
        spark_of(*words, submit_options=options, may_submit=True)


@pytest.mark.parametrize(
    ("words", "variable", "said"),
    [
        (["-master", "sc://host"], None, "Spark Connect"),
        (["-D", "spark.remote=sc://host"], None, "Spark Connect"),
        ([], "SPARK_REMOTE", "Spark Connect"),
        ([], "SPARK_CONNECT_MODE_ENABLED", "Spark Connect"),
        (["-D", "spark.io.encryption.enabled=true"], None, "spills records in the clear"),
    ],
)
def test_what_cannot_be_supported_is_refused_by_name(
    offline, here, monkeypatch, words, variable, said
):
    here(text="a\n")
    if variable:
        monkeypatch.setenv(variable, "sc://host")
    result = offline("-input", "text", *words)
    assert result.code == 2 and said in result.err
    if not words:
        assert offline("-input", "text", "-preview", 1).code == 0


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["-master", "k8s://host"], "cluster mode is for YARN alone"),
        (["-jt", "rm:1", "-D", "spark.yarn.submit.waitAppCompletion=false"], "exit status"),
    ],
)
def test_what_cluster_mode_refuses(no_site, words, said):
    given = ["-input", "hdfs:/in", "-output", "out", "-D", "spark.submit.deployMode=cluster"]
    with pytest.raises(UsageError, match=said):
        plan_of(*given, *words, submit_options=[])
