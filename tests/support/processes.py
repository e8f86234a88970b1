"""Watching the processes that a test has started."""

import signal
import sys
import time
from pathlib import Path

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc, /dev/full or memory cap")

# A test of what is known at a deadline tries these in turn, until the work has got far enough on a busy machine.
GROWING_TIMEOUTS = (0.5, 2, 8, 32)


def interruptible():
    """A shell starts its background jobs with Ctrl-C ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def living(session):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, owner = path.read_text().rpartition(")")[2].split()[:4]
        except OSError:  # it ended meanwhile
            continue
        found += [path] * (int(owner) == session and state != "Z")
    return found


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()
