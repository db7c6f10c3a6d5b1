"""Run sparkmr on a tenth of each input and on all of it, and print time and peak memory."""

import sys
from dataclasses import dataclass, replace
from itertools import chain

from benchmarks import arguments
from benchmarks.process import Failure, sparkmr, stop_kept_jvm, timed, workspace
from benchmarks.scale.cases import CASES, GB, Case
from benchmarks.scale.check import check
from benchmarks.scale.memory import Peak
from benchmarks.table import print_head, print_row

MOST_GROWTH = 11
MOST_MEMORY = 3 * GB


@dataclass(frozen=True)
class Run:
    size: int
    seconds: float
    memory: int

    def __str__(self) -> str:
        return f"{self.size / 1e6:,.0f} MB in {self.seconds:.1f} s, {self.memory / GB:.2f} GB"


def measure(case: Case, scale: float) -> Run:
    data = case.input.folder(scale)
    command = sparkmr(*case.flags, "-numReduceTasks", str(case.reducers))
    if case.open_files:
        # This sets the hard limit as well, to which the JVM would raise the soft one.
        command = "sh", "-c", f'ulimit -n {case.open_files} && exec "$@"', "sh", *command
    peak = Peak()
    with workspace(data) as folder:
        stop_kept_jvm()  # Only a JVM that the run starts is in the run's process tree.
        seconds = timed(command, folder, peak.watch)
        stop_kept_jvm()
        check(case, folder)
    return Run(sum(file.stat().st_size for file in data.iterdir()), seconds, peak.bytes)


def holds(case: Case, scale: float) -> bool:
    """Print the case's row, and tell whether it kept within the limits."""
    case = replace(case, reducers=min(case.reducers, max(2, round(case.reducers * scale))))
    small = None if case.open_files else measure(case, scale / 10)
    large = measure(case, scale)
    faults = []
    if small and large.seconds > MOST_GROWTH * small.seconds:
        faults.append("too slow")
    if max(run.memory for run in (small, large) if run) >= MOST_MEMORY:
        faults.append("too much memory")
    growth = f"{large.seconds / small.seconds:.1f}x" if small else ""
    print_row(case.name, case.job, str(small or ""), str(large), growth, ", ".join(faults) or "yes")
    return not faults


def main() -> int:
    parser = arguments.parser("benchmarks.scale", __doc__, [case.name for case in CASES])
    options = parser.parse_args()
    if sys.platform != "linux":
        parser.error("memory is read from /proc, which needs Linux")

    measure(CASES[0], 0.0001)  # A start with no cache would make the growth look smaller.
    method = f"One run each, with the process tree's peak memory, at scale {options.scale:g}."
    limits = f"within {MOST_GROWTH}x and {MOST_MEMORY // GB} GB"
    print_head(method, "name", "job", "a tenth", "all", "growth", limits)
    status = 0
    for case in CASES:
        try:
            if case.name in chain(*options.names) and not holds(case, options.scale):
                status = 1
        except Failure as failure:
            print(f"FAILED {case.name}: {failure}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
