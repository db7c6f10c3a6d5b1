"""Race sparkmr against other ways to run the same jobs, and print a Markdown table."""

import sys
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import median

from benchmarks import arguments, hadoop
from benchmarks.contenders import Contender, from_checkout
from benchmarks.process import Failure
from benchmarks.race import run, warm_up
from benchmarks.rows import RACES, Race, Row
from benchmarks.table import print_head, print_row

ROWS = [row for race in RACES for row in race.rows]


def with_hadoop_ready(rows: list[Row]) -> list[Row]:
    """The rows that can run here."""
    needing = [row for row in rows if row.theirs.tool == "hadoop"]
    if not needing:
        return rows
    if missing := hadoop.missing_tools():
        names = ", ".join(row.name for row in needing)
        print(f"Left out, for want of {' and '.join(missing)}: {names}.\n")
        return [row for row in rows if row not in needing]
    hadoop.install()
    return rows


def against_checkout(race: Race, checkout: Path) -> Race:
    """The race with each of our commands set against itself, as another checkout runs it."""
    first_rows = {row.ours: row for row in reversed(race.rows)}
    rows = [
        Row(row.name, row.job, row.ours, from_checkout(row.ours, checkout))
        for row in race.rows
        if first_rows[row.ours] is row
    ]
    return replace(race, rows=rows)


def with_spread(seconds: list[float]) -> str:
    return f"{median(seconds):.1f} s ({min(seconds):.1f}–{max(seconds):.1f})"


def print_result(row: Row, seconds: dict[Contender, list[float]]) -> None:
    ours, theirs = seconds[row.ours], seconds.get(row.theirs)
    versus = ("", "")
    if theirs:
        versus = with_spread(theirs), f"{median(theirs) / median(ours):.2f}x"
    aims = (f"{aim:g}x" if aim else "" for aim in (row.target, row.goal))
    print_row(row.name, row.job, with_spread(ours), row.theirs.label, *versus, *aims)


def main() -> int:
    parser = arguments.parser("benchmarks", __doc__, [row.name for row in ROWS])
    parser.add_argument("--runs", type=int, default=3, help="runs of each contender (default: 3)")
    parser.add_argument("--only-sparkmr", action="store_true", help="skip the other tools")
    parser.add_argument(
        "--against", type=Path, metavar="CHECKOUT", help="race another checkout of sparkmr instead"
    )
    options = parser.parse_args()
    if options.against and not (options.against / "sparkmr").is_dir():
        parser.error(f"{options.against} is not a checkout of sparkmr")
    if options.runs < 1:
        parser.error("--runs must be at least 1")

    rows = [row for row in ROWS if row.name in chain(*options.names)]
    if not options.only_sparkmr and not options.against:
        rows = with_hadoop_ready(rows)
    method = f"Whole-process time, median and range of {options.runs}, at scale {options.scale:g}."
    print_head(method, "name", "job", "sparkmr", "against", "its time", "ratio", "target", "goal")

    status = 0
    warm: set[str] = set()
    for race in RACES:
        race = replace(race, rows=[row for row in race.rows if row in rows])
        if not race.rows:
            continue
        if options.against:
            race = against_checkout(race, options.against)
        entries = dict.fromkeys(each for row in race.rows for each in (row.ours, row.theirs))
        contenders = [c for c in entries if c.tool == "sparkmr" or not options.only_sparkmr]
        try:
            for contender in contenders:
                if contender.tool not in warm:
                    warm_up(race, contender)
                    warm.add(contender.tool)
            seconds = run(race, contenders, options.scale, options.runs)
        except Failure as failure:
            print(f"FAILED {race.rows[0].name}: {failure}", file=sys.stderr)
            status = 1
        else:
            for row in race.rows:
                print_result(row, seconds)
    return status


if __name__ == "__main__":
    sys.exit(main())
