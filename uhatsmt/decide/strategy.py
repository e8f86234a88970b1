"""A row of the table of strategies."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from importlib import import_module
from math import inf
from typing import Any, TypeAlias

from uhatsmt.decide.findings import Finding
from uhatsmt.decide.task import Product, Task

Job: TypeAlias = Callable[[Task], Iterable[Finding]]  # it runs in a worker, and gives up by raising `UndecidedError`


class Reach(Enum):
    """What it can prove. Each kind may also find a counterexample."""

    NOTHING = auto()
    SOME_LENGTHS = auto()
    ALL_LENGTHS = auto()


@dataclass(frozen=True)
class Strategy:
    name: str  # as `methods` reports it, and `--strategy` takes it
    decide: Job
    reach: Reach
    count: Job | None = None  # one without this helps a count only by proving that it is zero
    applies: Callable[[Task], bool] = lambda task: True  # asked once the product that it needs is there, or has failed
    makes: Product | None = None
    needs: Product | None = None  # it waits for this; it gets the other products that are ready when it starts
    restarts_with: Product | None = None
    fallback: "Strategy | None" = None  # takes its place if it gives up
    families: tuple[str, ...] = ()  # other names, which `--strategy` takes for several rows at once
    limit: Callable[[Task], float] = lambda task: inf  # seconds of processor time until it is stopped
    patience: float = inf  # seconds of work that all may spend on finding a shorter counterexample than one of its own
    gives_invariant: bool = False  # such a prover knows best what stood in its way
    is_conclusive: bool = False  # a length that it has tried and left, the others seldom decide

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.families


def deferred(path: str) -> Callable[[Task], Any]:
    """The function `module:name` of this package. Only its worker imports it, so a small query does not pay for it."""
    return partial(_call, path)


def _call(path: str, task: Task) -> Any:
    module, _, name = path.partition(":")
    return getattr(import_module(f"{__package__}.{module}"), name)(task)
