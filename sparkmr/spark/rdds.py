"""A step's list of stages as RDDs."""

import pickle
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

from pyspark import RDD, Accumulator, StorageLevel

from sparkmr.core.results import ResultsByTask
from sparkmr.core.stages import CombineByKey, Gather, PartitionBy, ReduceByKey, Stage
from sparkmr.core.step_plan import StepPlan
from sparkmr.core.step_stages import OUTPUT_STAGE, stages_of
from sparkmr.shipping.bundle import Bundle
from sparkmr.spark import internals
from sparkmr.spark.io.file_systems import FileSystems
from sparkmr.spark.worker.failures import merge_reporting_errors
from sparkmr.spark.worker.pickling import PickledStep
from sparkmr.spark.worker.task_function import SideBlocks, WorkerFunction
from sparkmr.step import Step


@dataclass(frozen=True, kw_only=True)
class RddBuilder:
    """Adds a job's stages to an RDD."""

    pickled_steps: list[PickledStep]
    bundle: Bundle
    at_end: ExitStack
    """Releases what the stages keep on disk."""
    accumulator: Accumulator[ResultsByTask] | None = None
    file_systems: FileSystems | None = None
    """None under `transform`, which has no files."""
    side_files_uri: str | None = None
    shared_folder: str | None = None
    """A folder on the driver's disk that every task must be able to see."""
    function_class: Callable[..., WorkerFunction] = WorkerFunction

    def add_steps(self, blocks: RDD[Any], steps: Sequence[StepPlan]) -> RDD[bytes]:
        """Append these steps' stages to the blocks of their input, and return those of the output.

        This is lazy, except that a Gather and a side step run the stages before them now.
        """
        for step_plan in steps:
            if step_plan.sides and step_plan.number > 1:  # The earlier steps must run only once.
                blocks = keep_on_disk(blocks, self.at_end)
            blocks = self._add_step(blocks, step_plan)
        return blocks

    def add_output(self, pairs: RDD[bytes], last_step: StepPlan) -> RDD[bytes]:
        """Return the blocks of output, for the last step's blocks of pairs."""
        return self._add_stage(pairs, OUTPUT_STAGE, last_step, reads_pairs=True)

    def _add_step(self, blocks: RDD[Any], step_plan: StepPlan) -> RDD[bytes]:
        side_blocks = None
        if step_plan.sides:
            by_name = {
                side.side_names[-1]: self._add_step(blocks, side).collect()
                for side in step_plan.sides
            }
            side_blocks = blocks.context.broadcast(by_name)
        for index, stage in enumerate(stages_of(step_plan)):
            reads_pairs = index == 0 and step_plan.number > 1
            blocks = self._add_stage(blocks, stage, step_plan, reads_pairs, side_blocks)
        return blocks

    def _add_stage(
        self,
        rdd: RDD[Any],
        stage: Stage,
        step_plan: StepPlan,
        reads_pairs: bool,
        side_blocks: SideBlocks | None = None,
    ) -> RDD[bytes]:
        function = self.function_class(
            stage=replace(stage, exchange=None),
            plan=step_plan.with_code(Step()),
            pickled_step=self.pickled_steps[step_plan.number - 1],
            bundle=self.bundle,
            reads_pairs=reads_pairs,
            side_blocks=side_blocks,
            in_transform=self.file_systems is None,
            accumulator=self.accumulator if stage.has_counters else None,
            side_files_uri=self.side_files_uri,
            shared_folder=self.shared_folder,
        )
        match stage.exchange:
            case PartitionBy(partitions):
                rdd = internals.partition_bytes(rdd.flatMap(_keyed_by_partition), partitions)
            case ReduceByKey() | CombineByKey():
                rdd = _merge_by_key(rdd.map(pickle.loads), stage.exchange, step_plan.number)
            case Gather(collecting_stage=collecting):
                rdd = keep_on_disk(rdd, self.at_end)
                collector = replace(function, stage=collecting, accumulator=None)
                gathered = rdd.mapPartitionsWithIndex(collector).collect()
                function = replace(function, more_arguments=(gathered,))

        blocks = rdd.mapPartitionsWithIndex(function)
        if stage.sends_side_files:
            assert self.file_systems
            return self.file_systems.take_out_side_files(blocks)
        return blocks


def keep_on_disk(blocks: RDD[bytes], at_end: ExitStack) -> RDD[bytes]:
    """Have Spark keep the blocks once they are computed, so that the user's code runs only once."""
    kept = internals.from_java_bytes(internals.to_java_bytes(blocks), blocks.context)
    kept.persist(StorageLevel.DISK_ONLY)
    at_end.callback(kept.unpersist)
    return kept


def _keyed_by_partition(block: bytes) -> tuple[bytes, bytes]:
    """Return the eight bytes of a block's header that name its partition, and then the block."""
    return block[:8], block


def _merge_by_key(
    pairs: RDD[tuple[Any, Any]], exchange: ReduceByKey | CombineByKey, step_number: int
) -> RDD[tuple[Any, Any]]:
    first_item = itemgetter(0)
    if isinstance(exchange, ReduceByKey):
        reduce = merge_reporting_errors(exchange.reduce, step_number)
        prepared = pairs.mapValues(exchange.prepare)
        return prepared.reduceByKey(reduce, exchange.partitions, first_item)
    return pairs.combineByKey(
        exchange.create_combiner,
        exchange.merge_value,
        exchange.merge_combiners,
        exchange.partitions,
        first_item,
    )
