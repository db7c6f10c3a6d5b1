"""What Arrow's types become in Python, and what comes back from the files that we write."""

import pickle
import subprocess
import sys
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import pandas
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import orc

from sparkmr import Job, JobError, Step
from sparkmr.formats.columnar.columnar_format import Columnar
from sparkmr.job_warnings import Warnings
from sparkmr.local_files import FilesOnDisk, open_file
from sparkmr.nano_datetime import NanoDatetime
from tests.conftest import ROOT

NOON = datetime(2024, 7, 1, 12)
NOON_IN_NANOSECONDS = 1_719_835_200_000_000_000
EXACT = NanoDatetime.of(NOON, 5)
ID = uuid.UUID(int=7)

# Each column's array, and the value of its first cell. Its second cell is a null.
COLUMNS = {
    "small": (pa.array([-3, None], pa.int8()), -3),
    "unsigned": (pa.array([2**64 - 1, None], pa.uint64()), 2**64 - 1),
    "single": (pa.array([0.5, None], pa.float32()), 0.5),
    "half": (pa.array([0.5, None]).cast(pa.float16()), 0.5),
    "price": (pa.array([Decimal("1.50"), None], pa.decimal128(5, 2)), Decimal("1.50")),
    "id": (pa.array([ID.bytes, None], pa.uuid()), ID),
    "opens": (pa.array([time(9, 30), None], pa.time64("ns")), time(9, 30)),
    "took": (pa.array([90, None], pa.duration("ms")), timedelta(milliseconds=90)),
    "exact": (pa.array([NOON_IN_NANOSECONDS + 5, None], pa.timestamp("ns")), EXACT),
    "zoned": (pa.array([NOON, None], pa.timestamp("ms", "Asia/Tokyo")), NOON.replace(tzinfo=UTC)),
    "tags": (pa.array([[(1, "x")], None], pa.map_(pa.int32(), pa.string())), {1: "x"}),
    "pair": (pa.array([[1, 2], None], pa.list_(pa.int16())), [1, 2]),
    "deep": (
        pa.array(
            [[{"at": NOON_IN_NANOSECONDS + 5}, None], None],
            pa.list_(pa.struct([("at", pa.timestamp("ns"))])),
        ),
        [{"at": EXACT}, None],
    ),
}
TABLE = pa.table({name: array for name, (array, _) in COLUMNS.items()})


def read(path, name):
    """The rows of a local file, with no JVM. A bad record is its message."""
    input_format = Columnar(name=name).with_files(FilesOnDisk([str(path)], [str(path)]))
    rows = []
    for block in input_format.records(None, open_file(str(path)), Warnings()):
        rows += [row for _, row in block.records]
        if block.then_unparsed:
            rows.append(
                f"{block.then_unparsed.error.position}: {block.then_unparsed.error.message}"
            )
    return rows


def test_every_type_is_a_plain_value(tmp_path):
    pq.write_table(TABLE, tmp_path / "in")
    expected = [{name: value for name, (_, value) in COLUMNS.items()}, dict.fromkeys(COLUMNS)]
    assert repr(read(tmp_path / "in", "parquet")) == repr(expected)


def test_values_do_not_depend_on_pandas(here):
    pq.write_table(TABLE, here() / "in")
    program = "import sys; sys.modules['pandas'] = None; from sparkmr.cli.main import main; main()"
    flags = ["-input", "in", "-inputformat", "parquet", "-inputColumns", "exact", "-preview", "1"]
    flags += ["-map", "yield value['exact'].nanosecond, 'pyspark' in sys.modules"]
    shown = subprocess.check_output([sys.executable, "-c", program, *flags], text=True)
    assert shown.split()[-2:] == ["5", "False"]


def test_a_job_with_no_such_file_does_not_import_pyarrow(here):
    here(text="a,b\n1,2\n")
    program = "import sys; sys.modules['pyarrow'] = None; from sparkmr.cli.main import main; main()"
    flags = ["-input", "text", "-inputformat", "csv", "-outputformat", "jsonl", "-preview", "1"]
    assert '"b": "2"' in subprocess.check_output([sys.executable, "-c", program, *flags], text=True)


