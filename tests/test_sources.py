"""-source, and the inputs that the Python API takes."""

import contextlib
import json
from pathlib import Path

import pandas
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkmr import Command, Job, JobError, Step, UsageError
from sparkmr.settings import table

FILES = {
    "people.csv": "id,town\n1,York\n2,Bath\n",
    "orders/a": '{"id": 2, "item": "tea"}\n{"id": 1, "item": "jam"}\n',
    "orders/b": '{"id": 2, "item": "oil"}\n',
}
PEOPLE, ORDERS = "people=csv:people.csv", "orders=jsonl:orders"
TAG = "-map", 'yield int(value["id"]), context.source', "-reduce", 'yield key, " ".join(values)'
JOINED = [(1, ["York", "jam"]), (2, ["Bath", "tea", "oil"])]


def join_job(**formats):
    maps = {
        "people": lambda key, row: [(int(row["id"]), row["town"])],
        "orders": lambda key, row: [(row["id"], row["item"])],
    }
    step = Step(map=maps, reduce=lambda key, values: [(key, list(values))])
    return Job(step, input_format={"people": "csv", "orders": "jsonl"} | formats)


@given(
    st.from_regex(r"\w+", fullmatch=True), st.sampled_from(["csv", "a.B$C"]), st.text(min_size=1)
)
def test_a_path_may_hold_any_character(name, input_format, path):
    if not path.startswith("//"):
        source = table.SOURCE.parse(f"{name}={input_format}:{path}", "-source")
        assert source[:3] == (name, input_format, (path,))


@given(st.text("a=:/ \n") | st.text())
def test_any_text_is_a_source_or_a_usage_error(text):
    with contextlib.suppress(UsageError):
        source = table.SOURCE.parse(text, "-source")
        assert source.name and text.endswith(f"={source.format}:{source.paths[0]}")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-source", "people.csv"], "not NAME=FORMAT:PATH"),
        (["-source", "people=people.csv"], "people=csv:people.csv"),
        (["-source", "people=hdfs://a/people.csv"], "not NAME=FORMAT:PATH"),
        (["-source", "people=cvs:people.csv"], "no input format cvs"),
        (["-source", "people=csv:absent"], "absent does not exist"),
        (["-source", PEOPLE, "-input", "orders"], "-source and -input cannot both"),
        (["-source", PEOPLE, "-inputformat", "csv"], "-source and -inputformat cannot both"),
        (["-source", ORDERS, "-separator", ";"], "-separator needs"),
        (["-source", "a=text:people.csv", ORDERS, "-mapper", "cat"], "jsonl gives objects"),
        (["-source", PEOPLE, "-counters", "people.csv"], "would overwrite an input"),
    ],
)
def test_misuse(offline, here, words, message):
    here(FILES)
    result = offline(*words)
    assert result.code == 2 and message in result.err


@pytest.mark.parametrize(
    "flags", [[], ["-combinesplits", 0], ["-numReduceTasks", 2, "-totalOrder"]]
)
def test_a_keys_values_come_source_by_source(cli, here, flags):
    here(FILES)
    assert cli("-source", PEOPLE, "-source", ORDERS, *TAG, *flags).lines == [
        "1\tpeople orders",
        "2\tpeople orders orders",
    ]
    assert cli("-source", ORDERS, PEOPLE, *TAG, *flags).lines[0] == "1\torders people"


def test_every_kind_of_source_in_one_job(cli, here, monkeypatch):
    rows = "".join(f'{number};"a\nb"\n' for number in range(3000))
    folder = here({"large.csv": "id;note\n" + rows, "empty/_SUCCESS": "", "log": "x\n"})
    pyarrow.parquet.write_table(pyarrow.table({"id": [1, 2]}), folder / "table.parquet")
    sources = "none=text:empty", "a=csv:large.csv", "b=parquet:table.parquet", "a=csv:large.csv"
    flags = "-separator", ";", "-D", "mapreduce.job.maps=3", "-map", "yield context.source, value"
    result = cli("-source", *sources, *flags, "-reduce", "count, sum(id), last(id)")
    assert result.lines == [f"a\t6000\t{2999 * 3000}\t2999", "b\t2\t3\t2"]
    assert "survey 2" in result.err


