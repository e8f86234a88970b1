"""Registers, which carry the value of a column from one position to its neighbour.

A value from the side that was read already is remembered. One from the unread side is guessed, checked one step later,
and must be blank when the word ends. So each word has exactly the runs that give its columns their true values.
"""

from collections.abc import Callable
from dataclasses import dataclass

from uhatsmt.errors import UndecidedError
from uhatsmt.invariants.system import Register, System, blank, same
from uhatsmt.programs.graph import FALSE, TRUE
from uhatsmt.programs.nodes import Id, Variable
from uhatsmt.rewriting.rewriter import Rewriter
from uhatsmt.rewriting.rules.tables import POINTWISE

MAX_REGISTERS = 4096


@dataclass
class _Link:
    variable: Id
    guessed: bool
    distance: int
    carried: Id = FALSE


class Wiring:
    """`reading` is 1 for left to right and -1 for right to left. A `step` of 1 is always to the right."""

    def __init__(self, reading: int) -> None:
        self.graph, self.reading = Rewriter(POINTWISE), reading
        self.constraints: list[Id] = []
        self.facts: dict[Id, Id] = {}  # constraints on one variable each, which do not keep it in use
        self._links: dict[Id, _Link] = {}  # by the variable through which a position sees its neighbour
        self._neighbours: dict[tuple[Id, int], Id] = {}
        self._untils: dict[tuple[Id, Id, int], Id] = {}
        self._inputs: list[Id] = []
        self._constants: list[Id] = []

    def _variable(self, prefix: str, truth: bool) -> Id:
        return self.graph.add(Variable(f"{prefix}{len(self.graph.nodes)}", "Bool" if truth else "Real"))

    def input(self, truth: bool = False) -> Id:
        """A value that is chosen anew at each position."""
        self._inputs.append(id := self._variable("u", truth))
        return id

    def constant(self, truth: bool = False) -> Id:
        """A value that is chosen once for the whole word."""
        self._constants.append(id := self._variable("s", truth))
        return id

    def open(self, step: int, truth: bool, distance: int = 1) -> Id:
        """The value one `step` away of a column that `close` will give, so that it can depend on this."""
        if len(self._links) == MAX_REGISTERS:
            raise UndecidedError(f"the machine needs more than {MAX_REGISTERS} registers")
        guessed, variable = step == self.reading, self._variable("s", truth)
        link = _Link(variable, guessed, distance)
        seen = self.input(truth) if guessed else variable
        self._links[seen] = link
        return seen

    def close(self, seen: Id, column: Id) -> Id:
        link = self._links[seen]
        link.carried = column
        self._neighbours.setdefault((column, self.reading if link.guessed else -self.reading), seen)
        return column

    def recurrence(self, step: int, truth: bool, rule: Callable[[Id], Id]) -> Id:
        seen = self.open(step, truth)
        return self.close(seen, rule(seen))

    def shift(self, column: Id, offset: int) -> Id:
        step = 1 if offset > 0 else -1
        for distance in range(1, abs(offset) + 1):
            if (column, step) not in self._neighbours:
                self.close(self.open(step, self.graph.is_truth(column), distance), column)
            column = self._neighbours[column, step]
        return column

    def inside(self, offset: int) -> Id:
        return self.shift(TRUE, offset)

    def until(self, hold: Id, goal: Id, step: int) -> Id:
        graph = self.graph
        if goal in (TRUE, FALSE):
            return goal
        if (hold, goal, step) not in self._untils:
            self._untils[hold, goal, step] = self.recurrence(
                step, True, lambda further: graph.disjunction([goal, graph.conjunction([hold, further])])
            )
        return self._untils[hold, goal, step]

    def at_end(self, column: Id, step: int) -> Id:
        """The column's value where the word ends in the direction of `step`."""
        truth = self.graph.is_truth(column)
        choose = self.graph.either if truth else self.graph.choice
        return self.recurrence(step, truth, lambda further: choose(self.inside(step), further, column))

    def machine(self, accepts: Id, guesswork: dict[Id, str]) -> System:
        """The machine that accepts if `accepts` holds at the letter read last. Unused registers are left out."""
        graph = self.graph
        accepted = self.open(-self.reading, True)
        nothing_follows = {seen: blank(graph, seen) for seen, link in self._links.items() if link.guessed}
        (self._links[accepted].carried,) = graph.copy(graph, [accepts], nothing_follows)
        used = self._needed([accepted, *self.constraints])
        initial: list[Id] = []
        allowed, final = [*self.constraints, *(fact for id, fact in self.facts.items() if id in used)], [accepted]
        registers = [Register(id, id) for id in self._constants if id in used]
        for seen, link in self._links.items():
            if seen in used:
                (final if link.guessed else initial).append(same(graph, link.variable, blank(graph, seen)))
                allowed += [same(graph, link.variable, link.carried)] if link.guessed else []
                registers.append(Register(link.variable, seen if link.guessed else link.carried, link.distance))
        return System(
            graph,
            tuple(registers),
            tuple(id for id in self._inputs if id in used),
            graph.conjunction(initial),
            graph.conjunction(allowed),
            graph.conjunction(final),
            tuple(dict.fromkeys(reason for id, reason in guesswork.items() if id in used)),
        )

    def _needed(self, roots: list[Id]) -> set[Id]:
        used: set[Id] = set()
        while roots:
            new = set(self.graph.cone(roots, stop=used.__contains__)) - used
            used |= new
            roots = [self._links[id].carried for id in new if id in self._links]
        return used
