"""The plan of what is shipped: -files, -archives, -libjars, and the scripts that commands name."""

import filecmp
import glob
import os
import re
import tarfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

from sparkmr.errors import UsageError
from sparkmr.hadoop.paths import absolute_path, local_path
from sparkmr.planner.sources import input_paths
from sparkmr.settings import table
from sparkmr.settings.precedence import Settings
from sparkmr.settings.setting import Setting
from sparkmr.shipping.manifest import Kind, Manifest, ShippedFile
from sparkmr.step import Command, Step

_SYSTEM_FOLDERS = ("/bin/", "/sbin/", "/usr/", "/etc/", "/dev/", "/proc/")
_LIBRARY_ARCHIVES = (".zip", ".whl", ".egg")


def plan_shipping(
    steps: Sequence[Step],
    settings: Settings,
    *,
    default_fs: str | None,
    tasks_are_local: bool,
    environment: Mapping[str, str],
) -> Manifest:
    """List what the tasks need, and refuse what is missing or cannot be shipped."""
    files = [
        *_shipped("files", settings, [table.FILES, table.FILE]),
        *_shipped("files", settings, [table.CACHE_FILE, table.CACHE_FILES], default_fs),
        *_shipped("archives", settings, [table.ARCHIVES]),
        *_shipped("archives", settings, [table.CACHE_ARCHIVE, table.CACHE_ARCHIVES], default_fs),
    ]
    _refuse_clashing_names(files)
    commands = [
        command for step in steps for each in step.with_side_steps for command in each.commands
    ]
    return Manifest(
        files=(*files, *libraries(settings)),
        scripts={word: absolute_path(word) for word in _named_scripts(commands)},
        tasks_are_local=tasks_are_local,
        has_commands=bool(commands),
        inputs=input_paths(settings),
        environment=environment,
    )


def libraries(settings: Settings) -> list[ShippedFile]:
    """List the -libjars. A job's file may import them, so they are needed before planning."""
    return list(_shipped("libjars", settings, [table.LIBJARS]))


def has_jars(settings: Settings) -> bool:
    """Tell whether -libjars brings Java classes, whose names only the JVM can check."""
    return any(file.source.endswith(".jar") for file in libraries(settings))


def _shipped(
    kind: Kind,
    settings: Settings,
    rows: list[Setting[tuple[str, ...]]],
    default_fs: str | None = None,
) -> Iterator[ShippedFile]:
    for row in rows:
        for entry in chain.from_iterable(settings.all(row)):
            for file in _expand(kind, entry, default_fs):
                if kind == "libjars":
                    _check_library(file)
                elif kind == "archives":
                    _check_archive(file)
                yield file


def _expand(kind: Kind, entry: str, default_fs: str | None) -> list[ShippedFile]:
    """Return the files that an entry such as `data/*.txt` or `hdfs:///big.txt#lookup` names."""
    source, name = entry, ""
    if not os.path.exists(entry):
        source, _, name = entry.partition("#")
    if os.path.isabs(name) or ".." in Path(name).parts:
        raise UsageError(f"-{kind} {entry}: the name after # must lie in the task's folder")

    pattern = local_path(source, default_fs)
    if pattern is None:
        name = name or os.path.basename(source.rstrip("/"))
        return [ShippedFile(kind, source, name, is_local=False)]
    if os.path.exists(pattern):
        matches = [pattern]
    elif os.path.exists(unquote(pattern)):  # Hadoop reads a URI here, so %20 is a blank.
        matches = [unquote(pattern)]
    else:
        matches = sorted(glob.glob(pattern))
    if not matches:
        raise UsageError(f"-{kind} names {source}, which does not exist")
    return [
        ShippedFile(kind, path, name or os.path.basename(path), is_local=True)
        for path in map(absolute_path, matches)
    ]


def _check_library(file: ShippedFile) -> None:
    name = os.path.basename(file.source)
    # A wheel is named NAME-VERSION-PYTHON-ABI-PLATFORM.whl.
    if name.endswith(".whl") and name.count("-") >= 4 and not name.endswith("-none-any.whl"):
        raise UsageError(
            f"{name} holds native code, and -libjars takes pure Python",
            hint="install the package on the nodes, or ship a packed environment",
        )
    if name.endswith(_LIBRARY_ARCHIVES):
        _check_archive(file)
    elif not name.endswith((".py", ".jar")):
        raise UsageError(f"-libjars takes .py, .zip, .whl and .jar files, not {file.source}")


def _check_archive(file: ShippedFile) -> None:
    path = file.source
    if not file.is_local:
        return
    if not os.path.isfile(path) or not (zipfile.is_zipfile(path) or tarfile.is_tarfile(path)):
        raise UsageError(f"cannot unpack {path}: it is not a zip or tar archive")


def _refuse_clashing_names(files: list[ShippedFile]) -> None:
    by_name: dict[str, ShippedFile] = {}
    for file in files:
        first = by_name.setdefault(file.name, file)
        if first != file and not _are_equal_files(first, file):
            raise UsageError(
                f"two shipped files are named {file.name}", hint="rename one of them with PATH#NAME"
            )


def _are_equal_files(one: ShippedFile, other: ShippedFile) -> bool:
    if one.kind != other.kind or not (one.is_local and other.is_local):
        return False
    return filecmp.cmp(one.source, other.source, shallow=False)


def _named_scripts(commands: Iterable[Command]) -> set[str]:
    """Return the user's files that commands name, also inside the text given to `sh -c`."""
    words = set()
    for command in commands:
        for word in command.words:
            words.add(word)
            words.update(re.split(r"[\s|;<>=]+", word))
    return set(filter(_is_user_file, words))


def _is_user_file(word: str) -> bool:
    """Tell whether a word names a file, other than a program that every machine has installed."""
    if word.startswith(_SYSTEM_FOLDERS) or not (os.path.isfile(word) and os.access(word, os.R_OK)):
        return False
    with open(word, "rb") as file:
        is_binary = b"\0" in file.read(1024)
    return not (is_binary and os.path.isabs(word))
