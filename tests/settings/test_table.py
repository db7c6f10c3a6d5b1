"""The table of settings against itself, against -help and against the manual."""

import re
from collections import Counter
from importlib import resources

import pytest

from sparkmr import Step, UsageError
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.stock.reducers import STOCK_REDUCERS
from tests.conftest import ROOT, plan_for_pairs, plan_of, settings_of

HELP = resources.files("sparkmr.cli").joinpath("info.txt").read_text()
MANUAL = (ROOT / "docs/command-line.md").read_text()
FLAG = re.compile(r"(?<![\w-])-([A-Za-z]+)\b")
PROPERTY = re.compile(r"(?<![\w./-])(?:mapred|mapreduce|stream|textinputformat)\.[\w.]*\w")


def test_no_flag_or_name_is_in_two_rows():
    flags = [flag for row in table.ALL for flag in (row.flag, *row.old_flags) if flag]
    names = [name for row in table.ALL for name in (row.name, *row.old_names) if name]
    assert [word for word, rows in Counter(flags + names).items() if rows > 1] == []


def test_every_default_is_of_its_rows_type():
    settings = settings_of()
    with_default = [row for row in table.ALL if row.default is not None]
    assert with_default and all(settings[row] is not None for row in with_default)


def test_some_job_consults_every_setting(here, monkeypatch):
    """A row that nothing consults would be accepted, and then ignored."""
    consulted = set()
    for method in ("get", "all", "is_given"):

        def consulting(settings, row, original=getattr(Settings, method)):  # noqa: B008
            consulted.add(row)
            return original(settings, row)

        monkeypatch.setattr(Settings, method, consulting)

    here(text="a\n")
    library = "org.apache.hadoop.mapred.lib"
    selection = f"{library}.FieldSelectionMapReduce"
    jobs = [
        ["-map", "yield key, value", "-output", "out", "-overwrite", "-outputByKey"],
        ["-mapper", selection, "-reducer", selection, "-inputformat", "keyvalue"],
        ["-mapper", f"{library}.RegexMapper", "-Dmapred.mapper.regex=a", "-inputformat", "text"],
        ["-partitioner", f"{library}.KeyFieldBasedPartitioner", "-checkpoint", "kept"],
        [f"-Dmapred.output.key.comparator.class={library}.KeyFieldBasedComparator"],
        ["-inputreader", "StreamXmlRecordReader,begin=<a>,end=</a>"],
        ["-output", "out", "-Dmapred.output.compress=true", "-inputformat", "csv"],
        ["-output", "out", "-outputformat", "parquet"],
        ["-output", "out", "-outputformat", "orc"],
        ["-output", "out", "-jt", "localhost:8032", "-Dspark.submit.deployMode=cluster"],
    ]
    for words in jobs:
        plan_of("-input", "text", *words, may_submit=True)
    plan_for_pairs([Step(map=print, side={"total": Step()})])
    named = {name: row for name, row in vars(table).items() if row in table.ALL}
    unconsulted = [name for name, row in named.items() if not row.spark and row not in consulted]
    # For these, it matters only whether they are present.
    assert set(unconsulted) == {"MEMORY_OVERHEAD", "QUIET", "HELP", "INFO"}


def test_info_lists_exactly_the_tables_flags():
    assert set(FLAG.findall(HELP)) == {row.flag for row in table.ALL if row.flag}


def test_help_fits_one_screen_and_leads_to_the_rest(offline):
    lines = offline("-help").lines
    assert len(lines) < 24 and max(map(len, lines + HELP.splitlines())) < 80
    assert set(FLAG.findall("\n".join(lines))) < set(FLAG.findall(HELP)) and "-info" in lines[-1]
    assert offline("-info").out == offline("run", "-info").out == HELP


def test_the_manual_has_every_flag_and_no_other():
    code_spans = re.findall(r"`(-[^`]*)`", MANUAL)
    assert {FLAG.match(span)[1] for span in code_spans if FLAG.match(span)} == set(table.BY_FLAG)


@pytest.mark.parametrize("row", [table.REDUCERS, table.MAX_SPLIT_SIZE, table.JVM_REUSE])
def test_help_and_the_manual_give_the_tables_defaults(row):
    for text, start in [(HELP, f"  -{row.flag} "), (MANUAL, f"| `-{row.flag} ")]:
        (line,) = [line for line in text.splitlines() if line.startswith(start)]
        assert re.search(rf"\({row.default}\)|{row.default}`? by default", line)


def test_the_manual_says_what_each_property_becomes_in_spark():
    rows = [line for line in MANUAL.splitlines() if line.startswith("|")]
    for row in table.ALL:
        if row.spark and row is not table.RESOURCE_MANAGER:  # A pattern covers that one.
            wanted = [f"`{row.name}`", f"`{row.spark.format(name='')}"]
            assert any(all(word in line for word in wanted) for line in rows), row.name


def test_every_hadoop_property_in_the_docs_is_in_the_table():
    text = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    names = {table.NEW_NAMES.get(name, name) for name in PROPERTY.findall(text)}
    assert names and [name for name in names if not table.find(name)] == []


@pytest.mark.parametrize("row", [row for row in table.ALL if row.refused], ids=lambda row: row.name)
def test_a_refused_property_gives_its_reason_under_every_name_unless_it_is_off(row):
    for name in (row.name.replace("*", "map"), *row.old_names):
        with pytest.raises(UsageError, match="would change the result") as refusal:
            plan_of("-D", f"{name}=1", source="lines")
        assert refusal.value.hint == row.refused
        assert plan_of("-D", f"{name}=0", source="lines").notes == ()


def test_a_name_beats_a_pattern():
    assert table.find("stream.recordreader.class") is table.RECORD_READER
    assert table.find("stream.map.input.writer.class").refused
    assert table.find("my.own") is None


def test_help_and_the_manual_name_every_stock_reducer():
    in_help = HELP.partition("Stock reducers")[2].partition("\n\n")[0]
    in_manual = (ROOT / "docs/aggregates.md").read_text()
    assert [name for name in STOCK_REDUCERS if not re.search(rf"\b{name}\b", in_help)] == []
    assert [name for name in STOCK_REDUCERS if f"\n| `{name}" not in in_manual] == []
