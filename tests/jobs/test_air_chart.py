import math
import subprocess
import sys

import pytest
from click.testing import CliRunner

from sparkmr.jobs import air_chart

HEADER = "StationID_StationName_Month\tAverage CO Concentration\n"
TABLE = HEADER + (
    "7_Hill_Top $^$_01/2022\t1.00\n7_Hill_Top $^$_03/2022\t3.00\n7_Hill_Top $^$_01/2023\t5.00\n"
    "8__01/2023\t-0.10\n"
)


@pytest.fixture
def chart(tmp_path):
    def run(table, picture="chart.png", *flags):
        (tmp_path / "part-r-00000").write_text(table)
        return CliRunner().invoke(air_chart.main, [str(tmp_path), str(tmp_path / picture), *flags])

    return run


def test_each_station_gets_its_means_its_annual_line_and_its_marks():
    figure = air_chart.draw(*air_chart.read_table(TABLE.splitlines()))
    assert [axes.get_title() for axes in figure.axes] == ["Hill_Top $^$ (7)", "8"]
    assert {
        line.get_label(): [y for y in line.get_ydata() if not math.isnan(y)]
        for line in figure.axes[0].lines
    } == {
        "monthly mean": [1, 3, 5],
        "annual mean": [2, 2, 5, 5],
        "at or above the annual mean": [3, 5],
    }


def test_each_station_has_its_own_span():
    table = HEADER + "1__01/1981\t9.00\n2__06/2023\t0.10\n"
    old, new = air_chart.draw(*air_chart.read_table(table.splitlines())).axes
    assert old.get_xlim()[1] < new.get_xlim()[0] and new.get_ylim()[1] < old.get_ylim()[0]


def test_it_draws_an_output_folder(chart, tmp_path):
    assert chart(TABLE).exit_code == 0
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_a_crowded_table_needs_a_choice_of_stations(chart):
    table = HEADER + "".join(f"{station}__01/2023\t1.00\n" for station in range(30))
    assert "-station ID" in chart(table).stderr
    assert "no station 99" in chart(table, "chart.svg", "-station", "99").stderr
    assert chart(table, "chart.svg", "-station", "3").exit_code == 0


@pytest.mark.parametrize(
    "table, picture, message",
    [
        ("StationID_StationName\tMonth\n", "chart.png", "air-quality:monthly"),
        ("", "chart.png", "air-quality:monthly"),
        (HEADER, "chart.png", "no rows"),
        (HEADER + "oops\n", "chart.png", "line 2"),
        (TABLE, "chart.doc", "cannot write"),
    ],
)
def test_errors(chart, table, picture, message):
    result = chart(table, picture)
    assert result.exit_code != 0
    assert message in result.stderr


def test_it_says_how_to_get_matplotlib(tmp_path):
    # None in sys.modules is how Python marks a module as absent.
    script = "import sys, runpy; sys.modules['matplotlib'] = None; "
    script += "runpy.run_module('sparkmr.jobs.air_chart', run_name='__main__')"
    command = [sys.executable, "-c", script, tmp_path, tmp_path / "chart.png"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert "pip install matplotlib" in result.stderr
