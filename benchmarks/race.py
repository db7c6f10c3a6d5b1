"""Time contenders in turn on one input, and hold them to the same output."""

import sys
from collections.abc import Sequence
from statistics import median

from benchmarks.contenders import Contender
from benchmarks.outputs import check_key_order, fingerprint
from benchmarks.process import Failure, timed, workspace
from benchmarks.rows import Race

WARM_UP_SCALE = 0.001


def warm_up(race: Race, contender: Contender) -> None:
    """Fill the page cache with the tool's own files, and let it build any start-up cache."""
    for _ in range(2):  # sparkmr makes its cache on a machine's second run
        with workspace(race.input.folder(WARM_UP_SCALE)) as folder:
            timed(contender.command, folder)


def run(
    race: Race, contenders: Sequence[Contender], scale: float, runs: int
) -> dict[Contender, float]:
    """Each contender's median time. They alternate, so that a slow spell falls on all of them."""
    data = race.input.folder(scale)
    times: dict[Contender, list[float]] = {contender: [] for contender in contenders}
    expected = None
    for contender in list(contenders) * runs:
        with workspace(data) as folder:
            seconds = timed(contender.command, folder)
            written = fingerprint(folder / "output")
            if race.ordered:
                check_key_order(folder / "output")
        expected = expected or written
        if written != expected:
            raise Failure(
                f"the outputs differ on {data}:\n"
                f"{expected[0]} bytes from {list(contenders[0].command)}\n"
                f"{written[0]} bytes from {list(contender.command)}"
            )
        times[contender].append(seconds)
    for contender, taken in times.items():
        if max(taken) > 1.2 * min(taken):
            spread = f"{min(taken):.1f} s to {max(taken):.1f} s"
            print(f"noisy: {race.rows[0].name}, {contender.label}, {spread}", file=sys.stderr)
    return {contender: median(taken) for contender, taken in times.items()}
