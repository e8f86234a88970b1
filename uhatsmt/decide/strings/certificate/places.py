"""Tells which of the checker's terms are about position I, and which are read at another place.

A read is an atom here. What is known of a column at every position, such as the values that it can have, is proved in
a lemma of its own, and then holds at the place too.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple, TypeGuard

from gmpy2 import mpq

from uhatsmt.certifying.lemmas import Instance, Lemma, replace
from uhatsmt.checker.columns import Arbitrary, Best, Call, Column, I, Letter, N, Power, State, Symbol, at
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    And,
    If,
    Mod,
    Not,
    Positive,
    Sort,
    Sum,
    Term,
    Zero,
    all_of,
    any_of,
    equal,
    number,
    parts,
    subterms,
)
from uhatsmt.decide.strings.certificate.values import Table, Values, compared
from uhatsmt.errors import UndecidedError

_MAX_VALUES = 256
_CASES_PER_READ = 4  # reads that have more joint cases than this are taken to be independent


class PositionError(UndecidedError):
    """The position itself is used as a number, so no table has its values."""


class Read(NamedTuple):
    """The value of `column` at `place`. It matters only where that is a position, or a head that has found one."""

    column: Term
    place: Term


class Places(Values):
    def __init__(self, deadline: float) -> None:
        super().__init__(deadline)
        self.read_of, self._places = cache(self._read_of), cache(self._places_of)
        self._looks_around = cache(self._column_looks_around)
        self._joins_comparisons = cache(self._has_comparisons)
        self._related: defaultdict[Term, list[set[Term]]] = defaultdict(list)  # by place

    def _places_of(self, term: Term) -> frozenset[Term]:
        """Those that it mentions, outside definitions."""
        if term is I or isinstance(term, Best):
            return frozenset([term])
        if (head := self.finder(term)) is not None:
            return frozenset([head])
        if isinstance(term, Column | State | Symbol | Letter):
            heads: list[Term] = [part for part in subterms(term.args) if isinstance(part, Best)]
            return frozenset(heads[-1:] or term.args or [term])
        return frozenset().union(*[self._places(arg) for arg in term.args])

    def _read_of(self, term: Term) -> Read | None:
        """At a head a whole term is read, so that it costs one register. Elsewhere each column is read by itself.

        A term about the length alone is a term about the position, read at the last one.
        """
        places = self._places(term)
        if isinstance(term, Sum) and len(term.args) == 1:  # all its multiples share the read of its monomial
            return None
        if not places:
            return Read(replace(term, {N: I}), N) if N in subterms([term]) else None
        if len(places) > 1 or I in places:
            return None
        (place,) = places
        if isinstance(place, Best):
            has_found = self.has_found(place)
            if self._joins_comparisons(term) and not _is_guarded_comparison(term, has_found):
                return None
            # A read is false where the head finds nothing, so it cannot stand for a term with another fallback.
            if (otherwise := replace(term, {has_found: FALSE})) is not term and otherwise is not FALSE:
                return None
            return Read(replace(term, {has_found: TRUE, place: I}), place)
        inner = compared(term)
        if isinstance(inner, Column | State | Symbol | Letter) and inner.args and not self._looks_around(inner):
            return Read(replace(term, {inner: inner.to([I])}), place)
        return None

    def _has_comparisons(self, term: Term) -> bool:
        """The conditions in tables are logic on comparisons. They stay apart, so that the solver sees into them."""
        is_logic = isinstance(term, And | Not | If) and term.sort is Sort.BOOL
        return is_logic and any(isinstance(arg, Positive | Zero) or self._joins_comparisons(arg) for arg in term.args)

    def _column_looks_around(self, term: Term) -> bool:
        """A number such as `abs(x[-1])` may read outside the word. Only the formula around it makes up for that."""
        if not isinstance(term, Column) or term.sort is Sort.BOOL:
            return False
        inside = [part for part in subterms([term.body]) if isinstance(part, Column | Symbol | Letter)]
        places = {arg for part in inside for arg in part.args if not isinstance(arg, Best)}
        return bool(places - set(term.parameters)) or any(map(self._looks_around, inside))

    def is_atom(self, term: Term) -> bool:
        if self.read_of(term) is not None:
            return True
        if not isinstance(term, Positive | Zero):
            return False
        (constant, monomials), inner = parts(term.args[0]), compared(term)
        if isinstance(inner, Letter | Arbitrary):
            return term is (inner > 0)
        if _is_periodic(inner):
            return any(term is equal(inner, number(rest)) for rest in range(inner.modulus) if rest == -constant)
        return {monomial for monomial, _ in monomials} <= {I, N}

    def given_table(self, term: Term) -> Table | None:
        if (read := self.read_of(term)) is not None:
            values = list(self.table(read.column))
            tests = [equal(read.column, number(value)) for value in values]
            self._know("values", any_of(tests), read)
        elif _is_periodic(term):
            values = [mpq(rest) for rest in range(term.modulus)]
            self.instances[term].append(Lemma("values", any_of(equal(term, number(k)) for k in values), []).at({}))
        elif term is I or isinstance(term, Call | Power):
            raise PositionError("by a circuit, as it computes with positions")
        else:
            return None
        if len(values) > _MAX_VALUES:
            raise UndecidedError(f"as a column has more values than the limit of {_MAX_VALUES}")
        # The last value is the one that is left, so that a number with two values costs one register.
        self._parts[term] = tests = [equal(term, number(value)) for value in values[:-1]]
        self._solver.append_formula(combinations([-self._gates.of(test) for test in tests], 2))
        return dict(zip(values, [*tests, ~any_of(tests)], strict=True))

    def prepare(self, terms: Sequence[Term]) -> None:
        """Columns that exclude each other, as those of the symbols do, still do so where a head has brought them."""
        groups = defaultdict[Term, dict[Term, Term]](dict)
        for term in self._cone(terms):
            # A term that asks whether the head has found anything is not just its column at the place.
            if term.sort is Sort.BOOL and (read := self.read_of(term)) and at(read.column, read.place) is term:
                groups[read.place][term] = read.column
        for place, group in groups.items():
            if len(group) > 1 and not any(group.keys() <= known for known in self._related[place]):
                self._related[place].append(set(group))
                self._relate(place, list(group.values()))

    def _relate(self, place: Term, columns: Sequence[Term]) -> None:
        cases = self.cases(columns, min(_CASES_PER_READ * len(columns), 2 ** len(columns) - 1))
        if cases is not None:
            claim = any_of(cube(columns, case) for case in cases)
            self._know("cases", claim, Read(claim, place))
            reads = [self._gates.of(at(column, place)) for column in columns]
            signed = [[read if holds else -read for read, holds in zip(reads, case, strict=True)] for case in cases]
            self._solver.add_clause([self._clauses.all_of(literals) for literals in signed])

    def _know(self, role: str, claim: Term, read: Read) -> None:
        lemma = Lemma(role, claim, self._instances_for([read.column]))
        self.instances[read.place].append(lemma.at({I: read.place}))

    def _instances_for(self, terms: Iterable[Term]) -> list[Instance]:
        cone = self._cone(terms)
        places = dict.fromkeys(read.place for term in cone if (read := self.read_of(term)) is not None)
        return [instance for term in (*cone, *places) for instance in self.instances.get(term, ())]

    def _cone(self, terms: Iterable[Term]) -> list[Term]:
        """What they are worked out from, down to the reads."""
        for term in (terms := list(terms)):
            self.work_out(term if term.sort is Sort.BOOL else all_of(self.table(term).values()))

        def sources(term: Term) -> Sequence[Term]:
            is_last = self.read_of(term) is not None or self._definitions.get(term, term) is None
            return self._parts.get(term, () if is_last else term.args)

        return subterms(terms, sources)


def cube(tests: Sequence[Term], case: Sequence[bool]) -> Term:
    return all_of(test if holds else ~test for test, holds in zip(tests, case, strict=True))


def _is_guarded_comparison(term: Term, has_found: Term) -> bool:
    others = set(term.args) - {has_found}
    return isinstance(term, And) and len(others) == 1 and isinstance(others.pop(), Positive | Zero)


def _is_periodic(term: Term) -> TypeGuard[Mod]:
    is_small = isinstance(term, Mod) and term.modulus <= _MAX_VALUES
    return is_small and set(dict(parts(term.args[0])[1])) in ({I}, {I, N})
