"""The relay, which the kept JVM starts in place of a daemon. It hands its streams to the run.

The relay and the run's own daemon meet at a Unix socket in the run's temporary folder, which only
the user can enter.
"""

import contextlib
import os
import select
import socket
import sys
import time

FOLDER_VARIABLE = "SPARKMR_RELAY_FOLDER"

# The socket is opened from inside its folder, since a socket's path must be short.
_SOCKET = "workers.socket"
_SPARKS_VARIABLES = (b"SPARK_", b"PYSPARK_", b"PYTHON", b"OMP_NUM_THREADS")
_SECONDS_FOR_DAEMON = 60


def listen(folder: str) -> socket.socket:
    """Return the daemon's end of the socket."""
    listener = socket.socket(socket.AF_UNIX)
    with contextlib.chdir(folder):
        listener.bind(_SOCKET)
    listener.listen()
    return listener


def fork_for_each_relay(listener: socket.socket) -> socket.socket:
    """Return in a new process for each relay, with the relay's streams and Spark's variables.

    The relay lives as long as the returned socket is open. The process that called this ends when
    its own standard input does.
    """
    while listener in select.select([listener, sys.stdin], [], [])[0]:
        relay, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            _take_over(relay)
            return relay
        relay.close()
    os._exit(0)


def _take_over(relay: socket.socket) -> None:
    _, streams, _, _ = socket.recv_fds(relay, 1, 2)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with relay.makefile("rb") as variables:
        for variable in variables.read().split(b"\0"):
            name, _, value = variable.partition(b"=")
            if name.startswith(_SPARKS_VARIABLES):
                os.environb[name] = value


def main() -> None:
    os.chdir(os.environ[FOLDER_VARIABLE])
    daemon = socket.socket(socket.AF_UNIX)
    deadline = time.monotonic() + _SECONDS_FOR_DAEMON
    while daemon.connect_ex(_SOCKET):
        if time.monotonic() > deadline:
            sys.exit("the run's daemon has not started")
        time.sleep(0.005)
    socket.send_fds(daemon, [b"."], [0, 1])
    daemon.sendall(b"\0".join(name + b"=" + value for name, value in os.environb.items()))
    daemon.shutdown(socket.SHUT_WR)
    daemon.recv(1)  # Spark takes this process for the daemon, so it lives as long as the daemon.


if __name__ == "__main__":
    main()
