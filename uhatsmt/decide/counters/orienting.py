"""Makes the numbers of a counter form whole, and turns its counters to run in the reading direction.

The counters of one comparison are merged into one, which counts their difference. That leaves fewer states.
"""

from dataclasses import replace
from functools import reduce
from typing import assert_never

from gmpy2 import gcd, lcm, mpq

from uhatsmt.decide.counters.form import CounterForm
from uhatsmt.decide.counters.oriented import PLAIN, Oriented
from uhatsmt.decide.counters.rules import tests_letter
from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import NOUGHT, TRUE, UNIT
from uhatsmt.programs.nodes import At, Head, Id, Mask, Sum, Until, operands
from uhatsmt.rewriting.affine import INDEX, LENGTH
from uhatsmt.rewriting.rewriter import Rewriter, Rules
from uhatsmt.rewriting.rules import logic, moves, pointwise

_MAX_TURNS = 50

# None of these makes a fraction.
_RULES = Rules(
    conjunction=[logic.flattened],
    positive=[pointwise.sign_by_bounds],
    relu=[pointwise.relu_by_bounds],
    choice=[pointwise.negated_test, pointwise.constant_gap],
    at=[moves.at_of_uniform],
    until=[moves.trivial_until],
)


def oriented(form: CounterForm, reading: int) -> Oriented:
    return _Orienting(form.graph, reading).build(form.root)


def _unit(values: list[mpq]) -> mpq:
    """The largest number of which all are whole multiples."""
    return mpq(reduce(gcd, [v.numerator for v in values], 0) or 1, reduce(lcm, [v.denominator for v in values], 1))


