import contextlib
import json
import os
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sparkmr import Job, Step
from sparkmr.served_files import Address, ServedFile
from sparkmr.shipping.gather import gather
from sparkmr.shipping.manifest import Manifest
from sparkmr.spark import distribute, internals
from sparkmr.spark.io.file_systems import FileSystems

SHOW = ["-map", "yield repr(key), repr(value)", "-numReduceTasks", 0]
FORMATS = ["parquet", "orc"]


def rows_of(result):
    assert {line.split("\t")[0] for line in result.lines} == {"None"}
    names = {"datetime": sys.modules["datetime"], "Decimal": Decimal}
    return [eval(line.split("\t")[1], names) for line in result.lines]


def write(spark, name, folder, rows, schema, **options):
    frame = spark.createDataFrame(rows, schema).coalesce(1)
    frame.write.save(f"file:{folder}", name, mode="append", **options)


@pytest.mark.parametrize("name", FORMATS)
def test_each_row_is_a_dict_of_plain_values(cli, spark, here, name):
    row = {
        "a b.c": "é\n",
        "n": 2**62,
        "small": {"byte": -3, "short": 4, "int": 5, "float": 0.5, "yes": True},
        "price": Decimal("1.50"),
        "raw": b"\xff",
        "day": date(2024, 2, 29),
        "at": datetime(2024, 11, 3, 6, 30, 0, 5, UTC),
        "points": [{"x": 1.5}, None],
        "by": {"k": {"x": 2.0}},
    }
    schema = "`a b.c` string, n long, price decimal(5,2), raw binary, day date, at timestamp, "
    schema += "points array<struct<x:double>>, by map<string,struct<x:double>>"
    schema += ", small struct<byte:byte,short:short,int:int,float:float,yes:boolean>"
    write(spark, name, here() / "in", [row, {}], schema)
    assert rows_of(cli("-input", "in", "-inputformat", name, *SHOW)) == [row, dict.fromkeys(row)]


@pytest.mark.parametrize("name", FORMATS)
def test_folders_give_columns_and_files_may_differ_in_theirs(cli, spark, here, name):
    folder = here()
    write(spark, name, folder / "in/day=2024-01-02/zip=007", [(1,)], "n long")
    write(spark, name, folder / "in/old [1]", [(2, "x")], "n long, note string")
    write(spark, name, folder / "more/day=2024-01-01/zip=a%2Fb", [(3,)], "n long")
    flags = ["-input", "more/day=*", "in", "-inputformat", name, *SHOW]
    assert rows_of(cli(*flags)) == [
        {"n": 3, "note": None, "day": date(2024, 1, 1), "zip": "a/b"},
        {"n": 1, "note": None, "day": date(2024, 1, 2), "zip": "007"},
        {"n": 2, "note": "x", "day": None, "zip": None},
    ]
    assert rows_of(cli(*flags, "-inputColumns", "zip,n"))[0] == {"n": 3, "zip": "a/b"}
    assert rows_of(cli(*flags, "-inputColumns", "zip"))[1] == {"zip": "007"}
    unknown = cli(*flags, "-inputColumns", "N")
    assert unknown.code == 2 and "the input has n, note, day, zip" in unknown.err


def test_a_folders_column_never_replaces_a_rows_own(cli, spark, here):
    folder = here()
    write(spark, "parquet", folder / "in/a", [("old",)], "day string")
    write(spark, "parquet", folder / "in/day=new", [("own",), (None,)], "day string")
    rows = rows_of(cli("-input", "in", "-inputformat", "parquet", *SHOW))
    assert rows == [{"day": "old"}, {"day": "own"}, {"day": "new"}]


def test_rows_come_in_the_inputs_order_however_it_is_split(spark, here):
    folder = here()
    sizes = [10, 30_000, 0, 300]
    for number, size in enumerate(sizes):
        options = {"parquet.block.size": 10_000}
        write(
            spark,
            "parquet",
            folder / f"in/{number}",
            [(n,) for n in range(size)],
            "n long",
            **options,
        )
    job = Job(Step(map=lambda _, row: [(0, row["n"])]), input_format="parquet")
    counters = job.run(["in", "in/0"], "out", conf={"mapred.map.tasks": 4})
    assert counters["Job Counters"]["Launched map tasks"] > 2
    expected = [f"0\t{n}" for size in [*sizes, 10] for n in range(size)]
    assert (folder / "out/part-r-00000").read_text().splitlines() == expected


def test_preview_and_bad_records(cli, spark, here):
    folder = here()
    write(spark, "parquet", folder / "in", [(1,), (0,), (2,)], "n long")
    flags = ["-input", "in", "-inputformat", "parquet", "-map", "yield 1 / value.pop('n'), None"]
    assert "  None  {'n': 1}" in cli(*flags, "-preview", 1).lines
    assert cli(*flags, "-maxBadRecords", 1, "-output", "out").code == 0
    bad = json.loads((folder / "out/_bad/part-m-00000.jsonl").read_text())
    assert bad["record"] == {"n": 0} and bad["file"].startswith(f"{folder}/in/part-")


