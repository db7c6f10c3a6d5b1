"""Paths by Hadoop's rules: URIs, comma lists, globs and hidden files. Only local disk is read."""

import glob
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from sparkmr.errors import UsageError
from sparkmr.hadoop import hive


class Subfolders(NamedTuple):
    """What to do with a folder inside an input folder."""

    reads_partitions: bool = False
    """Whether a folder named NAME=VALUE is read, even if its name starts with an underscore."""
    others: Literal["refuse", "ignore", "read"] = "refuse"


_SCHEME = re.compile(r"file:|[A-Za-z][A-Za-z0-9+.-]*:/")
_SCHEME_AND_HOST = re.compile(r"[^/]*(//[^/]*)?")

MARKER = "_SUCCESS"
"""The file that says that a folder has all of a job's output."""


_LITTER = re.compile(
    r"""
    \.DS_Store                      # The Mac's Finder.
    | \._[^/]+                      # A Mac's attributes of another file, on a disk that has none.
    | \.directory                   # KDE's Dolphin.
    | Thumbs\.db | [Dd]esktop\.ini  # Windows Explorer.
    | \.sparkmr-\w+-mark/           # spark/io/overlap.py, in another run or in one that was killed.
    """,
    re.VERBOSE,
)
_JOB_MARKER = re.compile(rf"{MARKER}|_logs|\..*\.crc|\.sparkmr-.*")
_INNERMOST_BRACES = re.compile(r"(?<!\\)\{([^{}]*)\}")


def has_scheme(path: str) -> bool:
    return _SCHEME.match(path) is not None


def local_path(path: str, default_fs: str | None = None) -> str | None:
    """Return the path on local disk that this names, or None if it is on another file system.

    >>> local_path("file:///tmp/a"), local_path("a"), local_path("a", "hdfs://host")
    ('/tmp/a', 'a', None)
    """
    if path.startswith("file:"):
        return re.sub(r"^file:(//(localhost)?)?", "", path)
    if has_scheme(path) or (default_fs and not default_fs.startswith("file:")):
        return None
    return path


def absolute_path(path: str) -> str:
    """Return the absolute path of the file that the system would open for `path`.

    `link/..` is the parent of the link's target, so `..` cannot be removed as mere text.
    """
    parts = path.split("/")
    if ".." not in parts:
        return os.path.abspath(path)
    after_last = len(parts) - parts[::-1].index("..")
    folder = os.path.realpath("/".join(parts[:after_last]))
    return os.path.normpath(os.path.join(folder, *parts[after_last:]))


def file_uri(path: str) -> str:
    """Return a local path as Hadoop writes its URI, which is not percent-encoded."""
    absolute = absolute_path(path)
    try:
        absolute.encode()
    except UnicodeEncodeError:
        raise UsageError(f"Java cannot open {path!r}, whose name is not UTF-8") from None
    return "file:" + absolute


def holds(folder: str, uri: str) -> bool:
    """Tell whether a URI is the folder's own, or lies in it."""
    return f"{uri}/".startswith(f"{folder.rstrip('/')}/")


def parents(uri: str) -> Iterator[str]:
    """Yield the folders above a URI, nearest first. The root is the last.

    >>> list(parents("hdfs://host/a/b/c")), list(parents("file:/a"))
    (['hdfs://host/a/b', 'hdfs://host/a', 'hdfs://host/'], ['file:/'])
    """
    path = _SCHEME_AND_HOST.sub("", uri, count=1)
    root = uri.removesuffix(path)
    while path.strip("/"):
        path = path.rstrip("/").rpartition("/")[0]
        yield root + (path or "/")


def escape_glob(path: str) -> str:
    """Return the pattern by which Hadoop finds this path alone."""
    return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path)


def temporary_name() -> str:
    """Return a new name for a temporary file or folder. The name is hidden, so no job reads it."""
    return f".sparkmr-{uuid.uuid4().hex[:12]}"


def has_hidden_name(name: str) -> bool:
    """Tell whether Hadoop's readers skip a name. Unlike `is_hidden`, this looks at no disk."""
    return name.startswith(("_", "."))


def is_hidden(path: str, reads_partitions: bool = False) -> bool:
    """Tell whether a local file or folder is skipped for its name."""
    name = os.path.basename(absolute_path(path))
    is_partition = reads_partitions and hive.is_partition(name) and os.path.isdir(path)
    return name.startswith(".") or (name.startswith("_") and not is_partition)


def is_job_marker(path: str) -> bool:
    """Tell whether a hidden file holds no data: a job's own marker, or a file manager's."""
    return _JOB_MARKER.fullmatch(os.path.basename(path)) is not None or is_litter(path)