def test_a_command_is_told_its_source_and_has_a_number_of_its_own(cli, here):
    here(a="x\n", b="y\n")
    mapper = "sh -c 'echo $sparkmr_source $mapreduce_task_partition'"
    result = cli("-source", "one=text:a", "two=text:b", "-mapper", mapper)
    assert result.lines == ["one 0\t", "two 1\t"]


def test_standard_input_can_be_a_source(process, here):
    here(FILES)
    result = process("-source", PEOPLE, "orders=jsonl:-", *TAG, input=b'{"id": 2}\n')
    assert result.lines == ["1\tpeople", "2\tpeople orders"]


def test_with_no_code_the_tables_are_joined_end_to_end(cli, here):
    here(FILES)
    lines = cli("-source", PEOPLE, ORDERS, "-outputformat", "csv").lines
    assert [line.strip() for line in lines[:4]] == ["id,town,item", "1,York,", "2,Bath,", "2,,tea"]


def test_bad_records_of_all_sources_share_the_limit(cli, here):
    folder = here(FILES | {"people.csv": "id,town\n1,York\nx,Bath\n", "orders/b": "{\n"})
    words = "-source", PEOPLE, ORDERS, *TAG, "-output", "out", "-maxBadRecords"
    assert "more records are bad" in cli(*words, 1).err
    assert cli(*words, 2).code == 0
    assert len(list(folder.glob("out/_bad/*"))) == 2


def test_overwrite_refuses_a_folder_that_holds_any_source(cli, here):
    here(FILES)
    assert cli("-input", "orders", "-output", "out", "-map", "yield value, None").code == 0
    result = cli("-source", PEOPLE, "old=jsonl:out", *TAG, "-output", "out", "-overwrite")
    assert result.code == 2 and "input" in result.err


def test_preview_and_explain_show_each_source(cli, here):
    here(FILES)
    shown = cli("-source", PEOPLE, ORDERS, *TAG, "-preview", 3).out
    assert "input people: 2 records" in shown and "input orders: 1 record" in shown
    assert "'people orders'" in shown
    explained = cli("-source", PEOPLE, ORDERS, *TAG, "-explain").lines
    assert explained[1] == "input orders: 2 file(s) of jsonl, 75 bytes"


def test_simulate_takes_lines_or_pairs_for_each_name():
    people = FILES["people.csv"].splitlines()
    orders = (FILES["orders/a"] + FILES["orders/b"]).splitlines()
    assert join_job().simulate({"people": people, "orders": orders}) == JOINED
    pairs = [(None, json.loads(line)) for line in orders]
    assert join_job().simulate({"people": people, "orders": pairs}) == JOINED


def test_each_source_may_have_a_command_or_a_function():
    maps = {"a": Command("tr x y"), "b": lambda key, line: [(line, "b")], "c": None}
    job = Job(Step(map=maps, reduce="count"))
    assert job.simulate({"a": ["x"], "b": ["y"], "c": [("y", 1)]}) == [("y", 3)]


@pytest.mark.parametrize(
    ("job", "given", "message"),
    [
        (join_job(), ["a"], "the input has no name"),
        (join_job(), {"people": [], "order": []}, "names 'orders', which is not a source"),
        (join_job(), {"people": [], "orders": [], "more": []}, "no map for the source more"),
        (join_job(peple="csv"), {"people": [], "orders": []}, "names 'peple'"),
        (Job(Step(), Step(map={"a": None})), {"a": []}, "only the first step"),
    ],
)
def test_names_that_do_not_match_are_refused(job, given, message):
    with pytest.raises(UsageError, match=message):
        job.simulate(given)


def test_a_checkpoint_knows_every_source(sc, here):
    here(FILES)
    job = Job(*join_job().steps, Step(), input_format=join_job().input_format)
    inputs = {"people": "people.csv", "orders": Path("orders")}
    assert job.collect(inputs, checkpoint="kept") == JOINED
    assert job.collect(inputs, checkpoint="kept", from_step=2) == JOINED
    job.preview(inputs, checkpoint="kept", from_step=2)
    with pytest.raises(UsageError, match="of another input"):
        job.collect(dict(reversed(inputs.items())), checkpoint="kept", from_step=2)
    here({"orders/c": '{"id": 3}\n'})
    with pytest.raises(UsageError, match="of another input"):
        job.collect(inputs, checkpoint="kept", from_step=2)


