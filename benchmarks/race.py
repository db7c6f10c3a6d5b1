"""Time contenders in turn on one input, and hold them to the same output."""

from collections.abc import Sequence

from benchmarks.contenders import Contender
from benchmarks.outputs import check_key_order, fingerprint
from benchmarks.process import Failure, stop_kept_jvm, timed, workspace
from benchmarks.rows import Race

WARM_UP_SCALE = 0.001
FAR_BEHIND = 1.5
"""A rival that takes this many times as long as the fastest rival in its row is run only once."""

Times = dict[Contender, list[float]]


def warm_up(race: Race, contender: Contender) -> None:
    """Fill the page cache with the tool's own files, and let it build any start-up cache."""
    _run_untimed(race, contender)
    stop_kept_jvm()


def run(race: Race, contenders: Sequence[Contender], scale: float, runs: int) -> Times:
    """Each contender's times. They alternate, so that a slow spell falls on all of them."""
    data = race.input.folder(scale)
    times: Times = {contender: [] for contender in contenders}
    expected = None
    for contender in list(contenders) * runs:
        if times[contender] and _is_far_behind(race, contender, times):
            continue
        if contender.jvm == "kept":
            _run_untimed(race, contender)
        elif contender.jvm == "started":
            stop_kept_jvm()
        with workspace(data) as folder:
            seconds = timed(contender.command, folder)
            written = fingerprint(folder / "output")
            if race.ordered:
                check_key_order(folder / "output")
        expected = expected or written
        if written != expected:
            raise Failure(
                f"the outputs differ on {data}:\n"
                f"a size of {expected[0]} from {list(contenders[0].command)}\n"
                f"a size of {written[0]} from {list(contender.command)}"
            )
        times[contender].append(seconds)
    return times


def _run_untimed(race: Race, contender: Contender) -> None:
    with workspace(race.input.folder(WARM_UP_SCALE)) as folder:
        timed(contender.command, folder)


def _is_far_behind(race: Race, contender: Contender, times: Times) -> bool:
    rows = [row for row in race.rows if contender in row.rivals]
    fastest = [min(times[rival][0] for rival in row.rivals) for row in rows]
    return bool(rows) and times[contender][0] > FAR_BEHIND * max(fastest)
