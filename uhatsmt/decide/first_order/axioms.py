"""A program as a first-order formula about positions, whose size does not depend on the length.

Each column is a function of the position. A head or an until gets a function for the position that it stops at, and an
axiom that no other position would have done better. Z3 instantiates the axioms at the few positions that the argument
names; as a best position is an extremal one, that also covers many arguments by induction. Every axiom is true of every
word, so "unsat" is a proof. Any other answer means nothing.
"""

from enum import Enum, auto
from math import lcm
from typing import assert_never

from gmpy2 import mpq

from uhatsmt.decide.first_order.biases import EXACT, HIGH, LOW, as_extreme, maximum, needs, wanted_biases
from uhatsmt.decide.first_order.terms import (
    ASKER,
    FIRST,
    LAST,
    NO,
    OTHER,
    YES,
    Term,
    Theory,
    all_of,
    as_real,
    is_letter,
    real,
    total,
)
from uhatsmt.errors import UndecidedError
from uhatsmt.exact.numbers import ZERO
from uhatsmt.programs import nodes
from uhatsmt.programs.dependence import Dependence
from uhatsmt.programs.graph import TRUE, Graph
from uhatsmt.programs.nodes import Id, Mask
from uhatsmt.rewriting.attention.pointers import target_of
from uhatsmt.rewriting.facts import with_facts
from uhatsmt.rewriting.normal_form import NormalForm

_POSITIONS: dict[nodes.Node, Term] = {nodes.Index(): ASKER, nodes.Length(): LAST}


class Strength(Enum):
    """Each proves more than the one before, and searches longer."""

    ONE_SIDED = auto()  # a maximum is just attained, or just an upper bound, whichever its context needs
    EXTREMAL = auto()
    NEIGHBOURS = auto()  # also looks at the positions next to a named one, and wherever a letter is read


def theory_of(normal: NormalForm, strength: Strength, shortest: int = 1, longest: int | None = None) -> Theory:
    """Unsatisfiable only if no word of a length within the limits is accepted. Coordinate k is the function `xk`."""
    axioms, bias = _Axioms(normal, strength), LOW if strength is Strength.ONE_SIDED else EXACT
    for wanted in wanted_biases(normal.graph, normal.root, bias, normal.opaque):
        axioms.define(*wanted)
    lengths = Term("<=", Term(str(shortest)), LAST, LAST if longest is None else Term(str(longest)))
    axioms.theory.state(all_of([lengths, axioms.name(FIRST), axioms.name(LAST), _at(normal.root, bias, FIRST)]))
    return axioms.theory


def quantified_script(normal: NormalForm, strength: Strength, shortest: int = 1, longest: int | None = None) -> str:
    return theory_of(with_facts(normal), strength, shortest, longest).script()


def _at(id: Id, bias: int, position: Term = ASKER) -> Term:
    return Term(f"c{id}_{bias % 3}", position)


def _precedes(first: Term, second: Term, step: int, strictly: bool = False) -> Term:
    """When walking in the direction of `step`."""
    first, second = (first, second)[::step]
    return first < second if strictly else first <= second


def _sees(mask: Mask, position: Term) -> Term:
    return _precedes(ASKER, position, mask.direction, mask.strict) if mask.direction else YES


