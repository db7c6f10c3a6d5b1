"""Progress bars for a terminal, drawn by rich. This is imported only if there is a terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TimeElapsedColumn

from sparkmr.spark.outcome import StageProgress


class ProgressBars:
    """A spinner until there are stages, then a bar for each stage. Closing erases the bars."""

    def __init__(self) -> None:
        self._display = Progress(
            SpinnerColumn(),
            "{task.description}",
            BarColumn(),
            "{task.fields[count]}",
            TimeElapsedColumn(),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
        )
        self._starting = self._display.add_task("waiting for Spark", total=None, count="")
        self._bars: dict[str, TaskID] = {}
        self._display.start()

    def update(self, stages: Sequence[StageProgress]) -> None:
        if stages:
            self._display.update(self._starting, visible=False)
        previous_is_done = True
        for stage in stages:
            name, done, tasks, _ = stage
            if name not in self._bars:
                self._bars[name] = self._display.add_task(name, start=False, count="")
            bar = self._bars[name]
            if previous_is_done:  # A bar's clock starts when its stage can start.
                self._display.start_task(bar)
            count = f"{stage.share_done:4.0%}  {done}/{tasks} tasks"
            self._display.update(bar, completed=stage.share_done, total=1, count=count)
            previous_is_done = done == tasks

    def close(self) -> None:
        self._display.stop()
