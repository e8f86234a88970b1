"""A goal as a machine that reads one letter at a time, and has just one run on each word that passes all checks.

A value from the left is remembered. One from the right is guessed, and checked one step later. One of the whole word,
a *total*, is guessed at the start and checked at the end. Each function is defined by simpler ones and by its own value
at one neighbour, so only the true values pass. The goal is then a formula about the registers after the last letter.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from math import ceil, floor

from gmpy2 import mpq

from uhatsmt.certifying.confirming import follows
from uhatsmt.certifying.counts import Counts
from uhatsmt.certifying.diagrams import TooLargeError
from uhatsmt.certifying.forms import scale_of
from uhatsmt.certifying.induction import on
from uhatsmt.certifying.lemmas import Axiom, needed_for, replace
from uhatsmt.certifying.sums import summand_of
from uhatsmt.checker.columns import (
    ONE,
    ZERO,
    Best,
    Call,
    Defined,
    I,
    Irrational,
    J,
    Letter,
    N,
    Power,
    State,
    Symbol,
    at,
    found,
    running_sum,
    state,
    system,
)
from uhatsmt.checker.terms import (
    Mod,
    Not,
    Positive,
    Sort,
    Sum,
    Term,
    Zero,
    choice,
    constant_of,
    equal,
    indicator,
    linear,
    number,
    parts,
    remainder,
    substitute,
    subterms,
    value_of,
    variable,
)
from uhatsmt.decide.counters.arithmetic import WholeNumbers
from uhatsmt.decide.counters.definitions import definition, read_of, recursion_of, search_of, target_of
from uhatsmt.decide.counters.goal import Goal
from uhatsmt.errors import UndecidedError
from uhatsmt.invariants.system import same
from uhatsmt.programs.graph import FALSE, NOUGHT, TRUE, UNIT
from uhatsmt.programs.nodes import Id

MAX_REGISTERS = 2048
_MAX_GUESSED_DISTANCE = 3  # to the end of the word; a test of a longer one needs the length
_MAX_LEEWAY = 16  # of what a count is compared with, for its counter to stop beyond that
FIXED = mpq(0), mpq(0)  # the gains of a register that keeps its value


@dataclass
class Register:
    """It starts at 0 or false, unless it is a total."""

    variable: Id
    unit: mpq  # it holds a number as a whole multiple of this
    update: Id
    check: Id = TRUE  # about a step
    outcome: Id | None = None  # for a guess: what it must be, as a formula about the state after the last letter
    gains: tuple[mpq, mpq] | None = None  # the least and the most that a step can add, if that is worth knowing

    @property
    def is_total(self) -> bool:
        return self.update == self.variable


class CounterMachine:
    """In a step, `position` is that of the letter that it reads. Afterwards it is the number of letters read."""

    def __init__(self, goal: Goal, length: int, alone: bool) -> None:
        """It is for words up to this length. With `alone`, or unless it `serves_shorter` ones, it is for no others."""
        self.goal, self.length, self.alone = goal, length, alone
        graph = self.graph = WholeNumbers()
        self.position = graph.variable(Sort.INT, [1, length])
        self.size = graph.variable(Sort.INT, [length])  # the length, where a step needs it
        self.symbols = len(goal.signature.alphabet or ()) or 2  # the values of one coordinate of a letter
        self.letters = {name: graph.variable(Sort.INT, [0, self.symbols - 1]) for name in goal.signature.inputs}
        self.cuts = {name: {0} for name in self.letters}  # the values that it tells from the one before
        self.tables: dict[Term, Id] = {}  # tests of the position that are not arithmetic on whole numbers
        self.registers: dict[Id, Register] = {}  # by their variables, and by the inputs that they take guesses from
        self._pending = list[Callable[[], None]]()
        self._root, self._value = cache(self._new_root), cache(self._new_value)
        self._kept, self._first = cache(self._new_memory), cache(self._new_first)
        self._guessed, self._total = cache(self._new_guess), cache(self._new_total)
        self._gains: dict[Term, tuple[mpq, mpq]] = {}
        self.accepts = self._root(goal.term, True)
        while self._pending:
            self._pending.pop()()

    def needed(self, roots: Iterable[Id]) -> list[Register]:
        """The registers that these formulas depend on, with those that check the guesses."""
        seen, pending = dict[Id, Register](), list(roots)
        while pending:
            cone = self.graph.cone(pending)
            fresh = {each.variable: each for id in cone if (each := self.registers.get(id))}
            fresh = {id: each for id, each in fresh.items() if id not in seen}
            pending = [id for each in fresh.values() for id in (each.update, each.check, each.outcome or TRUE)]
            seen |= fresh
        return list(seen.values())

    def serves_shorter(self, registers: list[Register]) -> bool:
        """Whether these take the same steps at each length. A guessed number would be too many guesses."""
        guesses = [each.variable for each in registers if each.outcome is not None]
        cone = self.graph.cone(id for each in registers for id in (each.update, each.check))
        with_length = {self.size, *(id for test, id in self.tables.items() if N in subterms([test]))}
        return not self.alone and with_length.isdisjoint(cone) and all(map(self.graph.is_truth, guesses))

    # Terms as formulas. With `at_end`, a term has no I, and its formula is about the state after the last letter.

    def _new_root(self, term: Term, at_end: bool = False) -> Id:
        term = self.goal.spelling.at(term)
        if not _reads_inside(term, self.goal.forms):
            raise UndecidedError("it may read a position outside the word")
        return self._value(term, at_end)

    def _new_value(self, term: Term, at_end: bool) -> Id:
        if term is I or (term is N and at_end):
            return self.position
        if term is N:
            return self.size
        if isinstance(term, Sum) or _summand(term) is not None:
            return self._sum(term, at_end)
        if not at_end and not isinstance(term, Not) and _is_total(term):
            return self._total(term)
        if (read := read_of(term)) is not None:
            return self._read(*read, at_end)
        if isinstance(term, Best) and (target := target_of(term)) is not None:
            low, high = (self._root(substitute(end, term.arguments), at_end) for end in (term.low, term.high))
            return self.graph.nearest(self._root(target, at_end), low, high, term.leftmost)
        if isinstance(term, Defined):
            raise UndecidedError("its score is not constant, a function of the two letters, or a distance from a count")
        if isinstance(term, Positive | Zero) and _is_position_rule(term):
            return self._table(replace(term, {N: I}) if at_end else term)
        if isinstance(term, Positive) and (is_far := self._distance_test(term.args[0])) is not None:
            return is_far
        if isinstance(term, Positive | Zero | Mod):
            return self.graph.operation(term, [self._sum(term.args[0], at_end, term)])
        return self.graph.operation(term, [self._value(arg, at_end) for arg in term.args])

    def _table(self, test: Term) -> Id:
        return self.tables.setdefault(test, self.graph.variable(Sort.BOOL))

    def _distance_test(self, operand: Term) -> Id | None:
        """Whether a few more letters follow is guessed, so that one machine serves all lengths."""
        for side in (1, -1):
            gap = value_of(N - I - operand if side > 0 else N - I - (ONE - operand))
            if not self.alone and gap is not None and gap in range(_MAX_GUESSED_DISTANCE):
                is_far = self._guessed(I + gap <= N)
                return is_far if side > 0 else self.graph.negation(is_far)
        return None

    def _sum(self, term: Term, at_end: bool, user: Term | None = None) -> Id:
        """The counts at one position become one counter, and so do the totals. That leaves fewer states."""
        constant, monomials = parts(term)
        weights, counts = dict(monomials), dict[Term, Term]()
        totals = linear(pair for pair in weights.items() if not at_end and _is_total(pair[0]))
        for atom, _ in parts(totals)[1]:
            del weights[atom]
        for atom in list(weights):
            if (summand := _summand(atom)) is not None:
                counts[atom.args[0]] = counts.get(atom.args[0], ZERO) + summand * weights.pop(atom)
        if (here := N if at_end else I) in counts:
            counts[here] += weights.pop(here, 0)
        found = [(self._value(atom, at_end), weight) for atom, weight in weights.items()]
        if totals is not ZERO:
            found.append((self._total(totals * (1 / _leading(totals))), _leading(totals)))
        low, high = self.graph.extent(self.graph.linear(found, constant))
        has_limits = user is not None and len(counts) == 1 and high - low <= _MAX_LEEWAY
        for position, summand in counts.items():
            scale = mpq(1) if isinstance(user, Mod) else _leading(summand)
            counter = self._counter(summand * (1 / scale), user, [-low / scale, -high / scale] * has_limits)
            found.append((self._read(counter, position, at_end), scale))
        return self.graph.linear(found, constant)

    def _counter(self, summand: Term, user: Term | None, thresholds: list[mpq]) -> Term:
        """It keeps only its remainder if no more is asked, and stops once it is past the thresholds for good."""
        name, gains = variable("count", summand.sort), self._extremes(summand)
        if isinstance(user, Mod):
            return state(system([name], [ZERO], [remainder(name + summand, user.modulus)]), 0).to([I])
        counter = substitute(running_sum(summand), {J: I})
        if thresholds and gains is not None and gains[0] * gains[1] >= 0 and (stride := max(gains, key=abs)):
            strides = max(1, *(floor(threshold / stride) + 1 for threshold in thresholds))
            limit, grown = number(stride * strides), name + summand
            counter = state(system([name], [ZERO], [choice((grown - limit) * stride > 0, limit, grown)]), 0).to([I])
            gains = min(gains[0], mpq(0)), max(gains[1], mpq(0))
        if gains is not None:
            self._gains[counter] = gains
        return counter

    def _extremes(self, summand: Term) -> tuple[mpq, mpq] | None:
        with suppress(TooLargeError):
            if self.goal.forms.diagrams.is_finite(summand):
                values = self.goal.forms.diagrams.possible(summand)
                return constant_of(values[-1]), constant_of(values[0])
        return None

    def _read(self, function: Term, position: Term, at_end: bool) -> Id:
        if (place := value_of(position)) is not None:
            first = self._first(shifted := at(function, I + place - 1))
            return first if at_end else self._at_first(self._root(shifted), first)
        if (offset := value_of(position - (N if at_end else I))) is None:
            return self._anywhere(function, position, at_end)
        if at_end:
            return self._kept(at(function, I + offset))
        if offset > 0:
            return self._guessed(at(function, I + offset - 1))
        if offset < 0:
            nearer = at(function, I + offset + 1)
            outside, kept = self._root(at(nearer, ZERO)), self._kept(nearer)
            return kept if outside in (FALSE, NOUGHT) else self._at_first(outside, kept)
        if (summand := _summand(function)) is not None:
            return self.graph.total([self._kept(function), self._root(on(summand, I))])
        if isinstance(function, Positive | Zero):
            return self._letter_test(function)
        return self._root(definition(function))

    def _letter_test(self, test: Term) -> Id:
        constant, ((letter, weight),) = parts(test.args[0])
        name, border = letter.name if isinstance(letter, Letter) else self.goal.signature.inputs[0], -constant / weight
        self.cuts[name] |= {cut for cut in (ceil(border), floor(border) + 1) if 0 < cut < self.symbols}
        return self.graph.operation(test, [self.graph.linear([(self.letters[name], weight)], constant)])

    def _anywhere(self, function: Term, position: Term, at_end: bool) -> Id:
        """The value at a position that the word decides is a sum with one summand that is not 0."""
        if not at_end:
            raise UndecidedError("each position reads the word at a place of its own")
        value = at(indicator(function) if function.sort is Sort.BOOL else function, J)
        held = substitute(running_sum(choice(equal(J, position), value, ZERO)), {J: N})
        held = held > 0 if function.sort is Sort.BOOL else held
        outside = choice(position > N, at(function, N + 1), at(function, ZERO))
        return self._root(choice((position >= 1) & (position <= N), held, outside), True)

    def _at_first(self, then: Id, otherwise: Id) -> Id:
        return self.graph.branch(self.graph.at_least(UNIT, self.position), then, otherwise)

    # Registers. Each method gives the formula for what its register holds, and leaves the rest of it for later.

    def _new_memory(self, term: Term) -> Id:
        """The value of a term at the letter before."""
        recursion = recursion_of(term)
        own = recursion.own if recursion is not None and recursion.step < 0 else term
        values = [] if term.sort is Sort.BOOL else [self._root(own), self._root(at(term, ZERO))]
        is_sum = isinstance(term, State) and recursion is not None  # one that is read late is only a copy
        register = self._register(values, self.length if is_sum else 1)
        if term in self._gains:
            register.gains = self._gains[term][0] / register.unit, self._gains[term][1] / register.unit
        elif own is not term and (winner := search_of(term)) is not None and term is found(winner):
            register.gains = mpq(0), mpq(1)

        def finish() -> None:
            register.update = self._in_units(register, self._root(term))

        self._pending.append(finish)
        return self._content(register, register.variable)

    def _new_first(self, term: Term) -> Id:
        """The value of a term at the first letter, once that is read."""
        value = self._root(term)
        register = self._register([] if term.sort is Sort.BOOL else [value])
        register.update, register.gains = self._at_first(self._in_units(register, value), register.variable), FIXED
        return self._content(register, register.variable)

    def _new_guess(self, term: Term) -> Id:
        """The value of a term at the next position."""
        graph, recursion, outcome = self.graph, recursion_of(term), self._root(at(term, N + 1), True)
        own = recursion.own if recursion is not None and recursion.step > 0 else term
        register = self._register([] if term.sort is Sort.BOOL else [self._root(own), outcome])
        register.update = graph.variable(term.sort, graph.extent(register.variable))
        register.outcome, self.registers[register.update] = self._in_units(register, outcome), register

        def finish() -> None:
            is_kept = same(graph, register.variable, self._in_units(register, self._root(term)))
            register.check = self._at_first(TRUE, is_kept)

        self._pending.append(finish)
        return self._content(register, register.update)

    def _new_total(self, term: Term) -> Id:
        outcome = self._root(term, True)
        register = self._register([] if term.sort is Sort.BOOL else [outcome])
        register.outcome, register.gains = self._in_units(register, outcome), FIXED
        return self._content(register, register.variable)

    def _register(self, values: list[Id], times: int = 1) -> Register:
        """It has room for sums of so many of these numbers. Without any, it is for a truth value."""
        if len(self.registers) >= MAX_REGISTERS:
            raise UndecidedError(f"the machine needs more than {MAX_REGISTERS} registers")
        unit, multiples = self.graph.whole(*values)
        ends = [end * times for each in multiples for end in self.graph.extent(each)]
        id = self.graph.variable(Sort.INT, [0, *ends]) if values else self.graph.variable(Sort.BOOL)
        return self.registers.setdefault(id, Register(id, unit, update=id))

    def _in_units(self, register: Register, value: Id) -> Id:
        if self.graph.is_truth(value):
            return value
        multiple = self.graph.scaled(value, 1 / register.unit)
        assert self.graph.whole(multiple)[0].denominator == 1
        return multiple

    def _content(self, register: Register, id: Id) -> Id:
        return id if self.graph.is_truth(id) else self.graph.scaled(id, register.unit)


def _leading(term: Term) -> mpq:
    return scale_of(term) if term.args else mpq(1)


def _summand(term: Term) -> Term | None:
    """If the term is a running sum whose summand is the same for all askers."""
    return summand_of(term) if isinstance(term, State) and term.parameters == (J,) else None


@cache
def _reads_inside(term: Term, forms: Counts) -> bool:
    """Where the word decides a position, `_anywhere` knows the value only from 0 to n + 1. That must be enough."""
    forms.hints, images = [], dict[Term, Term]()
    for part in subterms([term]):
        if isinstance(part, Best) and target_of(part) is not None:
            forms.hints.append(Axiom(part, substitute(part.low, part.arguments)))
        if isinstance(part, Defined) and (read := read_of(part)) is not None and _is_computed(read.position):
            before, after = (at(read.function, end) for end in (ZERO, N + 1))
            images[part] = choice(read.position < 0, before, choice(read.position > N + 1, after, part))
            forms.recall_guard(read.position)
    if not images:
        return True
    lemma = forms.confirmed("reads inside the word", equal(term, replace(term, images)))
    return lemma is not None and all(map(follows, needed_for([lemma])))


def _is_computed(position: Term) -> bool:
    return all(value_of(position - origin) is None for origin in (ZERO, I, N))


def _is_total(term: Term) -> bool:
    """Whether it is the same at all positions, and reads the word elsewhere than at the start."""
    reads = (part for part in subterms([term]) if isinstance(part, Defined | Letter | Symbol))
    return not term.free and any(value_of(position) is None for part in reads for position in part.args)


def _is_position_rule(test: Term) -> bool:
    parts = subterms([test])
    has_rule = any(isinstance(part, Call | Power | Irrational) for part in parts)
    return has_rule and not any(isinstance(part, Defined | Letter | Symbol) for part in parts)
