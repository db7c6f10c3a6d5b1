"""Tar archives, which keep the run bits and the links that a zip would lose."""

import os
import tarfile
from collections.abc import Iterator
from typing import IO


def pack(folder: str, file: IO[bytes]) -> None:
    """Write a folder's contents as a .tar.gz.

    Spark keeps run bits and links only in that kind of archive.
    """
    with tarfile.open(fileobj=file, mode="w:gz", compresslevel=1) as tar:
        for entry in os.scandir(folder):
            tar.add(entry.path, entry.name)


def extract(tar: tarfile.TarFile, folder: str) -> None:
    """Unpack an archive, or raise TarError if it would write outside the folder."""
    # Python has its own filters for this only from 3.11.4 on, and Debian 12 has 3.11.2.
    tar.extraction_filter = lambda member, _: member
    tar.extractall(folder, _checked_members(tar, os.path.realpath(folder)))


def _checked_members(tar: tarfile.TarFile, folder: str) -> Iterator[tarfile.TarInfo]:
    """Yield each member after the earlier members are unpacked, since those may be links."""
    for member in tar:
        member.name = member.name.lstrip("/")
        for name in [member.name, member.linkname] if member.islnk() else [member.name]:
            place = os.path.realpath(os.path.join(folder, name))
            if os.path.commonpath([folder, place]) != folder:
                raise tarfile.TarError(f"{name} lies outside the folder that it is unpacked in")
        member.mode &= 0o755
        yield member
