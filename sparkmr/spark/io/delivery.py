"""What Spark can do with the blocks of a job's last stage. The step's Output chooses."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import itemgetter

from pyspark import RDD

from sparkmr.bridge_blocks import for_subfolder, split_subfolder
from sparkmr.core.output import Convert
from sparkmr.core.results import ResultsByTask, TaskResult
from sparkmr.plan.output_plan import OutputPlan
from sparkmr.spark import internals
from sparkmr.spark.io.staging import OutputFolder
from sparkmr.spark.worker.failures import reporting_errors


@dataclass(kw_only=True)
class SparkDelivery:
    """The Delivery of core/output.py, which says what each method does."""

    blocks: RDD[bytes]
    folder: OutputFolder
    plan: OutputPlan
    keep_on_disk: Callable[[RDD[bytes]], RDD[bytes]]
    results_so_far: Callable[[], ResultsByTask]
    check_limits: Callable[[], None]
    subfolders_of: Callable[[TaskResult], set[str]] | None = None
    collected: list[bytes] = field(default_factory=list)

    @property
    def results(self) -> ResultsByTask:
        return self.results_so_far()

    @property
    def joins_parts(self) -> bool:
        return self.plan.path is None

    @property
    def writes_empty_parts(self) -> bool:
        return not self.plan.is_lazy

    def collect(self) -> None:
        self.collected = self.blocks.collect()

    def compute(self) -> None:
        self.blocks = self.keep_on_disk(self.blocks)
        internals.to_java_bytes(self.blocks).count()
        self.check_limits()

    def write(self, convert: Convert | None = None) -> None:
        blocks = self.blocks
        if convert:
            if self.subfolders_of:
                convert = partial(_convert_each_subfolder, convert)
            blocks = blocks.mapPartitionsWithIndex(reporting_errors(convert, "output"))
        self.folder.write(blocks)

    def subfolders(self) -> set[str]:
        return self.folder.subfolders()


def _convert_each_subfolder(
    convert: Convert, index: int, blocks: Iterable[bytes]
) -> Iterator[bytes]:
    """Convert a task's part in each subfolder on its own, so that each may get a header."""
    for subfolder, named_blocks in groupby(map(split_subfolder, blocks), itemgetter(0)):
        for block in convert(index, map(itemgetter(1), named_blocks)):
            yield for_subfolder(subfolder, block)
