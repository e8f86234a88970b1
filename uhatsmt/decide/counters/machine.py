"""Each column at one position, as a formula over the letter and the columns' values at the two neighbours.

A value from the side that was read already is remembered. One from the other side is guessed, and checked one step
later; a total is guessed once, and checked at the end. So each word has exactly one run that passes all its checks.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import assert_never

from uhatsmt.decide.counters.oriented import PLAIN, Oriented
from uhatsmt.decide.counters.rules import tests_letter
from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ONE
from uhatsmt.invariants.system import same
from uhatsmt.programs import nodes
from uhatsmt.programs.dependence import Dependence
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE, UNIT
from uhatsmt.programs.nodes import Id, Shift, Variable, operands
from uhatsmt.rewriting.rewriter import Rewriter

MAX_REGISTERS = 2048


class CounterMachine:
    """`terms` holds the formulas. The other tables lead from a column to the variable that stands for it."""

    def __init__(self, form: Oriented, symbols: int, wanted: Iterable[Id] = ()) -> None:
        """`symbols` is 0 for propositions."""
        self.form, self.graph, self.symbols = form, form.graph, symbols
        self.terms = Rewriter(PLAIN)
        self.symbol = self.terms.add(Variable("symbol", "Int"))
        self.cuts: set[int] = set()  # the symbols that it tells from the one before
        self.propositions: dict[Id, Id] = {}
        self.given: dict[Id, Id] = {}  # the columns that read no letter, which are looked up in a table
        self.remembered: dict[Id, Id] = {}
        self.guessed: dict[Id, Id] = {}
        self.totals: dict[Id, Id] = {}
        self._images: dict[Id, Id] = {}
        self._pending: list[Id] = []
        self._depends = Dependence(self.graph)
        for column in (form.accepts, *wanted):
            self.term(column)

    def term(self, column: Id) -> Id:
        """This may add registers."""
        self._pending.append(column)
        while self._pending:
            if (next_one := self._pending.pop()) not in self._images:
                for id in self.graph.cone([next_one], stop=lambda id: id in self._images or self._is_leaf(id)):
                    if id not in self._images:
                        self._images[id] = self._image(id, self.graph[id])
        return self._images[column]

    def closing(self) -> Id:
        """A column that holds at the letter read last: nothing follows, and the totals are reached."""
        graph, form = self.graph, self.form
        blanks = [
            same(graph, self.promise(column), FALSE if graph.is_truth(column) else NOUGHT) for column in self.guessed
        ]
        return graph.conjunction([*blanks, *(same(graph, total, form.running(total)) for total in self.totals)])

    def promise(self, column: Id) -> Id:
        """The column of the guesses for this one."""
        return self.graph.add(Shift(column, self.form.reading))

    def _is_given(self, id: Id) -> bool:
        is_column = not isinstance(self.graph[id], nodes.Constant | nodes.Truth | nodes.Head)
        return is_column and not self._depends[id].letters

    def _is_leaf(self, id: Id) -> bool:
        is_elsewhere = self.form.is_total(id) or isinstance(self.graph[id], Shift)
        return is_elsewhere or self._is_given(id) or tests_letter(self.graph, id)

    def _variable(self, table: dict[Id, Id], prefix: str, column: Id) -> Id:
        if column not in table:
            if len(table) == MAX_REGISTERS:
                raise UndecidedError(f"the machine needs more than {MAX_REGISTERS} registers")
            table[column] = self.terms.add(
                Variable(f"{prefix}{column}", "Bool" if self.graph.is_truth(column) else "Int")
            )
        return table[column]

    def _neighbour(self, column: Id, step: int) -> Id:
        if step == self.form.reading and self._is_given(ahead := self.promise(column)):
            return self._variable(self.given, "any", ahead)  # `closing` would read the table, and not check a guess
        self._pending.append(column)
        if step == self.form.reading:
            return self._variable(self.guessed, "ahead", column)
        return self._variable(self.remembered, "behind", column)

    def _image(self, id: Id, node: nodes.Node) -> Id:
        graph, terms, back = self.graph, self.terms, -self.form.reading
        if self._is_given(id):
            return self._variable(self.given, "any", id)
        if tests_letter(self.graph, id):
            offset = graph.form(operands(node)[0])[1]
            if not self.symbols:
                assert not offset
                return self._variable(self.propositions, "letter", id)
            self.cuts.add(1 - int(offset))
            return terms.positive(terms.linear([(self.symbol, ONE)], offset))
        if self.form.is_total(id):
            self._pending.append(self.form.running(id))
            return self._variable(self.totals, "total", id)
        if isinstance(node, Shift):
            step = 1 if node.offset > 0 else -1
            nearer = node.operand if node.offset == step else graph.add(Shift(node.operand, node.offset - step))
            return self._neighbour(nearer, step)
        given = [self._images[operand] for operand in operands(node)]
        match node:
            case nodes.Index():
                return terms.total([UNIT, self._neighbour(id, -1)])
            case nodes.Sum():
                return terms.total([*given, self._neighbour(id, node.step)])
            case nodes.Until():
                return terms.disjunction([given[1], terms.conjunction([given[0], self._neighbour(id, node.step)])])
            case nodes.At():
                choose = terms.either if graph.is_truth(id) else terms.choice
                return choose(self._neighbour(TRUE, back), self._neighbour(id, back), *given)
            case nodes.Run():
                return self._run(node, given)
            case nodes.Head():
                return self._leads(id, node, given[1], given[2])
            case nodes.Pick():
                head = graph[node.head]
                assert isinstance(head, nodes.Head)
                return terms.choice(given[0], given[1], self._neighbour(id, head.mask.direction))
            case nodes.Letter() | nodes.Symbol() | nodes.Length() | nodes.Lookup() | nodes.Nonlinear() | nodes.Mean():
                raise TypeError(f"{node} has no step of its own")
            case nodes.Division() | nodes.Total():
                raise TypeError(f"{node} is no part of a normal form")
        if isinstance(node, nodes.Term | nodes.Call):
            return terms.rebuild(node, given)
        assert_never(node)

    def _leads(self, id: Id, head: nodes.Head, key: Id, among: Id) -> Id:
        """Whether the head chooses this very position."""
        graph, terms, step = self.graph, self.terms, head.mask.direction
        wins_ties = head.tie.step == step
        if terms.number(key) is None:
            rival = self._neighbour(graph.add(nodes.Pick(id, head.key[0], NOUGHT)), step)
            better = (terms.at_least if wins_ties else terms.greater)(key, rival)
        elif not wins_ties:
            better = FALSE
        else:
            return among
        has_rival = self._neighbour(graph.until(TRUE, head.among, step), step)
        return terms.conjunction([among, terms.implication(has_rival, better)])

    def _run(self, node: nodes.Run, guards: list[Id]) -> Id:
        terms, ways = self.terms, []
        for (source, _, target), guard in zip(node.transitions, guards, strict=True):
            if target in node.accepting:
                starts = terms.negation(self._neighbour(TRUE, -1)) if source in node.initial else FALSE
                before = self._neighbour(self.graph.add(replace(node, accepting=frozenset([source]))), -1)
                ways.append(terms.conjunction([guard, terms.disjunction([starts, before])]))
        return terms.disjunction(ways)
