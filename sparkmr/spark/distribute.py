"""Hand Spark what executors need: sparkmr itself, its Java bridge, and the job's bundle."""

import hashlib
import os
import shutil
import tempfile
import uuid
import weakref
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pyspark import SparkContext, SparkFiles

from sparkmr import masters
from sparkmr.shipping import packages, tars
from sparkmr.shipping.bundle import Bundle
from sparkmr.shipping.modules import add_sparkmr
from sparkmr.shipping.packages import Package
from sparkmr.spark import internals, jvm_internals
from sparkmr.spark.launch import bridge_jar
from sparkmr.spark.launch.workers import QUICK_DAEMON, RELAY
from sparkmr.spark.worker.shipped_packages import problem_in_worker

# A caller's context may run many jobs, and gets each of these only once.
_has_sparkmr: weakref.WeakSet[SparkContext] = weakref.WeakSet()
_has_packages: weakref.WeakSet[SparkContext] = weakref.WeakSet()
_has_bridge: weakref.WeakSet[SparkContext] = weakref.WeakSet()


def context_folder() -> str:
    """Make a new folder that lasts as long as the active SparkContext does."""
    return tempfile.mkdtemp(dir=SparkFiles.getRootDirectory())


def ship_python(sc: SparkContext, bundle: Bundle) -> Bundle:
    """Ship sparkmr and the bundle, and return the bundle as tasks will find it.

    On a cluster, the bundle's root is then the name of an archive, which each task looks up.
    """
    if sc not in _has_sparkmr:
        _ship_sparkmr(sc)
        _has_sparkmr.add(sc)
    if masters.is_local(sc.master):
        return bundle
    name = f"sparkmr-{uuid.uuid4().hex}.tar.gz"
    path = os.path.join(context_folder(), name)
    with open(path, "wb") as file:
        tars.pack(bundle.root, file)
    sc.addArchive(path)
    return replace(bundle, root=name)


def ship_packages(sc: SparkContext, needed: Sequence[Package], archive: str | None) -> None:
    """Send the packages if an executor lacks them. Call `ship_python` first.

    `archive` has the submitter's copies, unless this process is the submitter.
    """
    if not needed or masters.on_this_machine(sc.master):
        return
    ask_an_executor = sc.parallelize([needed], 1).map(problem_in_worker)
    (problem,) = ask_an_executor.collect()
    if problem and sc not in _has_packages:
        if archive is None:
            archive = os.path.join(context_folder(), packages.ARCHIVE)
            with open(archive, "wb") as file:
                packages.pack(needed, file)
        sc.addArchive(archive)
        _has_packages.add(sc)
        (problem,) = ask_an_executor.collect()
    if problem:
        raise packages.unusable("an executor's", problem)


def ship_jars(sc: SparkContext, bundle: Bundle) -> None:
    """Put the bridge and the bundle's jars on the class path of the driver and the executors."""
    if sc not in _has_bridge and _daemon_of(sc) != RELAY:  # The kept JVM has the bridge already.
        _add_jar(sc, bridge_jar.write(internals.jvm(), context_folder()))
        _has_bridge.add(sc)
    for jar in map(Path, bundle.jars()):
        # A class loader outlives this job's bundle, and it knows a jar by its name alone.
        digest = hashlib.sha256(jar.read_bytes()).hexdigest()[:12]
        lasting_copy = Path(SparkFiles.getRootDirectory(), "sparkmr-jars", f"{digest}-{jar.name}")
        if not lasting_copy.exists():
            lasting_copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(jar, lasting_copy)
            _add_jar(sc, lasting_copy)


def _daemon_of(sc: SparkContext) -> str | None:
    return sc.getConf().get("spark.python.daemon.module")


def _ship_sparkmr(sc: SparkContext) -> None:
    # Workers that fork from sparkmr's own daemon have imported sparkmr already.
    if _daemon_of(sc) not in (QUICK_DAEMON, RELAY):
        path = os.path.join(context_folder(), "sparkmr.zip")
        with zipfile.ZipFile(path, "w") as archive:
            add_sparkmr(archive)
        sc.addPyFile(path)
    # A custom key is partitioned by its own hash, so all workers need the same seed.
    environment = internals.worker_environment(sc)
    if environment.get("PYTHONHASHSEED") == "random":
        environment["PYTHONHASHSEED"] = "0"


def _add_jar(sc: SparkContext, jar: Path) -> None:
    jvm_internals.add_jar(internals.jvm(), jar)
    if not masters.is_local(sc.master):
        internals.java_context(sc).addJar(jar.as_uri())
