"""Which months were at or above their station's annual mean, from EPA's daily readings.

sparkmr run air-quality -input jobs/samples/air
sparkmr run air-quality:monthly -input jobs/samples/air     stage one alone

-D air.pollutant=Ozone      CO by default
-D air.dates=day-first      or month-first, the default
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import groupby
from operator import attrgetter

from sparkmr import Context, Job, JobError, Step
from sparkmr.jobs import epa
from sparkmr.jobs.epa import MonthTotal
from sparkmr.jobs.epa_cells import SCALE

StationYear = tuple[int, str, int]  # station, its name, year
MonthMean = tuple[int, Decimal]
Row = tuple[object, object]


def add_up(station: int, values: Iterable[MonthTotal]) -> Iterator[tuple[int, MonthTotal]]:
    """Combine a station's totals into one for each month, name and unit.

    A mean of means would be wrong, so the combiner passes on totals and counts.
    """
    totals: Counter[tuple[int, int, str, str]] = Counter()
    readings: Counter[tuple[int, int, str, str]] = Counter()
    for value in values:
        label = value.year, value.month, value.name, value.unit
        totals[label] += value.total
        readings[label] += value.readings
    for label in totals:
        yield station, MonthTotal(*label, totals[label], readings[label])


class MonthlyMeans:
    """Stage one's reducer. It emits each month's mean, keyed by station and year.

    The reducer gets a whole station at once, so that all of the station's months get one name.
    """

    def __init__(self, context: Context) -> None:
        self.pollutant = epa.chosen_pollutant(context.conf)
        self.units: dict[str, str] = {}  # Each unit, with where it was first seen.

    def __call__(
        self, station: int, values: Iterable[MonthTotal]
    ) -> Iterator[tuple[StationYear, MonthMean]]:
        totals = sorted(total for _, total in add_up(station, values))
        self.check_units(station, totals)
        names = [total.name for total in totals if total.name]
        latest_name = names[-1] if names else ""
        for (year, month), group in groupby(totals, key=attrgetter("year", "month")):
            parts = list(group)
            readings = sum(part.readings for part in parts)
            mean = Fraction(sum(part.total for part in parts), readings * SCALE)
            yield (station, latest_name, year), (month, rounded(mean, self.pollutant))

    def check_units(self, station: int, totals: list[MonthTotal]) -> None:
        """Raise JobError if these readings and the earlier stations' are not all in one unit."""
        for total in totals:
            if total.unit:
                place = f"{total.unit} at station {station} in {total.month:02}/{total.year}"
                self.units.setdefault(total.unit, place)
        if len(self.units) > 1:
            raise JobError(
                f"the readings mix units: {', '.join(self.units.values())}",
                hint="convert the readings to one unit, or run the files apart",
            )


class Table:
    """A reducer that writes a header line first, even if no row follows."""

    def __init__(self, *columns: str) -> None:
        self.columns = columns
        self.has_header = False

    def header(self) -> Iterator[Row]:
        """Yield the header, unless it has been written."""
        if not self.has_header:
            self.has_header = True
            yield self.columns[0], self.columns[1:]

    def close(self) -> Iterator[Row]:
        yield from self.header()


class MonthlyTable(Table):
    """The reducer for stage one alone. It writes the monthly means as a table."""

    def __init__(self, context: Context) -> None:
        self.means = MonthlyMeans(context)
        average = f"Average {self.means.pollutant} Concentration"
        super().__init__("StationID_StationName_Month", average)

    def __call__(self, station: int, values: Iterable[MonthTotal]) -> Iterator[Row]:
        yield from self.header()
        for (_, name, year), (month, mean) in self.means(station, values):
            yield f"{station}_{name}_{month:02}/{year}", mean


class AboveAnnual(Table):
    """Stage two's reducer. It writes the months of a year that are at or above its mean."""

    def __init__(self, context: Context) -> None:
        self.pollutant = epa.chosen_pollutant(context.conf)
        average = f"Average {self.pollutant} Concentration"
        super().__init__("StationID_StationName", "Month", average, f"Annual {average}")

    def __call__(self, key: StationYear, values: Iterable[MonthMean]) -> Iterator[Row]:
        yield from self.header()
        station, name, year = key
        means = dict(sorted(values))
        annual = annual_mean(list(means.values()))
        shown = rounded(annual, self.pollutant)
        for month, mean in means.items():
            if mean >= annual:
                yield f"{station}_{name}", (f"{month:02}/{year}", mean, shown)


def annual_mean(monthly_means: list[Decimal]) -> Fraction:
    """Return the exact mean of a year's monthly means."""
    return Fraction(sum(monthly_means)) / len(monthly_means)


def rounded(mean: Fraction, pollutant: str) -> Decimal:
    """Round half to even, to 2 decimals, or to 4 for ozone.

    Real months are often exact ties, which floats would break by the order of adding.
    """
    places = 4 if pollutant == "Ozone" else 2
    return Decimal(round(mean * 10**places)).scaleb(-places)


# One reducer gives one sorted table under one header. The combiner leaves that reducer little to
# do.
monthly = Job(
    Step(map=epa.ReadRows, combine=add_up, reduce=MonthlyTable, reducers=1),
    input_format="csv",
)
job = Job(
    Step(map=epa.ReadRows, combine=add_up, reduce=MonthlyMeans, reducers=1),
    Step(reduce=AboveAnnual, reducers=1),
    input_format="csv",
)
