"""Child processes with a deadline and a memory cap.

Solvers miss their own time limits and can exhaust a machine, so they only ever run in a child that can be killed. A
process with one thread forks it, in milliseconds. In one with more, the child could inherit a held lock, and OpenBLAS
can block the fork itself, so there the job goes to a fork server. A job may be any closure, but what it holds must
survive pickling, and it can count on inheriting only the directory, the environment and our context variables.
"""

import importlib
import os
import pickle
import select
import signal
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, Self, TypeVar

from uhatsmt.errors import UndecidedError
from uhatsmt.processes import child as child_side
from uhatsmt.processes import supervision
from uhatsmt.processes.budget import DEFAULT_MEMORY as DEFAULT_MEMORY
from uhatsmt.processes.budget import DEFAULT_SECONDS as DEFAULT_SECONDS
from uhatsmt.processes.budget import MAX_SECONDS as MAX_SECONDS
from uhatsmt.processes.budget import Budget as Budget
from uhatsmt.processes.child import HEADER, Job, Started, kill, our_modules, work
from uhatsmt.processes.child import Ended as Ended
from uhatsmt.processes.limits import dying_after_work, thread_count
from uhatsmt.processes.usage import watch_for, work_of

T = TypeVar("T")


@dataclass(eq=False)
class Child:
    pipe: int
    kill: Callable[[], None]
    buffer: bytearray = field(default_factory=bytearray)
    pid: int | None = None  # once it has started
    is_paused: bool = False

    def work(self) -> float:
        """Its seconds of processor time so far."""
        return 0.0 if self.pid is None else work_of(self.pid)

    def set_paused(self, paused: bool) -> None:
        """A paused worker keeps its memory, and takes no core. Its job must call `leave_process_group`."""
        if self.pid is not None and paused != self.is_paused:
            self.is_paused = paused
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGSTOP if paused else signal.SIGCONT)

    def read(self) -> bytes:
        try:
            return os.read(self.pipe, 1 << 20)
        except ConnectionResetError:  # it died before it had read its job
            return b""

    def take(self) -> list[object]:
        """The next message, if it has arrived whole."""
        end = HEADER + int.from_bytes(self.buffer[:HEADER])
        if len(self.buffer) < end:
            return []
        message = pickle.loads(self.buffer[HEADER:end])
        del self.buffer[:end]
        return [message]


def may_fork() -> bool:
    """A worker always may: its only other threads are a solver's idle ones, and a claim's children need its sandbox."""
    if child_side.is_worker:
        return True
    if (count := thread_count()) is not None:
        return count == 1
    return supervision.is_command and threading.active_count() == 1


def forks_for_a_caller() -> bool:
    """Whether this is a user's own program, whose later workers would inherit what it prepares now."""
    return not supervision.is_command and not child_side.is_worker and may_fork()


class Workers(Generic[T]):
    """Runs jobs side by side. No child outlives the `with` block, the budget, or this process."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.children: list[Child] = []
        self._watch = watch_for(budget)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for child in list(self.children):
            self.stop(child)

    def start(self, job: Callable[[], Iterable[T]]) -> Child:
        """Starts a child that sends each item that `job()` yields."""
        supervision.finish_loading()
        if may_fork():
            self._fork(job)
        else:
            from uhatsmt.processes import fork_client

            self.children.append(Child(*fork_client.start(job, self.budget)))
        return self.children[-1]

    def _fork(self, job: Job) -> None:
        parent = os.getpid()
        reading, writing = os.pipe()
        # Ctrl-C must wait until the child is on record.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            if (pid := os.fork()) == 0:
                supervision.forget()
                work(job, writing, parent, self.budget)
            self.children.append(Child(reading, partial(kill, pid)))
        finally:
            os.close(writing)
            signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    def stop(self, child: Child) -> None:
        if child in self.children:
            child.kill()
            os.close(child.pipe)
            self.children.remove(child)
            self._watch.pids -= {child.pid}

    def receive(self, patience: float = MAX_SECONDS) -> tuple[Child, T | Ended] | None:
        """The next message, or None after `patience` seconds or at the deadline. A child's error is raised here."""
        give_up = time.monotonic() + min(patience, self.budget.remaining)
        while self.children:
            self._watch.look()
            for child in self.children:
                while taken := child.take():
                    if isinstance(message := taken[0], Started):
                        child.pid = message.pid
                        self._watch.pids.add(message.pid)
                        continue
                    if isinstance(message, Exception):
                        raise message
                    if isinstance(message, Ended):
                        self.stop(child)
                    return child, message  # type: ignore[return-value]
            poller = select.poll()
            for child in self.children:
                poller.register(child.pipe, select.POLLIN)
            ready = dict(poller.poll(1000 * max(0.0, min(give_up, self._watch.due) - time.monotonic())))
            if not ready and time.monotonic() >= give_up:
                break
            for child in self.children:
                if child.pipe in ready:
                    if not (chunk := child.read()):
                        self.stop(child)
                        return child, self._death(child)
                    child.buffer += chunk
        return None

    def _death(self, child: Child) -> Ended:
        if child.pid in self._watch.killed:
            return Ended(self.budget.exhaustion, work=0.0)
        if not self.budget.remaining:
            return Ended(self.budget.expiry, work=0.0)
        return Ended(f"the worker process was killed, or {self.budget.exhaustion}", work=0.0)


def confined(function: Callable[[], T], budget: Budget) -> T:
    """`function()`, computed in a child. Raises `UndecidedError` if the budget runs out."""
    with Workers[tuple[T]](budget) as workers:
        workers.start(lambda: [(function(),)])
        match workers.receive():
            case _, (result,):
                return result
            case _, Ended(reason):
                raise UndecidedError(reason or "its worker ended")
        raise UndecidedError(budget.expiry)


def attempted(function: Callable[[], T], work: float, budget: Budget) -> T | None:
    """`function()`, or None if it needs more than `work` seconds of processor time, or more than the budget."""

    def limited() -> T:
        with dying_after_work(work):
            return function()

    with suppress(UndecidedError):
        return confined(limited, budget)
    return None


def load_within(budget: Budget, read: Callable[[], T], *given: object) -> T:
    """`read()`, which loads the arguments `given`, within the budget. Raises `UndecidedError` if that runs out.

    It takes a child, and pickles the result, only if some argument is text or a path and no command is supervising it.
    """
    if supervision.is_supervised() or not any(isinstance(argument, str | os.PathLike) for argument in given):
        return read()
    result, modules = confined(lambda: (read(), our_modules()), budget)
    for name in modules:  # so that the next child starts with its readers loaded
        importlib.import_module(name)
    return result
