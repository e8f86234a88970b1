"""How each query shares its effort among the methods of the search. A plan yields whenever there may be news."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from uhatsmt.synthesis.counts import telling_counts
from uhatsmt.synthesis.samples import Codes
from uhatsmt.synthesis.search import WORK, Search, Steps
from uhatsmt.synthesis.terms import (
    FALSE,
    LAST,
    TRUE,
    Term,
    Vocabulary,
    all_of,
    any_of,
    has_counts,
    negation,
    term,
    written_size,
)

NEAR_SIZE = 12  # operators of a formula that is shown although it has errors
MAX_LISTED = 2000  # letters of the words that a formula may list as exceptions


def for_language(search: Search, construct: Callable[[], Term], effort: float) -> Steps:
    """Most languages have a small formula, which is found sooner than a constructed one is proved."""
    yield from search.enumerating(WORK * min(effort, 1) / 10)
    if search.best is None:
        formula = construct()
        yield from search.shrinking(formula, WORK * effort / 5)
        if search.best is None:
            search.offer(formula)
            yield
    yield from search.climbing(WORK * effort / 5)
    yield from search.enumerating(WORK * effort / 2)
    yield from search.climbing(WORK * effort / 3)


def for_depth(search: Search, effort: float) -> None:
    """For a search with a `max_depth`. Any formula will do."""
    for _ in chain(search.enumerating(WORK * effort / 30), search.climbing(WORK * effort / 10)):
        if search.best:
            return


class Fitting:
    """The search without counts, and then with them. Counts are used if they more than halve the formula."""

    def __init__(self, search: Search) -> None:
        self.plain = search
        self.counting: Search | None = None

    @property
    def leader(self) -> Search:
        """The one whose `best` is the answer."""
        plain, counting = self.plain, self.counting
        if counting is None or counting.best is None:
            return plain
        weight = 2 if has_counts(counting.best) else 1
        return plain if plain.best and written_size(plain.best) <= weight * written_size(counting.best) else counting

    def front(self) -> list[tuple[int, Term]]:
        """Small formulas that have few errors, each after the number of those. The best comes last."""
        found = [*self.plain.front(), *(self.counting.front() if self.counting else ())]
        return sorted((pair for pair in found if pair[1].size <= NEAR_SIZE), key=lambda pair: (-pair[0], -pair[1].size))

    def nearest(self) -> Term | None:
        """A small formula with errors. Each of its operators must be worth two words."""
        front = [(errors + 2 * formula.size, formula) for errors, formula in self.front() if errors]
        return min(front, key=lambda pair: pair[0])[1] if front else None

    def steps(self, effort: float) -> Steps:
        plain, work = self.plain, WORK * effort
        if plain.offer(TRUE) or plain.offer(FALSE):  # a symbol may fit as well, but nothing speaks for it
            yield
            return
        yield from plain.enumerating(min(work, WORK) / 10)
        yield from plain.climbing(work / 10)
        if plain.best is None or plain.best.size > 6:
            leaves = telling_counts(plain.vocabulary, plain.labels)
            self.counting = Search(plain.vocabulary, dict(plain.labels), plain.prover, leaves=leaves)
            yield from self.counting.enumerating(work / 10)
            yield from self.counting.climbing(work / 5)
        if not self.leader.is_smallest:
            yield from self.leader.enumerating(work / 2)
            yield from self.leader.climbing(work / 3)

    def listing(self, effort: float) -> Steps:
        """Makes a fit of the nearest formula by listing the words that it gets wrong, unless they are too many."""
        search = self.counting or self.plain
        listings = []
        for _, formula in search.front():
            if sum(map(len, mistakes := search.everything.mistakes(formula))) <= MAX_LISTED:
                missed = _listed(search.vocabulary, (word for word in mistakes if search.labels[word]))
                let_in = _listed(search.vocabulary, (word for word in mistakes if not search.labels[word]))
                listings.append(any_of([all_of([formula, negation(let_in)]), missed]))
        if listings:
            search.offer(formula := min(listings, key=written_size))
            yield
            yield from search.shrinking(formula, WORK * effort / 3)


def _listed(vocabulary: Vocabulary, words: Iterable[Codes]) -> Term:
    def spelt() -> Iterator[Term]:
        for word in words:
            rest = LAST
            for letter in reversed(word):
                rest = term("X", formula := all_of([vocabulary.one_of([letter]), rest]))
            yield formula

    return any_of(spelt())
