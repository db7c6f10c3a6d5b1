"""Write a job's output as a table, once all of its rows are there to give their one schema."""

from collections.abc import Iterable, Iterator

from pyspark import RDD

from sparkmr.counters import JOB_OUTPUT_RECORDS
from sparkmr.plan.make_plan import Plan
from sparkmr.spark.io.output import OutputFolder
from sparkmr.spark.worker.failures import reporting_errors
from sparkmr.spark.worker.results import ResultsByTask, TaskResult
from sparkmr.task.tables.text import TextTable


def write_table(
    blocks: RDD[bytes], folder: OutputFolder, plan: Plan, results: ResultsByTask
) -> None:
    """Write blocks of columns. `results` are those of the tasks that made them, in order."""
    last_step = plan.steps[-1]
    assert last_step.table and plan.output
    schema = last_step.table.schema(result.schema for result in results.values())
    if last_step.table.is_columnar:
        from sparkmr.spark.io.sql.output import ColumnarTable

        folders = sorted(key_folders(results.values())) if last_step.by_key else None
        expected = _parts_with_rows(results, plan.output.part_prefix, last_step.table.format)
        table = ColumnarTable(format=last_step.table.format, schema=schema, folders=folders)
        folder.write_columnar(blocks, table, expected)
        return
    as_lines = TextTable(
        format=last_step.table.format,
        schema=schema,
        by_key=last_step.by_key,
        one_header=plan.output.path is None,
        writes_empty_parts=not plan.output.is_lazy,
    )
    folder.write(blocks.mapPartitionsWithIndex(reporting_errors(as_lines, "output")))


def _parts_with_rows(results: ResultsByTask, prefix: str, suffix: str) -> Iterator[str]:
    for (_, _, index), result in results.items():
        part = f"{prefix}{index:05}.{suffix}"
        if result.folders:
            yield from (f"{folder}/{part}" for folder in result.folders)
        elif result.counts[JOB_OUTPUT_RECORDS]:
            yield part


def key_folders(results: Iterable[TaskResult]) -> set[str]:
    """Return the folders that the tasks have written to, under -outputByKey."""
    return {folder for result in results for folder in result.folders}
