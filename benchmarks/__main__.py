"""Race sparkmr against other ways to run the same jobs, and print a Markdown table."""

import sys
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import median

from benchmarks import arguments, hadoop
from benchmarks.contenders import Contender, from_checkout, make_sandbox, starting_its_jvm
from benchmarks.process import Failure, stop_kept_jvm
from benchmarks.race import Times, run, warm_up
from benchmarks.rows import RACES, Race, Row
from benchmarks.table import print_head, print_row

ROWS = [row for race in RACES for row in race.rows]
COLUMNS = "sparkmr", "fastest rival", "ratio", "target", "goal", "starting its JVM", "other rivals"


def with_hadoop_ready(rows: list[Row]) -> list[Row]:
    """The rows that can run here."""
    needing = [row for row in rows if any(each.tool == "hadoop" for each in row.rivals)]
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
        Row(row.name, row.job, row.ours, (from_checkout(row.ours, checkout),))
        for row in race.rows
        if first_rows[row.ours] is row
    ]
    return replace(race, rows=rows)


def with_spread(seconds: list[float]) -> str:
    digits = 2 if median(seconds) < 2 else 1
    spread = f" ({min(seconds):.{digits}f}–{max(seconds):.{digits}f})" if len(seconds) > 1 else ""
    return f"{median(seconds):.{digits}f} s{spread}"


def print_result(row: Row, seconds: Times) -> None:
    ours, starting = seconds[row.ours], seconds.get(starting_its_jvm(row.ours))
    rivals = sorted(filter(seconds.get, row.rivals), key=lambda rival: median(seconds[rival]))
    fastest = ratio = ""
    with_start = with_spread(starting) if starting and row.times_start else ""
    if rivals:
        best = seconds[rivals[0]]
        fastest = f"{rivals[0].label}, {with_spread(best)}"
        ratio = f"{median(best) / median(ours):.2f}x"
        if starting and with_start:
            with_start += f", {median(best) / median(starting):.2f}x"
    others = "; ".join(f"{each.label} {median(seconds[each]):.1f} s" for each in rivals[1:])
    aims = (f"{aim:g}x" if aim else "" for aim in (row.target, row.goal))
    print_row(row.name, row.job, with_spread(ours), fastest, ratio, *aims, with_start, others)


def contenders_of(race: Race, only_sparkmr: bool) -> list[Contender]:
    found = []
    for row in race.rows:
        found += [starting_its_jvm(row.ours)] if row.times_start else []
        found += [row.ours] if only_sparkmr else [row.ours, *row.rivals]
    return list(dict.fromkeys(found))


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
    if any(row.ours.tool == "sandbox" for row in rows):
        make_sandbox()
    method = f"Whole-process time, median and range of {options.runs}, at scale {options.scale:g}."
    print_head(method, "name", "job", *COLUMNS)

    status = 0
    warm: set[str] = set()
    for race in RACES:
        race = replace(race, rows=[row for row in race.rows if row in rows])
        if not race.rows:
            continue
        if options.against:
            race = against_checkout(race, options.against)
        contenders = contenders_of(race, options.only_sparkmr)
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
    stop_kept_jvm()
    return status


if __name__ == "__main__":
    sys.exit(main())