@pytest.mark.parametrize("name", FORMATS)
def test_the_wrong_format_is_named(cli, spark, here, name):
    folder = here(text="not a table\n")
    result = cli("-input", "text", "-inputformat", name)
    assert result.code == 2 and f"as {name}" in result.err and len(result.err) < 600

    write(spark, name, folder / "in", [(1,)], "n long")
    (part,) = folder.glob("in/part-*")
    (folder / "bare").write_bytes(part.read_bytes())
    for path in ("in", "bare"):
        for preview in ([], ["-preview", 1]):
            result = cli("-input", path, "-map", "yield value, 1", *preview)
            assert result.code == 2 and f"-inputformat {name}" in result.err


def test_an_empty_folder_gives_no_rows(cli, here):
    (here() / "in").mkdir()
    assert cli("-input", "in", "-inputformat", "parquet").lines == []


def test_each_value_is_what_its_own_file_holds(cli, here):
    (folder := here() / "in").mkdir()
    pq.write_table(pa.table({"n": [1], "note": [None]}), folder / "1")
    pq.write_table(pa.table({"note": ["late"], "n": ["one"]}), folder / "2")
    rows = rows_of(cli("-input", "in", "-inputformat", "parquet", *SHOW))
    assert repr(rows) == repr([{"n": 1, "note": None}, {"n": "one", "note": "late"}])


@pytest.mark.parametrize("preview", [[], ["-preview", 1]])
@pytest.mark.parametrize("given", ["in", "in/_day=*"])
def test_a_partitions_name_may_start_with_an_underscore(cli, here, preview, given):
    (folder := here({"in/_other/x": ""}) / "in/_day=1").mkdir()
    pq.write_table(pa.table({"n": [7]}), folder / "part")
    result = cli("-input", given, "-inputformat", "parquet", *SHOW, *preview)
    assert "{'n': 7, '_day': 1}" in result.out and "_day" not in result.err


@pytest.mark.parametrize(
    ("log", "said"),
    [
        ("_delta_log/0.json", "a Delta table"),
        (".hoodie/hoodie.properties", "a Hudi table"),
        ("_spark_metadata/0", "a streaming sink"),
        ("metadata/v1.metadata.json", "an Iceberg table"),
    ],
)
def test_a_table_with_a_log_is_refused_by_name(cli, here, log, said):
    (folder := here({f"table/{log}": "{}"}) / "table/data/day=1").mkdir(parents=True)
    pq.write_table(pa.table({"n": [7]}), folder / "part.parquet")
    for words in (["table"], ["table/data/day=1"], ["table/*/*/*.parquet", "-preview", 1]):
        result = cli("-inputformat", "parquet", "-input", *words)
        assert result.code == 2 and said in result.err


def test_only_the_wanted_columns_are_read(cli, here):
    path = here() / "in"
    pq.write_table(pa.table({"ruined": ["x" * 99] * 9, "n": range(9)}), path, compression="none")
    chunk = pq.read_metadata(path).row_group(0).column(0)
    with open(path, "r+b") as file:
        file.seek(4)
        file.write(b"\xff" * chunk.total_compressed_size)
    flags = ["-input", "in", "-inputformat", "parquet", *SHOW]
    assert len(cli(*flags, "-inputColumns", "n").lines) == 9
    result = cli(*flags)
    assert result.code == 1 and "cannot read the input as parquet" in result.err


def test_a_pipe_is_read_and_previewed(process, tmp_path):
    pq.write_table(pa.table({"n": [7]}), tmp_path / "in")
    flags = ["-input", "-", "-inputformat", "parquet", "-outputformat", "jsonl"]
    data = (tmp_path / "in").read_bytes()
    assert process(*flags, input=data).lines == ['{"n": 7}']
    assert "  None  {'n': 7}" in process(*flags, "-preview", 1, input=data).lines


def test_the_jvm_serves_only_a_client_that_has_the_secret(sc, here):
    here(text="0123456789")
    distribute.ship_jars(sc, gather(Manifest(), "."))
    server = internals.jvm().sparkmr.FileServer(FileSystems(sc, {}).job_conf({}))
    address = Address.parse(server.add(f"file:{here()}/text"))
    with contextlib.closing(server), ServedFile(address) as file:
        assert (file.seek(-3, os.SEEK_END), file.read(9)) == (7, b"789")
        with pytest.raises(ConnectionError):
            ServedFile(address._replace(secret="x" * len(address.secret)))
        with pytest.raises(OSError, match="IndexOutOfBounds"):
            ServedFile(address._replace(number=1))
