"""The checker's claim as a machine that reads the positions from 0 to the last, or the other way round.

Each input and register is a term in I. The values of those terms on any word are a run of the machine, which stops
only at its last step, and is bad there if the claim fails. The checker sees that from `instances` without arithmetic.

A column at the position before is a register. One at the position after is an input that guesses it, and the run stops
if the guess was wrong. What is the same at every position is guessed too, unless only the last step needs it.
"""

from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise
from math import floor

from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, everything_in, generic, replace
from uhatsmt.checker.columns import (
    ZERO,
    Best,
    Column,
    I,
    J,
    Letter,
    N,
    State,
    Symbol,
    at,
    axiom,
    column,
    growing_end,
)
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    Mod,
    Positive,
    Sort,
    Term,
    Zero,
    constant_of,
    equal,
    implies,
    number,
    parts,
    substitute,
    value_of,
    variable,
)
from uhatsmt.decide.strings import machine
from uhatsmt.decide.strings.certificate.heads import views_of
from uhatsmt.decide.strings.certificate.places import Places, Read
from uhatsmt.decide.strings.certificate.values import Gates
from uhatsmt.decide.strings.machine import BitMachine, Literal, Logic
from uhatsmt.errors import UndecidedError

_MAX_DISTANCE = 1 << 10
_P, _Q = variable("p", Sort.INT), variable("q", Sort.INT)


