"""Wait for the JVM in a way that Ctrl-C can end.

Ctrl-C in the middle of a Py4J call breaks the connection. And on the main thread, PySpark would
install a handler of its own. So such calls are made on another thread.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")

_SECONDS_TO_CANCEL = 15


def interruptibly(
    work: Callable[[], T],
    *,
    while_waiting: Callable[[], None] = lambda: None,
    cancel: Callable[[], None] = lambda: None,
) -> T:
    """Return the result of `work`. If Ctrl-C or `while_waiting` raises, cancel the work first."""
    future: Future[T] = Future()

    def fill_future() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    # A ThreadPoolExecutor would keep the process alive if the work never ended.
    threading.Thread(target=fill_future, daemon=True).start()
    try:
        while not wait([future], timeout=0.25).done:
            while_waiting()
    except BaseException:
        deadline = time.monotonic() + _SECONDS_TO_CANCEL
        while not future.done() and time.monotonic() < deadline:
            cancel()  # Repeated, since Spark may not have started the job yet.
            wait([future], timeout=0.1)
        raise
    return future.result()
