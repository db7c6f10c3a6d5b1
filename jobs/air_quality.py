"""Which months were at or above their station's annual mean, from EPA's daily readings.

sparkmr run air-quality -input jobs/samples/air
sparkmr run air-quality:monthly -input jobs/samples/air     stage one alone

-D air.pollutant=Ozone      CO by default
-D air.dates=day-first      or month-first, the default
"""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import groupby

from sparkmr import Context, Job, JobError, Step
from sparkmr.jobs import epa

StationYear = tuple[int, str, int]  # station, its name, year
MonthMean = tuple[int, Decimal]
Row = tuple[object, object]


def add_up(station: int, values: Iterable[epa.Readings]) -> Iterator[tuple[int, epa.Readings]]:
    """The combiner. A mean of means would be wrong, so it passes on totals and counts."""
    sums: dict[tuple[int, int, str, str], list[int]] = {}
    for year, month, name, unit, total, count in values:
        so_far = sums.setdefault((year, month, name, unit), [0, 0])
        so_far[0] += total
        so_far[1] += count
    for label, (total, count) in sums.items():
        yield station, (*label, total, count)


class MonthlyMeans:
    """Stage one. It is given a whole station at once, so that all its months get one name."""

    def __init__(self, context: Context) -> None:
        self.pollutant = epa.pollutant(context.conf)
        self.units: dict[str, str] = {}

    def __call__(
        self, station: int, values: Iterable[epa.Readings]
    ) -> Iterator[tuple[StationYear, MonthMean]]:
        sums = sorted(readings for _, readings in add_up(station, values))
        latest_name = ""
        for year, month, name, unit, _, _ in sums:
            latest_name = name or latest_name
            if unit:
                self.units.setdefault(unit, f"{unit} at station {station} in {month:02}/{year}")
        if len(self.units) > 1:
            raise JobError(
                f"the readings mix units: {', '.join(self.units.values())}",
                hint="convert them to one unit, or run the files apart",
            )
        for (year, month), group in groupby(sums, key=lambda readings: readings[:2]):
            totals, counts = zip(*(readings[4:] for readings in group))
            mean = Fraction(sum(totals), sum(counts) * epa.SCALE)
            yield (station, latest_name, year), (month, rounded(mean, self.pollutant))


class Table:
    """A reducer that writes a header line first, even if no row follows."""

    def __init__(self, *columns: str) -> None:
        self.header: list[Row] = [(columns[0], columns[1:])]

    def start(self) -> list[Row]:
        header, self.header = self.header, []
        return header

    def close(self) -> Iterator[Row]:
        yield from self.start()


class MonthlyTable(Table):
    """Stage one, written out."""

    def __init__(self, context: Context) -> None:
        self.means = MonthlyMeans(context)
        average = f"Average {self.means.pollutant} Concentration"
        super().__init__("StationID_StationName_Month", average)

    def __call__(self, station: int, values: Iterable[epa.Readings]) -> Iterator[Row]:
        yield from self.start()
        for (_, name, year), (month, mean) in self.means(station, values):
            yield f"{station}_{name}_{month:02}/{year}", mean


class AboveAnnual(Table):
    """Stage two."""

    def __init__(self, context: Context) -> None:
        self.pollutant = epa.pollutant(context.conf)
        average = f"Average {self.pollutant} Concentration"
        super().__init__("StationID_StationName", "Month", average, f"Annual {average}")

    def __call__(self, key: StationYear, values: Iterable[MonthMean]) -> Iterator[Row]:
        yield from self.start()
        station, name, year = key
        means = dict(sorted(values))
        annual = annual_mean(list(means.values()))
        shown = rounded(annual, self.pollutant)
        for month, mean in means.items():
            if mean >= annual:
                yield f"{station}_{name}", (f"{month:02}/{year}", mean, shown)


def annual_mean(monthly_means: list[Decimal]) -> Fraction:
    return Fraction(sum(monthly_means)) / len(monthly_means)


def rounded(mean: Fraction, pollutant: str) -> Decimal:
    """Half to even. Real months are exact ties, which floats would break by the order of adding."""
    places = 4 if pollutant == "Ozone" else 2
    return Decimal(round(mean * 10**places)).scaleb(-places)


# One reducer gives one sorted table under one header. The combiner leaves it little to do.
monthly = Job(
    Step(map=epa.ReadRows, combine=add_up, reduce=MonthlyTable, reducers=1),
    input_format="csv",
)
job = Job(
    Step(map=epa.ReadRows, combine=add_up, reduce=MonthlyMeans, reducers=1),
    Step(reduce=AboveAnnual, reducers=1),
    input_format="csv",
)
