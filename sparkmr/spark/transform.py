"""Execute a plan on a caller's RDD or DataFrame, as more stages of the caller's own Spark job."""

import pickle
from contextlib import ExitStack
from typing import Any

from pyspark import RDD

from sparkmr.core.blocks import from_pairs
from sparkmr.core.parts import Load
from sparkmr.errors import spark_connect_refused
from sparkmr.plan.job_plan import Plan
from sparkmr.plan.partitions import with_partitions
from sparkmr.shipping.gather import gather
from sparkmr.spark import distribute, executors
from sparkmr.spark.stages import RddBuilder
from sparkmr.spark.worker.pickling import pickle_steps


def as_pairs(source: Any) -> RDD[Any]:
    """Return an RDD as it is, and a DataFrame's rows as values with None as their key."""
    if isinstance(source, RDD):
        return source
    if type(source).__module__.startswith("pyspark.sql.connect."):
        raise spark_connect_refused("this DataFrame is from")
    pairs: RDD[Any] = source.rdd.map(lambda row: (None, row))
    return pairs


def transform(plan: Plan, pairs: RDD[Any]) -> RDD[tuple[Any, Any]]:
    """Return the job's output pairs. Nothing runs yet, unless a total order needs its sample."""
    sc = pairs.context
    executors.refuse_disk_encryption(sc)
    cores = executors.total_cores(sc)
    load = Load(cores=cores, map_tasks=pairs.getNumPartitions(), auto_reducers=cores)
    plan = with_partitions(plan, load)
    bundle = distribute.ship_python(sc, gather(plan.manifest, distribute.context_folder()))
    blocks = pairs.mapPartitions(from_pairs)
    never = ExitStack()  # Spark releases what the stages keep, once the caller drops the RDD.
    builder = RddBuilder(pickled_steps=pickle_steps(plan), bundle=bundle, at_end=never)
    return builder.add_steps(blocks, plan.steps).flatMap(pickle.loads)
