"""Cut a job down for as long as it still shows a difference."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from benchmarks.against_hadoop.job import Job

T = TypeVar("T")


def shrink(job: Job, differs: Callable[[Job], bool]) -> Job:
    def holds(smaller: Job) -> bool:
        return not smaller.has_tied_splits() and differs(smaller)

    def with_file(name: str, lines: list[bytes]) -> Job:
        return replace(job, files=job.files | {name: lines})

    def holds_with_file(name: str, lines: list[bytes]) -> bool:
        return holds(with_file(name, lines))

    job = replace(job, output=_fewest(job.output, lambda x: holds(replace(job, output=x))))
    job = replace(job, shuffle=_fewest(job.shuffle, lambda x: holds(replace(job, shuffle=x))))
    files = list(job.files.items())
    files = _fewest(files, lambda x: bool(x) and holds(replace(job, files=dict(x))))
    job = replace(job, files=dict(files))
    for name, lines in files:
        job = with_file(name, _fewest(lines, partial(holds_with_file, name)))
    return job


def _fewest(items: list[T], holds: Callable[[list[T]], bool]) -> list[T]:
    """Drop halves, then quarters, and so on down to single items."""
    size = len(items)
    while size:
        start = 0
        while start < len(items):
            if holds(fewer := items[:start] + items[start + size :]):
                items = fewer
            else:
                start += size
        size = min(size, len(items)) // 2
    return items
