"""Draw each station's monthly means, its annual mean, and the months at or above it.

sparkmr run air-quality:monthly -input jobs/samples/air -output monthly
python -m sparkmr.jobs.air_chart monthly air-quality.png
"""

import re
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from importlib.util import find_spec
from math import ceil, nan
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sparkmr.jobs.air_quality import annual_mean

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Years = dict[int, dict[int, Decimal]]  # year, month, mean

HEADER = "StationID_StationName_Month\t"
ROW = re.compile(r"(\d+)_(.*)_(\d\d)/(\d{4})\t(-?\d+\.\d+)")
MOST_STATIONS = 24
BLUE, GREY, ORANGE = "#0072b2", "#555555", "#d55e00"


def read_table(lines: Iterable[str]) -> tuple[str, dict[tuple[int, str], Years]]:
    """Return what the table measures, and the means of each station's number and name."""
    rows = iter(lines)
    header = next(rows, "")
    if not header.startswith(HEADER):
        raise click.UsageError("TABLE must be the output of `sparkmr run air-quality:monthly`")
    stations: dict[tuple[int, str], Years] = {}
    for number, row in enumerate(rows, 2):
        if not (cells := ROW.fullmatch(row)):
            raise click.ClickException(f"line {number} is not a station's monthly mean: {row!r}")
        station, name, month, year, mean = cells.groups()
        years = stations.setdefault((int(station), name), {})
        years.setdefault(int(year), {})[int(month)] = Decimal(mean)
    return header.removeprefix(HEADER), stations


def draw(measure: str, stations: dict[tuple[int, str], Years]) -> "Figure":
    """Return a figure with one panel for each station. Each has its own years and its own scale."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
    from matplotlib.figure import Figure

    columns = min(len(stations), 2 if len(stations) <= 8 else 3)
    rows = ceil(len(stations) / columns)
    figure = Figure(figsize=(max(7, 5.5 * columns), 1 + 2.5 * rows), layout="constrained")
    for place, ((station, name), years) in enumerate(stations.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        draw_station(axes, years)
        axes.set_title(f"{name} ({station})" if name else str(station), parse_math=False)
        ticks = AutoDateLocator(minticks=4, maxticks=9)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(ticks)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(ticks))  # type: ignore[no-untyped-call]
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    figure.suptitle(f"{measure} by month", fontweight="bold")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    return figure


def draw_station(axes: "Axes", years: Years) -> None:
    """Draw one station's three series in its panel."""
    # Each is a list of (date, value) points. NaN breaks a line: at a month without readings, and
    # between two years' annual means.
    monthly, annual, above = [], [], []
    for year in range(min(years), max(years) + 1):
        means = years.get(year, {})
        for month in range(1, 13):
            monthly.append((date(year, month, 1), float(means.get(month, nan))))
        if not means:
            continue
        level = annual_mean(list(means.values()))
        start, end = date(year, 1, 1), date(year, 12, 1)
        annual += [(start, float(level)), (end, float(level)), (end, nan)]
        for month, mean in means.items():
            if mean >= level:
                above.append((date(year, month, 1), float(mean)))
    axes.plot(*zip(*monthly), ".-", color=BLUE, label="monthly mean")
    axes.plot(*zip(*annual), "--", color=GREY, label="annual mean")
    axes.plot(*zip(*above), "o", color=ORANGE, label="at or above the annual mean")


@click.command(help="Draw TABLE, the output of air-quality:monthly, as PICTURE (.png, .svg, .pdf).")
@click.argument("table", type=click.Path(exists=True, path_type=Path))
@click.argument("picture", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-station",
    "--station",
    "wanted",
    type=int,
    multiple=True,
    metavar="ID",
    help="Draw only this station. Can be repeated.",
)
def main(table: Path, picture: Path, wanted: tuple[int, ...]) -> None:
    if find_spec("matplotlib") is None:
        raise click.ClickException("drawing needs matplotlib: pip install matplotlib")
    parts = sorted(table.glob("part-*")) if table.is_dir() else [table]
    text = "".join(part.read_text("utf-8-sig", "replace") for part in parts)
    measure, stations = read_table(text.splitlines())
    if unknown := set(wanted) - {station for station, _ in stations}:
        raise click.UsageError(f"the table has no station {min(unknown)}")
    if wanted:
        stations = {key: years for key, years in stations.items() if key[0] in wanted}
    if not stations:
        raise click.ClickException("the table has no rows to draw")
    if len(stations) > MOST_STATIONS:
        raise click.UsageError(
            f"{len(stations)} stations do not fit in one picture; "
            f"choose up to {MOST_STATIONS} with -station ID"
        )
    try:
        draw(measure, stations).savefig(picture, dpi=100)
    except (OSError, ValueError) as error:
        raise click.ClickException(f"cannot write {picture}: {error}") from error


if __name__ == "__main__":
    main()
