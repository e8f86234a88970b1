"""A counter form as a machine reads it: with whole numbers, and with counters that run in the reading direction."""

from dataclasses import dataclass

from gmpy2 import mpq

from uhatsmt.programs.graph import TRUE, UNIT
from uhatsmt.programs.nodes import At, Id, Sum, operands
from uhatsmt.rewriting.affine import INDEX, LENGTH
from uhatsmt.rewriting.cases import cases_of
from uhatsmt.rewriting.rewriter import Rewriter, Rules
from uhatsmt.rewriting.rules import logic

# Other rules would rely on facts about columns, which a guessed value need not have.
PLAIN = Rules(conjunction=[logic.flattened])


@dataclass(frozen=True)
class Oriented:
    """A word is a counterexample if `accepts` holds at the letter that is read last.

    Every number is whole, except inside the `opaque` columns, which are tests of the position.
    """

    graph: Rewriter
    reading: int  # 1 for left to right, -1 for right to left
    accepts: Id = TRUE
    opaque: frozenset[Id] = frozenset()

    @property
    def last(self) -> int:
        """As a position of `At`."""
        return -(self.reading > 0)

    @property
    def read(self) -> Id:
        """The number of letters read."""
        return INDEX if self.reading > 0 else self.graph.add(Sum(UNIT, 1))

    def is_total(self, id: Id) -> bool:
        """Whether it is known only once the whole word is read."""
        return id == LENGTH or (isinstance(node := self.graph[id], At) and node.position == self.last)

    def running(self, total: Id) -> Id:
        """The column whose last value is this total."""
        return self.read if total == LENGTH else operands(self.graph[total])[0]

    def extremes(self, id: Id) -> tuple[mpq | None, mpq | None]:
        cases = cases_of(self.graph, id)
        return (min(cases), max(cases)) if cases else self.graph.bounds(id)
