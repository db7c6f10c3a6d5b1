"""The output task: the last step's pairs in, blocks of output out.

The last step usually writes the output itself. This task is needed when the last step's pairs were
stored first.
"""

from collections.abc import Iterable, Iterator

from sparkmr.core.blocks import PairBlock
from sparkmr.core.code.phases import run_setup
from sparkmr.core.task import Task
from sparkmr.counters import JOB_OUTPUT_RECORDS
from sparkmr.tracebacks import in_phase


def output_task(task: Task, blocks: Iterable[PairBlock]) -> Iterator[bytes]:
    """Write the pairs as the step's own tasks would have."""
    with task.running(), in_phase("output"):
        run_setup(task)
        sink = task.plan.output.sink(task)
        write = sink.make_write()
        for block in blocks:
            for key, value in block.pairs():
                write(key, value)
            yield from task.finished_blocks()
        sink.close()
        task.counts[JOB_OUTPUT_RECORDS] += sink.records_written
        yield from task.finished_blocks()
