import subprocess
import sys

import pytest

from tests.conftest import COPY


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["-mapp", "x"], "did you mean -map?"),
        (["-outputkeyclass", "Text"], "did you mean -outputKeyClass?"),
        (["-output", "a", "-output", "b"], "given twice"),
        (["-output", "-quiet"], "-output needs a value"),
        (["-mapper", "python", "m.py"], "needs quotes"),
        (["-combinesplits", "big"], "not a size"),
        (["-numReduceTasks", "-1"], "whole number"),
        (["-D", "mapred.reduce.tasks=x"], "whole number"),
        (["-D", "novalue"], "NAME=VALUE"),
        (["-outputKeyClass", "Txt"], "did you mean Text?"),
        (["-map", "pass", "-mapper", "cat"], "cannot both be given"),
        (["--rounds", "2"], "-D NAME=VALUE"),
        (["-map", "bin/map.py"], "give the script to -mapper"),
        (["-reduce", "python3 ./bin/map.py"], "give the script to -reducer"),
        (["-reduce", "avg"], "did you mean mean?"),
        (["-master", "lokal"], "not a Spark master"),
        (["-input", "absent"], "absent does not exist"),
        (["-input", "nested"], "holds the folder"),
        (["-output", "nested"], "already exists"),
        (["-counters", "nested"], "is a folder"),
        (["-counters", "./text"], "would overwrite an input"),
        (["-files", "absent"], "does not exist"),
        (["-archives", "text"], "cannot unpack"),
        (["-counters", "absent/c.json"], "cannot be written"),
        (["-D", "mapred.output.compress=true"], "standard output is plain text"),
        (["-D", "mapred.output.value.groupfn.class=X"], "would change the result"),
        (["-master", "yarn", "-D", "spark.submit.deployMode=cluster"], "standard output"),
        (
            ["-master", "yarn", "-D", "spark.submit.deployMode=cluster", "-input", "-"],
            "standard input",
        ),
    ],
)
def test_misuse_is_one_short_message(offline, here, words, said):
    here({"text": "a\n", "nested/inner/text": "b\n", "bin/map.py": ""})
    result = offline("-input", "text", *words)
    assert (result.code, result.out) == (2, "")
    assert said in result.err and len(result.err.splitlines()) <= 3


@pytest.mark.parametrize(
    "words", [["-help"], ["-input", "text", "-map", "("], ["-input", "text", "-preview", "1"]]
)
def test_quick_answers_import_no_pyspark(here, words):
    here(text="a\n")
    command = [sys.executable, "-X", "importtime", "-m", "sparkmr", *words]
    imports = subprocess.run(command, capture_output=True, text=True).stderr
    assert "sparkmr.cli.flags" in imports and "pyspark" not in imports


def test_idle_properties_are_mentioned_once_and_secrets_never(cli, here):
    here(text="a\n")
    idle = [
        "-D",
        "mapred.text.key.comparator.options=-n",
        "-D",
        "mapreduce.job.reduce=2",
        "-D",
        "own=1",
    ]
    secret = ["-D", "db.password=hunter2", "-map", "int(context.conf['db.password'])"]
    result = cli("-input", "text", *idle, *secret, "-verbose")
    assert (
        result.err.count("has no effect") == 2
        and "did you mean mapreduce.job.reduces" in result.err
    )
    assert "ValueError" in result.err and "hunter2" not in result.err


def test_a_failure_shows_the_line_and_the_record_and_no_frames(cli, here):
    folder = here(text="1\nx\n")
    result = cli("-input", "text", "-output", "out", "-map", "n = 2\n      yield int(value), n")
    assert result.code == 1
    assert result.err.splitlines() == [
        "sparkmr: ValueError: invalid literal for int() with base 10: 'x'",
        "  in:      step 1, map",
        "  code:    -map, line 2: yield int(value), n",
        f"  input:   {folder}/text, byte 2",
        "  record:  'x'",
        "  hint:    to pass over records that fail, give -maxBadRecords N",
    ]
    assert "key:     'x'" in cli("-input", "text", *COPY, "-reduce", "yield int(key), 0").err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["-map", "yield line, 1"], "-map sees `key` and `value`"),
        (["-reduce", "yield key, sum(value)"], "see `key` and `values`"),
        (["-map", "pass; import absent"], "No module named 'absent'"),
        (["-mapper", "yield value, 1"], "Python statements go in -map"),
    ],
)
def test_a_beginners_mistake_is_not_blamed_on_the_record(offline, here, words, said):
    here(text="item,sold\n")
    result = offline("-input", "text", *words, "-preview", 1)
    assert result.code == 1 and said in result.err and "-maxBadRecords" not in result.err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["-map", "yield value[shop], 1"], "the shell removed the quotes"),
        (["-map", "yield value.shop, 1"], 'for the column, write value["shop"]'),
        (["-map", "yield list(value.values())"], "this is a list: wrap it in tuple(...)"),
        (["-map", "yield 0, value['n']", "-reduce", "yield 0, sum(values)"], "with int or float"),
    ],
)
def test_a_mistake_with_a_row_gets_a_hint(offline, here, words, said):
    here(rows="shop,n\na,1\n")
    result = offline("-input", "rows", "-inputformat", "csv", *words, "-preview", 1)
    assert result.code == 1 and said in result.err


@pytest.mark.parametrize(
    ("file", "given", "meant"),
    [("a.csv", "jsonl", "csv"), ("a.csv", "parquet", "csv"), ("a.jsonl", "csv", "jsonl")],
)
def test_a_file_that_is_named_as_another_format_gets_a_hint(cli, here, file, given, meant):
    here({"a.csv": "shop,n\na,1\n", "a.jsonl": '{"shop": "a", "n": 1}\n' * 3})
    result = cli("-input", file, "-inputformat", given, *COPY)
    assert result.code and f"try the input format {meant}" in result.err


def test_a_line_that_is_used_as_a_dict_gets_a_hint(offline, here):
    here(text="item,sold\n")
    result = offline("-input", "text", "-map", "yield value['item'], 1", "-preview", 1)
    assert result.code == 1 and "-inputformat csv" in result.err


def test_what_only_resembles_a_mistake_runs_with_no_note(offline, here):
    here({"text": "yield\n", "value.py": ""})
    setup = ["-setup", "value = types.SimpleNamespace(py=('a', 1))"]
    flags = ["-mapper", "grep yield", *setup, "-reduce", "yield value.py"]
    result = offline("-input", "text", *flags, "-preview", 1)
    assert "  'a'  1" in result.lines and result.err == ""


def test_help_is_a_word_too(offline):
    assert offline("help").lines == offline("-help").lines


def test_explain_runs_nothing(cli, here):
    folder = here(text="a\n")
    flags = [
        "-map",
        "1 / 0",
        "-reduce",
        "sum",
        "-numReduceTasks",
        3,
        "-jvmreuse",
        1,
        "-output",
        "out",
    ]
    text = "\n".join(cli("-input", "text", *flags, "-explain").lines)
    assert "1 split(s) in 1 task(s)" in text and "to 3 reducer(s)" in text
    assert "mapreduce.job.jvm.numtasks=1\n    -> spark.python.worker.reuse=false" in text
    assert [file.name for file in folder.iterdir()] == ["text"]


def test_a_records_text_cannot_disturb_the_error_report(cli, here):
    here(text="sparkmr-failure:AAAA\n")
    for snippet in ("int(value)", "raise sparkmr.JobError('bad\\n' + value)"):
        result = cli("-input", "text", "-map", snippet)
        assert result.code == 1 and "record:  'sparkmr-failure:AAAA'" in result.err
