"""The jobs on real Spark, held against EPA's tables, Spark SQL and their Streaming twins."""

import subprocess
import sys
from pathlib import Path

import pytest
from chispa import assert_df_equality

from sparkmr.jobs import air_quality, epa, wordcount

JOBS = Path(wordcount.__file__).parent
AIR, BOOKS = JOBS / "samples/air", JOBS / "samples/books"


def written(folder):
    return b"".join(part.read_bytes() for part in sorted(Path(folder).glob("part-*")))


@pytest.fixture(scope="module")
def results(sc, tmp_path_factory):
    """A folder with each job's output on the samples."""
    folder = tmp_path_factory.mktemp("results")
    wordcount.job.run(str(BOOKS), str(folder / "counts"))
    air_quality.monthly.run(str(AIR), str(folder / "monthly"))
    air_quality.job.run(str(AIR), str(folder / "above"))
    return folder


@pytest.mark.parametrize("job, table", [("monthly", "monthly"), ("job", "above")])
@pytest.mark.parametrize(
    "pollutant, names",
    [
        ("CO", ["co_alameda_2023", "co_chicago_1981", "co_lasvegas_2022_2023"]),
        ("Ozone", ["ozone_bronx_2018"]),
    ],
)
def test_epa_tables_byte_for_byte(sc, shared, tmp_path, job, table, pollutant, names):
    inputs = [str(shared / f"epa/{name}.csv") for name in names]
    getattr(air_quality, job).run(inputs, str(tmp_path / "out"), conf={"air.pollutant": pollutant})
    first, *others = ((shared / f"epa/expected/{name}.{table}.tsv").read_bytes() for name in names)
    assert written(tmp_path / "out") == first + b"".join(t.partition(b"\n")[2] for t in others)


def test_a_file_of_another_pollutant_is_named(cli, tmp_path):
    no2 = tmp_path / "no2.csv"
    no2.write_text("Date,Site ID,Daily Max 1-hour NO2 Concentration\n01/31/2023,7,18.1\n")
    result = cli("run", "air-quality", "-input", str(AIR), str(no2))
    assert result.code == 1
    for fact in ["no2.csv", "holds NO2", "air.pollutant=NO2"]:
        assert fact in result.err


@pytest.mark.parametrize("reducers", ["0", "3"])
def test_any_number_of_reducers_gives_one_table(cli, results, reducers):
    result = cli("run", "air-quality", "-input", str(AIR), "-numReduceTasks", reducers)
    assert result.out == written(results / "above").decode()
    assert epa.MISSING in result.err


def test_a_file_with_only_a_header_gives_only_a_header(cli, tmp_path):
    (tmp_path / "co.csv").write_text("Date,Site ID,Daily Max 8-hour CO Concentration\n")
    result = cli("run", "air-quality:monthly", "-input", str(tmp_path / "co.csv"))
    assert result.out == "StationID_StationName_Month\tAverage CO Concentration\n"


def test_wordcount_equals_spark_sql(spark, results):
    expected = spark.sql(
        r"""
        SELECT word, count(*) AS times
        FROM (SELECT explode(split(value, '\\s+')) AS word FROM {books})
        WHERE word != '' GROUP BY word ORDER BY word
        """,
        books=spark.read.text(str(BOOKS)),
    )
    actual = spark.read.csv(str(results / "counts"), expected.schema, sep="\t")
    assert_df_equality(actual, expected, ignore_nullable=True)


@pytest.fixture(scope="module")
def monthly_in_sql(spark):
    def readings(file, site, name):
        rows = spark.read.csv(str(AIR / file), header=True)
        return rows.selectExpr(
            f"int(replace({site}, '-', '')) AS station",
            f"{name} AS name",
            "trunc(to_date(Date, 'M/d/yyyy'), 'month') AS month",
            "try_cast(`Daily Max 8-hour CO Concentration` AS decimal(12, 6)) AS reading",
        )

    return spark.sql(
        """
        WITH daily AS (SELECT * FROM {a} UNION ALL SELECT * FROM {b} UNION ALL SELECT * FROM {c})
        SELECT station, month, coalesce(name, '') AS name, mean
        FROM (SELECT station, month, bround(avg(reading), 2) AS mean FROM daily GROUP BY 1, 2)
        LEFT JOIN (
            SELECT station, max_by(name, month) AS name FROM daily WHERE name != '' GROUP BY 1
        ) USING (station)
        """,
        a=readings("made-up-2022-spreadsheet.csv", "`Site ID`", "`Site Name`"),
        b=readings("made-up-2023.csv", "`Site ID`", "`Local Site Name`"),
        c=readings("made-up-2023-old-layout.csv", "AQS_SITE_ID", "''"),
    ).localCheckpoint()


def test_monthly_means_equal_spark_sql(spark, results, monthly_in_sql):
    expected = spark.sql(
        """
        SELECT
            concat_ws('_', station, name, date_format(month, 'MM/yyyy'))
                StationID_StationName_Month,
            string(mean) `Average CO Concentration`
        FROM {monthly} ORDER BY station, month
        """,
        monthly=monthly_in_sql,
    )
    actual = spark.read.csv(str(results / "monthly"), sep="\t", header=True)
    assert_df_equality(actual, expected, ignore_nullable=True)


def test_months_above_equal_spark_sql(spark, results, monthly_in_sql):
    expected = spark.sql(
        """
        SELECT
            concat_ws('_', station, name) StationID_StationName,
            date_format(day, 'MM/yyyy') Month,
            string(mean) `Average CO Concentration`,
            string(bround(annual, 2)) `Annual Average CO Concentration`
        FROM (
            SELECT station, name, month AS day, mean,
                avg(mean) OVER (PARTITION BY station, year(month)) AS annual
            FROM {monthly}
        )
        WHERE mean >= annual ORDER BY station, day
        """,
        monthly=monthly_in_sql,
    )
    actual = spark.read.csv(str(results / "above"), sep="\t", header=True)
    assert_df_equality(actual, expected, ignore_nullable=True)


def pipeline(twin, inputs):
    """Run a twin as its authors would test it: the mapper on each input, sort, the reducer."""

    def run(phase, data):
        command = [sys.executable, "-I", "-X", "utf8", JOBS / f"streaming/{twin}_{phase}.py"]
        return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout

    mapped = b"".join(run("mapper", data) for data in inputs)
    return run("reducer", b"".join(sorted(mapped.splitlines(keepends=True))))


def test_the_streaming_twins_agree(results):
    counts = pipeline("wordcount", map(Path.read_bytes, BOOKS.iterdir()))
    monthly = pipeline("air_monthly", map(Path.read_bytes, AIR.iterdir()))
    assert counts == written(results / "counts")
    assert monthly == written(results / "monthly")
    assert pipeline("air_above", [monthly]) == written(results / "above")
