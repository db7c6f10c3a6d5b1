"""Tell whether a path lies in a folder, whatever names the two were given.

Names cannot settle that: `Out` is `out` on a Mac, a mount gives a folder a second name, and a
NameNode has several. So the file systems are asked. The folder gets a hidden mark for a moment,
and a path lies in the folder if the mark can be seen from one of the folders above the path.
"""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

from py4j.protocol import Py4JJavaError

from sparkmr.errors import UsageError
from sparkmr.hadoop import paths
from sparkmr.spark.io.file_systems import FAILURES, FileSystems
from sparkmr.spark.java_errors import root_cause

_Names = Mapping[str, str]
"""The names by which some paths can be reached, each with the path as it was given."""


def first_inside(
    file_systems: FileSystems, folders: Sequence[str], uris: Sequence[str], files: Sequence[str]
) -> str | None:
    """Return the first of the URIs, or of the files, that is one of the folders or lies in one.

    `files` are known not to be folders, which saves a request to the file system for each.
    """
    uri_names, file_names = _names(file_systems, uris), _names(file_systems, files)
    all_names = {**uri_names, **file_names}
    wanted = {folder.rstrip("/") for folder in folders}
    for name, given in all_names.items():
        if not wanted.isdisjoint(each.rstrip("/") for each in (name, *paths.parents(name))):
            return given
    folders = list(filter(file_systems.is_folder, folders))
    if not all_names or not folders:
        return None
    with _marked(file_systems, folders) as mark:
        places = {**uri_names, **_folders_above(all_names)}
        found = _first_with(file_systems, places, [mark])
    return found or _first_mounted_from(file_systems.real_names(folders), file_names)


def first_overlap(file_systems: FileSystems, folder: str, uris: Sequence[str]) -> str | None:
    """Return the first of the URIs that is the folder, lies in it, or holds it.

    Neither the folder nor the URIs need exist yet.
    """
    names = _names(file_systems, uris)
    for name, given in names.items():
        if paths.holds(folder, name) or paths.holds(name, folder):
            return given
    with _marked(file_systems, [folder]) as mark:
        # A URI that holds /a/b/folder has the mark at folder/MARK, at b/folder/MARK, and so on.
        ways_down = [
            f"{name}/{mark}".removeprefix(parent).lstrip("/")
            for name in (folder, _real_name(file_systems, folder))
            for parent in paths.parents(name)
        ]
        inside = _first_with(file_systems, {**names, **_folders_above(names)}, [mark])
        return inside or _first_with(file_systems, names, ways_down)


def _names(file_systems: FileSystems, uris: Sequence[str]) -> _Names:
    """Return each URI in full, and also as the place where its links and viewfs mounts lead."""
    names: dict[str, str] = {}
    for given, in_full, real in zip(
        uris, file_systems.in_full(uris), file_systems.real_names(uris)
    ):
        names.setdefault(in_full, given)
        names.setdefault(real, given)
    return names


def _real_name(file_systems: FileSystems, uri: str) -> str:
    return file_systems.real_names([uri])[0]


def _folders_above(names: _Names) -> _Names:
    folders: dict[str, str] = {}
    for name, given in names.items():
        for parent in paths.parents(name):
            if parent in folders:
                break
            folders[parent] = given
    return folders


def _first_with(file_systems: FileSystems, places: _Names, contents: Iterable[str]) -> str | None:
    """Return what was given for the first place that holds one of these relative paths."""
    candidates = {
        f"{place.rstrip('/')}/{path}": given for path in contents for place, given in places.items()
    }
    found = file_systems.first_existing(list(candidates))
    return candidates[found] if found else None


def _first_mounted_from(folders: Sequence[str], files: _Names) -> str | None:
    """Return the first local file that is one of the folders' own, by its inode.

    A bind mount of one file, or of an inner folder, has no way up to the mark. A file with a second
    hard link does not count, since it outlives the folder.
    """
    inodes = {
        _sole_inode(os.path.join(parent, name))
        for folder in folders
        if folder.startswith("file:")
        for parent, _, names in os.walk(folder.removeprefix("file:"))
        for name in names
    }
    inodes.discard(None)
    for name, given in files.items():
        if name.startswith("file:") and _sole_inode(name.removeprefix("file:")) in inodes:
            return given
    return None


def _sole_inode(file: str) -> tuple[int, int] | None:
    """Return a file's device and inode, or None unless the file has exactly one hard link."""
    try:
        status = os.lstat(file)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_nlink == 1 else None


@contextlib.contextmanager
def _marked(file_systems: FileSystems, folders: Sequence[str]) -> Iterator[str]:
    """Put an empty folder with a new name in each of these for the block, and provide that name.

    Any parent folder that has to be made for a mark is deleted afterwards too.
    """
    mark = f"{paths.temporary_name()}-mark"  # paths.is_litter knows this name.
    made: list[str] = []
    try:
        for folder in folders:
            mark_uri = f"{folder}/{mark}"
            made.append(mark_uri)
            made += takewhile(lambda uri: not file_systems.exists(uri), paths.parents(mark_uri))
            _make_mark(file_systems, mark_uri, folder)
        yield mark
    finally:
        for uri in made:
            with contextlib.suppress(*FAILURES):
                file_systems.delete_if_empty(uri)


def _make_mark(file_systems: FileSystems, mark_uri: str, folder: str) -> None:
    failure = f"cannot write to {folder.removeprefix('file:')}"
    try:
        if local := paths.local_path(mark_uri):
            os.makedirs(local)
        else:
            file_systems.make_folder(mark_uri)
    except OSError as error:
        raise UsageError(f"{failure}: {error.strerror}") from None
    except Py4JJavaError as error:
        raise UsageError(f"{failure}: {root_cause(error)[1]}") from None
    if not file_systems.exists(mark_uri):
        raise UsageError(failure)
