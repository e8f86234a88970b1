"""A solver's limit in processor time. Its own timeout follows the clock, which runs on while it waits for a core."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from z3 import Z3Exception

_AGAIN_SECONDS = 0.005  # an interruption that comes before the solver has started is lost


@contextmanager
def interrupted_after(seconds: float | None, interrupt: Callable[[], object]) -> Iterator[Event]:
    """Calls `interrupt` once the block has used these seconds. The event says whether it did."""
    is_over, was_interrupted = Event(), Event()
    if seconds is None:
        yield was_interrupted
        return
    limit = time.process_time() + seconds

    def watch() -> None:
        while not is_over.wait(max(limit - time.process_time(), _AGAIN_SECONDS)):
            if time.process_time() >= limit:
                was_interrupted.set()
                with suppress(Z3Exception):  # the call reports the error that it has just caused in the other thread
                    interrupt()

    (watcher := Thread(target=watch, daemon=True)).start()
    try:
        yield was_interrupted
    finally:
        is_over.set()
        watcher.join()
