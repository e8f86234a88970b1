"""What an engine says about a machine. Lengths are counted in steps, and `start` is the least that is of interest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from uhatsmt.decide.strings.machine import BitMachine, Input
from uhatsmt.decide.strings.proof import Step


@dataclass(frozen=True)
class Clear:
    """No run of at least `start` and at most this many steps ends in a bad one."""

    steps: int


@dataclass(frozen=True)
class Trace:
    """The last of these steps is bad."""

    inputs: Sequence[Input]


@dataclass(frozen=True)
class Safe:
    """No run of at least `start` steps ends in a bad one. The proof is still to be checked."""

    proof: Step


@dataclass(frozen=True)
class Merged:
    """A smaller machine that is the same up to its first bad step, and the equalities that made it."""

    machine: BitMachine
    proof: Step


@dataclass(frozen=True)
class Busy:
    """It has nothing to say yet, but this is a good moment to pause it."""


Event: TypeAlias = Busy | Clear | Trace | Safe | Merged
Engine: TypeAlias = Callable[[BitMachine, int], Iterator[Event]]  # given `start`; it may also report shorter traces
