import pytest

from sparkmr import UsageError
from sparkmr.cli.flags import parse_flags, parse_submit_options
from sparkmr.settings import table


def test_spellings():
    words = ["--input", "a", "b", "-input=c", "-", "-Da=1", "--Db=2=3", "-D", "c=4", "-D=d=5"]
    words += ["-files", "x,y", "-files", "z", "-jvmreuse", "-1", "-jvmreuse=-1", "--quiet"]
    words += ["-outputKeyClass", "Text", "-numReduceTasks", "0", "-map", "-x"]
    assert parse_flags(words) == {
        table.INPUT: ("a", "b", "c", "-"),
        table.DEFINE: (("a", "1"), ("b", "2=3"), ("c", "4"), ("d", "5")),
        table.FILES: (("x", "y"), ("z",)),
        table.JVM_REUSE: -1,
        table.QUIET: True,
        table.OUTPUT_KEY_CLASS: "Text",
        table.REDUCERS: 0,
        table.MAP: "-x",
    }


@pytest.mark.parametrize("flag", ["-help", "--help", "-h"])
def test_old_names(flag):
    assert parse_flags([flag]) == {table.HELP: True}


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["-quiet=yes"], "does not take a value"),
        (["-map"], "-map needs a value"),
        (["word"], "unexpected 'word'"),
        (["-preview", "0"], "-preview is '0', not a whole number from 1"),
        (["-Dname"], "not NAME=VALUE"),
        (["--"], "there is no flag"),
    ],
)
def test_misuse(words, said):
    with pytest.raises(UsageError, match=said):
        parse_flags(words)


def test_spark_submits_options():
    words = ["--num-executors", "3", "--conf", "spark.master=local", "-c", "spark.a=b=c", "-v"]
    words += ["--master=yarn", "--deploy-mode", "cluster", "--properties-file", "own.conf"]
    options = parse_submit_options(words)
    assert options.properties == {
        "spark.master": "yarn",
        "spark.a": "b=c",
        "spark.submit.deployMode": "cluster",
    }
    assert options.properties_file == "own.conf"