class _Axioms:
    def __init__(self, normal: NormalForm, strength: Strength) -> None:
        self.graph, self.strength, self.opaque = normal.graph, strength, normal.opaque
        self.theory = Theory({LAST: "Int", Term("named", ASKER): "Bool"})
        self.is_uniform = Dependence(self.graph).is_uniform

    def name(self, position: Term) -> Term:
        """Makes the axioms apply to a position."""
        offsets = (0, -1, 1) if self.strength is Strength.NEIGHBOURS else (0,)
        return all_of(Term("named", position.moved(offset)) for offset in offsets)

    def define(self, id: Id, bias: int) -> None:
        if isinstance(node := self.graph[id], nodes.Head):
            self._head(id, node)
        else:
            self.theory.definitions.append((_at(id, bias).symbol, self._sort(id), self._body(id, node, bias)))

    def _sort(self, id: Id) -> str:
        return "Bool" if self.graph.is_truth(id) else "Real"

    def _opaque(self, id: Id) -> Term:
        return self.theory.unknown(f"opaque{id}", self._sort(id), self.is_uniform(id))

    def _body(self, id: Id, node: nodes.Node, bias: int) -> Term:
        theory, given = self.theory, [_at(*need) for need in needs(self.graph, id, bias)]
        if id in self.opaque:
            return self._opaque(id)
        if isinstance(node, nodes.Operation):
            return self._operation(node, given, bias)
        match node:
            case nodes.Letter(coordinate):
                letter = Term(f"x{coordinate}", ASKER)
                if self.strength is Strength.NEIGHBOURS:
                    theory.for_askers(letter, Term("named", ASKER))
                return theory.unknown(letter.symbol, "Real")
            case nodes.Index():
                return as_real(ASKER)
            case nodes.Length():
                return as_real(LAST)
            case nodes.Truth(truth):
                return YES if truth else NO
            case nodes.Constant(mpq() as value):
                return real(value)
            case nodes.Call("%", (_, divisor)) if isinstance(modulus := self.graph.number(divisor), mpq) and modulus:
                if (
                    (position := _POSITIONS.get(self.graph[node.arguments[0]])) is not None
                    and modulus > 0
                    and modulus % 1 == 0
                ):
                    return as_real(Term("mod", position, Term(str(modulus))))  # Z3 is much better at this form
                return given[0] - real(modulus) * as_real(Term("to_int", real(1 / modulus) * given[0]))
            case nodes.Constant() | nodes.Call() | nodes.Lookup() | nodes.Run() | nodes.Sum() | nodes.Mean():
                return self._opaque(id)
            case nodes.Shift(operand, offset):
                there, blank = ASKER.moved(offset), NO if self.graph.is_truth(id) else real(ZERO)
                return is_letter(there).choose(_at(operand, bias, there), blank)
            case nodes.At(operand, position):
                there = Term(str(position + 1)) if position >= 0 else LAST.moved(position + 1)
                theory.state(self.name(there))
                return _at(operand, bias, there)
            case nodes.Until():
                return self._until(id, node, bias)
            case nodes.Pick() if bias and (head := maximum(self.graph, id)):
                return self._one_sided_maximum(id, head, bias)
            case nodes.Pick():
                picked = _at(node.value, bias, Term(f"winner{node.head}", ASKER))
                return Term(f"found{node.head}", ASKER).choose(picked, _at(node.fallback, bias))
            case nodes.Nonlinear():
                raise UndecidedError(self.graph.placed(id, nodes.ONLY_EVALUATED))
            case nodes.Head() | nodes.Variable() | nodes.Symbol():
                raise TypeError(f"{node} is no column of a normal form")
        assert_never(node)

    def _operation(self, node: nodes.Operation, given: list[Term], bias: int) -> Term:
        match node:
            case nodes.Linear():
                relation, branches = as_extreme(self.graph, node)
                sums = [_sum(branch, bias) for branch in branches]
                return Term(relation, *sums).choose(*sums) if relation else sums[0]
            case nodes.Product():
                return given[0] * given[1]
            case nodes.Relu():
                return (given[0] > real(ZERO)).choose(given[0], real(ZERO))
            case nodes.Choice():
                return given[0].choose(given[1], given[2])
            case nodes.Positive():
                return given[0] > real(ZERO)
            case nodes.Not():
                return ~given[0]
            case nodes.And():
                return all_of(given)
        assert_never(node)

    def _until(self, id: Id, node: nodes.Until, bias: int) -> Term:
        theory, step = self.theory, node.step
        hold, goal = _at(node.hold, bias, OTHER), _at(node.goal, bias, OTHER)
        if bias == HIGH and node.hold == TRUE:
            result = theory.unknown(f"some{id}", "Bool")
            theory.for_pairs(result, (_precedes(ASKER, OTHER, step) & goal).implies(result))
            return result
        stop = theory.unknown(f"stop{id}_{bias % 3}", "Int")
        passed = _precedes(ASKER, OTHER, step) & _precedes(OTHER, stop, step, strictly=True)
        facts = self.name(stop) & _precedes(ASKER, stop, step)
        reached = is_letter(stop) & _at(node.goal, bias, stop)
        if bias == LOW:
            result = theory.unknown(f"surely{id}", "Bool")
            theory.for_askers(result, result.implies(facts & reached))
            if node.hold != TRUE:
                theory.for_pairs(stop, (result & passed).implies(hold))
            return result
        blocked = ~(is_letter(stop) & _at(node.hold, bias, stop))
        theory.for_askers(stop, facts & Term("<=", Term("0"), stop, LAST.moved(1)) & (reached | blocked))
        theory.for_pairs(stop, passed.implies(~goal if bias else ~goal & hold))
        return reached

    def _one_sided_maximum(self, id: Id, head: nodes.Head, bias: int) -> Term:
        theory, (key,) = self.theory, head.key
        if bias == HIGH:
            bound = theory.unknown(f"bound{id}", "Real", self.is_uniform(id))
            theory.for_pairs(bound, _sees(head.mask, OTHER).implies(bound >= _at(key, bias, OTHER)))
            return bound
        place = theory.unknown(f"place{id}", "Int", self.is_uniform(id))
        theory.for_askers(place, self.name(place) & is_letter(place) & _sees(head.mask, place))
        return _at(key, bias, place)

    def _head(self, id: Id, node: nodes.Head) -> None:
        theory = self.theory
        winner = theory.unknown(f"best{id}", "Int", self.is_uniform(id))

        def allowed(position: Term) -> Term:
            return is_letter(position) & _sees(node.mask, position) & _at(node.among, EXACT, position)

        def score(position: Term) -> Term:
            return total(_at(q, EXACT) * _at(k, EXACT, position) for q, k in zip(node.query, node.key, strict=True))

        always = node.among == TRUE and not node.mask.strict
        theory.definitions += [
            (f"winner{id}", "Int", winner),
            (f"found{id}", "Bool", YES if always else allowed(winner)),
        ]
        if (target := target_of(self.graph, node)) is not None:
            nearest = allowed(winner) & _is_nearest(winner, _at(target, EXACT), node)
            if (exact := _whole_part(self.graph, target)) is not None:
                nearest &= (exact[1] & allowed(exact[0])).implies(Term("=", winner, exact[0]))
            some = is_letter(ASKER.moved(node.mask.direction)) if node.mask.strict else YES
            theory.for_askers(winner, self.name(winner) & some.implies(nearest))
            return
        ours, theirs = score(winner), score(OTHER)
        beats = (ours >= theirs) & (_precedes(winner, OTHER, node.tie.step) | (ours > theirs))
        theory.for_askers(winner, self.name(winner) & (allowed(winner) if always else YES))
        if len(node.query) > 1:  # the usual reason for such a head's choice is what the nearest candidate would score
            theory.for_askers(winner, Term("named", ASKER.moved(node.mask.direction * node.mask.strict)))
        theory.for_pairs(winner, allowed(OTHER).implies(Term(f"found{id}", ASKER) & beats))


