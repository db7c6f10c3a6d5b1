"""The values of a key that are read from the merge only as the reducer asks for them."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from sparkmr.core.parts import Group
from sparkmr.core.task import Task
from sparkmr.errors import JobError, short_repr


def streamed_group(
    task: Task,
    key: Any,
    first: Iterable[Any],
    rest: Iterator[Iterable[Any]],
    for_error: Iterable[Any],
) -> Iterator[Group]:
    """Yield the key with its values, once. When resumed, skip what the reducer left unread.

    If the reducer keeps `values` and reads it after some values were skipped, the task fails.
    """
    skipped = False

    def pieces() -> Iterator[Iterable[Any]]:
        yield first
        for piece in rest:  # noqa: UP028  (`yield from` would close `rest` when this is dropped.)
            yield piece
        if skipped:
            error = JobError(
                f"the `values` of {short_repr(key)} were read after the reducer had moved on",
                hint="to read the values later, keep list(values)",
            )
            task.fail(error)
            raise error

    yield key, chain.from_iterable(pieces()), for_error
    for _ in rest:
        skipped = True