class _Orienting:
    def __init__(self, source: Rewriter, reading: int) -> None:
        self.source, self.graph = source, Rewriter(_RULES)
        self.form, self.back = Oriented(self.graph, reading), -reading
        self.images: dict[Id, Id] = {}  # a number's is a form over whole atoms, perhaps with fractions as weights
        self.opaque: set[Id] = set()

    def build(self, root: Id) -> Oriented:
        graph, form = self.graph, self.form
        for id in self.source.cone([root], stop=self._is_verbatim):
            self.images[id] = self._column(id, self.source[id])
        top = graph.cone([self.images[root]], stop=self._is_leaf)
        leaves = {id: form.running(id) if form.is_total(id) else id for id in top if self._is_leaf(id)}
        (accepts,) = graph.copy(graph, [self.images[root]], leaves)
        graph.rules = PLAIN
        return replace(form, accepts=accepts, opaque=frozenset(self.opaque))

    def _is_leaf(self, id: Id) -> bool:
        node = self.graph[id]
        is_opened = isinstance(node, nodes.Pointwise) and not isinstance(node, nodes.Lookup)
        return not is_opened or id in self.opaque or tests_letter(self.graph, id)

    def _is_verbatim(self, id: Id) -> bool:
        """A test of the letter, or a test of the position by rules that are not arithmetic on whole numbers."""
        source, node = self.source, self.source[id]
        if not isinstance(node, nodes.Positive) or not source.is_positional(id):
            return tests_letter(source, id)
        return not all(map(self._is_arithmetic, source.cone([id])))

    def _is_arithmetic(self, id: Id) -> bool:
        match self.source[id]:
            case nodes.Call(function, arguments):
                return function == "%" and isinstance(m := self.source.number(arguments[1]), mpq) and m > 0
            case nodes.Constant(value):
                return isinstance(value, mpq)
            case nodes.Lookup(table):
                return all(isinstance(entry, mpq) for entry in table)
        return True

    def _column(self, id: Id, node: nodes.Node) -> Id:
        graph, form = self.graph, self.form
        if self._is_verbatim(id):
            image = graph.add(nodes.Positive(*graph.copy(self.source, operands(node))))
            self.opaque |= {image} if self.source.is_positional(id) else set()
            return image
        given = [self.images[operand] for operand in operands(node)]
        if isinstance(node, At) and isinstance(inner := self.source[node.operand], Sum):
            if inner.step == (-1 if node.position else 1):
                return self._at(self._counter(self.images[inner.operand]), form.last)
            given = [self.images[inner.operand]]
        elif isinstance(node, At) and (test := self._compared_at(node)) is not None:
            return test
        if isinstance(node, At) and (inwards := self._at_inwards(given[0], node.position)) is not None:
            return inwards
        if self.source.is_truth(id):
            if isinstance(node, At) and (search := self._search(given[0], node.position)) is not None:
                return search
            return self._positive(*given) if isinstance(node, nodes.Positive) else graph.rebuild(node, given)
        match node:
            case nodes.Index():
                return INDEX if self.back < 0 else graph.linear([(LENGTH, ONE), (form.read, -ONE)], ONE)
            case nodes.Constant() | nodes.Length() | nodes.Linear():
                return graph.rebuild(node, given)
            case nodes.Relu() | nodes.Shift():
                unit, (operand,) = self._whole(given)
                return graph.scaled(graph.rebuild(node, [operand]), unit)
            case nodes.Choice():
                unit, cases = self._whole(given[1:])
                return graph.scaled(graph.choice(given[0], *cases), unit)
            case nodes.Product():
                (first, (left,)), (second, (right,)) = self._whole(given[:1]), self._whole(given[1:])
                return graph.scaled(graph.product(left, right), first * second)
            case nodes.Call():
                unit, (dividend, modulus) = self._whole(given)
                return NOUGHT if modulus == UNIT else graph.scaled(graph.call("%", dividend, modulus), unit)
            case nodes.Lookup():
                unit = _unit([entry for entry in node.table if isinstance(entry, mpq)])
                return graph.scaled(graph.lookup(tuple(entry / unit for entry in node.table), *given), unit)
            case Sum():
                counter = self._counter(given[0])
                if node.step == self.back:
                    return counter
                return graph.linear([(self._at(counter, form.last), ONE), (counter, -ONE), (given[0], ONE)])
            case At():
                return self._at(given[0], node.position)
            case Head():
                mask = node.mask if node.mask.direction else Mask.UP_TO if self.back < 0 else Mask.FROM
                return graph.add(Head((UNIT,), tuple(self._whole(given[1:2])[1]), given[2], mask, node.tie))
            case nodes.Pick():
                unit, (value,) = self._whole(given[1:2])
                picked = graph.scaled(graph.add(nodes.Pick(given[0], value, NOUGHT)), unit)
                return self._at(picked, form.last) if self.source.is_uniform(node.head) else picked
            case (
                nodes.Letter() | nodes.Nonlinear() | nodes.Mean() | nodes.Variable() | nodes.Division() | nodes.Total()
            ):
                raise UndecidedError(f"{type(node).__name__} is no part of a counter form")
        if isinstance(node, nodes.Boolean):
            raise TypeError(f"{node} is no number")
        assert_never(node)

    def _compared_at(self, node: At) -> Id | None:
        """Where counters that run the other way end, they are totals."""
        test = self.source[node.operand]
        if not isinstance(test, nodes.Positive) or self._is_verbatim(node.operand) or node.position == self.form.last:
            return None
        return self._positive(self._at(self.images[test.operand], node.position))

    def _at_inwards(self, column: Id, position: int) -> Id | None:
        """A total that is needed at one end only need not be guessed, so it is taken out of the `At`."""
        graph = self.graph
        leaves = [id for id in graph.cone([column], stop=self._is_leaf) if self._is_leaf(id)]
        if not any(map(self.form.is_total, leaves)):
            return None
        moved = {id: graph.at(id, position) if graph.is_truth(id) else self._at(id, position) for id in leaves}
        return graph.copy(graph, [column], moved)[0]

    def _search(self, column: Id, position: int) -> Id | None:
        """A search of the whole word is done in reading order."""
        node = self.graph[column]
        if isinstance(node, Until) and node.hold == TRUE and node.step == (-1 if position else 1):
            return self.graph.at(self._found(node.goal), self.form.last)
        return None

    def _found(self, goal: Id, depth: int = 0) -> Id:
        """At the letter read last, whether the goal holds anywhere. "p, and q from there on" is "q, and p before"."""
        graph, node = self.graph, self.graph[goal]
        parts = node.parts if isinstance(node, nodes.And) and depth < _MAX_TURNS else ()
        searches = {id: part for id in parts if isinstance(part := graph[id], Until) and part.hold == TRUE}
        ahead = [id for id, search in searches.items() if search.step != self.back]
        if len(ahead) != 1:
            return graph.until(TRUE, goal, self.back)
        before = graph.until(TRUE, graph.conjunction([id for id in parts if id != ahead[0]]), self.back)
        return self._found(graph.conjunction([searches[ahead[0]].goal, before]), depth + 1)

    def _whole(self, numbers: list[Id]) -> tuple[mpq, list[Id]]:
        graph, merged = self.graph, [self._merged(number) for number in numbers]
        unit = _unit([weight for number in merged for _, weight in graph.monomials(number)])
        return unit, [graph.scaled(number, 1 / unit) for number in merged]

    def _at(self, number: Id, position: int) -> Id:
        graph, form = self.graph, self.form
        terms = []
        for atom, weight in graph.monomials(number):
            if position != form.last and (counted := self._counted(atom)) is not None:
                terms.append((self._at(counted, position), weight))
            else:
                terms.append((LENGTH if atom == form.read else graph.at(atom, position), weight))
        return graph.linear(terms)

    def _counter(self, number: Id) -> Id:
        """The running sum. Multiples of one number share a counter, which only rises if it can."""
        graph = self.graph
        if (value := graph.number(number)) is not None:
            return graph.scaled(self.form.read, value)
        unit, (whole,) = self._whole([number])
        low, high = self.form.extremes(whole)
        falls = (
            high <= 0
            if high is not None and (high <= 0 or (low is not None and low >= 0))
            else graph.leading(whole) < 0
        )
        sign = -ONE if falls else ONE
        return graph.scaled(graph.add(Sum(graph.scaled(whole, sign), self.back)), sign * unit)

    def _counted(self, atom: Id) -> Id | None:
        node = self.graph[atom]
        return UNIT if atom == self.form.read else node.operand if isinstance(node, Sum) else None

    def _merged(self, number: Id) -> Id:
        graph, form = self.graph, self.form
        running, totals, rest = [], [], []
        for atom, weight in graph.monomials(number):
            if (counted := self._counted(atom)) is not None:
                running.append((counted, weight))
            elif form.is_total(atom) and (counted := self._counted(form.running(atom))) is not None:
                totals.append((counted, weight))
            else:
                rest.append((atom, weight))
        if len(running) < 2 and len(totals) < 2:
            return number
        counters = [self._counter(graph.linear(running)), self._at(self._counter(graph.linear(totals)), form.last)]
        return graph.total([graph.linear(rest), *counters])

    def _positive(self, number: Id) -> Id:
        graph, form = self.graph, self.form
        terms, constant = graph.form(self._merged(number))
        if terms and all(form.is_total(atom) for atom, _ in terms):
            return graph.at(self._positive(graph.linear([(form.running(a), w) for a, w in terms], constant)), form.last)
        unit = _unit([weight for _, weight in terms])
        terms, constant = tuple((atom, weight / unit) for atom, weight in terms), -mpq(-constant // unit)
        if terms and terms[-1][1] < 0:
            return graph.negation(self._positive(graph.linear([(a, -w) for a, w in terms], 1 - constant)))
        counter = graph[terms[0][0]] if len(terms) == 1 and constant == ZERO else None
        if isinstance(counter, Sum) and (low := form.extremes(counter.operand)[0]) is not None and low >= 0:
            return graph.until(TRUE, graph.positive(counter.operand), self.back)
        return graph.positive(graph.linear(terms, constant))
