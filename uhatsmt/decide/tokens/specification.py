"""The languages of a question that need not split cubes, side by side as one machine.

These are the finite automata, the languages that have a small decision diagram at the length, and the models of one
round whose heads rank the letters in few ways.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from uhatsmt.decide.rows import distinct_rows
from uhatsmt.decide.strings.acceptors import Acceptor
from uhatsmt.decide.strings.automata import acceptor_of
from uhatsmt.decide.tokens.balls import Array
from uhatsmt.decide.tokens.diagrams import machine_of
from uhatsmt.decide.tokens.machine import merged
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
_MOST_STATES = 1 << 9  # at one position, in a pass over winners


class Pass(NamedTuple):
    """`steps[position][state, letter]` is the next state. Each last state has an answer for each of `asked`."""

    steps: Sequence[Array]
    asked: tuple[Asked, ...]
    answers: Sequence[tuple[Any, ...]]

    def beside(self, other: "Pass") -> "Pass":
        pairs, steps = np.zeros((1, 2), int), []
        for ours, theirs in zip(self.steps, other.steps, strict=True):
            targets = np.column_stack([ours[pairs[:, 0]].ravel(), theirs[pairs[:, 1]].ravel()])
            places, index = distinct_rows(targets)
            steps.append(index.reshape(len(pairs), -1))
            pairs = targets[places]
        return Pass(steps, self.asked + other.asked, [self.answers[p] + other.answers[q] for p, q in pairs.tolist()])


@lru_cache(8)  # the cases of one question share its assumptions
def _acceptor(asked: Asked, signature: Signature) -> Acceptor | None:
    if asked.kind is Kind.ACCEPT and not isinstance(asked.language, Mismatch):
        with suppress(UndecidedError):
            return acceptor_of(asked.language, signature)
    return None


class Specification:
    def __init__(self, candidates: Sequence[Asked], signature: Signature, by_diagrams: Sequence[Asked] = ()) -> None:
        """Making an automaton for all lengths reserves much memory, so one of many is better made `by_diagrams`."""
        self.candidates, self.signature = candidates, signature
        self._acceptors = {asked: _acceptor(asked, signature) for asked in candidates if asked not in by_diagrams}

    def at_length(self, length: int, prefix: Sequence[int] = ()) -> Pass:
        """For those of the candidates that it can take. It is right on the words that begin with `prefix`."""
        whole = Pass([np.zeros((1, len(self.signature.names)), int)] * length, (), [()])
        for asked in self.candidates:
            if (acceptor := self._acceptors.get(asked)) is not None:
                answers = [(accepts,) for accepts in acceptor.accepting]
                whole = whole.beside(Pass([np.array(acceptor.moves)] * length, (asked,), answers))
            elif not is_token_model(asked.language):
                with suppress(UndecidedError):
                    steps, accepting = machine_of(asked.language, self.signature, length, prefix)
                    whole = whole.beside(Pass(steps, (asked,), [(accepts,) for accepts in accepting]))
            elif asked.kind is not Kind.OUTPUT:
                with suppress(UnrankedError, UndecidedError):
                    found = _over_winners(TokenModel(asked, self.signature, length))
                    whole = whole if found is None else whole.beside(found)
        return whole


def _over_winners(model: TokenModel) -> Pass | None:
    """A state has the best rank so far in each ranking. The letter that is read has a ranking too, of its own."""
    if len(model.rounds) != 1:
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
    steps, last = merged(steps, model.reader.answers(vectors, rows))
    if max(map(len, steps)) > _MOST_STATES:
        return None
    return Pass(steps, (model.asked,), [(model.reader.values[number],) for number in last])
