"""Hadoop's file systems and classes in the JVM, as one job is configured to see them."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import RDD, SparkContext

from sparkmr.errors import UsageError
from sparkmr.hadoop import paths
from sparkmr.hadoop.splits import InputFile
from sparkmr.spark import internals

FAILURES = (OSError, Py4JError)
"""What a method of FileSystems raises when the file system fails."""

_LOCAL_DISK = {
    "fs.file.impl": "sparkmr.LocalDisk",
    "fs.file.impl.disable.cache": "true",  # The cache may hold Hadoop's own local disk already.
    "fs.file.checksum.verify": "false",  # A file may have been edited beside its old .crc file.
}
_S3A_DEFAULTS = {
    # Hadoop's default committer copies each file twice, and S3 cannot make its commit atomic.
    "fs.s3a.committer.name": "magic",
    # The client still fails on a file that changes. Some stores, as SeaweedFS, refuse to copy a
    # multipart upload if they are to check that themselves.
    "fs.s3a.change.detection.mode": "client",
}


class FileSystems:
    """The cluster's Hadoop configuration, with a job's properties and the bridge's classes."""

    def __init__(self, sc: SparkContext, properties: Mapping[str, str]) -> None:
        java = internals.jvm()
        self._hadoop = java.org.apache.hadoop
        self._path_class = self._hadoop.fs.Path  # Py4J asks the JVM about each part of a name.
        self._file_system = java.sparkmr.Confs.fileSystem
        conf = self._hadoop.mapred.JobConf(internals.java_context(sc).hadoopConfiguration())
        conf.setClassLoader(java.java.lang.Thread.currentThread().getContextClassLoader())
        self.properties = {**_LOCAL_DISK, **properties}
        """What the job adds to the cluster's configuration."""
        for name, value in self.properties.items():
            conf.set(name, value)
        _add_s3a_defaults(conf)
        # Under Kerberos, listing a folder would ask for a new token, which a token cannot do.
        user = self._hadoop.security.UserGroupInformation.getCurrentUser()
        conf.getCredentials().mergeAll(user.getCredentials())
        java.sparkmr.Codecs.register(conf)
        self._conf = conf
        self.default_uri: str = self._hadoop.fs.FileSystem.getDefaultUri(conf).toString()
        """The file system of a path with no scheme."""
        version = self._hadoop.util.VersionInfo.getVersion()
        self.hadoop_version = tuple(map(int, re.findall(r"\d+", version)[:2]))

    def job_conf(self, changes: Mapping[str, str | None]) -> Any:
        """Return a new JobConf with these changes, in which None unsets a property."""
        conf = self._hadoop.mapred.JobConf(self._conf)
        for name, value in changes.items():
            if value is None:
                conf.unset(name)
            else:
                conf.set(name, value)
        return conf

    def require_class(self, name: str, flag: str) -> None:
        """Raise UsageError unless the JVM can load the class that a flag names."""
        if not self._conf.getClassByNameOrNull(name):
            raise UsageError(
                f"there is no class {name}, which {flag} names",
                hint="give its full name, and its jar with -libjars",
            )

    def path(self, uri: str) -> Any:
        """Return a URI as Hadoop's Path."""
        return self._path_class(uri)

    def file_system_of(self, uri: str) -> Any:
        """Return the FileSystem that a URI is on."""
        return self._file_system(self.path(uri), self._conf)

    def resolve(self, path: str) -> str:
        """Return a path's whole URI. On local disk, links are followed."""
        if (local := paths.local_path(path, self.default_uri)) is not None:
            return paths.file_uri(os.path.realpath(local))
        return str(self.file_system_of(path).makeQualified(self.path(path)).toString())

    def in_full(self, names: Sequence[str]) -> list[str]:
        """Return each path or pattern as a whole URI. Links are not followed."""
        return self._whole_uris(names, follow_mounts=False)

    def real_names(self, names: Sequence[str]) -> list[str]:
        """Return the URI of the place where each path's viewfs mount and local links lead."""
        uris = self._whole_uris(names, follow_mounts=True)
        return [
            f"file:{os.path.realpath(local)}" if (local := paths.local_path(uri)) else uri
            for uri in uris
        ]

    def first_existing(self, uris: Sequence[str]) -> str | None:
        """Return the first of the URIs that exists, and that the user is allowed to see."""
        listings = internals.jvm().sparkmr.Listings
        found: str | None = listings.firstExisting(self._conf, "\0".join(uris))
        return found

    def exists(self, uri: str) -> bool:
        return bool(self.file_system_of(uri).exists(self.path(uri)))

    def is_folder(self, uri: str) -> bool:
        return bool(self.file_system_of(uri).isDirectory(self.path(uri)))

    def block_size(self, uri: str) -> int:
        return int(self.file_system_of(uri).getFileStatus(self.path(uri)).getBlockSize())

    def contents(self, uri: str, deep: bool = True) -> dict[str, int]:
        """Return the size of each entry, by relative path. A folder's path ends in a slash."""
        text = internals.jvm().sparkmr.Listings.contents(
            self.file_system_of(uri), self.path(uri), deep
        )
        entries = (entry.partition(" ") for entry in text.split("\0")[:-1])
        return {name: int(size) for size, _, name in entries}

    def entries(self, uri: str) -> Iterator[tuple[str, bool]]:
        """Yield each name in a folder, and whether it is a subfolder. The listing is lazy."""
        if local := paths.local_path(uri):
            with os.scandir(local) as found:
                yield from ((entry.name, entry.is_dir()) for entry in found)
            return
        try:
            statuses = self.file_system_of(uri).listStatusIterator(self.path(uri))
            while statuses.hasNext():
                status = statuses.next()
                yield status.getPath().getName(), status.isDirectory()
        except Py4JJavaError:
            if self.exists(uri):
                raise
            raise FileNotFoundError(uri) from None

    def describe(self, uris: list[str]) -> list[InputFile]:
        """Return each file with its size, and the time of its last change."""
        if not uris:
            return []
        text = internals.jvm().sparkmr.Listings.describe(self._conf, "\0".join(uris))
        entries = text.split("\0")
        return [InputFile(uri, *map(int, entry.split())) for uri, entry in zip(uris, entries)]

    def match_inputs(self, patterns: list[str], conf: Any) -> tuple[list[str], list[str]]:
        """Return the URIs that the patterns match, in order, and the hidden ones that they skip."""
        text = internals.jvm().sparkmr.Listings.inputs(conf, "\0".join(patterns))
        entries = text.split("\0")[:-1]
        matches = [entry[1:] for entry in entries if entry.startswith("+")]
        hidden = [entry[1:] for entry in entries if entry.startswith("-")]
        return matches, hidden

    def read(self, uri: str) -> bytes:
        with contextlib.closing(self.file_system_of(uri).open(self.path(uri))) as stream:
            return bytes(stream.readAllBytes())

    def write(self, uri: str, data: bytes) -> None:
        with contextlib.closing(self.file_system_of(uri).create(self.path(uri))) as stream:
            stream.write(data)

    def make_folder(self, uri: str) -> None:
        """Make a folder and those above it, unless they exist."""
        self.file_system_of(uri).mkdirs(self.path(uri))

    def rename(self, source: str, target: str) -> bool:
        """Rename a file or a folder, and tell whether that has worked."""
        return bool(self.file_system_of(source).rename(self.path(source), self.path(target)))

    def move_missing(self, source: str, target: str) -> None:
        """Move a folder to `target`. If `target` exists, move only the files that it lacks."""
        if not self.exists(source):
            return
        names = [""]
        if self.exists(target):
            there = self.contents(target)
            names = [f"/{name}" for name in self.contents(source) if name not in there]
        for name in names:
            if name.endswith("/"):
                self.make_folder(target + name)
            elif not self.rename(source + name, target + name):
                raise OSError(f"cannot rename {source}{name}")

    def delete(self, uri: str) -> bool:
        """Delete a file or a whole folder, and tell whether there was one."""
        recursive = True
        return bool(self.file_system_of(uri).delete(self.path(uri), recursive))

    def delete_if_empty(self, uri: str) -> None:
        """Delete an empty folder. Raise one of FAILURES if the folder is not empty."""
        if local := paths.local_path(uri):
            os.rmdir(local)
        else:
            recursive = False
            self.file_system_of(uri).delete(self.path(uri), recursive)

    def delete_at_exit(self, uri: str) -> None:
        """Have the JVM delete a folder when it exits, in case this process is killed."""
        self.file_system_of(uri).deleteOnExit(self.path(uri))

    def copy(self, source: str, target: str) -> None:
        """Copy a file or a folder from one URI to another."""
        delete_source = False
        self._hadoop.fs.FileUtil.copy(
            self.file_system_of(source),
            self.path(source),
            self.file_system_of(target),
            self.path(target),
            delete_source,
            self._conf,
        )

    def take_out_side_files(self, blocks: RDD[bytes]) -> RDD[bytes]:
        """Write the file that each task sends after its blocks, and return those blocks alone."""
        sc = blocks.context
        rest = internals.jvm().sparkmr.SideFile.takeOut(
            internals.java_context(sc), internals.to_java_bytes(blocks), self._conf
        )
        return internals.from_java_bytes(rest, sc)

    @contextlib.contextmanager
    def shared_folder(self, hidden_name: str) -> Iterator[str]:
        """Make a private, temporary folder in the user's home on the default file system."""
        fs = self._hadoop.fs.FileSystem.get(self._conf)
        folder = self._hadoop.fs.Path(fs.getHomeDirectory(), f"{hidden_name}-shared")
        fs.mkdirs(folder, self._hadoop.fs.permission.FsPermission("700"))
        uri = folder.toString()
        try:
            self.delete_at_exit(uri)
            yield uri
        finally:
            self.delete(uri)

    def _whole_uris(self, names: Sequence[str], *, follow_mounts: bool) -> list[str]:
        if not names:
            return []
        listings = internals.jvm().sparkmr.Listings
        text: str = listings.wholeUris(self._conf, "\0".join(names), follow_mounts)
        return text.split("\0")[:-1]


def _add_s3a_defaults(conf: Any) -> None:
    """Replace those of Hadoop's own defaults that neither the site nor the job has changed."""
    if not conf.getBoolean("fs.s3a.committer.magic.enabled", True):
        return
    for name, value in _S3A_DEFAULTS.items():
        if all(source.endswith("-default.xml") for source in conf.getPropertySources(name) or ()):
            conf.set(name, value)


def write_private_file(path: str, data: bytes) -> None:
    """Write a file that only the user can read, on the default file system, with no context."""
    hadoop = internals.jvm().org.apache.hadoop
    fs = hadoop.fs.FileSystem.get(internals.hadoop_configuration())
    stream = fs.create(hadoop.fs.Path(path))
    fs.setPermission(hadoop.fs.Path(path), hadoop.fs.permission.FsPermission("600"))
    stream.write(data)
    stream.close()
