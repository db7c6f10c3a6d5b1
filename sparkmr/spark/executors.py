"""The executors: their number, their size, and whether they must encrypt their files.

These are asked of Spark, and are not in the plan. A site may set them where only its own
spark-submit looks.
"""

from math import ceil

from pyspark import SparkConf, SparkContext

from sparkmr import masters
from sparkmr.errors import disk_encryption_refused

# Where dynamic allocation has no real maximum, the input's size says how many cores to use.
_INPUT_FOR_A_NEW_CORE = 32 << 20
_MOST_NEW_CORES = 4000

_OVERHEAD = "spark.executor.memoryOverhead"
_SIZES = ("spark.executor.instances", "spark.executor.cores", "spark.executor.memory", _OVERHEAD)


def set_memory_overhead(conf: SparkConf, task_memory: int | None) -> None:
    """Give each executor overhead for a Python worker on each of its cores.

    `task_memory` is what the user asked for each. Our own default is in conf/yarn.properties, and
    gives way to any overhead that is set.
    """
    per_core: int | str | None = task_memory
    has_overhead = conf.contains(_OVERHEAD) or conf.contains(f"{_OVERHEAD}Factor")
    if per_core is None and not has_overhead:
        per_core = conf.get("spark.sparkmr.overheadPerCore")
    if per_core:
        conf.set(_OVERHEAD, str(int(per_core) * _cores_of_one(conf)))


def total_cores(sc: SparkContext, input_size: int = 0) -> int:
    """Return the tasks that can run at once. On a cluster, executors yet to start count too."""
    if masters.on_this_machine(sc.master):
        return sc.defaultParallelism
    conf = sc.getConf()
    tasks_on_one = max(_cores_of_one(conf) // int(conf.get("spark.task.cpus", "1")), 1)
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
