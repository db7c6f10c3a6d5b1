"""The air-quality job's rules, without a JVM."""

import pytest

from sparkmr import JobError
from sparkmr.jobs import epa
from sparkmr.jobs.air_quality import job, monthly

HEADER = "Date;Site ID;Daily Max 8-hour CO Concentration;Site Name;Units"
MONTHLY_HEADER = ("StationID_StationName_Month", ("Average CO Concentration",))


def means(*rows, header=HEADER, **settings):
    """Stage one's rows, as {label: mean}."""
    conf = {f"air.{name}": value for name, value in settings.items()}
    return {label: str(mean) for label, mean in monthly.simulate([header, *rows], conf=conf)[1:]}


def above(*rows):
    return [(station, *map(str, cells)) for station, cells in job.simulate([HEADER, *rows])[1:]]


def failure(*rows, **options):
    with pytest.raises(JobError) as caught:
        means(*rows, **options)
    return caught.value


def counters(*rows, conf=None):
    return monthly.simulate([HEADER, *rows], conf=conf or {}).counters.get(epa.COUNTERS, {})


@pytest.mark.parametrize(
    "readings, mean",
    [
        (["0.1", "0.15"], "0.12"),
        (["0.1", "0.17"], "0.14"),
        (["2.675"], "2.68"),
        (["0.1", "0.15000000000000002"], "0.12"),
        (["-0.1", "0.3"], "0.10"),
        (["-0.001"], "0.00"),
        (["\N{MINUS SIGN}0,5"], "-0.50"),
        (["1,005"], "1.00"),
        ([" .5 ", "5E-01", "+0.50000"], "0.50"),
    ],
)
def test_means_are_exact_and_round_half_to_even(readings, mean):
    assert means(*(f"1/31/2023;7;{reading};A" for reading in readings)) == {"7_A_01/2023": mean}


def test_rows_come_by_station_number_then_date():
    table = means("1/31/2023;10;1", "2/28/2022;10;1", "10/31/2022;10;1", "1/31/2023;9;1")
    assert list(table) == ["9__01/2023", "10__02/2022", "10__10/2022", "10__01/2023"]


def test_the_annual_mean_is_of_one_years_reported_monthly_means():
    rows = ["1/30/2022;7;1.004", "1/31/2022;7;1.004", "2/28/2022;7;0.996", "1/31/2023;7;5"]
    assert above(*rows) == [
        ("7_", "01/2022", "1.00", "1.00"),
        ("7_", "02/2022", "1.00", "1.00"),
        ("7_", "01/2023", "5.00", "5.00"),
    ]


def test_months_are_compared_with_the_annual_mean_before_it_is_rounded():
    rows = ["1/31/2023;7;0.40", "2/28/2023;7;0.40", "3/31/2023;7;0.41"]
    assert above(*rows) == [("7_", "03/2023", "0.41", "0.40")]


def test_the_combiner_leaves_the_result_alone():
    lines = [HEADER, *(f"{n % 3 + 1}/28/2023;{n % 2};0.{n};Name {n % 5}" for n in range(60))]
    job.check_combiner(lines)
    assert len(monthly.simulate(lines)) == 1 + 6


def test_a_file_with_only_a_header_gives_only_a_header():
    assert monthly.simulate([HEADER]) == [MONTHLY_HEADER]
    assert [label for label, _ in job.simulate([HEADER])] == ["StationID_StationName"]


def test_spellings_of_a_site_id_are_one_station():
    ids = ["060010009", "60010009", "06-001-0009", "6-1-9", " 60010009.0"]
    rows = [f"1/31/2023;{site};{n}" for n, site in enumerate(ids)]
    assert means(*rows) == {"60010009__01/2023": "2.00"}


def test_a_station_goes_by_its_latest_name():
    table = means("3/31/2023;7;1;", "2/28/2023;7;1;New", "2/27/2023;7;2;", "1/31/2022;7;1;Old")
    assert table == {"7_New_01/2022": "1.00", "7_New_02/2023": "1.50", "7_New_03/2023": "1.00"}


def test_a_name_never_adds_a_column_or_a_line():
    assert above('1/31/2023;7;1;"a_b/c, d\te\r\nf"') == [
        ("7_a_b/c, d e f", "01/2023", "1.00", "1.00")
    ]


@pytest.mark.parametrize(
    "header",
    [
        "DATE;AQS_SITE_ID;DAILY_MAX_8_HOUR_CO_CONCENTRATION;SITE_NAME",
        " date ;siteid;daily max 8-hour  co concentration;Local Site Name",
    ],
)
def test_columns_are_found_whatever_their_case_and_spacing(header):
    assert means("1/31/2023;7;1;A", header=header) == {"7_A_01/2023": "1.00"}


