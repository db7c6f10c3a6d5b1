"""Write a job's output as a table, once all of its rows are there to give their one schema."""

from collections.abc import Iterable

from pyspark import RDD

from sparkmr.plan.make_plan import Plan
from sparkmr.spark.output import OutputFolder
from sparkmr.spark.worker import TaskResult, failing_the_job
from sparkmr.task.tables.text import TextTable


def write_table(
    blocks: RDD[bytes], folder: OutputFolder, plan: Plan, results: list[TaskResult]
) -> None:
    """Write blocks of columns. `results` are those of the tasks that made them, in order."""
    last_step = plan.steps[-1]
    assert last_step.table and plan.output
    schema = last_step.table.schema(result.schema for result in results)
    if last_step.table.is_columnar:
        from sparkmr.spark.sql.output import ColumnarTable

        folders = sorted(key_folders(results)) if last_step.by_key else None
        folder.write_columnar(
            blocks, ColumnarTable(format=last_step.table.format, schema=schema, folders=folders)
        )
        return
    as_lines = TextTable(
        format=last_step.table.format,
        schema=schema,
        by_key=last_step.by_key,
        one_header=plan.output.path is None,
        writes_empty_parts=not plan.output.is_lazy,
    )
    folder.write(blocks.mapPartitionsWithIndex(failing_the_job(as_lines, "output")))


def key_folders(results: Iterable[TaskResult]) -> set[str]:
    """Return the folders that the tasks have written to, under -outputByKey."""
    return {folder for result in results for folder in result.folders}
