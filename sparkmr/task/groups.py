"""The shuffle of Python objects: values grouped by key in a dict, combined, and sent as runs."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, groupby
from typing import Any
from zlib import crc32

from sparkmr.errors import JobError
from sparkmr.task import keys, runs
from sparkmr.task.blame import blame, shown
from sparkmr.task.code import Phase
from sparkmr.task.runs import Entry, Order, first, second
from sparkmr.task.sinks import Sink
from sparkmr.task.task import FRAMEWORK, Task

Groups = dict[Any, list[Any]]
_NEW_KEY = 200  # bytes for a slot in the dict, a list and the key's own header


class GroupSink(Sink):
    """Holds at most the plan's buffer size, about. When full it combines, and if need be spills.

    It spills to sorted runs, or into `then` where a Streaming shuffle follows.
    """

    def __init__(self, task: Task, then: Sink | None = None) -> None:
        super().__init__(task)
        self.combiner: Phase | None = None
        self._then = then
        self._groups: Groups = {}
        self._combining = False
        self._spills = count()
        self._spilled = 0
        groups, find, fixed = self._groups, self._groups.get, keys.fixed
        room = size = task.plan.buffer_size

        def write(key: Any, value: Any) -> None:
            nonlocal room
            kind = type(value)
            if kind is int or kind is float:
                room -= 32
            elif kind is str:
                room -= 64 + len(value)
            else:
                value, taken = fixed(value)
                room -= taken
            try:
                values = find(key)
            except TypeError:  # fixed_key says what is wrong with it
                values = None
            if values is not None:
                values.append(value)
            elif type(key) is str:
                groups[key] = [value]
                room -= _NEW_KEY + len(key)
            else:
                key, taken = keys.fixed_key(key)
                groups.setdefault(key, []).append(value)
                room -= _NEW_KEY + taken
            if room < 0:
                self.guarded("shuffle", make_room)

        def make_room() -> None:
            nonlocal room
            if self.combiner and not self._combining:
                for _ in range(task.plan.combine_rounds):
                    room = size
                    self._combine(self.combiner)
                if room > size // 2:
                    return
            self._spill()
            room = size

        self.write, self._make_room = write, make_room

    def close(self) -> None:
        self.guarded("shuffle", self._make_room)
        if self.combiner:
            self._combining = True
            self.written -= self._during(self.combiner.close)
        self.guarded("shuffle", self._spill)
        self.written += self._spilled
        if self._then:
            self._then.close()

    def _held(self) -> int:
        return sum(map(len, self._groups.values()))

    def _during(self, work: Callable[[], None]) -> int:
        """How many records the combiner wrote during `work`."""
        before = self._spilled + self._held()
        work()
        wrote = self._spilled + self._held() - before
        self.task.count(FRAMEWORK, "Combine output records", wrote)
        return wrote

    def _combine(self, combiner: Phase) -> None:
        """The combiner writes back into this buffer, so it may emit any keys, or none."""
        taken, groups = self._held(), self._groups.copy()
        self._groups.clear()

        def combine_all() -> None:
            call = combiner.call
            try:
                for key, values in groups.items():
                    call(key, iter(values))
            except (Exception, SystemExit) as error:
                raise blame(error, "combine", key=shown(key))  # noqa: B904

        self._combining = True
        self.written += taken - self._during(combine_all)
        self._combining = False
        self.task.count(FRAMEWORK, "Combine input records", taken)

    def _spill(self) -> None:
        self._spilled += self._held()
        entries = list(self._groups.items())
        self._groups.clear()
        if self._then:
            for key, values in entries:
                for value in values:
                    self._then.write(key, value)
        elif entries:
            _send(self.task, entries, next(self._spills))


def _send(task: Task, entries: list[Entry], spill: int) -> None:
    plan = task.plan
    general = keys.needs_order(list(map(first, entries)))
    if plan.step.sort_values:
        entries = [(key, [value]) for key, values in entries for value in values]
        general = general or keys.needs_order(list(map(second, entries)))
    with _comparing(task):
        entries.sort(key=_order(task, general))
    reducers = (
        (crc32(key.encode()) if type(key) is str and not general else keys.stable_hash(key))
        % plan.reducers
        for key in map(first, entries)
    )
    runs.send(task, entries, reducers, spill, general)
    if plan.reducers > 1:
        runs.send_sample(task, entries[-1][0], spill)


def _order(task: Task, general: bool) -> Order:
    if task.plan.step.sort_values:
        return keys.order if general else tuple
    return (lambda entry: keys.order(entry[0])) if general else first


@contextlib.contextmanager
def _comparing(task: Task) -> Iterator[None]:
    try:
        yield
    except TypeError as error:
        what = "keys or values" if task.plan.step.sort_values else "keys"
        raise JobError(
            f"the {what} cannot be put in order: {error}",
            hint="use one kind, such as text or numbers, in each place",
            phase="shuffle",
        ) from None


def read_groups(task: Task, blocks: Iterable[bytes]) -> Iterator[tuple[Any, Iterator[Any]]]:
    """A reducer's keys in order, each with its values. Holds one block of each run."""
    received = runs.Runs(task, blocks)

    def batches() -> Iterator[list[Entry]]:
        with _comparing(task):
            received.samples.sort(key=keys.order)
            for batch in received.merged(_order(task, bool(received.ordering))):
                task.count(FRAMEWORK, "Reduce input records", sum(map(len, map(second, batch))))
                yield batch

    flatten = chain.from_iterable
    for key, entries in groupby(flatten(task.watched(batches())), first):
        yield key, flatten(map(second, entries))