def expand_inputs(
    inputs: Sequence[str],
    default_fs: str | None,
    hidden: list[str] | None = None,
    reads_partitions: bool = False,
) -> list[str]:
    """Return a URI for each local file or folder that the inputs match, in the order given.

    The matches that are left out for being hidden are added to `hidden`.

    Paths on other file systems stay patterns, for Hadoop to expand. A local name that exists is
    taken as it is, even with a comma or a bracket in it.
    """
    uris = []
    for given in without_success_markers(inputs):
        exists = os.path.exists(local_path(given, default_fs) or "")
        for pattern in [given] if exists else _split_at_commas(given):
            local_pattern = local_path(pattern, default_fs)
            if local_pattern is None:
                uris.append(pattern)
            else:
                uris.extend(map(file_uri, _glob_visible(local_pattern, hidden, reads_partitions)))
    return uris


def without_success_markers(inputs: Sequence[str]) -> Sequence[str]:
    """Drop the _SUCCESS that a shell's `out/*` names, since the hidden marker holds no data."""
    return [path for path in inputs if os.path.basename(path) != MARKER] or inputs


def list_files(paths: Iterable[str], subfolders: Subfolders) -> Iterator[str]:
    """Yield the files that local input paths stand for. A folder's files come in name order."""
    for path in paths:
        if not os.access(path, os.R_OK):
            problem = "cannot be read" if os.path.exists(path) else "is a broken link"
            raise UsageError(f"the input {path} {problem}")
        if os.path.isfile(path):
            yield file_uri(path).removeprefix("file:")
            continue
        if not os.path.isdir(path):
            raise UsageError(
                f"the input {path} is a pipe or a device, and would be waited on",
                hint="to read it, name it by itself, and not through a folder or a pattern",
            )
        for name in sorted(os.listdir(path)):
            inner = os.path.join(path, name)
            if is_hidden(inner, subfolders.reads_partitions):
                continue
            is_partition = subfolders.reads_partitions and hive.is_partition(name)
            if is_partition or subfolders.others == "read" or not os.path.isdir(inner):
                yield from list_files([inner], subfolders)
            elif subfolders.others == "refuse":
                raise nested_folder_error(inner)


def nested_folder_error(path: str) -> UsageError:
    return UsageError(
        f"an input folder holds the folder {path}",
        hint="name the files with a glob, or read folders at any depth with\n"
        "-D mapreduce.input.fileinputformat.input.dir.recursive=true",
    )


def output_exists_error(path: str, has_subfolders: bool = False) -> UsageError:
    """Return the error for an output that is in the way. The job may write in subfolders."""
    hint = "name a new folder, or replace this folder with -overwrite"
    if has_subfolders:
        hint = (
            "to replace only the subfolders that this run writes, give -overwritePartitions.\n"
            "-overwrite would delete all the other subfolders too"
        )
    return UsageError(f"the output folder {path} already exists", hint=hint)


def _split_at_commas(text: str) -> list[str]:
    """Split a comma list. Commas between braces belong to a glob, and do not split it."""
    parts = [""]
    depth = 0
    for char in text:
        if char == "{":
            depth += 1
        elif char == "}":
            depth -= 1
        if char == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += char
    return parts


def _python_globs(pattern: str) -> Iterator[str]:
    """Turn one of Hadoop's globs into Python's, which have no braces and no backslashes."""
    if braces := _INNERMOST_BRACES.search(pattern):
        before, after = pattern[: braces.start()], pattern[braces.end() :]
        for choice in braces[1].split(","):
            yield from _python_globs(before + choice + after)
    else:
        pattern = pattern.replace("[^", "[!")
        yield re.sub(r"\\(.)", lambda escaped: glob.escape(escaped[1]), pattern)


def _glob_visible(pattern: str, hidden: list[str] | None, reads_partitions: bool) -> list[str]:
    """Return the paths that match and are not hidden. Raise UsageError if there are none."""
    matches = set()
    if os.path.exists(pattern):
        matches.add(pattern)
    else:
        for python_glob in _python_globs(pattern):
            matches.update(glob.glob(python_glob, include_hidden=True))
    if visible := sorted(path for path in matches if not is_hidden(path, reads_partitions)):
        if hidden is not None:
            hidden += map(file_uri, sorted(matches.difference(visible)))
        return visible
    if matches:
        raise UsageError(
            f"the input {pattern} is hidden: as in Hadoop, names starting _ or . are skipped",
            hint="rename the file or folder, or pipe the data to -input -",
        )
    problem = "matches no file" if re.search(r"[*?\[{]", pattern) else "does not exist"
    raise UsageError(f"the input {pattern or repr('')} {problem}")


def is_litter(path: str) -> bool:
    """Tell whether a file is litter, which a program leaves just by looking at a folder.

    >>> is_litter("day=1/.DS_Store"), is_litter(".notes")
    (True, False)
    """
    name = path[path.rstrip("/").rfind("/") + 1 :]  # A folder's name keeps its last slash.
    return _LITTER.fullmatch(name) is not None
