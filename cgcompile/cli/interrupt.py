"""Ending a query early, by Ctrl-C or by its step limit."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator

from cgcompile.api import Model

NOTHING_FOUND = "no explanation was found within the step limit"


@contextlib.contextmanager
def interruptible(model: Model) -> Iterator[None]:
    """Let Ctrl-C end the process during a query. Python's own handler would wait for the C to return."""
    with contextlib.ExitStack() as stack:
        # Only the main thread may set a handler, and a background job must go on ignoring Ctrl-C.
        on_main_thread = threading.current_thread() is threading.main_thread()
        if on_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            model.build()  # an interrupted build has files to remove
            sys.stdout.flush()  # the rows of a log that are already answered stay whole
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_DFL))
        yield
