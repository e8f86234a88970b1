"""What each position can hold after some rounds. The states of one position split the words into cubes."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np

from uhatsmt.decide.tokens.balls import Array, Keys
from uhatsmt.decide.tokens.cubes import Space
from uhatsmt.decide.tokens.rounds import Application, candidates_of, has_score
from uhatsmt.decide.tokens.vectors import Vectors


class UnrankedError(Exception):
    """No order of the states gives a head's pick: it averages a tie of different vectors, or doubles overflow."""


@dataclass(frozen=True)
class States:
    """Ordered by position."""

    space: Space
    positions: Array
    cubes: Array  # the words on which each state occurs
    rows: Array  # of `vectors`
    vectors: Vectors

    @cached_property
    def starts(self) -> list[int]:
        """The first state of each position, and then their number."""
        return np.searchsorted(self.positions, np.arange(self.positions[-1] + 2)).tolist()  # type: ignore[no-any-return]

    @property
    def count(self) -> int:
        """The positions, with any end marker."""
        return len(self.starts) - 1

    def at(self, position: int) -> Array:
        return np.arange(self.starts[position], self.starts[position + 1])


class Ranking:
    """For a state that asks, the states that each head may pick, the best first. It picks the first one that occurs."""

    def __init__(self, states: States, application: Application) -> None:
        self.states, self.application = states, application
        # The heads whose tie rule may have mattered to the lists so far. Without a score, all candidates tie.
        self.tied = {
            number
            for number, head in enumerate(application.heads)
            if not has_score(head) and any(len(candidates_of(head, i, states.count)) > 1 for i in range(states.count))
        }
        self._views = cache(lambda position: application.round.slots(position, states.count))
        self._keys, self._queries = cache(self._key_table), lru_cache(len(application.heads))(self._query_table)
        columns = np.ascontiguousarray(states.cubes.T)
        self._meeting = cache(lambda place, mask: np.packbits((columns[place] & mask) != 0))

    def slots(self, position: int) -> list[int]:
        """The head of each slot."""
        return [head for head, _ in self._views(position)]

    def _key_table(self, head: int) -> Keys:
        return Keys(self.application.scoring(head, self.states.rows, keys=True))

    def _query_table(self, head: int, position: int) -> tuple[Array, Array]:
        """Each state's query at this position, and the gap up to which two of its scores may be in the wrong order."""
        queries = self.application.scoring(head, self.states.rows[self.states.at(position)], keys=False)
        return queries.middle, self._keys(head).close(queries)

    def candidates(self, own: int) -> list[Array]:
        """For each slot. States that cannot occur with `own`, or that never win, are left out."""
        states = self.states
        narrowed = [(k, mask) for k, mask in enumerate(states.cubes[own].tolist()) if mask != states.space.any_letter]
        possible = np.arange(len(states.rows))
        if narrowed:
            bits = np.bitwise_and.reduce([self._meeting(*pair) for pair in narrowed])
            possible = np.unpackbits(bits).view(bool).nonzero()[0]
        return self._lists(own, possible)

    def orders(self, own: int) -> list[list[int]]:
        """As `candidates`, but it keeps the states that cannot occur, so that askers with one query get equal lists."""
        return [order.tolist() for order in self._lists(own, np.arange(len(self.states.rows)))]

    def _lists(self, own: int, possible: Array) -> list[Array]:
        states = self.states
        starts, lists = np.searchsorted(possible, states.starts), []
        for head, seen in self._views(int(states.positions[own])):
            others = possible[starts[seen.start] : starts[seen.stop]]
            if len(seen) > 1:
                others = self._ranked(head, own, others, starts[seen.start : seen.stop] - starts[seen.start])
            lists.append(others)
        return lists

    def _ranked(self, head: int, own: int, others: Array, starts: Array) -> Array:
        position = int(self.states.positions[own])
        query, close = (table[own - self.states.starts[position]] for table in self._queries(head, position))
        scores = self._keys(head).middle.take(others, 0) @ query
        if not (np.isfinite(close) and np.isfinite(scores).all()):
            raise UnrankedError
        # Every position is in some state, so the winner scores at least as much as any position's worst.
        kept = scores >= np.minimum.reduceat(scores, starts).max() - close
        order = np.argsort(-scores[kept])
        others, scores = others[kept][order], scores[kept][order]
        is_close = scores[:-1] - scores[1:] <= close
        return self._untied(head, int(self.states.rows[own]), others, is_close) if is_close.any() else others

    def _untied(self, head: int, own: int, others: Array, is_close: Array) -> Array:
        """Orders each run of close scores by exact ones, and equal scores by the tie rule."""
        rows, positions = self.states.rows[others], self.states.positions[others]
        runs, ranks = np.concatenate([[0], np.cumsum(~is_close)]), np.zeros(len(others), int)
        tie = self.application.heads[head].tie
        mixed = (set(runs[1:][is_close & (values[1:] != values[:-1])].tolist()) for values in (rows, positions))
        for run in set.intersection(*mixed):
            members = slice(*np.searchsorted(runs, [run, run + 1]))
            rank = self.application.exact_ranks(head, own, set(rows[members].tolist()))
            if len(set(rank.values())) < len(rank):
                self.tied.add(head)
                if tie.averages:
                    raise UnrankedError
            ranks[members] = [rank[row] for row in rows[members].tolist()]
        return others[np.lexsort((positions * tie.step, ranks, runs))]
