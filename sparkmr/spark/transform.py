"""Execute a plan on a caller's RDD or DataFrame, as more stages of the caller's own Spark job."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from pyspark import RDD

from sparkmr.core.blocks import PairBlock
from sparkmr.core.parts import Load
from sparkmr.errors import JobError, short_repr, spark_connect_refused
from sparkmr.hadoop.splits import Split
from sparkmr.plan.job_plan import Plan
from sparkmr.plan.partitions import with_partitions
from sparkmr.shipping.gather import gather
from sparkmr.spark import distribute, executors
from sparkmr.spark.rdds import RddBuilder
from sparkmr.spark.worker.pickling import pickle_code

_PAIRS_PER_BLOCK = 64


def as_pairs(source: Any) -> RDD[Any]:
    """Return an RDD as it is, and a DataFrame's rows as values with None as their key."""
    if isinstance(source, RDD):
        return source
    if type(source).__module__.startswith("pyspark.sql.connect."):
        raise spark_connect_refused("this DataFrame is from")
    pairs: RDD[Any] = source.rdd.map(lambda row: (None, row))
    return pairs


def transform(plan: Plan, pairs: RDD[Any]) -> RDD[tuple[Any, Any]]:
    """Return the job's output pairs. Nothing runs yet, unless one of the stages is a Gather."""
    sc = pairs.context
    executors.refuse_disk_encryption(sc)
    cores = executors.total_cores(sc)
    load = Load(cores=cores, map_tasks=pairs.getNumPartitions(), auto_reducers=cores)
    plan = with_partitions(plan, load)
    bundle = distribute.ship_python(sc, gather(plan.manifest, distribute.context_folder()))
    blocks = pairs.mapPartitions(_as_blocks)
    never = ExitStack()  # Spark releases what the stages keep, once the caller drops the RDD.
    builder = RddBuilder(pickled_steps=pickle_code(plan).steps, bundle=bundle, at_end=never)
    return builder.add_steps(blocks, plan.steps).flatMap(pickle.loads)


def _as_blocks(pairs: Iterable[Any]) -> Iterator[PairBlock]:
    """Yield a caller's RDD as blocks. They are small, since the records' sizes are unknown."""
    batch = []
    for pair in pairs:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise JobError(
                f"the input holds {short_repr(pair)}, which is not a (key, value) pair",
                hint="make pairs first, as with rdd.map(lambda value: (None, value))",
            )
        batch.append(pair)
        if len(batch) == _PAIRS_PER_BLOCK:
            yield PairBlock(Split(), batch)
            batch = []
    yield PairBlock(Split(), batch)