def test_a_map_whose_keys_are_lists_is_a_list_of_pairs(tmp_path):
    kind = pa.map_(pa.list_(pa.int8()), pa.int8())
    pq.write_table(pa.table({"by": pa.array([[([1], 2)]], kind)}), tmp_path / "in")
    assert read(tmp_path / "in", "parquet") == [{"by": [([1], 2)]}]


@pytest.mark.parametrize(
    "array",
    [
        pa.array([0, 0, 4 * 10**17], pa.timestamp("us")),
        pa.array([0, 0, 2**30], pa.date32()),
        pa.array([0, 0, 1], pa.time64("ns")),
        pa.array([b"a", b"b", b"\xff"]).view(pa.string()),
        pa.array([[], [], [(1, 1), (1, 2)]], pa.map_(pa.int8(), pa.int8())),
    ],
)
def test_what_python_cannot_hold_is_a_bad_record_with_its_row_and_column(tmp_path, array):
    pq.write_table(pa.table({"odd": array}), tmp_path / "in", row_group_size=2)
    *good, bad = read(tmp_path / "in", "parquet")
    assert len(good) == 2 and bad.startswith("row 3: ") and "the column odd" in bad


@pytest.mark.parametrize("codec", ["uncompressed", "zlib", "snappy", "lz4", "zstd"])
@pytest.mark.parametrize("version", ["0.11", "0.12"])
def test_orcs_times_are_read_for_any_year_and_at_any_depth(tmp_path, codec, version):
    times = [
        datetime(9999, 12, 31, 1, 2, 3, 4),
        datetime(1, 1, 2),
        None,
        datetime(1969, 1, 1, 0, 0, 1, 5),
    ]
    rows = [
        {"at": at, "all": [at] * 300, f"{'long name ' * 40}": n} for n, at in enumerate(times * 300)
    ]
    options = {"compression": codec, "file_version": version, "stripe_size": 1, "batch_size": 500}
    orc.write_table(pa.Table.from_pylist(rows), tmp_path / "in", **options)
    assert read(tmp_path / "in", "orc") == rows


@pytest.mark.parametrize("name", ["parquet", "orc"])
def test_what_0_2_0_wrote_in_new_york_reads_back_the_same(name):
    rows = read(ROOT / f"tests/formats/columnar/from-0.2.0.{name}", name)
    instants = [
        datetime(2024, 11, 3, 5, 30, 0, 5, UTC),  # These two are 01:30 on New York's clocks.
        datetime(2024, 11, 3, 6, 30, 0, 5, UTC),
        datetime(9999, 12, 31, 1, 2, 3, 4, UTC),
        datetime(1960, 1, 1, 1, 1, 1, 500_000, UTC),
        datetime(1850, 1, 1, 1, 2, 3, 4, UTC),
        datetime(1500, 2, 28, 1, 2, 3, 4, UTC),
        datetime(1, 1, 2, tzinfo=UTC),
    ]
    assert rows == [
        {"at": at, "clock": at.replace(tzinfo=None), "day": at.date(), "deep": [{"at": at}]}
        for at in instants
    ]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=2, max_size=2))
def test_nanoseconds_count_when_times_are_compared_or_pickled(pairs):
    one, other = (NanoDatetime.of(NOON.replace(microsecond=us), ns) for us, ns in pairs)
    first, second = pairs
    assert (one == other, one < other, one >= other) == (
        first == second,
        first < second,
        first >= second,
    )
    assert (one == NOON, one > NOON, one in {NOON}) == (
        first == (0, 0),
        first > (0, 0),
        first == (0, 0),
    )
    assert repr(pickle.loads(pickle.dumps(one))) == repr(one)


@pytest.mark.parametrize("reducers", [0, 2])
def test_a_column_that_is_passed_through_keeps_its_type(sc, here, reducers):
    pq.write_table(TABLE, here() / "in")
    job = Job(Step(map=lambda _, row: [(None, row)], reducers=reducers), input_format="parquet")
    job.run("in", "out", output_format="parquet")
    assert pq.read_table("out").equals(pq.read_table("in"))


