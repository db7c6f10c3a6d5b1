"""Give a new folder the protection of the folder that it replaces, or refuse to replace it.

A folder's protection is its mode, its group, its access and default ACLs, and its encryption. The
files in the new folder are new, so they get what its default ACL gives them.
"""

import contextlib
import errno
import os
import stat
import struct
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from py4j.protocol import Py4JJavaError

from sparkmr.errors import UsageError
from sparkmr.hadoop import paths
from sparkmr.spark import internals
from sparkmr.spark.io.file_systems import FileSystems

# Linux keeps ACLs as extended attributes with this prefix.
_ACL_PREFIX = "system."
_ACCESS_ACL = "system.posix_acl_access"
_DEFAULT_ACL = "system.posix_acl_default"
_NAMED_ENTRY_TAGS = {0x02: "user", 0x08: "group"}


@dataclass(frozen=True)
class _Protection:
    mode: int
    group: int | str
    acl: frozenset[object]
    is_encrypted: bool = False

    @property
    def group_matters(self) -> bool:
        """Whether the members of the group can have other rights than anyone else."""
        group_rights, others_rights = self.mode >> 3 & 0o7, self.mode & 0o7
        return bool(self.acl) or group_rights != others_rights


def check_inside(file_systems: FileSystems, uri: str) -> None:
    """Raise UsageError if a folder has protection that no new folder in its place could get."""
    uri = file_systems.real_names([uri])[0]
    name = uri.removeprefix("file:")
    if paths.local_path(uri):
        entry_and_path = next(_local_entries_not_inherited(name), None)
    else:
        java = internals.jvm().sparkmr.Protections
        file_system, folder = file_systems.file_system_of(uri), file_systems.path(uri)
        if zone := java.firstEncryptionZone(file_system, folder):
            raise UsageError(
                f"-overwrite cannot replace {zone}, which is the root of an encryption zone",
                hint=f"write to a folder inside the zone, such as {zone}/result",
            )
        found = java.firstEntryNotInherited(file_system, folder)
        entry_and_path = found and found.split("\0")
    if entry_and_path:
        entry, path = entry_and_path
        raise UsageError(
            f"-overwrite would drop the ACL entry {entry} of {path}",
            hint=f"new files get the default ACL of {name}:\n"
            "add the entry to that, or remove the entry from the old files",
        )


def copy(file_systems: FileSystems, old_uri: str, new_uri: str) -> None:
    """Give a new, empty folder an old one's protection. Raise UsageError if any part is lost.

    The owner is kept only by a superuser. Otherwise the folder belongs to the user who ran the job.
    """
    old_uri, new_uri = file_systems.real_names([old_uri, new_uri])
    name = old_uri.removeprefix("file:")
    if new_folder := paths.local_path(new_uri):
        _copy_local(name, new_folder)
        old, new = _read_local(name), _read_local(new_folder)
    else:
        file_system = file_systems.file_system_of(old_uri)
        old_path, new_path = file_systems.path(old_uri), file_systems.path(new_uri)
        _copy_remote(file_system, old_path, new_path)
        old, new = _read_remote(file_system, old_path), _read_remote(file_system, new_path)

    is_lost = {
        "encryption": old.is_encrypted and not new.is_encrypted,
        "group": old.group != new.group and old.group_matters,
        "ACL": old.acl != new.acl,
        "mode": old.mode != new.mode,
    }
    if lost := [part for part in is_lost if is_lost[part]]:
        raise UsageError(
            f"cannot keep the {lost[0]} of {name}, so it is not replaced",
            hint="write to a new folder inside it, or delete the folder yourself",
        )


def _read_remote(file_system: Any, folder: Any) -> _Protection:
    status = file_system.getFileStatus(folder)
    entries = file_system.getAclStatus(folder).getEntries() if status.hasAcl() else []
    return _Protection(
        mode=status.getPermission().toShort(),
        group=status.getGroup(),
        acl=frozenset(entry.toString() for entry in entries),
        is_encrypted=status.isEncrypted(),
    )


