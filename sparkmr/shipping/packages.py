"""Installed packages with native code that a job needs, for nodes that lack them.

A node's own copy comes first. The submitter's copy works wherever the node has the same kind of
machine, and the same minor version of Python.
"""

import importlib
import importlib.util
import os
import sys
import tarfile
from collections.abc import Iterable
from fnmatch import fnmatch
from functools import partial
from typing import IO, NamedTuple

from sparkmr.errors import UsageError
from sparkmr.shipping import tars

ARCHIVE = "sparkmr-packages.tar.gz"
"""The archive's name. Spark unpacks it into a folder of that name."""


class Package(NamedTuple):
    name: str
    least_version: int
    """The oldest major version that will do."""
    not_shipped: tuple[str, ...] = ()
    """Patterns for the package's files and folders that no task needs."""


def pack(packages: Iterable[Package], file: IO[bytes]) -> None:
    """Write this process's copies of the packages as a .tar.gz, without importing them."""
    with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1, dereference=True) as tar:
        for package in packages:
            spec = importlib.util.find_spec(package.name)
            if spec and spec.origin:
                folder = os.path.dirname(spec.origin)
                tar.add(folder, package.name, filter=partial(_if_needed, package))


def offer(folder: str) -> None:
    """Let this process import from an unpacked archive. Its own packages still come first."""
    if folder not in sys.path and os.path.isdir(folder):
        sys.path.append(folder)
        importlib.invalidate_caches()


def find_problem(packages: Iterable[Package]) -> str | None:
    """Import the packages, and return what is wrong with the first that cannot be used."""
    for package in packages:
        python = "Python {}.{}".format(*sys.version_info)
        try:
            version = importlib.import_module(package.name).__version__
        except ImportError as error:
            reason = str(error).strip().splitlines()[0]
            return f"{python} cannot import {package.name}: {reason:.200}"
        if int(version.partition(".")[0]) < package.least_version:
            return f"{python} has {package.name} {version}, older than {package.least_version}"
    return None


def require_here(packages: Iterable[Package], archive: str | None, scratch: str) -> None:
    """Make sure that the driver has the packages, from the submitter's archive if need be."""
    if find_problem(packages) and archive:
        folder = os.path.join(scratch, "packages")
        with tarfile.open(archive) as tar:
            tars.extract(tar, folder)
        offer(folder)
    if problem := find_problem(packages):
        raise unusable("the driver's", problem)


def unusable(whose: str, problem: str) -> UsageError:
    return UsageError(
        f"{whose} {problem}",
        hint="install the package there, or have spark-submit.sh ship an environment with it:\n"
        "--archives env.tar.gz#env --conf spark.pyspark.python=./env/bin/python",
    )


def _if_needed(package: Package, member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    name = os.path.basename(member.name)
    patterns = ("__pycache__", *package.not_shipped)
    return None if any(fnmatch(name, pattern) for pattern in patterns) else member
