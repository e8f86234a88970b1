"""A head as searches whose range grows by one position at a time, and that ask the same from every position.

The checker has an axiom for those. A head whose score depends on the asking position is split into views, one for each
way to ask. A head that sees the whole word is the last of the searches that see up to I.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from uhatsmt.certifying.lemmas import Axiom, Instance, Lemma, replace
from uhatsmt.checker.columns import ZERO, Best, Column, I, J, at, best, column
from uhatsmt.checker.terms import (
    Sort,
    Term,
    all_of,
    any_of,
    equal,
    factors,
    implies,
    linear,
    number,
    parts,
    product,
    substitute,
    subterms,
    truth,
)
from uhatsmt.decide.strings.certificate.places import Places, PositionError
from uhatsmt.decide.strings.certificate.values import order_law, product_law, sum_law
from uhatsmt.errors import UndecidedError

Way: TypeAlias = dict[Term, Term]  # a value for each query

_MAX_VIEWS = 1 << 12


class View(NamedTuple):
    """Where the condition holds, the head finds what this search does."""

    condition: Term
    search: Best
    lemma: Lemma


def views_of(head: Best, places: Places, backwards: bool) -> Iterator[View]:
    score = head.score.body if isinstance(head.score, Column) and head.score.args == (I, J) else head.score
    keyed = linear((monomial, weight) for monomial, weight in parts(score)[1] if J in monomial.free)
    ways = defaultdict[tuple[Term, Term], list[Way]](list)
    for way in _ways_to_ask(_queries([head.among, keyed]), places):
        ways[replace(head.among, way), replace(keyed, way)].append(way)
    for (among, key), alike in ways.items():
        places.check_time()
        named_key = at(column(substitute(key, {J: I})), J)
        search = _growing(head, among, named_key, backwards)
        condition = any_of(all_of(equal(query, value) for query, value in way.items()) for way in alike)
        has_found, also_found = places.has_found(head), places.has_found(search)
        instances: list[Instance] = [Axiom(head, search), Axiom(search, head), Axiom(has_found), Axiom(also_found)]
        if head.score is not (seen := score - keyed + named_key):
            steps: list[Instance] = [Axiom(each) for each in (head.score, named_key) if isinstance(each, Column)]
            steps += [law for way in alike for law in _scaled(keyed, way, [head.score - score, key - named_key])]
            scores = Lemma("scores in a view", implies(condition, equal(head.score, seen)), steps)
            own, rival = (substitute(head.score, {J: winner}) for winner in (head, search))
            own_seen, rival_seen = (substitute(seen, {J: winner}) for winner in (head, search))
            instances += [scores.at({J: head}), scores.at({J: search})]
            instances += [order_law(own, rival, rival_seen), order_law(rival_seen, own, own_seen)]
        claim = implies(condition, equal(has_found, also_found) & implies(has_found, equal(head, search)))
        yield View(condition, search, Lemma("view of a head", claim, instances))


def _queries(terms: Sequence[Term]) -> list[Term]:
    """The largest parts that are about the asking position alone."""
    found = subterms(terms, lambda part: part.args if J in part.free else ())
    if I in found:
        raise PositionError("by a circuit, as a head compares positions")
    return [part for part in found if part.free == {I}]


def _ways_to_ask(queries: Sequence[Term], places: Places) -> list[Way]:
    """The values that the queries may have together."""
    options = [
        (query, value)
        for query in queries
        for value in ([truth(True)] if query.sort is Sort.BOOL else map(number, places.table(query)))
    ]
    cases = places.cases([equal(query, value) for query, value in options], _MAX_VIEWS)
    if cases is None:
        raise UndecidedError(f"as a head can ask in more ways than the limit of {_MAX_VIEWS}")
    unless = {query: truth(False) for query in queries if query.sort is Sort.BOOL}
    return [unless | dict(option for option, holds in zip(options, case, strict=True) if holds) for case in cases]


def _growing(head: Best, among: Term, key: Term, backwards: bool) -> Best:
    if I in head.low.free | head.high.free:
        return best(head.low, head.high, among, key, head.leftmost)
    low, high, end = (I, head.high, head.low) if backwards else (head.low, I, head.high)
    return best(low, high, among, key, head.leftmost).to([end])


def _scaled(keyed: Term, way: Way, zeros: list[Term]) -> Iterator[Instance]:
    """That each query may be replaced by its value in this sum, to which terms that are zero are added."""
    for monomial, weight in parts(keyed)[1]:
        query = product(*[factor for factor in factors(monomial) if J not in factor.free])
        key = product(*[factor for factor in factors(monomial) if J in factor.free])
        if I in query.free:
            yield product_law(query, value := replace(query, way), key, key)
            zeros.append((monomial - value * key) * weight)
    while len(zeros) > 1:
        pairs = list(zip(zeros[::2], zeros[1::2], strict=False))
        yield from (sum_law(first, ZERO, second, ZERO) for first, second in pairs)
        zeros = [first + second for first, second in pairs] + zeros[2 * len(pairs) :]
