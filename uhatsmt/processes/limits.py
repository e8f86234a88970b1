"""What the operating system enforces on this process, and what it tells about it."""

import ctypes
import gc
import os
import resource
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# More threads would spin on other workers' cores, use up the memory cap, and make the process unsafe to fork.
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_PR_SET_PDEATHSIG = 1


def thread_count() -> int | None:
    """Native threads included. None where the system does not list them."""
    try:
        return len(list(Path("/proc/self/task").iterdir()))
    except OSError:
        return None


def die_with(parent: int) -> None:
    """Only Linux offers this. Elsewhere an orphan ends at its deadline."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(0)


def die_after(seconds: float) -> None:
    """The kernel does it, so no native code can delay it. Zero calls it off."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGALRM})
    signal.setitimer(signal.ITIMER_REAL, seconds)


@contextmanager
def dying_after_work(seconds: float) -> Iterator[None]:
    """As `die_after`, for one block and in processor time, which other work on the machine does not use up."""
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGPROF})
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def cap_memory(mebibytes: int) -> tuple[int, int]:
    """Allows this much more than is mapped now, within any present limit. Returns that limit, for `restore_memory`."""
    mapped, present = 0, resource.getrlimit(resource.RLIMIT_AS)
    with suppress(OSError):
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    cap = min([mapped + (mebibytes << 20), *(limit for limit in present if limit != resource.RLIM_INFINITY)])
    restore_memory((cap, present[1]))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a native library aborts at the cap
    return present


def restore_memory(limit: tuple[int, int]) -> None:
    with suppress(ValueError, OSError):  # macOS refuses a cap below what is mapped, which is many GiB
        resource.setrlimit(resource.RLIMIT_AS, limit)


def is_out_of_memory(error: BaseException) -> bool:
    """A library that does not fit under the cap fails to load."""
    return isinstance(error, MemoryError) or (isinstance(error, ImportError) and "failed to map" in str(error))


def collect_rarely() -> None:
    """Graphs are many small acyclic objects, which the collector would rescan for nothing."""
    gc.freeze()
    gc.set_threshold(100_000)


def leave_process_group() -> None:
    """For a worker that may be paused. When a shell exits, a group with a paused member is sent a fatal signal."""
    os.setpgid(0, 0)
