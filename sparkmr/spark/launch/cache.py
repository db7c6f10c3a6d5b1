"""The start-up cache: the compiled bridge, the class-data archive, and the kept JVM's address.

A job never depends on the cache. A file may be missing, stale or damaged, and the folder may be
read-only.
"""

import contextlib
import hashlib
import os
import shutil
from pathlib import Path

from sparkmr.spark.launch.installation import describe_java, find_java, spark_home

_FILES_OF_EACH_KIND = 3
_ROOM_FOR_ARCHIVE = 256 << 20  # The archive has about 90 MB.


def folder() -> Path | None:
    """Return the cache's folder.

    The JVM runs code from the cache, so there is no cache unless the folder is this user's alone.
    """
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    path = Path(home, "sparkmr").absolute()
    try:
        path.mkdir(0o700, parents=True, exist_ok=True)
        status = path.stat()
    except OSError:
        return None
    return None if status.st_uid != os.getuid() or status.st_mode & 0o077 else path


def digest(*identity: object) -> str:
    """Return a short name that changes when `identity` does."""
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:16]


def file_for(suffix: str, *identity: object) -> Path | None:
    """Return the cache's path for a file that depends on `identity`. The file need not exist."""
    cache = folder()
    return cache and cache / (digest(*identity) + suffix)


def store(source: Path, cached: Path) -> None:
    """Put a file in the cache in one step."""
    partial = cached.with_suffix(f".{os.getpid()}.partial")
    with contextlib.suppress(OSError):
        _make_room_for(cached)
        try:
            shutil.copyfile(source, partial)
            os.replace(partial, cached)
        finally:
            partial.unlink(missing_ok=True)


def class_archive() -> Path | None:
    """Return the path for the class-data archive, which halves the time of the JVM's start."""
    # The JVM takes no archive if a folder of files comes before the jars on its class path.
    if os.environ.get("SPARK_CONF_DIR") or any(spark_home().glob("conf/*")):
        return None
    java = os.path.realpath(find_java())
    jars = spark_home() / "jars"
    # A Mac's `java` is a stub, which stays the same when the JDK behind it changes.
    java_identity = java, os.path.getmtime(java), describe_java(java)
    return file_for(".jsa", java_identity, jars, jars.stat().st_mtime)


def options_to_read(archive: Path | None) -> list[str]:
    """Return the options for a JVM that starts from the archive, or none if it does not exist."""
    if not archive or not archive.exists():
        return []
    # With the second option, the JVM ignores an archive whose checksum is wrong.
    return [f"-XX:SharedArchiveFile={archive}", "-XX:+VerifySharedSpaces"]


def needs_writing(archive: Path | None) -> bool:
    """Tell whether the class-data archive is missing, and the disk has room for it."""
    if not archive or archive.exists():
        return False
    return shutil.disk_usage(archive.parent).free >= _ROOM_FOR_ARCHIVE


def options_to_write(archive: Path | None) -> list[str]:
    """Return the options for a JVM that writes a missing archive as it ends. Delete old ones."""
    if archive and not archive.exists():
        _make_room_for(archive)
    return [f"-XX:ArchiveClassesAtExit={archive}"] if needs_writing(archive) else []


def _make_room_for(new_file: Path) -> None:
    """Delete all but the newest few files that have the new file's suffix."""
    files = new_file.parent.glob(f"*{new_file.suffix}")
    for file in sorted(files, key=os.path.getmtime, reverse=True)[_FILES_OF_EACH_KIND - 1 :]:
        file.unlink()
