"""The syntax tree shared by formulas, constants, position expressions, guards and linear systems.

| operator                          | operands     | holds                                                       |
|-----------------------------------|--------------|-------------------------------------------------------------|
| `number`                          | none         | `payload`: the rational; `index`: any symbol that it is for |
| `name`                            | none         | `payload`: the name; also `i`, `n`, `pi` and `last`         |
| `index`                           | none         | `payload`: the name; `index`: 2 in `x[2]`, "j" in `x[j]`    |
| `window`                          | none         | `payload`: the name; `bounds`: (a, b) in `x[a..b]`          |
| `call`                            | any number   | `payload`: the function, which may be any name              |
| `+`                               | two or more  | `a - b` is the sum of `a` and the `neg` of `b`              |
| `neg`, `!`                        | one          |                                                             |
| `* / % ^`                         | two          |                                                             |
| `< <= > >= = !=`                  | two          | `a < b < c` is an `&` of two that share the step of `b`     |
| `true`, `false`                   | none         |                                                             |
| `&` and the bar for "or"          | two or more  |                                                             |
| `-> <-> xor U R W S`              | two          | `bounds`: (a, b) in `U[a,b]` and `S[a,b]`                   |
| `X wX Y Z`                        | one          | `bounds`: (k,) in `X^k`, and (1,) in `X`; `payload`: "[!]"  |
| `F G O H`                         | one          | `bounds`: (a, b) in `F[a,b]`, () in `F`; `payload`: "[!]"   |
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from gmpy2 import mpq

T = TypeVar("T")

COMPARISONS = frozenset({"<", "<=", ">", ">=", "=", "!="})
CONNECTIVES = frozenset({"true", "false", "!", "&", "|", "->", "<->", "xor"})
TEMPORAL = frozenset({"X", "wX", "Y", "Z", "F", "G", "O", "H", "U", "R", "W", "S"})


@dataclass(slots=True, unsafe_hash=True)  # only the parser changes one; freezing would halve its speed
class Step:
    """One node. `operands` are the indices of earlier steps."""

    operator: str
    operands: tuple[int, ...] = ()
    payload: mpq | str | None = None
    line: int = 1
    column: int = 1
    index: int | str = 0
    bounds: tuple[int, ...] = ()
    quoted: bool = False  # a name that was written in quotes
    keyword: str = ""  # its spelling, where a name could stand as well: `true`, or the `H` of `H - L > 0`

    @property
    def place(self) -> str:
        return f"line {self.line}, column {self.column}"


@dataclass(frozen=True)
class Expression:
    """A tree laid out operands first and root last, so that comparing, pickling and folding it need no recursion."""

    text: str
    steps: tuple[Step, ...]

    @cached_property
    def names(self) -> frozenset[str]:
        """Those that it mentions, bare or indexed. Functions are not among them."""
        return frozenset({str(step.payload) for step in self.steps if step.operator in ("name", "index", "window")})

    def fold(self, combine: Callable[[Step, Sequence[T]], T]) -> T:
        results: list[T] = []
        for step in self.steps:
            results.append(combine(step, [results[operand] for operand in step.operands]))
        return results[-1]
