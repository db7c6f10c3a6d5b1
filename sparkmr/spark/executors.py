"""The executors: their number, their size, and whether they must encrypt their files.

These values come from the running Spark, and are not in the plan, because a site may set them where
only its own spark-submit looks.
"""

import re
from fractions import Fraction
from math import ceil

from pyspark import SparkConf, SparkContext

from sparkmr import masters
from sparkmr.errors import UsageError, disk_encryption_refused
from sparkmr.plan.spark_plan import SparkPlan

# Where dynamic allocation has no real maximum, the input's size says how many cores to use.
_INPUT_FOR_A_NEW_CORE = 32 << 20
_MOST_NEW_CORES = 4000

_HEAP = "spark.executor.memory"
_OVERHEAD = "spark.executor.memoryOverhead"
_SIZES = ("spark.executor.instances", "spark.executor.cores", _HEAP, _OVERHEAD)
# Whoever sets one of these has decided how much room Python gets.
_ROOM_FOR_PYTHON = (_OVERHEAD, f"{_OVERHEAD}Factor", "spark.executor.pyspark.memory")
_LEAST_HEAP = 1024  # In megabytes. This is Spark's default, and the JVM only moves blocks.


def set_memory(conf: SparkConf, plan: SparkPlan) -> None:
    """Give each executor overhead for its Python workers.

    The user may have asked for an amount for each worker. sparkmr's own default is in
    conf/yarn.properties.
    """
    per_worker = plan.task_memory
    if per_worker is None and not any(map(conf.contains, _ROOM_FOR_PYTHON)):
        per_worker = int(conf.get("spark.sparkmr.overheadPerCore", "0"))
    if not per_worker:
        return
    overhead = per_worker * max(_cores_of_one(conf), _tasks_on_one(conf))
    is_users_size = plan.task_memory is not None or plan.user_sets_executor_memory
    if conf.contains(_HEAP) and not is_users_size:
        _divide_sites_container(conf, overhead)
    else:
        conf.set(_OVERHEAD, str(overhead))


def _divide_sites_container(conf: SparkConf, overhead: int) -> None:
    """Take the overhead out of the site's heap, since a site sizes executors to fill its nodes.

    A heap of 5586 MB has a container of 6144. With an overhead of 2048, the heap becomes 4096.
    """
    heap = _megabytes(conf.get(_HEAP, ""))
    least_overhead = _megabytes(conf.get("spark.executor.minMemoryOverhead", "384m"))
    sparks_overhead = max(heap // 10, least_overhead)
    overhead = max(overhead, sparks_overhead)
    conf.set(_OVERHEAD, str(overhead))
    smaller_heap = max(heap + sparks_overhead - overhead, _LEAST_HEAP)
    if smaller_heap < heap:
        conf.set(_HEAP, f"{smaller_heap}m")


def _megabytes(size: str) -> int:
    """Read a size as Spark reads an executor's memory, where a bare number means megabytes.

    >>> _megabytes("2g"), _megabytes("512MB"), _megabytes("700")
    (2048, 512, 700)
    """
    match = re.fullmatch(r"(\d+)(b|[kmgtp]b?)?", size.strip().lower())
    if not match:
        raise UsageError(f"an executor's memory is {size!r}, not a size such as 4g")
    power = "bkmgtp".index((match[2] or "m")[0])
    return (int(match[1]) << 10 * power) >> 20


def total_cores(sc: SparkContext, input_size: int = 0) -> int:
    """Return the tasks that can run at once. On a cluster, executors yet to start count too."""
    if masters.on_this_machine(sc.master):
        return sc.defaultParallelism
    conf = sc.getConf()
    tasks_on_one = _tasks_on_one(conf)
    possible = int(conf.get("spark.executor.instances", "0")) * tasks_on_one
    if _is_on(conf, "spark.dynamicAllocation.enabled"):
        possible = min(ceil(input_size / _INPUT_FOR_A_NEW_CORE), _MOST_NEW_CORES)
        most = int(conf.get("spark.dynamicAllocation.maxExecutors", "0")) * tasks_on_one
        if 0 < most <= _MOST_NEW_CORES:
            possible = most
    return max(sc.defaultParallelism, possible)


def refuse_disk_encryption(sc: SparkContext) -> None:
    """Raise UsageError if Spark is to encrypt its local files, which Python's workers cannot."""
    if _is_on(sc.getConf(), "spark.io.encryption.enabled"):
        raise disk_encryption_refused()


def sizes(sc: SparkContext) -> dict[str, str]:
    """Return the properties that size a cluster's executors, for -explain."""
    if masters.on_this_machine(sc.master):
        return {}
    conf = sc.getConf()
    return {name: value for name in _SIZES if (value := conf.get(name))}


def _is_on(conf: SparkConf, name: str) -> bool:
    return conf.get(name, "false").strip().lower() == "true"


def _cores_of_one(conf: SparkConf) -> int:
    return int(conf.get("spark.executor.cores", "1"))


def _tasks_on_one(conf: SparkConf) -> int:
    """Return the tasks that an executor runs at once. In Spark 4.3 a task may take 0.5 cores."""
    return max(_cores_of_one(conf) // Fraction(conf.get("spark.task.cpus", "1")), 1)
