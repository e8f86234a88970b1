"""The syntax tree shared by formulas, constants, position expressions, guards and linear systems."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from gmpy2 import mpq

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Step:
    """One node. `operands` are the indices of earlier steps; `payload` is a number, a name, or an operator's bounds."""

    operator: str
    operands: tuple[int, ...] = ()
    payload: mpq | str | tuple[int, ...] | None = None
    line: int = 1
    column: int = 1


@dataclass(frozen=True)
class Expression:
    """A tree laid out operands first and root last, so that comparing, pickling and folding it need no recursion."""

    text: str
    steps: tuple[Step, ...]

    def fold(self, combine: Callable[[Step, Sequence[T]], T]) -> T:
        results: list[T] = []
        for step in self.steps:
            results.append(combine(step, [results[operand] for operand in step.operands]))
        return results[-1]
