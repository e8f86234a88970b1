"""The processor time and the memory that workers use. A quick query never asks, and so never loads psutil."""

import os
import signal
import time
from contextlib import suppress
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from uhatsmt.processes import child, supervision
from uhatsmt.processes.budget import Budget

if TYPE_CHECKING:
    import psutil

_GROWTH = 4 << 30  # bytes a second, which is about what two cores can fill
_SOONEST, _LATEST = 0.02, 1.0  # seconds between two looks


def cores() -> int:
    """Those that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def work_of(pid: int) -> float:
    """Seconds of processor time, with those of its children that have ended. Zero if it is gone."""
    import psutil

    try:
        times = psutil.Process(pid).cpu_times()
    except psutil.NoSuchProcess:
        return 0.0
    return times.user + times.system + times.children_user + times.children_system


class MemoryWatch:
    """Holds the workers of one budget, with their own workers, to its cap. Past that, the largest is killed.

    It looks more often as the room shrinks. A page that forks share is counted once.
    """

    def __init__(self, budget: Budget) -> None:
        self.cap = budget.memory << 20
        self.pids: set[int] = set()
        self.killed: set[int] = set()
        self.due = time.monotonic() + _pause_for(self.cap)

    def look(self) -> None:
        if time.monotonic() < self.due:
            return
        started = time.thread_time()  # on a busy machine a look lasts long, which is no reason to look less often
        sizes = self._sizes(exactly=False)
        if sum(sizes.values()) > self.cap / 2:
            sizes = self._sizes(exactly=True)
        own = sizes.pop(os.getpid(), 0)
        while sizes and own + sum(sizes.values()) > self.cap:
            del sizes[largest := max(sizes, key=sizes.__getitem__)]
            self.killed.add(largest)
            with suppress(ProcessLookupError):
                os.kill(largest, signal.SIGKILL)
        room, spent = self.cap - own - sum(sizes.values()), time.thread_time() - started
        self.due = time.monotonic() + max(_pause_for(room), 2 * spent)

    def _sizes(self, exactly: bool) -> dict[int, int]:
        """A command counts as a whole. In a user's program, only what the workers have added counts."""
        import psutil

        is_whole = supervision.is_command and not child.is_worker
        processes, sizes = [], {}
        for pid in {os.getpid()} if is_whole else self.pids:  # each search for children reads the table of processes
            with suppress(psutil.NoSuchProcess):
                root = psutil.Process(pid)
                processes += [each for each in (root, *root.children(recursive=True)) if each.pid not in self.killed]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                sizes[process.pid] = _exact_size(process, is_whole) if exactly else process.memory_info().rss
        return sizes


def _exact_size(process: "psutil.Process", with_shared: bool) -> int:
    """Only Linux tells which pages are shared. Elsewhere they count for each process."""
    import psutil

    if not psutil.LINUX:
        return process.memory_info().rss
    sizes = process.memory_full_info()
    return sizes.pss if with_shared else sizes.uss


def _pause_for(room: float) -> float:
    return min(max(room / _GROWTH, _SOONEST), _LATEST)


_watches: WeakValueDictionary[Budget, MemoryWatch] = WeakValueDictionary()
os.register_at_fork(after_in_child=_watches.clear)


def watch_for(budget: Budget) -> MemoryWatch:
    return _watches.setdefault(budget, MemoryWatch(budget))