def _copy_remote(file_system: Any, old: Any, new: Any) -> None:
    """Copy what the user is allowed to. The caller finds out what is missing."""
    status = file_system.getFileStatus(old)
    with contextlib.suppress(Py4JJavaError):
        if file_system.getFileStatus(new).hasAcl():  # It has inherited the parent's default ACL.
            file_system.removeAcl(new)
        if status.hasAcl():
            # The owner's rights, the mask and the others' rights are kept in the mode.
            acl_util = internals.jvm().org.apache.hadoop.fs.permission.AclUtil
            entries = file_system.getAclStatus(old).getEntries()
            whole_acl = acl_util.getAclFromPermAndEntries(status.getPermission(), entries)
            file_system.setAcl(new, whole_acl)
    file_system.setPermission(new, status.getPermission())
    for owner in (status.getOwner(), None):
        with contextlib.suppress(Py4JJavaError):
            file_system.setOwner(new, owner, status.getGroup())
            break


def _read_local(folder: str) -> _Protection:
    status = os.stat(folder)
    acl: frozenset[object]
    if sys.platform == "darwin":
        # Python cannot read a Mac's ACLs. `ls -e` prints each entry on a line after the folder's.
        listing = subprocess.run(["/bin/ls", "-lde", "."], cwd=folder, capture_output=True)
        acl = frozenset(listing.stdout.splitlines()[1:])
    else:
        attributes = _attributes(folder).items()
        acl = frozenset((name, value) for name, value in attributes if name.startswith(_ACL_PREFIX))
    return _Protection(stat.S_IMODE(status.st_mode), status.st_gid, acl)


def _copy_local(old: str, new: str) -> None:
    """Copy what the user is allowed to. The caller finds out what is missing.

    What is equal already is left alone: a change by a user outside the group clears the setgid bit.
    """
    status = os.stat(old)
    for owner in (status.st_uid, -1):
        with contextlib.suppress(OSError):
            os.chown(new, owner, status.st_gid)
            break
    wanted, inherited = _attributes(old), _attributes(new)
    for name in (_ACCESS_ACL, _DEFAULT_ACL):
        if name in inherited and name not in wanted:
            with contextlib.suppress(OSError):
                os.removexattr(new, name)
    for name, value in wanted.items() - inherited.items():
        with contextlib.suppress(OSError):
            os.setxattr(new, name, value)
    if os.stat(new).st_mode != status.st_mode:
        with contextlib.suppress(OSError):
            os.chmod(new, stat.S_IMODE(status.st_mode))


def _attributes(path: str) -> dict[str, bytes]:
    """Return a local path's extended attributes. Python can read them only on Linux."""
    if not hasattr(os, "listxattr"):
        return {}
    attributes = {}
    try:
        names = os.listxattr(path, follow_symlinks=False)
    except OSError as error:
        if error.errno not in (errno.ENOTSUP, errno.ENOSYS, errno.EINVAL, errno.ENOENT):
            raise
        return {}
    for name in names:
        with contextlib.suppress(OSError):  # Anyone can read an ACL, but not all of the others.
            attributes[name] = os.getxattr(path, name, follow_symlinks=False)
    return attributes


def _local_entries_not_inherited(folder: str) -> Iterator[tuple[str, str]]:
    """Yield the named ACL entries in a folder that its default ACL lacks, each with its path."""
    inherited = _named_entries(folder, _DEFAULT_ACL)
    for parent, subfolders, files in os.walk(folder):
        for name in sorted(subfolders + files):
            path = os.path.join(parent, name)
            for entry in sorted(_named_entries(path, _ACCESS_ACL, _DEFAULT_ACL) - inherited):
                yield entry, path


def _named_entries(path: str, *acl_names: str) -> set[str]:
    """Return the entries for named users and groups, such as `user:1001:r-`.

    The right to execute is left out, since it is usual for a folder to have it and its files not.
    """
    attributes = _attributes(path)
    entries = set()
    for acl_name in acl_names:
        after_version = attributes.get(acl_name, b"")[4:]
        for tag, rights, number in struct.iter_unpack("<HHI", after_version):
            if kind := _NAMED_ENTRY_TAGS.get(tag):
                read, write = "r" if rights & 0o4 else "-", "w" if rights & 0o2 else "-"
                entries.add(f"{kind}:{number}:{read}{write}")
    return entries
