"""Waiting for the JVM in a way that Ctrl-C can end."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")


def interruptibly(
    work: Callable[[], T],
    meanwhile: Callable[[], None] = lambda: None,
    cancel: Callable[[], None] = lambda: None,
) -> T:
    """Do `work` on another thread. On Ctrl-C, cancel it, and let it end before cleaning up."""
    future: Future[T] = Future()

    def perform() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=perform, daemon=True).start()
    try:
        while not wait([future], 0.25).done:
            meanwhile()
    except KeyboardInterrupt:
        deadline = time.monotonic() + 15
        while not future.done() and time.monotonic() < deadline:
            cancel()
            wait([future], 0.1)
        raise
    return future.result()