def _whole_part(graph: Graph, target: Id) -> tuple[Term, Term] | None:
    """Of a target such as i + n/2, and whether that is all of it. Among the reals, Z3 would not find that out."""
    if not isinstance(form := graph[target], nodes.Linear) or any(graph[k] not in _POSITIONS for k, _ in form.terms):
        return None
    terms = [(Term("1"), form.constant), *((_POSITIONS[graph[atom]], weight) for atom, weight in form.terms)]
    if (unit := lcm(*(weight.denominator for _, weight in terms))) == 1:
        return None
    scaled = Term("+", *(Term("0").moved(int(weight * unit)) * position for position, weight in terms))
    return Term("div", scaled, Term(str(unit))), Term("=", Term("mod", scaled, Term(str(unit))), Term("0"))


def _is_nearest(winner: Term, target: Term, head: nodes.Head) -> Term:
    """Neither neighbour is both allowed and better."""
    facts = []
    for step in (1, -1):
        rival, border = winner.moved(step), as_real(winner) + real(mpq(step, 2))
        loses = _precedes(target, border, step, strictly=step != head.tie.step)
        facts.append((is_letter(rival) & _sees(head.mask, rival)).implies(loses))
    return all_of(facts)


def _sum(form: nodes.Linear, bias: int) -> Term:
    terms = [(_at(atom, bias if weight > 0 else -bias), weight) for atom, weight in form.terms]
    parts = [term if weight == 1 else real(weight) * term for term, weight in terms]
    return total([*parts, real(form.constant)] if form.constant else parts)
