"""The SparkContext for one run: the caller's if there is one, else our own, started and stopped."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import py4j
import pyspark
from pyspark import SparkConf, SparkContext

import sparkmr
from sparkmr.errors import UsageError
from sparkmr.settings import Settings, is_local, on_this_machine
from sparkmr.spark import failures, jvm
from sparkmr.spark.launch import own_jvm


def active() -> SparkContext | None:
    return SparkContext._active_spark_context


@contextlib.contextmanager
def session(settings: Settings, scratch: str) -> Iterator[SparkContext]:
    if sc := active():
        if settings.master and settings.master != sc.master:
            raise UsageError(f"the active SparkContext runs on {sc.master}, not {settings.master}")
        yield sc
        return
    with contextlib.ExitStack() as stack:
        submitted = "PYSPARK_GATEWAY_PORT" in os.environ
        ours = not submitted and not SparkContext._gateway
        if ours:
            stack.enter_context(own_jvm(settings, scratch))
        stack.enter_context(failures.translated(settings))  # while the JVM can still be asked
        SparkContext._ensure_initialized()
        conf = _conf(settings, submitted)
        quick = ours and is_local(conf.get("spark.master", ""))
        if quick:
            conf.setIfMissing("spark.python.daemon.module", "sparkmr.spark.daemon")
            conf.setIfMissing("spark.local.dir", scratch)
        sc = SparkContext(conf=conf)
        stack.callback(_stop, sc)
        if on_this_machine(sc.master):
            sc.pythonExec = sys.executable
        if quick:
            homes = [
                Path(module.__file__ or "").parent.parent for module in (sparkmr, pyspark, py4j)
            ]
            sc.environment["PYTHONPATH"] = os.pathsep.join(map(str, dict.fromkeys(homes)))
            sc.environment["PYTHONSAFEPATH"] = "1"  # a csv.py in the launch folder is not csv
        yield sc


def _conf(settings: Settings, submitted: bool) -> SparkConf:
    conf, asked = SparkConf(), settings.spark_conf()
    master = asked.get("spark.master") or (submitted and conf.get("spark.master")) or "local[*]"
    if on_this_machine(master):
        ours = jvm.conf_properties("local")
        if not is_local(master):  # separate executors have no way to learn a generated secret
            del ours["spark.authenticate"]
        for name, value in ours.items():
            (conf.setIfMissing if submitted else conf.set)(name, value)
    else:
        for name, value in jvm.conf_properties("yarn").items():
            conf.setIfMissing(name, value)
    if not submitted:
        conf.setAppName("sparkmr")
    conf.setAll(list(asked.items()))

    overhead = "spark.executor.memoryOverhead"
    # Hadoop's memory is for one task, and an executor runs one on each core.
    per_task = asked.get(overhead) if overhead not in settings.conf else None
    if not conf.contains(overhead) and not conf.contains(f"{overhead}Factor"):
        per_task = conf.get("spark.sparkmr.overheadPerCore")
    if per_task:
        conf.set(overhead, str(int(per_task) * int(conf.get("spark.executor.cores", "1"))))

    # A local master allows one attempt, unless its URL says otherwise.
    if (attempts := asked.get("spark.task.maxFailures")) and is_local(master) and "," not in master:
        master = f"local[{master[6:-1] or 1},{attempts}]"
    return conf.setMaster(master)


def _stop(sc: SparkContext) -> None:
    # The accumulator server takes up to half a second to notice. Nothing needs to wait for that.
    context: Any = sc
    server, context._accumulatorServer = context._accumulatorServer, None
    server.handle_error = lambda *_: None  # such as the JVM hanging up
    with contextlib.suppress(OSError):  # the JVM may be gone already
        sc.stop()
    context._jsc = SparkContext._active_spark_context = None
    threading.Thread(target=server.shutdown, daemon=True).start()
