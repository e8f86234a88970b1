"""A claim at one length. Every position is then a numeral, so that counts, averages and heads have tables too.

The lemma lists the instances behind each table, and leaves the search for a counterexample to the checker's SAT solver.
A head that points to a count costs about the cube of the length.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

from gmpy2 import mpq

from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, Use
from uhatsmt.checker.columns import ZERO, Arbitrary, Best, Call, J, Letter, N, Power, eligible
from uhatsmt.checker.meaning.arithmetic import as_truth
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    Application,
    Mod,
    Sort,
    Term,
    all_of,
    any_of,
    constant_of,
    equal,
    implies,
    number,
    rebuild,
    substitute,
    value_of,
    variable,
)
from uhatsmt.decide.strings.certificate.values import Table, Values, compared, order_law
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.exact import functions

_VALUE = variable("value", Sort.REAL)


def by_lengths(claim: Term, statement: Statement, deadline: float) -> Lemma:
    """The longest comes first, so that little time is lost if that is too long."""
    lemmas = [at_length(claim, length, deadline) for length in reversed(statement.listed_lengths())]
    return Lemma("theorem", claim, map(Use, lemmas))


def at_length(claim: Term, length: int, deadline: float) -> Lemma:
    values = _AtLength(length, deadline)
    values.work_out(claim)
    instances = [instance for found in values.instances.values() for instance in found]
    return Lemma("length", implies(equal(N, number(length)), claim), instances)


class _AtLength(Values):
    def __init__(self, length: int, deadline: float) -> None:
        super().__init__(deadline)
        self._length, self._congruences = length, cache(_congruence)

    def is_atom(self, term: Term) -> bool:
        inner = compared(term)
        return isinstance(inner, Letter | Arbitrary) and _is_fixed(inner) and term is (inner > 0)

    def _definition(self, term: Term) -> Term | None:
        if _is_fixed(term) and (head := self.finder(term)) is not None:
            self.instances[term].append(Axiom(term))
            return any_of(self.table(head).values())
        inner = compared(term)
        is_function = inner is term or (isinstance(inner, Letter) and term is (inner > 0))
        if not is_function or not isinstance(inner, Application) or _is_fixed(inner):
            return super()._definition(term)
        options = []
        for condition, numerals in self._arguments(inner):
            self.instances[term].append(self._same(inner, numerals))
            options.append(condition & as_truth(inner.to(numerals)))
        return any_of(options)

    def given_table(self, term: Term) -> Table | None:
        if term is N:
            return {mpq(self._length): TRUE}
        if isinstance(term, Application | Mod) and not _is_fixed(term):
            ways = defaultdict[mpq, list[Term]](list)
            for condition, numerals in self._arguments(term):
                for value, also in self.table(rebuild(term, numerals)).items():
                    if self.may_hold(condition, also):
                        ways[value].append(condition & also)
                        self.instances[term].append(self._same(term, numerals, number(value)))
            return {value: any_of(conditions) for value, conditions in ways.items()}
        match term:
            case Best():
                return self._winners(term)
            case Call():
                return self._evaluated(term)
            case Power():
                return self._power(term)
        return None

    def _arguments(self, term: Term) -> Iterator[tuple[Term, list[Term]]]:
        """The numerals that they may be, with the condition for each choice."""
        for case in product(*[self.table(arg).items() for arg in term.args]):
            if self.may_hold(condition := all_of(condition for _, condition in case)):
                yield condition, [number(value) for value, _ in case]

    def _same(self, term: Term, numerals: Sequence[Term], value: Term = ZERO) -> Instance:
        """If its arguments are these numerals, it is what it is there."""
        sort = Sort.REAL if isinstance(term, Call) else Sort.INT
        names = tuple(variable(f"p{k}", sort) for k in range(len(term.args)))
        function = rebuild(term, names)
        lemma = self._congruences(as_truth(function) if isinstance(term, Letter) else function, names)
        return lemma.at(dict(zip([*names, *_primed(names), _VALUE], [*term.args, *numerals, value], strict=True)))

    def _evaluated(self, call: Call) -> Table:
        try:
            value = functions.apply(call.function, *map(constant_of, call.args))
        except InputError as error:
            raise UndecidedError(f"at this length: {error}") from None
        if not isinstance(value, mpq):
            raise UndecidedError("by tables, as a number is irrational")
        self.instances[call].append(Axiom(call))
        return {value: TRUE}

    def _power(self, power: Power) -> Table:
        """It is reached from the one whose exponent is a step nearer to 0."""
        exponent = constant_of(power.args[0])
        if exponent == 0:
            self.instances[power].append(Axiom(power))
            return {mpq(1): TRUE}
        nearer = power.to([number(exponent - 1 if exponent > 0 else exponent + 1)])
        lower, higher = (nearer, power) if exponent > 0 else (power, nearer)
        self.instances[power].append(Axiom(lower, higher.args[0]))
        return self.table_from(power, nearer * (power.base if exponent > 0 else 1 / power.base))

    def _winners(self, head: Best) -> Table:
        """If it finds nothing, none of the conditions holds, and whatever reads it does not matter."""
        ends = [substitute(end, head.arguments) for end in (head.low, head.high)]
        if any(len(self.table(end)) != 1 for end in ends):
            raise UndecidedError("by tables, as the range of a head depends on the word")
        low, high = (int(value) for end in ends for value in self.table(end))
        self.instances[head] += [order_law(head, end, number(k)) for end, k in zip(ends, (low, high), strict=True)]
        own = self._seen(head, head.score, head)
        offers: dict[mpq, Table] = {}  # by position: when it is eligible with each score
        for position in map(mpq, range(low, high + 1)[:: 1 if head.leftmost else -1]):
            rival = number(position)
            score, is_eligible = self._seen(head, head.score, rival), eligible(head, rival)
            offers[position] = {value: is_eligible & condition for value, condition in self.table(score).items()}
            self.work_out(is_eligible)
            self.instances[head] += [Axiom(head, rival), *self._same_place(head, head.among, rival, [ZERO])]
            if own is not score:
                values = [number(value) for value in offers[position]]
                self.instances[head] += self._same_place(head, head.score, rival, values)
                self.instances[head] += [order_law(own, score, value) for value in values]
        return {position: wins for position, wins in _first_of_the_best(offers) if self.may_hold(wins)}

    def _seen(self, head: Best, term: Term, position: Term) -> Term:
        return substitute(term, head.arguments | {J: position})

    def _same_place(self, head: Best, term: Term, position: Term, values: Sequence[Term]) -> list[Instance]:
        """If the head picks this position, a part of its definition is what it is there."""
        if J not in term.free:
            return []
        lemma, (rival,) = self._congruences(term, (J,)), _primed([J])
        return [lemma.at(head.arguments | {J: head, rival: position, _VALUE: value}) for value in values]


def _first_of_the_best(offers: dict[mpq, Table]) -> Iterator[tuple[mpq, Term]]:
    """When each position has the highest score, and no position before it in the order given has that too."""
    by_score = defaultdict[mpq, dict[mpq, Term]](dict)
    for position, table in offers.items():
        for score, condition in table.items():
            by_score[score][position] = condition
    ways, taken = defaultdict[mpq, list[Term]](list), FALSE
    for score in sorted(by_score, reverse=True):
        for position, condition in by_score[score].items():
            ways[position].append(condition & ~taken)
            taken |= condition
    return ((position, any_of(conditions)) for position, conditions in ways.items())


def _is_fixed(term: Term) -> bool:
    return all(value_of(arg) is not None for arg in term.args)


def _primed(names: Sequence[Term]) -> list[Term]:
    return [variable(f"q{k}", name.sort) for k, name in enumerate(names)]


def _congruence(term: Term, names: Sequence[Term]) -> Lemma:
    others = _primed(names)
    other = substitute(term, dict(zip(names, others, strict=True)))
    same = equal(term, other) if term.sort is Sort.BOOL else implies(equal(other, _VALUE), equal(term, _VALUE))
    return Lemma("same arguments", implies(all_of(map(equal, names, others)), same), [])
