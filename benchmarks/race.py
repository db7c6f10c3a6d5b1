"""Time contenders in turn on one input, and hold them to the same output."""

from collections.abc import Sequence

from benchmarks.contenders import Contender
from benchmarks.outputs import check_key_order, fingerprint
from benchmarks.process import Failure, timed, wait_for_start_up_cache, workspace
from benchmarks.rows import Race

WARM_UP_SCALE = 0.001


def warm_up(race: Race, contender: Contender) -> None:
    """Fill the page cache with the tool's own files, and let it build any start-up cache."""
    for _ in range(2):
        with workspace(race.input.folder(WARM_UP_SCALE)) as folder:
            timed(contender.command, folder)
        wait_for_start_up_cache()


def run(
    race: Race, contenders: Sequence[Contender], scale: float, runs: int
) -> dict[Contender, list[float]]:
    """Each contender's times. They alternate, so that a slow spell falls on all of them."""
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
    return times
