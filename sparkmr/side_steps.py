"""`Step(side=...)`: the output of a side step, which every task of its step gets as a dict."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sparkmr.core.pairs import PairOutput, PairWriter
from sparkmr.core.results import ResultsByTask
from sparkmr.core.task import Task
from sparkmr.core.writer import Writer
from sparkmr.errors import JobError, short_repr


@dataclass(frozen=True, kw_only=True)
class SideOutput(PairOutput):
    step: int
    name: str
    size_limit: int
    """The most bytes that the side step's pickled pairs may take."""

    @property
    def finding(self) -> str:
        """The name under which a task reports how many bytes it has made."""
        return f"size of side step {self.step} {self.name}"

    def sink(self, task: Task) -> Writer:
        return _WeighingWriter(task, self)

    def check(self, results: ResultsByTask) -> None:
        self.check_size(sum(result.findings.get(self.finding, 0) for result in results.values()))

    def check_size(self, size: int) -> None:
        if size > self.size_limit:
            raise self._error(
                f"the side step's result is larger than {self.size_limit:,} bytes",
                hint="each task holds the result in memory. Join larger data in a reducer,\n"
                "or raise the limit with -D sparkmr.side.maxsize=SIZE",
            )

    def load(self, blocks: Iterable[bytes]) -> dict[Any, Any]:
        blocks = list(blocks)
        self.check_size(sum(map(len, blocks)))
        by_key = {}
        for key, value in super().load(blocks):
            try:
                is_repeated = key in by_key
            except TypeError:
                message = f"the side step's key {short_repr(key, 60)} cannot be a dict's key"
                raise self._error(message, hint="use a tuple") from None
            if is_repeated:
                raise self._error(
                    f"the side step gives the key {short_repr(key, 60)} twice",
                    hint="the pairs become a dict: give the side step a reducer\n"
                    'that emits each key once, such as reduce="sum"',
                )
            by_key[key] = value
        return by_key

    def _error(self, message: str, hint: str) -> JobError:
        return JobError(message, hint, step=self.step, side=self.name, phase="output")


class _WeighingWriter(PairWriter):
    """A PairWriter that fails as soon as one task's output passes the size limit."""

    def __init__(self, task: Task, output: SideOutput) -> None:
        super().__init__(task)
        self._output = output

    def _pack(self, items: list[Any]) -> bytes:
        block = super()._pack(items)
        findings, name = self.task.findings, self._output.finding
        findings[name] = findings.get(name, 0) + len(block)
        self._output.check_size(findings[name])
        return block
