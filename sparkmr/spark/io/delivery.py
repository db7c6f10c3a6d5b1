"""What Spark can do with the blocks of a job's last stage. The step's Output chooses."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pyspark import RDD

from sparkmr.core.output import Convert
from sparkmr.core.results import ResultsByTask
from sparkmr.counters import JOB_OUTPUT_RECORDS
from sparkmr.outputs.key_folders import folders_of, folders_written
from sparkmr.plan.output_plan import OutputPlan
from sparkmr.spark import internals
from sparkmr.spark.io.output import OutputFolder
from sparkmr.spark.worker.failures import reporting_errors


@dataclass(kw_only=True)
class SparkDelivery:
    """The Delivery of core/output.py, which says what each method does."""

    blocks: RDD[bytes]
    folder: OutputFolder
    plan: OutputPlan
    keep_on_disk: Callable[[RDD[bytes]], RDD[bytes]]
    checked_results: Callable[[], ResultsByTask]
    """Returns the results so far, or raises JobError if they pass one of the job's limits."""
    collected: list[bytes] = field(default_factory=list)

    @property
    def results(self) -> ResultsByTask:
        return self.checked_results()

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

    def write(self, convert: Convert | None = None) -> None:
        blocks = self.blocks
        if convert:
            blocks = blocks.mapPartitionsWithIndex(reporting_errors(convert, "output"))
        self.folder.write(blocks)

    def write_columnar(self, format: str, schema: dict[str, Any], in_folders: bool) -> None:
        from sparkmr.spark.io.sql.output import ColumnarTable

        results = self.results
        folders = sorted(folders_written(results)) if in_folders else None
        expected = _parts_with_rows(results, self.plan.part_prefix, format)
        table = ColumnarTable(format=format, schema=schema, folders=folders)
        self.folder.write_columnar(self.blocks, table, expected)

    def folders(self) -> set[str]:
        return self.folder.subfolders()


def _parts_with_rows(results: ResultsByTask, prefix: str, suffix: str) -> Iterator[str]:
    for (_, _, index), result in results.items():
        part = f"{prefix}{index:05}.{suffix}"
        if folders_of(result):
            yield from (f"{folder}/{part}" for folder in folders_of(result))
        elif result.counts[JOB_OUTPUT_RECORDS]:
            yield part
