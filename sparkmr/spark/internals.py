"""The uses of names that PySpark or Spark keeps private, each with its reason.

jvm_internals.py has those that the kept JVM needs too. tests/spark/test_internals.py has a test for
each name, which fails if a new PySpark changes it.
"""

import contextlib
import importlib
import io
import os
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

from py4j.protocol import INPUT_CONVERTER
from pyspark import RDD, SparkContext, cloudpickle, java_gateway
from pyspark.serializers import NoOpSerializer

# The JVM. Hadoop's formats and file systems are Java, and PySpark has no public way to call Java.


def jvm() -> Any:
    """Return Py4J's view of the JVM, whose attributes are Java's packages."""
    return SparkContext._jvm


def java_context(sc: SparkContext) -> Any:
    """Return the JavaSparkContext, or None once Spark's Java side has stopped."""
    return sc._jsc


@contextlib.contextmanager
def without_numpy_converters() -> Iterator[None]:
    """Keep Py4J from asking PySpark whether an argument of a Java call is a numpy value.

    sparkmr never passes one. To answer, PySpark 4.3 imports pandas, which takes half a second and
    prints a warning.
    """
    all_converters = list(INPUT_CONVERTER)
    INPUT_CONVERTER[:] = [each for each in all_converters if "Numpy" not in type(each).__name__]
    try:
        yield
    finally:
        INPUT_CONVERTER[:] = all_converters


# Starting and stopping. The public constructor would start a JVM whose output cannot be filtered,
# and that cannot be ended before this process ends.


def active_context() -> SparkContext | None:
    """Return the caller's SparkContext. The public `getOrCreate` would start one if it had none."""
    return SparkContext._active_spark_context


def is_under_spark_submit() -> bool:
    """Tell whether spark-submit started this process, and so has a JVM waiting for it."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def is_connected() -> bool:
    """Tell whether PySpark is connected to a JVM, which a stopped SparkContext may have left."""
    return SparkContext._gateway is not None


def launch_gateway(popen_arguments: dict[str, Any]) -> Any:
    """Run spark-submit with PYSPARK_SUBMIT_ARGS. Return the gateway, whose `proc` is the JVM."""
    return java_gateway.launch_gateway(None, popen_arguments)  # type: ignore[no-untyped-call]


def connect(gateway: Any = None) -> None:
    """Connect PySpark to a gateway, or to spark-submit's JVM, without starting a SparkContext."""
    SparkContext._ensure_initialized(gateway=gateway)


def stop_without_waiting(sc: SparkContext) -> None:
    """Stop a SparkContext, and let the thread that listens for accumulators end by itself.

    `stop` alone waits up to a second for that thread.
    """
    if server := sc._accumulatorServer:
        sc._accumulatorServer = None  # type: ignore[assignment]
        # The JVM may hang up first, for which the server would print a traceback.
        server.handle_error = lambda *_: None  # type: ignore[method-assign]
    try:
        sc.stop()
    finally:
        if server:
            threading.Thread(target=server.shutdown, daemon=True).start()


def disconnect() -> None:
    """Make PySpark forget its JVM, so that the next SparkContext needs a new connection."""
    if gateway := SparkContext._gateway:
        gateway.close()
        # Otherwise Py4J would connect again, to report each object that Python lets go of.
        gateway._gateway_client.is_connected = False
    SparkContext._gateway = None
    SparkContext._jvm = None
    SparkContext._active_spark_context = None


def hadoop_configuration() -> Any:
    """Return Hadoop's settings with Spark's over them, for use with no SparkContext running."""
    spark = jvm().org.apache.spark
    return spark.deploy.SparkHadoopUtil.get().newConfiguration(spark.SparkConf())


def bytes_read_by_stage(sc: SparkContext, stage_id: int) -> int:
    """Return the bytes of input that a stage's tasks have reported, which no public method has."""
    return int(java_context(sc).sc().statusStore().lastStageAttempt(stage_id).inputBytes())


# Blocks of bytes. The public RDD methods pickle each item and batch items by their number. That
# would copy every block once more, and a batch of a thousand blocks would be a gigabyte.


def from_java_bytes(java_rdd: Any, sc: SparkContext) -> RDD[bytes]:
    """Return a JavaRDD of byte arrays as a Python RDD of the same bytes."""
    return RDD(java_rdd, sc, NoOpSerializer())


def to_java_bytes(rdd: Any) -> Any:
    """Return the result of `mapPartitions` as a JavaRDD of the very bytes that it yields.

    What `from_java_bytes` returned goes back as it is.
    """
    rdd._bypass_serializer = True
    return rdd._jrdd


def partition_bytes(rdd: RDD[bytes], partitions: int) -> RDD[bytes]:
    """Shuffle blocks, as `RDD.partitionBy` does inside.

    `rdd` yields a partition's number in eight bytes, and then the block that goes there.
    """
    pairs = jvm().PairwiseRDD(to_java_bytes(rdd).rdd()).asJavaPairRDD()
    shuffled = pairs.partitionBy(jvm().PythonPartitioner(partitions, id(rdd)))
    return from_java_bytes(jvm().PythonRDD.valueOfPair(shuffled), rdd.context)


# Workers.


def pickle_by_value(
    value: Any,
    visit: Callable[[Any], None] | None = None,
    recipes: Mapping[int, tuple[Any, ...]] | None = None,
) -> bytes:
    """Pickle lambdas and local classes too, with PySpark's own cloudpickle, which every worker has.

    `visit` is called with each object that is pickled. `recipes` has, by an object's `id`, the
    function and the arguments to pickle in its place.
    """

    class Pickler(cloudpickle.CloudPickler):
        def reducer_override(self, part: Any) -> Any:
            if visit:
                visit(part)
            if recipes and id(part) in recipes:
                return recipes[id(part)]
            return super().reducer_override(part)  # type: ignore[no-untyped-call]

    file = io.BytesIO()
    pickler: Any = Pickler if visit or recipes else cloudpickle.CloudPickler
    pickler(file).dump(value)
    return file.getvalue()


def is_pickled_by_value(kind: type) -> bool:
    """Tell whether cloudpickle sends a class whole, and not by its name."""
    by_name = cloudpickle.cloudpickle._should_pickle_by_reference(kind)  # type: ignore[no-untyped-call]
    return not by_name and kind.__module__ != "builtins"


@contextlib.contextmanager
def pickling_by_value(module: ModuleType) -> Iterator[None]:
    """Have cloudpickle send a module's functions and classes whole, although it can be imported."""
    cloudpickle.register_pickle_by_value(module)  # type: ignore[no-untyped-call]
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)  # type: ignore[no-untyped-call]


def worker_environment(sc: SparkContext) -> dict[str, str]:
    """Return the workers' variables. A running context has no public way to change them."""
    return sc.environment


def import_worker() -> Callable[[], None]:
    """Import PySpark's worker, and return the main function of the daemon that forks workers.

    `spark.python.daemon.module` is public, but a module that it names has to call this function.
    """
    importlib.import_module("pyspark.worker")
    daemon: Any = importlib.import_module("pyspark.daemon")
    run_one_task = daemon.worker

    def without_delay(connection: socket.socket, *arguments: Any) -> Any:
        # Otherwise the JVM waits 40 ms in each task, for its first bytes to be acknowledged.
        if hasattr(socket, "TCP_QUICKACK") and connection.family != socket.AF_UNIX:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
        return run_one_task(connection, *arguments)

    daemon.worker = without_delay
    main: Callable[[], None] = daemon.manager
    return main
