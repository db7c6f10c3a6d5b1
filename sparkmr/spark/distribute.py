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
from importlib import resources
from pathlib import Path

import pyspark
from pyspark import SparkContext, SparkFiles

from sparkmr import masters
from sparkmr.shipping import packages, tars
from sparkmr.shipping.bundle import Bundle
from sparkmr.shipping.modules import add_sparkmr
from sparkmr.shipping.packages import Package
from sparkmr.spark import internals
from sparkmr.spark.context import QUICK_DAEMON
from sparkmr.spark.launch import cache, janino
from sparkmr.spark.worker.shipped_packages import problem_in_worker

# Each is compiled after those that it uses.
_BRIDGE_FILES = (
    "LocalDisk",
    "Listings",
    "Codecs",
    "FileEnds",
    "Protections",
    "Confs",
    "SplitFacts",
    "FileServer",
    "PartitionedFiles",
    "Sources",
    "BlockReader",
    "InputSplits",
    "BytesOutputFormat",
    "BlockWriter",
    "Commit",
    "SideFile",
)

# A caller's context may run many jobs, and gets each of these only once.
_has_sparkmr: weakref.WeakSet[SparkContext] = weakref.WeakSet()
_has_packages: weakref.WeakSet[SparkContext] = weakref.WeakSet()
_has_bridge: weakref.WeakSet[SparkContext] = weakref.WeakSet()


def context_folder() -> str:
    """Make a new folder that lasts as long as the active SparkContext does."""
    return tempfile.mkdtemp(dir=SparkFiles.getRootDirectory())


def ship_python(sc: SparkContext, bundle: Bundle) -> Bundle:
    """Ship sparkmr and the bundle, and return the bundle as tasks will find it.

    On a cluster its root is then the name of an archive, which each task looks up.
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
    """Ask an executor whether it has the packages, and if not, send them. Call `ship_python` first.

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
    if sc not in _has_bridge:
        _add_jar(sc, _bridge_jar(sc))
        _has_bridge.add(sc)
    for jar in map(Path, bundle.jars()):
        # A class loader outlives this job's bundle, and it knows a jar by its name alone.
        digest = hashlib.sha256(jar.read_bytes()).hexdigest()[:12]
        lasting_copy = Path(SparkFiles.getRootDirectory(), "sparkmr-jars", f"{digest}-{jar.name}")
        if not lasting_copy.exists():
            lasting_copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(jar, lasting_copy)
            _add_jar(sc, lasting_copy)


def _ship_sparkmr(sc: SparkContext) -> None:
    # Workers that come from our own daemon have imported it already.
    if sc.getConf().get("spark.python.daemon.module") != QUICK_DAEMON:
        path = os.path.join(context_folder(), "sparkmr.zip")
        with zipfile.ZipFile(path, "w") as archive:
            add_sparkmr(archive)
        sc.addPyFile(path)
    # A custom key is partitioned by its own hash, so all workers need the same seed.
    environment = internals.worker_environment(sc)
    if environment.get("PYTHONHASHSEED") == "random":
        environment["PYTHONHASHSEED"] = "0"


def _add_jar(sc: SparkContext, jar: Path) -> None:
    url = internals.jvm().java.io.File(str(jar)).toURI().toURL()
    internals.application_class_loader().addURL(url)
    if not masters.is_local(sc.master):
        internals.java_context(sc).addJar(jar.as_uri())


def _bridge_jar(sc: SparkContext) -> Path:
    """Return a jar of the classes in java/, from the cache if it has one."""
    folder = resources.files("sparkmr.spark").joinpath("java")
    sources = [folder.joinpath(f"{name}.java").read_text() for name in _BRIDGE_FILES]
    jar = Path(context_folder(), "sparkmr-bridge.jar")
    cached = cache.file_for(".jar", sources, pyspark.__version__, sc.version)
    if cached and _copy_if_intact(cached, jar):
        return jar
    janino.compile_jar(internals.jvm(), sources, jar)
    if cached:
        cache.store(jar, cached)
    return jar


def _copy_if_intact(source: Path, target: Path) -> bool:
    try:
        shutil.copyfile(source, target)
        with zipfile.ZipFile(target) as archive:
            return archive.testzip() is None
    except (OSError, zipfile.BadZipFile):
        return False
