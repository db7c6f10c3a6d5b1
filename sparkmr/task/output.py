"""Choose the sink that ends a step."""

from collections.abc import Callable

from sparkmr.task.formats.key_folders import KeyFolders
from sparkmr.task.formats.writers import FrameWriter, PairWriter, TextWriter, Writer
from sparkmr.task.sink import Sink
from sparkmr.task.state import Task
from sparkmr.task.tables.row_writer import RowWriter

_WRITERS: dict[str, Callable[[Task], Writer]] = {
    "text": TextWriter,
    "frames": FrameWriter,
    "rows": RowWriter,
    "pairs": PairWriter,
}


def output_writer(task: Task) -> Sink:
    """Return the writer that the plan names for this step."""
    make_writer = _WRITERS[task.plan.writer]
    if task.plan.by_key and task.plan.writer != "pairs":
        return KeyFolders(task, make_writer)
    return make_writer(task)
