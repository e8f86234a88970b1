"""The languages of a question that need not split cubes, side by side as one automaton.

These are the finite automata, the languages that have a small decision diagram at the length, and the models of one
round whose heads rank the letters in few ways.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from uhatsmt.decide.rows import distinct_rows
from uhatsmt.decide.strings.acceptors import Acceptor
from uhatsmt.decide.strings.automata import acceptor_of
from uhatsmt.decide.tokens.cubes import Space
from uhatsmt.decide.tokens.diagrams import automaton_of
from uhatsmt.decide.tokens.layered_dfa import LayeredDfa
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.reading import Asked
from uhatsmt.decide.tokens.rounds import Application
from uhatsmt.decide.tokens.scope import is_token_model
from uhatsmt.decide.tokens.states import Ranking, UnrankedError
from uhatsmt.errors import UndecidedError
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.language import Signature
from uhatsmt.languages.mismatches import Mismatch

_MOST_CELLS = 1 << 22  # of the states that one letter leads to, before equal ones are merged
_MOST_STATES = 1 << 9  # at one position, of an automaton over winners


@lru_cache(8)  # the cases of one question share its assumptions
def _acceptor(asked: Asked, signature: Signature) -> Acceptor | None:
    if asked.kind is Kind.ACCEPT and not isinstance(asked.language, Mismatch):
        with suppress(UndecidedError):
            return acceptor_of(asked.language, signature)
    return None


class Specification:
    def __init__(self, candidates: Sequence[Asked], signature: Signature, by_diagrams: Sequence[Asked] = ()) -> None:
        """Candidates in `by_diagrams` get no automaton for all lengths, since making one reserves much memory."""
        self.candidates, self.signature = candidates, signature
        self._acceptors = {asked: _acceptor(asked, signature) for asked in candidates if asked not in by_diagrams}

    def at_length(self, length: int, prefix: Sequence[int] = ()) -> tuple[list[Asked], LayeredDfa]:
        """The candidates that it can take, and their automaton. It is right on the words that begin with `prefix`."""
        space = Space(len(self.signature.names), length)
        taken, whole = [], LayeredDfa(space, [np.zeros((1, space.symbols), int)] * length, [()])
        for asked in self.candidates:
            if (found := self._automaton(asked, space, prefix)) is not None:
                taken.append(asked)
                whole = whole.beside(found)
        return taken, whole

    def _automaton(self, asked: Asked, space: Space, prefix: Sequence[int]) -> LayeredDfa | None:
        if (acceptor := self._acceptors.get(asked)) is not None:
            answers = [(accepts,) for accepts in acceptor.accepting]
            return LayeredDfa(space, [np.array(acceptor.moves)] * space.length, answers)
        with suppress(UnrankedError, UndecidedError):
            if not is_token_model(asked.language):
                return automaton_of(asked.language, self.signature, space.length, prefix)
            if asked.kind is not Kind.OUTPUT:
                return _over_winners(TokenModel(asked, self.signature, space.length))
        return None


def _over_winners(model: TokenModel) -> LayeredDfa | None:
    """For a model of one round. A state of the automaton has the best rank so far in each ranking of the letters.

    The letters at the position that is read count as one more ranking, so that the state also tells which one asks.
    """
    if not model.model.has_plain_heads or len(model.rounds) != 1:
        return None
    states, space = model.letters, model.space
    ranking, askers = Ranking(states, Application(model.rounds[0], states.vectors)), states.at(model.read)
    orders = {tuple(askers.tolist()): 0}
    used = np.array([[0, *(orders.setdefault(tuple(o), len(orders)) for o in ranking.orders(a))] for a in askers])
    ranks = np.full((len(states.rows), len(orders)), len(states.rows))
    for column, order in enumerate(orders):
        ranks[list(order), column] = range(len(order))
    constrains = states.cubes != space.any_letter
    best, steps = ranks[~constrains.any(1)].min(0, keepdims=True, initial=len(states.rows)), []
    for place in range(space.length):
        if best.size * space.symbols > _MOST_CELLS:
            return None
        arriving = (constrains[:, place] & (states.cubes[:, place] == bit) for bit in space.bits)
        targets = np.stack([np.minimum(best, ranks[new].min(0, initial=len(ranks))) for new in arriving], axis=1)
        places, index = distinct_rows(targets.reshape(-1, len(orders)))
        steps.append(index.reshape(len(best), -1))
        best = targets.reshape(-1, len(orders))[places]
    columns, ranked = used[best[:, 0]], np.argsort(ranks, axis=0)
    rows = states.rows[ranked[np.take_along_axis(best, columns, 1), columns]]
    vectors, (rows,) = ranking.application.results([(rows, ranking.slots(model.read))])
    found = LayeredDfa.minimal(space, steps, model.reader.answers(vectors, rows), model.reader.values)
    return found if max(map(len, found.steps)) <= _MOST_STATES else None
