"""One test for each use of a private name. If one fails, PySpark has changed that name."""

import fractions
import pickle
import struct
import sys

from py4j.protocol import INPUT_CONVERTER

from sparkmr.spark import internals, jvm_internals
from sparkmr.spark.launch.installation import spark_home


def test_the_jvm_and_the_active_context(sc):
    assert internals.jvm().java.lang.Math.max(1, 2) == 2
    assert internals.java_context(sc).master() == sc.master
    assert internals.active_context() is sc
    assert internals.is_connected()


def test_java_calls_still_convert_lists_without_the_numpy_converters(sc):
    before = list(INPUT_CONVERTER)
    with internals.without_numpy_converters():
        assert internals.jvm().java.util.Collections.max([1, 3, 2]) == 3
        assert [each for each in before if each not in INPUT_CONVERTER]
    assert before == INPUT_CONVERTER


def test_the_class_loader_of_spark_submit(sc):
    loader = jvm_internals.application_class_loader(internals.jvm())
    assert loader.getClass().getSimpleName() == "MutableURLClassLoader"
    assert loader.getParent().equals(internals.jvm().java.lang.ClassLoader.getSystemClassLoader())


def test_hadoops_configuration(sc):
    assert internals.hadoop_configuration().get("fs.defaultFS") == "file:///"


def test_bytes_cross_to_the_jvm_and_back_unpickled(sc):
    blocks = sc.range(2, numSlices=1).mapPartitions(lambda numbers: (b"%d" % n for n in numbers))
    in_jvm = internals.to_java_bytes(blocks)
    assert list(map(bytes, in_jvm.collect())) == [b"0", b"1"]
    assert internals.from_java_bytes(in_jvm, sc).map(len).collect() == [1, 1]


def test_bytes_go_to_the_partition_that_precedes_them(sc):
    def addressed(numbers):
        for number in numbers:
            yield struct.pack(">q", 2 - number)
            yield b"%d" % number

    shuffled = internals.partition_bytes(sc.range(3).mapPartitions(addressed), 4)
    assert shuffled.glom().collect() == [[b"2"], [b"1"], [b"0"], []]


def test_a_lambda_is_pickled_by_value():
    assert pickle.loads(internals.pickle_by_value(lambda: 42))() == 42


def test_which_classes_are_pickled_by_value():
    assert internals.is_pickled_by_value(type("Local", (), {}))
    assert not internals.is_pickled_by_value(type(None))
    with internals.pickling_by_value(fractions):
        assert internals.is_pickled_by_value(fractions.Fraction)
    assert not internals.is_pickled_by_value(fractions.Fraction)


def test_workers_get_the_environment(sc, monkeypatch):
    monkeypatch.setitem(internals.worker_environment(sc), "SET_LATE", "yes")
    assert sc.range(1).map(lambda _: __import__("os").environ["SET_LATE"]).collect() == ["yes"]


def test_the_daemons_main_function(process):
    program = "import sys; from sparkmr.spark import internals; main = internals.import_worker()\n"
    program += "print(main.__module__, 'pyspark.worker' in sys.modules)\n"
    program += "print('worker' in main.__code__.co_names)"
    result = process("-c", program, program=[sys.executable])
    assert result.lines == ["pyspark.daemon True", "True"]


LIFE_CYCLE = """
import os, subprocess
from pyspark import SparkConf, SparkContext
from sparkmr.spark import internals, jvm_internals

assert not internals.is_under_spark_submit() and not internals.is_connected()
gateway = internals.launch_gateway({"stdout": subprocess.DEVNULL})
internals.connect(gateway)
assert internals.is_connected() and internals.active_context() is None
os.mkdir("folder")
jvm_internals.delete_at_exit(internals.jvm(), os.path.abspath("folder"))

sc = SparkContext("local[1]", conf=SparkConf().set("spark.ui.enabled", "false"))
assert gateway.jvm.java.lang.ProcessHandle.current().pid() == gateway.proc.pid
assert sc.appName == "given"
assert sc.range(3).map(sc.accumulator(0).add).count() == 3
internals.stop_without_waiting(sc)
assert internals.java_context(sc) is None and internals.active_context() is None

gateway.proc.communicate()  # Closing its standard input ends the JVM.
internals.disconnect()
print(internals.is_connected(), internals.jvm(), os.listdir())
"""


def test_a_jvms_life_cycle(process, here):
    here()
    env = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_SUBMIT_ARGS": "--name given pyspark-shell"}
    env["PYSPARK_PYTHON"] = sys.executable
    result = process("-c", LIFE_CYCLE, program=[sys.executable], env=env)
    assert result.lines == ["False None []"]


def test_a_script_under_spark_submit_finds_its_jvm(process, here):
    script = "from pyspark import SparkConf\nfrom sparkmr.spark import internals\n"
    script += "internals.connect()\n"
    script += "print(internals.is_under_spark_submit(), SparkConf().get('spark.master'))"
    here({"script.py": script})
    env = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    spark_submit = spark_home() / "bin/spark-submit"
    result = process("--master", "local[3]", "script.py", program=[spark_submit], env=env)
    assert "True local[3]" in result.lines


def test_the_bytes_that_a_stage_has_read(sc, tmp_path):
    (tmp_path / "lines").write_text("line\n" * 20)
    sc.setJobGroup("bytes read", "")
    assert sc.textFile(str(tmp_path / "lines"), 1).count() == 20
    internals.java_context(sc).sc().listenerBus().waitUntilEmpty()
    (job,) = sc.statusTracker().getJobIdsForGroup("bytes read")
    (stage,) = sc.statusTracker().getJobInfo(job).stageIds
    assert internals.bytes_read_by_stage(sc, stage) == 100
