"""Hosts on this machine: namespaces on a bridge of their own, with no route to anywhere else.

Nothing outside the namespaces is changed. Each lasts only as long as a pipe from this process is
open, so none is left however the tests end.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from tests.conftest import ROOT

SITE = Path("/srv")
"""Where each host sees its own folder."""

EDGE = "edge"
MASTER = "master"
WORKERS = ["worker1", "worker2", "worker3"]
ADDRESSES = {name: f"10.77.0.{n}" for n, name in enumerate([EDGE, MASTER, *WORKERS], 1)}
HOSTS_FILE = "127.0.0.1 localhost\n" + "".join(f"{ip} {name}\n" for name, ip in ADDRESSES.items())


class Host:
    """The edge is where users log in, and sees this machine's files. The others do not."""

    def __init__(
        self, name: str, folder: Path, shared: dict[Path, Path], edge: "Host | None"
    ) -> None:
        """`shared` has what is installed on every host, by the place where they see it."""
        self.name = name
        self.folder = folder
        self.tmp = folder / "tmp"
        self.tmp.mkdir(parents=True, exist_ok=True)
        namespaces = ["--net", "--mount", "--uts"]
        if edge:  # When the first process of a PID namespace ends, all the others are killed.
            namespaces += ["--pid", "--fork", "--kill-child", "--mount-proc"]
        script = [*self._mounts(shared, is_edge=edge is None), "echo up", "read _"]
        self._first_process = subprocess.Popen(
            ["unshare", *namespaces, "bash", "-ec", "\n".join(script)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd="/",
            start_new_session=True,
        )
        assert self._first_process.stdout.readline() == b"up\n", f"{name} did not start"

        namespace = f"/proc/{self._first_process.pid}/ns"
        self.launcher = ["nsenter", f"--net={namespace}/net", f"--mount={namespace}/mnt"]
        """What goes before a command that is to run on this host."""
        self.launcher.append(f"--uts={namespace}/uts")
        if edge:
            self.launcher.append(f"--pid={namespace}/pid_for_children")
        self._connect(edge)

    def run(self, *words, **options) -> subprocess.CompletedProcess:
        return subprocess.run([*self.launcher, *map(str, words)], check=True, **options)

    def stop(self) -> None:
        """Kill every process on the host at once, and take it off the network."""
        self._first_process.communicate()

    def _mounts(self, shared: dict[Path, Path], is_edge: bool) -> list[str]:
        commands = [["hostname", self.name], ["mount", "--bind", self.folder, SITE]]
        for place, source in shared.items():
            if place.parent == SITE:
                (self.folder / place.name).mkdir(exist_ok=True)
            commands.append(["mount", "--bind", "-o", "ro", source, place])
        if not is_edge:
            for ours in {Path(sys.prefix), ROOT, self.folder.parent}:
                commands.append(
                    ["sh", "-c", '! [ -d "$0" ] || mount -t tmpfs -o ro none "$0"', ours]
                )
            for temporary in ("/tmp", "/var/tmp"):
                commands.append(["mount", "--bind", SITE / "tmp", temporary])
            commands.append(["mount", "-o", "remount,bind,ro", "/"])
        return [shlex.join(map(os.fspath, command)) for command in commands]

    def _connect(self, edge: "Host | None") -> None:
        if edge is None:
            self.run("ip", "link", "add", "name", "eth0", "type", "bridge")
        else:
            pid = self._first_process.pid
            link = f"to-{pid}"
            edge.run("ip", "link", "add", link, "type", "veth", "peer", "eth0", "netns", pid)
            edge.run("ip", "link", "set", link, "master", "eth0", "up")
        # The hardware address is fixed, so that a host which starts again is reached at once.
        address = ADDRESSES[self.name]
        hardware = f"02:00:00:00:00:{int(address.rpartition('.')[2]):02x}"
        self.run("ip", "address", "add", f"{address}/24", "dev", "eth0")
        self.run("ip", "link", "set", "eth0", "address", hardware, "up")
        self.run("ip", "link", "set", "lo", "up")
