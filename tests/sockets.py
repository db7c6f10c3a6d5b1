"""The sockets that processes have open, from Linux's /proc."""

import os
from contextlib import suppress
from pathlib import Path

LOOPBACK = "0100007F"
LISTENING = "0A"


def open_files(pid):
    """What a process's descriptors point to. The process may close one, or end, meanwhile."""
    targets = set()
    with suppress(FileNotFoundError, ProcessLookupError):
        for descriptor in os.listdir(f"/proc/{pid}/fd"):
            with suppress(FileNotFoundError):
                targets.add(os.readlink(f"/proc/{pid}/fd/{descriptor}"))
    return targets


def sockets(pids, protocols):
    """The local address, in hexadecimal, and the state of each socket of the processes."""
    own = {target for pid in pids for target in open_files(pid)}
    found = []
    for protocol in protocols:
        for row in Path("/proc/net", protocol).read_text().splitlines()[1:]:
            cells = row.split()
            if f"socket:[{cells[9]}]" in own:
                found.append((cells[1].partition(":")[0], cells[3]))
    return found


def listeners(pids):
    """The addresses, in hexadecimal, on which the processes accept TCP connections."""
    return [address for address, state in sockets(pids, ["tcp", "tcp6"]) if state == LISTENING]
