"""What `breakpoint()` does under -preview."""

import contextlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from types import FrameType

from sparkmr.tracebacks import is_user_file


class _Quit(BaseException):
    """Ends the preview. The class is not an Exception, so it is not taken for a job's failure."""


@contextlib.contextmanager
def stopping(input_is_stdin: bool) -> Iterator[None]:
    """Have a breakpoint start pdb in the user's own code, unless they chose another debugger."""
    has_own_debugger = os.environ.get("PYTHONBREAKPOINT")
    hook = sys.breakpointhook if has_own_debugger else partial(_start_pdb, input_is_stdin)
    with _with_hook(hook), contextlib.suppress(_Quit):
        yield


def ignored() -> contextlib.AbstractContextManager[None]:
    """Have a breakpoint do nothing."""
    return _with_hook(lambda *_, **__: None)


@contextlib.contextmanager
def _with_hook(hook: Callable[..., None]) -> Iterator[None]:
    usual_hook, sys.breakpointhook = sys.breakpointhook, hook
    try:
        yield
    finally:
        sys.breakpointhook = usual_hook


def _start_pdb(input_is_stdin: bool) -> None:
    import pdb

    class Debugger(pdb.Pdb):
        def stop_here(self, frame: FrameType) -> bool:
            # pdb stops at the next line that runs. After a snippet's only line, the next line is
            # sparkmr's.
            return is_user_file(frame.f_code.co_filename) and super().stop_here(frame)

        def set_quit(self) -> None:
            super().set_quit()
            raise _Quit

    terminal = open("/dev/tty") if input_is_stdin else None  # noqa: SIM115
    debugger = Debugger(stdin=terminal, stdout=sys.stderr if terminal else None)
    this_frame = inspect.currentframe()
    assert this_frame
    debugger.set_trace(this_frame.f_back)
