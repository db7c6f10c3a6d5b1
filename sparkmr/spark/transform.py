"""Execute a plan on a caller's RDDs or DataFrames, as more stages of the caller's own Spark job."""

import pickle
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from pyspark import RDD

from sparkmr.plan.job_plan import Plan
from sparkmr.plan.listing import load_of
from sparkmr.plan.task_counts import with_task_counts
from sparkmr.shipping.gather import gather
from sparkmr.spark import distribute, executors
from sparkmr.spark.io.job_input import JobInput
from sparkmr.spark.rdds import RddBuilder
from sparkmr.spark.worker.pickling import pickle_code


def transform(plan: Plan, rdds: Sequence[RDD[Any]]) -> RDD[tuple[Any, Any]]:
    """Return the job's output pairs. Nothing runs yet, but for a Gather and for side steps."""
    sc = rdds[0].context
    executors.refuse_disk_encryption(sc)
    job_input = JobInput(sc, None, plan, rdds)
    plan = with_task_counts(plan, load_of(plan, job_input.listing))
    bundle = distribute.ship_python(sc, gather(plan.manifest, distribute.context_folder()))
    never = ExitStack()  # Spark releases what the stages keep, once the caller drops the RDD.
    builder = RddBuilder(pickled_steps=pickle_code(plan).steps, bundle=bundle, at_end=never)
    return builder.add_steps(job_input.blocks(), plan.steps).flatMap(pickle.loads)
