"""JobInput: all of a job's sources, listed, and read one after the other."""

from collections.abc import Sequence
from typing import Any

from pyspark import RDD, SparkContext

from sparkmr.plan.job_plan import Plan
from sparkmr.plan.listing import Listing
from sparkmr.spark.io.callers_pairs import CallersPairs
from sparkmr.spark.io.file_systems import FileSystems
from sparkmr.spark.io.listed_input import ListedInput
from sparkmr.spark.io.reading import blocks_in_turn


class JobInput:
    """A job's sources. Map tasks are numbered source by source, which orders a key's values."""

    def __init__(
        self,
        sc: SparkContext,
        file_systems: FileSystems | None,
        plan: Plan,
        rdds: Sequence[RDD[Any]],
    ) -> None:
        """`rdds` has the caller's pairs for each source that has no files, in order."""
        first_step = plan.steps[0]
        self._has_reducers = first_step.reducers > 0
        self.sources: list[ListedInput | CallersPairs] = []
        remaining_rdds = iter(rdds)
        for number, (files, each) in enumerate(zip(plan.inputs, first_step.inputs)):
            if files and file_systems:
                self.sources.append(ListedInput(sc, file_systems, files, each.format, number))
            else:
                is_read_twice = bool(first_step.sides)
                self.sources.append(CallersPairs(next(remaining_rdds), number, is_read_twice))
        self.listing = Listing.join([source.listing for source in self.sources])
        self.formats = [source.format for source in self.sources]
        """Each source's format, after `with_files`."""

    def to_survey(self) -> list[ListedInput]:
        """Return the sources whose `survey` must be called before `blocks`."""
        return [
            each for each in self.sources if isinstance(each, ListedInput) and each.needs_survey
        ]

    def blocks(self) -> RDD[Any]:
        """Return the blocks of all the sources, with a partition for each map task."""
        readings = []
        split_count = 0
        # No split gives one idle map task, unless that task would write a part file.
        needs_idle_task = self._has_reducers and not self.listing.map_tasks
        for source in self.sources:
            if isinstance(source, CallersPairs):
                readings.append(source.read())
                continue
            map_tasks: list[list[Any]] = [[]] if needs_idle_task else source.map_tasks
            readings.append(source.read(map_tasks, first_rank=split_count))
            split_count += sum(map(len, map_tasks))
            needs_idle_task = False
        return blocks_in_turn(readings)
