"""Lend the kept JVM to one run at a time. Each user has at most one on each machine.

Two files in the cache hold the state. A run locks the lock file for as long as the run has the JVM.
The address file exists while the JVM is idle, and deleting that file ends the JVM.
"""

import contextlib
import fcntl
import json
import logging
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from py4j.protocol import Py4JError

from sparkmr.spark.launch import cache
from sparkmr.spark.launch.kept import needs, process
from sparkmr.spark.launch.kept.process import Jvm

log = logging.getLogger("sparkmr")

IDLE_MINUTES = 10
NOTICE = (
    f"Java stays running for the next run: `sparkmr stop` or {IDLE_MINUTES} idle minutes end it"
)


@dataclass
class Loan:
    jvm: Jvm
    is_fit_to_keep: bool = False
    """The run sets this once it has left the JVM in good order. Otherwise the JVM is ended."""


@contextlib.contextmanager
def borrow(*, for_job: bool) -> Iterator[Loan | None]:
    """Provide the kept JVM for the block, and start it if need be.

    With None, the run must start a JVM of its own. Any error in starting Java then shows there.
    """
    with contextlib.ExitStack() as stack:
        loan = None
        with contextlib.suppress(OSError, Py4JError):
            if (folder := cache.folder()) and (wanted := needs.of_this_process()):
                lock = stack.enter_context(_open_lock(folder))
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)  # A fork may have the file too.
                lock.truncate(0)
                loan = stack.enter_context(_lend(folder, wanted, lock, for_job))
        yield loan


def stop() -> Literal["none", "ended", "busy"]:
    """End the kept JVM. A busy JVM ends when its run does."""
    if not (folder := cache.folder()):
        return "none"
    with _open_lock(folder) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.write(b"stop")
            return "busy"
        jvm = _read_address(folder)
        was_running = jvm is not None and jvm.is_running()
        if jvm:
            jvm.end(wait=True)
        _address_file(folder).unlink(missing_ok=True)
    return "ended" if was_running else "none"


@contextlib.contextmanager
def _lend(folder: Path, wanted: needs.Needs, lock: BinaryIO, for_job: bool) -> Iterator[Loan]:
    idle = _take_idle(folder, wanted, for_job)
    jvm, lifeline = idle or process.start(wanted, folder, for_job)
    loan = Loan(jvm)
    with lifeline:
        try:
            yield loan
        finally:
            is_told_to_stop = os.fstat(lock.fileno()).st_size > 0
            if not loan.is_fit_to_keep or is_told_to_stop or not _give_back(jvm, folder):
                jvm.kill()
            elif not idle:
                log.warning(NOTICE)


def _take_idle(folder: Path, wanted: needs.Needs, for_job: bool) -> tuple[Jvm, BinaryIO] | None:
    """Return the idle JVM and its lifeline. If the JVM is of no use to this run, end it."""
    if not (jvm := _read_address(folder)):
        return None
    try:
        # The file shell's JVM would never write the archive.
        wants_archive = for_job and cache.needs_writing(cache.class_archive())
        if jvm.identity != wanted.identity or (wants_archive and not jvm.writes_archive):
            jvm.end()
            return None
        with contextlib.suppress(OSError), contextlib.ExitStack() as on_failure:
            lifeline = on_failure.enter_context(jvm.hold())
            if jvm.wake():
                on_failure.pop_all()
                return jvm, lifeline
        jvm.kill()
        return None
    finally:
        _address_file(folder).unlink(missing_ok=True)


def _give_back(jvm: Jvm, folder: Path) -> bool:
    """Leave the JVM idle, and tell whether that has worked."""
    address = _address_file(folder)
    try:
        address.touch(0o600)
        address.write_text(json.dumps(asdict(jvm)))
    except OSError:
        return False
    return jvm.keep(address, IDLE_MINUTES * 60)


def _read_address(folder: Path) -> Jvm | None:
    try:
        return Jvm(**json.loads(_address_file(folder).read_text()))
    except (OSError, ValueError, TypeError):  # Another release may have written other fields.
        return None


def _address_file(folder: Path) -> Path:
    return folder / f"jvm-on-{os.uname().nodename}.json"  # Machines may share a home folder.


def _open_lock(folder: Path) -> BinaryIO:
    """Open the lock file. Bytes in the file ask the run that has the JVM not to keep the JVM."""
    return open(_address_file(folder).with_suffix(".lock"), "ab", buffering=0)
