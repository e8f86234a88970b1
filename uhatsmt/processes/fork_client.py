"""Starts workers through the fork server, which is itself started on first use."""

import os
import pickle
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial

import cloudpickle  # type: ignore[import-untyped]

from uhatsmt.errors import InputError
from uhatsmt.processes import limits
from uhatsmt.processes.budget import Budget
from uhatsmt.processes.child import Job, kill, our_modules
from uhatsmt.processes.fork_server import CONTROL, Request

_BOOTSTRAP = "import sys; sys.path[:] = sys.argv[1:]; from uhatsmt.processes.fork_server import serve; serve()"
_USUAL = ("cloudpickle", "z3")  # most workers need these, whatever the caller has loaded
_COSTLY = ("numpy", "flint")  # preloaded only if the caller has them, as its arguments may then need them
_STOPPING_SECONDS = 1.0


class _Server:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.control: socket.socket | None = None
        self.pid = 0

    def send(self, descriptors: list[int]) -> None:
        with self.lock:
            if self.control is not None:
                with suppress(ConnectionError):
                    socket.send_fds(self.control, [b"."], descriptors)
                    return
                self.control.close()  # the server was killed
                self.control = None
                kill(self.pid)
            socket.send_fds(self._spawn(), [b"."], descriptors)

    def disown(self) -> None:
        """A fork of the caller must not keep the server alive."""
        if self.control is not None:
            self.control.close()
        self.lock, self.control = threading.Lock(), None

    def _spawn(self) -> socket.socket:
        """Unlike fork, posix_spawn runs no library's handlers."""
        ours, theirs = socket.socketpair()
        with theirs:
            self.pid = os.posix_spawn(
                sys.executable,
                [sys.executable, "-c", _BOOTSTRAP, *map(str, sys.path)],
                dict(os.environ) | limits.ONE_THREAD,
                file_actions=[
                    (os.POSIX_SPAWN_DUP2, theirs.fileno(), CONTROL),
                    *((os.POSIX_SPAWN_OPEN, output, os.devnull, os.O_WRONLY, 0) for output in (1, 2)),
                ],
                setsigmask={signal.SIGINT},  # Ctrl-C is the caller's to handle
                setsigdef={signal.SIGCHLD},
            )
        self.control = ours
        return ours


_SERVER = _Server()
os.register_at_fork(after_in_child=_SERVER.disown)


def start(job: Job, budget: Budget) -> tuple[int, Callable[[], None]]:
    """The descriptor of the worker's messages, and a function that kills it."""
    try:
        pickled = cloudpickle.dumps(job)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(f"in a program with threads, an argument must be one that can be pickled: {error}") from error
    variables = [(*home, value) for variable, value in copy_context().items() if (home := _home(variable))]
    request = pickle.dumps(Request(pickled, budget, dict(os.environ), list(sys.path), variables))
    with ExitStack() as on_failure:
        with ExitStack() as handed_over:
            (lifeline, far_lifeline), (channel, far_channel) = _pair(), _pair()
            on_failure.enter_context(lifeline)
            on_failure.enter_context(channel)
            folder = os.open(os.curdir, getattr(os, "O_PATH", os.O_RDONLY))
            handed_over.callback(os.close, folder)
            lifeline.sendall(" ".join([*_USUAL, *filter(sys.modules.get, _COSTLY), *our_modules()]).encode())
            _SERVER.send([*(handed_over.enter_context(end).fileno() for end in (far_lifeline, far_channel)), folder])
        channel.settimeout(max(budget.remaining, 0.001))
        with suppress(TimeoutError, ConnectionError):  # the caller then meets the deadline, or the worker's end
            channel.sendall(request)
        on_failure.pop_all()
    return channel.detach(), partial(_stop, lifeline, budget)


def _pair() -> tuple[socket.socket, socket.socket]:
    near, far = socket.socketpair()
    far.setblocking(True)  # whatever `socket.setdefaulttimeout` says
    return near, far


def _stop(lifeline: socket.socket, budget: Budget) -> None:
    """The server closes its end once the worker is gone. One that is still starting must not delay an unknown."""
    with lifeline, suppress(OSError):
        lifeline.shutdown(socket.SHUT_WR)
        lifeline.settimeout(_STOPPING_SECONDS if budget.remaining else _STOPPING_SECONDS / 10)
        lifeline.recv(1)


@cache
def _home(variable: ContextVar[object]) -> tuple[str, str] | None:
    """Where one of our context variables is defined. They cannot be pickled."""
    for module in our_modules():
        for name, value in vars(sys.modules[module]).copy().items():
            if value is variable:
                return module, name
    return None
