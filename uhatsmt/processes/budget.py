"""A deadline and a memory cap."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from math import inf

from uhatsmt.errors import InputError

DEFAULT_SECONDS = 60.0
DEFAULT_MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2 >> 20  # MiB: half of the machine's
MAX_SECONDS = 10**8

loading_since: ContextVar[float | None] = ContextVar("loading_since", default=None)
outer_memory: ContextVar[float] = ContextVar("outer_memory", default=inf)  # in a worker, the cap that it runs under


@dataclass(frozen=True)
class Budget:
    """The clock starts when the budget is made or, while input is being loaded, when that began."""

    seconds: float = DEFAULT_SECONDS
    memory: int = DEFAULT_MEMORY
    started: float = field(default_factory=lambda: loading_since.get() or time.monotonic())
    work: float = inf  # seconds of processor time, for all the strategies of one query

    def __post_init__(self) -> None:
        if not 0 < self.seconds <= MAX_SECONDS:
            raise InputError(f"the timeout must be above 0 and at most {MAX_SECONDS} seconds, not {self.seconds}")
        if not 0 < self.memory < 1 << 40:
            raise InputError(f"the memory cap must be a positive number of MiB, not {self.memory}")

    @property
    def remaining(self) -> float:
        return max(0.0, self.started + self.seconds - time.monotonic())

    @property
    def expiry(self) -> str:
        return f"timed out after {self.seconds:g} s"

    @property
    def exhaustion(self) -> str:
        return f"reached the memory cap of {min(self.memory, outer_memory.get())} MiB"

    @contextmanager
    def continued(self) -> Iterator[None]:
        """Budgets made inside, until a worker starts, run on this one's clock."""
        token = loading_since.set(self.started)
        try:
            yield
        finally:
            loading_since.reset(token)
