"""A worker's own side: it confines itself, runs its job, and sends what that yields."""

import os
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NoReturn

from uhatsmt.errors import InputError, InternalError, UndecidedError
from uhatsmt.processes import limits
from uhatsmt.processes.budget import Budget, outer_memory

HEADER = 8  # bytes that give the length of a message
_RESERVED = 1024  # MiB of addresses that libraries reserve and hardly touch, as OxiDD does for its whole table

Job = Callable[[], Iterable[object]]

is_worker = False


@dataclass(frozen=True)
class Ended:
    """The last message from a child. `reason` says why it gave up, if it did."""

    reason: str | None = None
    work: float = field(default_factory=time.process_time, compare=False)  # seconds, if it ended by itself


@dataclass(frozen=True)
class Started:
    """The first message from a child. The fork server's client has no other way to learn its id."""

    pid: int


def work(job: Job, pipe: int, parent: int, budget: Budget) -> NoReturn:
    try:
        with os.fdopen(pipe, "wb") as stream:

            def send(message: object) -> None:
                data = pickle.dumps(message)
                stream.write(len(data).to_bytes(HEADER) + data)
                stream.flush()

            try:
                _confine(parent, budget)
                send(Started(os.getpid()))
                for message in job():
                    send(message)
                send(Ended())
            except UndecidedError as error:
                send(Ended(str(error)))
            except (InputError, InternalError) as error:
                send(type(error)(str(error)))  # once Dask is loaded, pickle would follow the error's context
            except Exception as error:
                is_full = limits.is_out_of_memory(error)
                send(Ended(budget.exhaustion) if is_full else InternalError(traceback.format_exc(limit=-5)))
    finally:
        os._exit(0)


def _confine(parent: int, budget: Budget) -> None:
    global is_worker
    is_worker = True
    outer_memory.set(min(outer_memory.get(), budget.memory))
    limits.die_after(budget.remaining + 1)  # even if its parent is stopped
    limits.die_with(parent)
    limits.cap_memory(budget.memory + _RESERVED)  # this only backs up the parent's watch over all its workers
    silence = os.open(os.devnull, os.O_WRONLY)  # what a dying library prints must not reach the user's JSON
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    os.environ.update(limits.ONE_THREAD)
    limits.collect_rarely()


def kill(pid: int) -> None:
    """Ends a child of this process, and waits for it."""
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def our_modules() -> list[str]:
    """Without the bridge to PyTorch, which takes seconds to load and starts threads."""
    return [name for name in sys.modules.copy() if name.startswith("uhatsmt.") and "torch" not in name]