def test_a_column_whose_values_no_longer_fit_gets_their_type(sc, here):
    pq.write_table(TABLE.select(["small", "single", "tags"]), here() / "in")
    changed = {"small": 1000, "single": 0.1, "tags": {"a": 1}}
    job = Job(Step(map=lambda *_: [(None, changed)], reducers=0), input_format="parquet")
    job.run("in", "out", output_format="parquet")
    assert pq.read_table("out").to_pylist() == [changed] * 2


@pytest.mark.parametrize("name", ["parquet", "orc"])
def test_other_tools_read_the_values_that_were_written(spark, here, name):
    folder = here(text="x\n")
    row = {"n": 2**62 + 1, "x": 0.1, "cost": Decimal("1.50"), "day": date(1900, 1, 1), "all": ["é"]}
    at = NOON.replace(tzinfo=UTC)
    job = Job(Step(map=lambda *_: [(None, row | {"at": at, "ats": [{"at": at}]})], reducers=0))
    job.run("text", "out", output_format=name)
    (part,) = folder.glob("out/part-*")

    frame = spark.read.load(f"file:{part}", name)
    assert frame.drop("at", "ats").first().asDict() == row
    microseconds = frame.selectExpr("unix_micros(at)", "unix_micros(ats[0].at)").first()
    assert set(microseconds) == {NOON_IN_NANOSECONDS // 1000}
    (in_pandas,) = getattr(pandas, f"read_{name}")(part).drop(columns="ats").to_dict("records")
    assert in_pandas | {"all": list(in_pandas["all"])} == row | {"at": NOON.replace(tzinfo=UTC)}
    if name == "parquet":
        query = f"SELECT * EXCLUDE ('at', ats), epoch_ns(\"at\") FROM '{part}'"
        assert duckdb.sql(query).fetchall() == [(*row.values(), NOON_IN_NANOSECONDS)]


@pytest.mark.parametrize(
    "value", [date(1582, 10, 10), datetime(9999, 1, 1), [datetime(1969, 12, 31, 23, 59, 59, 5)]]
)
def test_orc_refuses_what_its_readers_would_misread(sc, here, value):
    here(text="x\n")
    with pytest.raises(JobError, match="the column value holds"):
        Job(Step(map=lambda *_: [(1, value)])).run("text", "out", output_format="orc")


@pytest.mark.parametrize(("name", "codec"), [("parquet", "GZIP"), ("orc", "ZLIB")])
def test_the_codec_is_the_one_that_sparks_property_names(cli, here, name, codec):
    folder = here(text="x\n")
    flags = ["-input", "text", "-outputformat", name, "-output", "out"]
    assert "give none, " in cli(*flags, f"-Dspark.sql.{name}.compression.codec=lzo").err
    assert cli(*flags, f"-Dspark.sql.{name}.compression.codec={codec}").code == 0
    (part,) = folder.glob("out/part-*")
    if name == "orc":
        assert orc.ORCFile(part).compression == codec
    else:
        assert pq.read_metadata(part).row_group(0).column(0).compression == codec


@pytest.mark.parametrize("name", ["parquet", "orc"])
@pytest.mark.parametrize("rows", [2, 0])
def test_a_conversion_keeps_maps_and_needs_no_row_for_its_columns(sc, here, name, rows):
    maps = {
        "floats": pa.array([[(1.5, 1)], [(2.5, 1)]], pa.map_(pa.float64(), pa.uint8())),
        "large": pa.array([[("a", 1)], [("b", 1)]], pa.map_(pa.large_string(), pa.uint32())),
        "lists": pa.array([[([1], "a")], []], pa.map_(pa.list_(pa.int8()), pa.string())),
    }
    table = pa.table(maps).slice(0, rows)
    pq.write_table(table, here() / "in")
    Job(Step(), input_format="parquet").run("in", "out", output_format=name)
    (part,) = here().glob("out/part-*")
    written = pq.read_table(part) if name == "parquet" else orc.read_table(part)
    assert written.column_names == list(maps) and written.to_pylist() == table.to_pylist()
    assert all(map(pa.types.is_map, written.schema.types))