@pytest.mark.parametrize(
    "date",
    [
        "02/03/2023",
        "2/3/2023",
        "2/3/23",
        "02-03-2023",
        "2/3/2023 12:00:00 AM",
        "2023-02-03",
        "2023/2/3",
        "2023-02-03T00:00:00Z",
        "03.02.2023",
        "3-Feb-23",
        "February 3, 2023",
    ],
)
def test_spellings_of_a_date(date):
    assert means(f"{date};7;1") == {"7__02/2023": "1.00"}


def test_two_digit_years_reach_back_to_the_first_records():
    assert list(means("1/31/80;7;1")) == ["7__01/1980"]


def test_day_first_dates_need_their_flag():
    rows = ["01/02/2023;7;1", "13/02/2023;7;2"]
    error = failure(*rows)
    assert error.position == "line 3"
    assert "-D air.dates=day-first" in error.hint
    assert means(*rows, dates="day-first") == {"7__02/2023": "1.50"}
    assert "month-first or day-first" in failure(*rows, dates="european").message


def test_a_file_whose_dates_fit_both_orders_is_reported():
    assert counters("01/02/2023;7;1") == {epa.UNSURE: 1}
    assert counters("01/02/2023;7;1", "01/13/2023;7;1") == {}
    assert counters("2023-01-02;7;1") == {}
    assert counters("01/02/2023;7;1", conf={"air.dates": "month-first"}) == {}


def test_missing_readings_are_left_out_and_counted():
    rows = [f"1/31/2023;7;{reading}" for reading in ["", " ", ".", "n/a", "#N/A", "NaN", "2"]]
    assert means(*rows) == {"7__01/2023": "2.00"}
    assert counters(*rows) == {epa.MISSING: 6}


@pytest.mark.parametrize(
    "row, message",
    [
        ("2/30/2023;7;1", "'2/30/2023' is not a date"),
        ("44927;7;1", "'44927' is not a date"),
        (";7;1", "'' is not a date"),
        ("soon;7;", "'soon' is not a date"),
        ("1/31/2023;6.00E+07;1", "'6.00E+07' is not a site ID"),
        ("1/31/2023;7;<0.1", "'<0.1' is not a number"),
        ("1/31/2023;7;inf", "'inf' is not a number"),
        ("1/31/2023;7;1_0", "'1_0' is not a number"),
    ],
)
def test_an_unreadable_cell_fails_with_its_line(row, message):
    error = failure("1/31/2023;7;1", row)
    assert message in error.message
    assert error.position == "line 3"


@pytest.mark.parametrize(
    "column, flag, shown, mean",
    [
        ("Daily Max 8-hour Ozone Concentration", "o3", "Ozone", "0.0320"),
        ("Daily Mean PM2.5 Concentration", "pm2.5", "PM2.5", "0.03"),
        ("Daily Max 1-hour NO2 Concentration", "NO2", "NO2", "0.03"),
    ],
)
def test_other_pollutants_need_their_flag(column, flag, shown, mean):
    header, row = f"Date;Site ID;{column}", "1/31/2023;7;0,032"
    error = failure(row, header=header)
    assert f"holds {shown}, not CO" in error.message
    assert f"-D air.pollutant={shown}" in error.hint
    (_, columns), (_, value) = monthly.simulate([header, row], conf={"air.pollutant": flag})
    assert (columns, str(value)) == ((f"Average {shown} Concentration",), mean)


def test_a_comma_that_could_mark_thousands_fails():
    header = "Date;Site ID;Daily Mean PM10 Concentration"
    assert "thousands" in failure("1/31/2023;7;1,234", header=header, pollutant="PM10").message


def test_mixed_units_fail():
    error = failure("1/31/2023;7;1;A;ppm", "2/28/2023;8;900;B;ppb")
    assert "ppm at station 7 in 01/2023, ppb at station 8 in 02/2023" in error.message


@pytest.mark.parametrize("units", [("ppm", "PPM"), ("ppm", ""), ("ug/m3 LC", "ug/m3 SC")])
def test_spellings_of_one_unit_mix(units):
    assert means(*(f"1/31/2023;7;1;A;{unit}" for unit in units)) == {"7_A_01/2023": "1.00"}


def test_another_product_is_refused_by_the_columns_it_lacks():
    error = failure("1/31/2023;7;1", header="Year;Site Num;Arithmetic Mean")
    assert "lacks these columns: Date, Site ID, Daily ... CO Concentration" in error.message


def test_nothing_is_lost_when_the_mapper_runs_out_of_room():
    crowd = (f"1/31/2023;7;0;Name {n}" for n in range(epa.CACHE_SIZE))
    table = means("1/31/2023;8;1", *crowd, "1/31/2023;8;2")
    assert table == {"7_Name 9999_01/2023": "0.00", "8__01/2023": "1.50"}
