"""The part of a plan that has to wait until Hadoop has listed the input."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from sparkmr.core.parts import Load
from sparkmr.hadoop.splits import Split
from sparkmr.plan import packing
from sparkmr.plan.job_plan import Plan
from sparkmr.plan.task_counts import with_task_counts

FILE_COUNT = "mapreduce.input.fileinputformat.numinputfiles"

_LONGEST_INPUT_LIST = 100_000


@dataclass(frozen=True, kw_only=True)
class Listing:
    """What Spark and Hadoop found."""

    input_uris: list[str]
    hidden_uris: Sequence[str] = ()
    """The files that Hadoop's rules left out because their names are hidden."""
    file_count: int = 0
    map_tasks: list[list[Split]]
    """The splits that each map task reads."""
    cores: int
    user: str = ""
    is_size_known: bool = True
    """False if some of the tasks read a caller's RDD, and so have no splits."""

    @staticmethod
    def join(listings: Sequence["Listing"]) -> "Listing":
        """Return the listing of several sources, one after the other."""
        return Listing(
            input_uris=[uri for each in listings for uri in each.input_uris],
            hidden_uris=sorted({uri for each in listings for uri in each.hidden_uris}),
            file_count=sum(each.file_count for each in listings),
            map_tasks=[task for each in listings for task in each.map_tasks],
            cores=max(each.cores for each in listings),
            user=listings[0].user,
            is_size_known=all(each.is_size_known for each in listings),
        )

    @property
    def splits(self) -> list[Split]:
        return [split for task in self.map_tasks for split in task]

    @property
    def task_sizes(self) -> list[int]:
        return [sum(split.length for split in task) for task in self.map_tasks]

    @property
    def size(self) -> int:
        return sum(split.length for split in self.splits)


def complete_plan(plan: Plan, listing: Listing, output_uri: str) -> Plan:
    """Return the plan with its tasks counted, and with the properties that Hadoop sets."""
    job_id = f"job_{time.time_ns() // 1_000_000}_0001"
    input_list = ",".join(listing.input_uris)[:_LONGEST_INPUT_LIST]
    facts = {
        "mapreduce.input.fileinputformat.inputdir": input_list,
        "mapreduce.output.fileoutputformat.outputdir": output_uri,
        "mapreduce.job.id": job_id,
        "mapreduce.job.maps": len(listing.splits),
        "mapreduce.job.user.name": listing.user,
        "user.name": listing.user,
        FILE_COUNT: listing.file_count,
    }
    return with_task_counts(plan.with_properties(facts), load_of(plan, listing))


def load_of(plan: Plan, listing: Listing) -> Load:
    """Return what the job's first step has to do."""
    if not listing.is_size_known:
        cores = listing.cores
        return Load(cores=cores, map_tasks=len(listing.map_tasks), auto_reducers=cores)
    largest = max(listing.task_sizes, default=0)
    if plan.steps[0].code_rules.setup_for_each_split:  # Each split is then sent on its own.
        largest = max((split.length for split in listing.splits), default=0)
    return Load(
        cores=listing.cores,
        map_tasks=len(listing.map_tasks),
        auto_reducers=packing.auto_reducers(listing.size, listing.cores),
        size=listing.size,
        task_size=largest,
    )