def test_files_and_rdds_can_be_mixed(spark, here):
    here(FILES)
    orders = spark.createDataFrame([(2, "tea"), (1, "jam"), (2, "oil")], "id long, item string")
    assert join_job().collect({"people": "people.csv", "orders": orders}) == JOINED


def test_rdds_with_one_partitioner_stay_apart(sc):
    one, other = (sc.parallelize([(1, name), (2, name)]).partitionBy(2) for name in "ab")
    job = Job(
        Step(map=lambda key, value, context: [(context.source, value)], reduce="first, count")
    )
    expected = [("one", ("a", 2)), ("other", ("b", 2))]
    assert job.transform({"one": one, "other": other}).collect() == expected


def test_run_writes_an_rdd_and_counts_its_records(sc, here):
    folder = here()
    pairs = sc.parallelize([("a", "1"), ("b", "x"), ("a", "2")], 3)
    counters = Job(Step(reduce="sum")).run(pairs, "out", max_bad_records=1)
    assert (folder / "out/part-r-00000").read_text() == "a\t3\n"
    assert counters["Map-Reduce Framework"]["Job input records"] == 3
    assert json.loads((folder / "out/_bad/part-m-00001.jsonl").read_text())["record"] == ["b", "x"]
    assert Job(Step(reduce="sum")).collect(sc.emptyRDD()) == []


def test_a_dataframes_rows_keep_their_names(spark, here):
    sales = spark.createDataFrame([("tea", 2), ("tea", 5)], "item string, sold long")
    by_item = Job(Step(map=lambda _, row: [(row.item, row)], reduce="count, sum(sold)"))
    assert by_item.collect(sales) == [("tea", (2, 7))]
    Job(Step()).run(sales, here() / "out", output_format="parquet")
    assert pyarrow.parquet.read_table("out").to_pylist()[1] == {"item": "tea", "sold": 5}
    Job(Step()).run(sales, "named", output_format="parquet", output_columns="a,b")
    assert pyarrow.parquet.read_table("named").column_names == ["a", "b"]
    with pytest.raises(JobError, match="two columns of one name"):
        Job(Step()).run(sales.select("item", "item"), "twice", output_format="csv")


def test_a_checkpoint_of_an_rdd_is_reused_only_on_trust(sc, here):
    job, pairs = Job(Step(reduce="sum"), Step()), sc.parallelize([("a", 1), ("a", 2)])
    assert job.collect(pairs, checkpoint="kept") == [("a", 3)]
    with pytest.raises(UsageError, match="trust_checkpoint"):
        job.collect(pairs, checkpoint="kept", from_step=2)
    assert job.collect(pairs, checkpoint="kept", from_step=2, trust_checkpoint=True) == [("a", 3)]


def test_preview_prints_what_the_flag_prints(cli, sc, here, capfdbinary):
    here(FILES)
    by_flag = cli("-input", "people.csv", "-inputformat", "csv", "-reduce", "count", "-preview", 1)
    job = Job(Step(reduce="count"), input_format="csv")
    job.preview("people.csv", 1)
    assert capfdbinary.readouterr().out.decode() == by_flag.out != ""
    job.preview(sc.parallelize([("a", 1)] * 500, 4), 3, output_format="csv")
    assert "  'a'         3" in capfdbinary.readouterr().out.decode()


FRAME = pandas.DataFrame({"n": [1]})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda job: job.collect(FRAME), "not a pandas DataFrame\n  hint:    pass spark.create"),
        (lambda job: job.transform(FRAME), "pass spark.createDataFrame"),
        (lambda job: job.simulate(FRAME), 'frame.to_dict("records")'),
        (lambda job: job.transform("books"), "not a path\n  hint:    files go to run or collect"),
        (lambda job: job.simulate(Path("books")), "files go to run or collect"),
        (lambda job: job.collect([("a", 1)]), "records go to simulate"),
        (lambda job: job.collect(None), "takes a path, a list of paths"),
        (lambda job: job.simulate({"a": 1}), "pass its items()"),
        (lambda job: job.run("in", 7), "output must be a path"),
        (lambda job: job.run("in", None), "run writes a folder"),
        (lambda job: job.preview("in", 0), "not a whole number from 1"),
        (lambda job: job.preview("in", format="csv"), "no option format"),
    ],
)
def test_a_wrong_kind_of_argument_is_told_what_to_pass(call, message):
    with pytest.raises(UsageError) as refusal:
        call(Job(Step()))
    assert message in str(refusal.value)
