"""The peak memory of a process and its descendants, sampled from Linux's /proc."""

import os
import subprocess
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

INTERVAL = 0.2


class Peak:
    """Waits for a process, and keeps the most that its tree held."""

    def __init__(self) -> None:
        self.bytes = 0

    def watch(self, process: subprocess.Popen[bytes]) -> None:
        while process.poll() is None:
            self.bytes = max(self.bytes, resident(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(INTERVAL)


def resident(root: int) -> int:
    """Resident bytes, summed, so a page that forked workers share counts for each of them.

    The tree follows parents, because Spark's Python daemon leaves the process group.
    """
    children: dict[int, list[int]] = defaultdict(list)
    mapped, pages = {}, {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(FileNotFoundError, ProcessLookupError):
            fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
            children[int(fields[1])].append(pid)
            mapped[pid], pages[pid] = int(fields[20]), int(fields[21])

    def total(pid: int, parent: int) -> int:
        # Until it execs, a spawned child reports its parent's address space as its own.
        is_spawning = mapped.get(pid) == mapped.get(parent) and not children[pid]
        own = 0 if is_spawning else pages.get(pid, 0)
        return own + sum(total(child, pid) for child in children[pid])

    return total(root, os.getpid()) * os.sysconf("SC_PAGE_SIZE")