class Scan:
    def __init__(self, claim: Term, deadline: float, backwards: bool | None = None, is_guarded: bool = True) -> None:
        """The checker's meaning `is_guarded`: no column depends on a place that does not exist. Other claims may."""
        self.claim, self._is_guarded = claim, is_guarded
        terms = everything_in([claim])
        if any(isinstance(term, State) and term.sort is not Sort.BOOL for term in terms):
            raise UndecidedError("by a circuit, as a count has no bound")
        self.step = -1 if (_lean(terms) > 0 if backwards is None else backwards) else 1
        self.last = N + 1 if N + 1 in terms else N
        self.end = self.last if self.step > 0 else ZERO  # the position that is read last
        self.machine, self.names = BitMachine(), dict[int, Term]()  # the terms of the inputs, registers and columns
        self._places, self._instances = Places(deadline), list[Instance]([Axiom(N)])
        self._logic = Logic(self.machine.add)
        self._here = Gates(self._logic, self._places, partial(self._atom, at_end=False))
        self._at_end = Gates(self._logic, self._places, partial(self._atom, at_end=True))
        self._links: dict[tuple[Term, int], Literal] = {}  # for a test and an offset
        self._begun: set[tuple[Term, int]] = set()  # the links whose sources are being worked out
        self._checks: list[Literal] = []  # that the guesses were right
        self._views = cache(lambda head: list(views_of(head, self._places, self.step < 0)))
        self._picked, self._fixed, self._frozen = cache(self._pick), cache(self._at_fixed_place), cache(self._freeze)
        self._congruences = cache(_congruence)
        self._add_letters(terms)
        self._more = self._links[TRUE, self.step] = self._input(self._exists(self.step))
        self.machine.guesses[self._more] = machine.TRUE
        self._add_columns(terms)
        self._add_ends(claim)

    @property
    def instances(self) -> list[Instance]:
        return [*self._instances, *(each for found in self._places.instances.values() for each in found)]

    def inside(self, position: Term) -> Term:
        return (position >= 0) & (position <= self.last)

    def _add_letters(self, terms: Sequence[Term]) -> None:
        if symbol := [term.to([I]) for term in terms if isinstance(term, Symbol)]:
            self._places.table(symbol[0])
        for test, cut in self._places.cuts.items():
            self.machine.ladder[cut] = self._here.literals[test] = self._source(test)
        self.machine.facts = [(lower, -higher) for lower, higher in pairwise(self.machine.ladder.values())]

    def _add_columns(self, terms: Sequence[Term]) -> None:
        """In the order in which they were defined, so that a long chain of them takes no deep recursion."""
        for term in terms:
            is_condition = isinstance(term, Column) and term.args == (I,) and term.sort is Sort.BOOL
            if is_condition and self._places.read_of(term) is None:
                self._here.of(term)

    def _add_ends(self, claim: Term) -> None:
        logic, built = self._logic, self.machine
        fails = logic.all_of([self._fixed(I >= 1, N), -self._at_end.of(claim)])
        # Without guesses every step could be the last, and the engines gain from knowing that none was bad so far.
        is_asked = any(
            self._more in map(abs, operands) for operands in (*built.gates, built.registers.values(), [fails])
        )
        built.bad = logic.all_of([fails, -self._more, *self._checks]) if is_asked else fails
        built.stop = -logic.all_of([self._more, *self._checks])
        for term, literal in reversed(self._here.literals.items()):
            if isinstance(term, Column | State) and term.args == (I,) and abs(literal) != machine.TRUE:
                self.names[abs(literal)] = term if literal > 0 else ~term

    def _source(self, name: Term) -> Literal:
        self.names[source := self.machine.add()] = name
        return source

    def _input(self, name: Term) -> Literal:
        self.machine.free.append(source := self._source(name))
        return source

    def _atom(self, term: Term, at_end: bool) -> Literal:
        if isinstance(term, Positive) and list(weights := dict(parts(term.args[0])[1])) == [N]:
            at_shortest = weights[N] + constant_of(term.args[0]) > 0
            if at_shortest == (weights[N] > 0):  # and so at every length
                return machine.TRUE if at_shortest else machine.FALSE
        if (read := self._places.read_of(term)) is not None:
            literal = self._read(read.column, read.place, at_end)
            return literal if self._is_guarded else self._or_anything(literal, term, read, at_end)
        inner = next(iter(weights := dict(parts(term.args[0])[1])))
        if isinstance(inner, Letter):
            return self._input(term)
        if isinstance(inner, Mod):
            return self._periodic(term, inner)
        if I not in weights:  # it is about an arbitrary number
            return self._frozen(term)
        if isinstance(term, Zero):
            return self._here.of((term.args[0] >= 0) & (term.args[0] <= 0))
        if weights.get(N, 0) not in (0, -weights[I]):
            raise UndecidedError("by a circuit, as a position is compared with a multiple of the length")
        # The comparison says that there are at least so many positions on one side, or that there are not.
        side, edge = (1, self.last) if N in weights else (-1, ZERO)
        slope, at_edge = -side * weights[I], constant_of(at(term.args[0], edge))
        distance = floor(-at_edge / slope) + 1 if slope > 0 else -floor(at_edge / slope)
        reaches = self._moved(TRUE, side * int(distance)) if distance > 0 else machine.TRUE
        return reaches if slope > 0 else -reaches

    def _or_anything(self, literal: Literal, term: Term, read: Read, at_end: bool) -> Literal:
        """Where its place does not exist, the term is an input."""
        place = read.place
        if at(read.column, place) is not term:  # it asks whether the head has found one, but the asker may be missing
            place = place.args[0] if isinstance(place, Best) and place.args else I
        exists = self._read(TRUE, place, at_end)
        return literal if exists == machine.TRUE else self._logic.choice(exists, literal, self._input(term))

    def _periodic(self, test: Term, remainder: Mod) -> Literal:
        """A remainder of the position follows from that of its neighbour, on the side from which it is counted."""
        rest, weights = -constant_of(test.args[0]), dict(parts(remainder.args[0])[1])
        side, edge = (1, self.last) if N in weights else (-1, ZERO)
        beside = equal(remainder, number((rest + side * weights[I]) % remainder.modulus))
        law = equal(test, at(beside, I + side)) & implies(equal(I, edge), equal(test, at(test, edge)))
        self._instances.append(Lemma("remainder", law, []).at({}))
        return self._logic.disjunction([self._here.of(~self._exists(side) & at(test, edge)), self._moved(beside, side)])

    # Other positions

    def _exists(self, offset: int) -> Term:
        return I + offset >= 0 if offset < 0 else I + offset <= self.last if offset else TRUE

    def _shifted(self, test: Term, offset: int) -> Term:
        return self._exists(offset) & at(test, I + offset)

    def _read(self, test: Term, place: Term, at_end: bool) -> Literal:
        """False where there is no such position."""
        if isinstance(place, Best):
            if place.args in ((), (I,)):
                return self._picked(test, place, at_end)
            return self._read(self._passes(test, generic(place)), place.args[0], at_end)
        if (offset := value_of(place - I)) is not None:
            if abs(offset) > _MAX_DISTANCE:
                raise UndecidedError(f"as it looks further than the limit of {_MAX_DISTANCE} positions")
            return self._moved(test, int(offset))
        if value_of(place) is None and value_of(place - N) is None:
            raise UndecidedError("by a circuit, as it reads at a position that it computes")
        if at_end:
            return self._fixed(test, place)
        return self._frozen(at(self.inside(I) & test, place), test, place)

    def _moved(self, test: Term, offset: int) -> Literal:
        if offset == 0:
            return self._here.of(test)
        if (key := (test, offset)) in self._links:
            return self._links[key]
        nearer, name = offset - 1 if offset > 0 else offset + 1, self._shifted(test, offset)
        if offset * self.step > 0:
            guess = self._links[key] = self._input(name)
            self._check(guess, self._moved(test, nearer), self._shifted(test, nearer))
            self._checks.append(-self._logic.both(guess, -self._more))
            return guess
        if key in self._begun:  # it depends on itself, so it cannot come after its source
            self._links[key] = self._source(name)
            return self._links[key]
        self._begun.add(key)
        source = self._moved(test, nearer)
        if key not in self._links:
            self._links[key] = self._source(name)
        self.machine.registers[self._links[key]] = source
        return self._links[key]

    def _check(self, guess: Literal, value: Literal, name: Term) -> None:
        """That the guess of the step before is this value, whose term is `name`."""
        logic, started = self._logic, self._moved(TRUE, -self.step)
        self.machine.registers[kept := self._source(self._exists(-self.step) & name)] = guess
        self._checks += [-logic.both(kept, -value), -logic.all_of([started, -kept, value])]

    def _freeze(self, name: Term, test: Term | None = None, place: Term = ZERO) -> Literal:
        self._check(guess := self._input(name), guess, name)
        if test is not None:
            value = self._fixed(test, place)
            self._checks += [-self._logic.all_of([-self._more, sign * guess, -sign * value]) for sign in (1, -1)]
        return guess

    def _at_fixed_place(self, test: Term, place: Term) -> Literal:
        """This is right in the last step. A test that is far from there is remembered from its place on."""
        there = self.inside(I) & test
        if (offset := value_of(place - self.end)) is not None:
            self._same(there, I + offset, place)
            return self._moved(test, int(offset)) if offset * self.step <= 0 else machine.FALSE
        passed = place <= I if self.step > 0 else place >= I
        self._same(there, I, place)
        self._same(passed, I, self.end)
        seen = self._here.of(equal(I, place) & test)
        kept = self._source(self._shifted(passed & at(there, place), -self.step))
        self.machine.registers[kept], self.machine.sinces[kept] = -self._logic.both(-seen, -kept), (machine.TRUE, seen)
        return self.machine.registers[kept]

    def _same(self, test: Term, first: Term, second: Term) -> Instance:
        self._instances.append(instance := self._congruences(test).at({_P: first, _Q: second}))
        return instance

    # Heads

    def _passes(self, test: Term, head: Best) -> Term:
        return self._places.has_found(head) & at(test, head)

    def _pick(self, test: Term, head: Best, at_end: bool) -> Literal:
        """Whether the head finds a position, and the test holds there."""
        if FALSE in (test, head.among):
            self._instances.append(Axiom(self._places.has_found(head)))
            return machine.FALSE
        if test is TRUE and head.among is TRUE:
            has_found, has_range = self._places.has_found(head), head.low <= head.high
            lemma = Lemma("range of a head", equal(has_found, has_range), [Axiom(has_found), Axiom(head, head.low)])
            self._instances += [lemma.at({I: I + side}) for side in (-1, 0, 1)]  # also just outside the positions
            return self._here.of(has_range)
        if (growth := growing_end(head)) is not None:
            return self._grown(test, head, *growth)
        if head.args and value_of(head.high - head.low) is not None:
            return self._in_window(test, head)
        named, options = column(test), []
        if named is not test:
            self._instances.append(Axiom(at(named, head)))
        for view in self._views(head):
            self._instances.append(view.lemma.at({}))
            self._same(named, head, view.search)
            options.append(self._logic.both(self._here.of(view.condition), self._read(named, view.search, at_end)))
        return self._logic.disjunction(options)

    def _grown(self, test: Term, head: Best, side: int, end: Term) -> Literal:
        """The checker's axiom gives it from the position that the range has gained. That position does the work."""
        offset, margin = value_of(end - I), value_of(head.low if side < 0 else self.last - head.high)
        if offset is None or margin is None or offset * side < 0 or margin < 0:
            raise UndecidedError("by a circuit, as a head has an unusual range")
        self._instances.append(Axiom(head, asked := at(test, J)))
        if offset == margin == 0:  # the range is not empty at the edge, so the checker must be shown what lies beyond
            self._instances.append(Axiom(head.to([I + side]), asked))
        served = head.to([I - offset])
        literal = self._moved(replace(axiom(served, asked), {self._passes(test, served): TRUE}), int(offset))
        if offset:
            self.names[literal] = self._passes(test, head)
        return literal

    def _in_window(self, test: Term, head: Best) -> Literal:
        low, high, among = value_of(head.low - I), value_of(head.high - I), substitute(head.among, {J: I})
        if low is None or high is None or head.score is not ZERO or I in head.among.free:
            raise UndecidedError("by a circuit, as a head has an unusual range")
        self._instances.append(Axiom(self._places.has_found(head)))
        logic, literal = self._logic, machine.FALSE
        for offset in range(int(low), int(high) + 1)[:: -1 if head.leftmost else 1]:
            self._instances.append(Axiom(head, I + offset))
            self._same(among, head, I + offset)
            self._same(test, head, I + offset)
            is_eligible = self._read(among, I + offset, at_end=False)
            literal = logic.choice(is_eligible, self._moved(test, offset), literal)
        return literal


def _congruence(test: Term) -> Lemma:
    return Lemma("same position", implies(equal(_P, _Q), equal(at(test, _P), at(test, _Q))), [])


def _lean(terms: Sequence[Term]) -> int:
    """How much more they look ahead than back."""
    total = 0
    for term in terms:
        if isinstance(term, Best) and term.args == (I,):
            total += (I in term.low.free) - (I in term.high.free)
        elif isinstance(term, State):
            total -= 1
        elif isinstance(term, Column | Symbol | Letter) and len(term.args) == 1:
            total += int(value_of(term.args[0] - I) or 0)
    return total
