"""One softmax head, with only linear maps after it, against a specification that has an automaton.

Times the total of the weights, the lead of one class over another is a sum with a term for each position. So, going
back through the automaton of the words that should get a class, the least and the greatest lead over all the ways to
end a word are exact. A word's beginning is extended only while it can end both in a win and in a loss, and so the work
grows with the number of errors, not of words. Until it is done, Chernoff's bound limits what is left.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from uhatsmt.decide.rounding import RAISED, ROUNDING
from uhatsmt.decide.tokens import curves
from uhatsmt.decide.tokens.balls import TINY, Array
from uhatsmt.decide.tokens.cubes import chunks
from uhatsmt.decide.tokens.layered_dfa import LayeredDfa
from uhatsmt.decide.tokens.one_round import OneRound
from uhatsmt.decide.tokens.running import run

_CELLS_AT_ONCE = 1 << 18
_MOST_CELLS = 1 << 22  # of a table with each state, symbol and class
_WORTH_A_BOUND = 1 << 37  # words
_TILTS = 2.0 ** np.arange(1, 7, 0.5)  # those that Chernoff's bound tries, for terms of size 1
_HUGE = 2.0**900
_LEAST_MASS = 2.0**-600  # a bound is raised to this, so that it never underflows


class Found(NamedTuple):
    """Bounds on the number of counterexamples; and one of them, if it has just been met."""

    at_least: int
    at_most: int
    word: list[int] | None = None


class _Terms(NamedTuple):
    """For one asking symbol."""

    cube: Array
    middle: Array  # the axes are the letter, its symbol and the class
    slack: Array  # for a lead, with the rounding of any sum that it is in


class Sums:
    def __init__(self, round: OneRound, dfa: LayeredDfa, right: Array, wrong: Array, root: Array) -> None:
        """`right` has, for each class, the last states at which it alone is right. At those in `wrong`, none is."""
        self.round, self.dfa, self.wrong, self.root = round, dfa, wrong, root
        space = dfa.space
        self.automata = {k: LayeredDfa.minimal(space, dfa.steps, ends) for k, ends in enumerate(right) if ends.any()}
        self.symbols = space.letters(root[0, round.asking]).nonzero()[0].tolist()

    @property
    def is_small(self) -> bool:
        states = max((len(step) for dfa in self.automata.values() for step in dfa.steps), default=1)
        return bool(states * self.root.size * self.dfa.space.symbols * self.round.classes <= _MOST_CELLS)

    def _terms(self, symbol: int) -> _Terms:
        (head,), space = self.round.heads, self.dfa.space
        items = self.round.items(head, symbol)
        scores = self.round.scores(symbol, {head: items.values})
        weights, sizes = items.weights.ravel(), np.abs(scores.middle).max(0) + scores.distance + TINY
        rounding = (2 * len(items.letters) + 2 * space.length + 8) * ROUNDING
        errors = 2 * (weights * (scores.distance + sizes * rounding) + items.slack.ravel() * (sizes + 1)) * RAISED
        middle = np.zeros((space.length, space.symbols, len(scores.middle)))
        slack, places = np.zeros(middle.shape[:2]), [letter or 0 for letter in items.letters]
        np.add.at(middle, places, (scores.middle * weights).T.reshape(len(places), space.symbols, -1))
        np.add.at(slack, places, errors.reshape(len(places), -1))
        cube = self.root[0].copy()
        cube[self.round.asking] = space.bits[symbol]
        if not np.abs(middle).sum() + slack.sum() < _HUGE:  # then nothing is decided here
            return _Terms(cube, np.zeros_like(middle), np.ones_like(slack))
        return _Terms(cube, middle, slack)

    def _cases(self) -> Iterator["_Case"]:
        for symbol in self.symbols:
            terms = self._terms(symbol)
            cases = (_Case(self.round, terms, winner, dfa) for winner, dfa in self.automata.items())
            yield from (case for case in cases if case.words)

    def search(self, with_bounds: bool) -> Iterator[Found]:
        dfa, root = self.dfa, self.root
        found = dfa.count(root, self.wrong[None])
        total = found + sum(each.count(root, each.accepting[None]) for each in self.automata.values())
        yield Found(found, total, dfa.first_word(root[0], self.wrong) if found else None)
        bounds = [case.bound() for case in self._cases()] if with_bounds and total > _WORTH_A_BOUND else None
        later = total - found if bounds is None else sum(bounds)
        for number, case in enumerate(self._cases()):
            most, lost = case.words if bounds is None else bounds[number], 0
            later -= most
            for lost, open_words, word in case.losses():
                yield Found(found + lost, found + min(lost + open_words, most) + later, word)
            found += lost
        yield Found(found, found)


class _Beginnings(NamedTuple):
    words: Array
    states: Array
    leads: Array  # a row for each rival
    slack: Array


class _Case:
    """The words with one asking symbol that should get one class. Those that get another are its losses."""

    def __init__(self, round: OneRound, terms: _Terms, winner: int, dfa: LayeredDfa) -> None:
        self.round, self.winner, self.dfa, self.terms, space = round, winner, dfa, terms, dfa.space
        allowed = space.letters(terms.cube)
        # For each letter, state and symbol: the number of ways to go on from there.
        self.ways: list[Array] = []
        later = dfa.accepting.astype(np.int64).astype(np.int64 if space.symbols**space.length < 2**63 else object)
        for step, symbols in zip(dfa.steps[::-1], allowed[::-1], strict=True):
            self.ways.insert(0, later[step] * symbols)
            later = self.ways[0].sum(1)
        self.words = int(later[0])

    def _rivals(self) -> Array:
        """The terms of the leads over those classes that may win."""
        leads = np.delete(self.terms.middle[..., [self.winner]] - self.terms.middle, self.winner, 2)
        return leads[..., self._least(leads)[0][0].min(0) <= 0]

    def _least(self, leads: Array) -> list[Array]:
        """For each letter, state, symbol and rival: a lower bound on the sum of the terms from there on."""
        found, later = list[Array](), np.zeros((len(self.dfa.answers), leads.shape[2]))
        for letter in reversed(range(len(leads))):
            sums = later[self.dfa.steps[letter]] + (leads[letter] - self.terms.slack[letter, :, None])
            sums[self.ways[letter] == 0] = np.inf
            found.insert(0, sums)
            later = sums.min(1)
        return found

    def bound(self) -> int:
        """A loss has a lead of at most 0, and so counts at least 1 in the sum of exp(-tilt * lead) over all words."""
        leads = self._rivals() - self.terms.slack[..., None]
        if not leads.size:
            return 0
        used = np.array([ways.any(0) for ways in self.ways]).astype(bool)
        exponents = leads[..., None] * (-_TILTS / np.abs(leads[used]).max(0)[:, None])
        factors = np.where(exponents < curves.EXP_EDGE, curves.exp(exponents.copy()), np.inf)
        later = np.ones((len(self.dfa.answers), *factors.shape[2:]))
        for step, ways, own in zip(self.dfa.steps[::-1], self.ways[::-1], factors[::-1], strict=True):
            later = np.where((ways != 0)[..., None, None], later[step] * own, 0).sum(1) * RAISED + _LEAST_MASS
        bound = float(later[0].min(1).sum()) * RAISED
        return int(bound) if bound < self.words else self.words

    def losses(self) -> Iterator[tuple[int, int, list[int] | None]]:
        """After each batch: those found so far, the number of words that are still open, and perhaps a new loss."""
        leads, space = self._rivals(), self.dfa.space
        if not leads.size:
            return
        least, most = [np.moveaxis(x, 2, 0).copy() for x in self._least(leads)], self._least(-leads)
        nothing = np.zeros((1, 0), np.min_scalar_type(space.symbols))
        pending = [_Beginnings(nothing, np.zeros(1, np.intp), np.zeros((leads.shape[2], 1)), np.zeros(1))]
        lost, left = 0, self.words
        while pending:
            words, states, sums, slack = pending.pop()
            if (letter := words.shape[1]) == space.length:  # too close for doubles
                losing = words[run(self.round.model, words).answers[:, 0] != self.round.answer_number(self.winner)]
                lost, left = lost + len(losing), left - len(words)
                yield lost, left, losing[0].tolist() if len(losing) else None
                continue
            may_lose = np.zeros((len(words), space.symbols), bool)
            for table, own in zip(least[letter], slack - sums, strict=True):
                may_lose |= table[states] <= own[:, None]
            left -= int(self.ways[letter].sum(1)[states].sum())
            rows, symbols = may_lose.nonzero()
            states, sums, slack = states[rows], sums[:, rows], slack[rows]
            loses, ways = (sums + slack < most[letter][states, symbols].T).any(0), self.ways[letter][states, symbols]
            lost, left = lost + int(ways[loses].sum()), left + int(ways[~loses].sum())
            first = loses.nonzero()[0][:1].tolist()
            yield lost, left, self._completed([*words[rows[first[0]]], symbols[first[0]]]) if first else None
            for part in chunks(len(kept := (~loses).nonzero()[0]), _CELLS_AT_ONCE // space.symbols):
                own, chosen = kept[part], symbols[kept[part]]
                longer = np.column_stack([words[rows[own]], chosen.astype(words.dtype)])
                added = sums[:, own] + leads[letter, chosen].T, slack[own] + self.terms.slack[letter, chosen]
                pending.append(_Beginnings(longer, self.dfa.steps[letter][states[own], chosen], *added))

    def _completed(self, beginning: Sequence[int]) -> list[int]:
        word, state = list(map(int, beginning)), 0
        for letter, (step, ways) in enumerate(zip(self.dfa.steps, self.ways, strict=True)):
            word += [int((ways[state] != 0).argmax())] * (letter == len(word))
            state = step[state, word[letter]]
        return word
