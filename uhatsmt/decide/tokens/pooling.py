"""Recognises an answer that depends only on the signs of some linear functions of a mean."""

from itertools import combinations

import numpy as np

from uhatsmt.decide.tokens.balls import LinearMap
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.states import Ranking
from uhatsmt.decide.tokens.trees import Margins
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.transformer import Affine, Nonlinearity
from uhatsmt.programs.nodes import Function

_MOST_CLASSES = 6  # a node costs the square of their number


def pooled_margins(model: TokenModel, last: Ranking) -> Margins | None:
    """With a row for each vector that comes into the last round."""
    application, slots = last.application, len(last.slots(model.read))
    if slots < 2 or len(application.heads) > 1 or model.asked.kind is Kind.OUTPUT or not (found := _leads(model)):
        return None
    (classes, leads), rows = found, np.arange(len(last.states.vectors))
    terms = leads.linear(application.term(0, rows)).summable(slots + 2)
    own = leads(application.term(None, rows)).summable(slots + 2)
    return Margins(classes, own, terms.divided(slots))


def _leads(model: TokenModel) -> tuple[int, LinearMap] | None:
    """The number of classes, and the map from the last round's sum to their leads."""
    match model.rounds[-1].rest.layers:
        case [] if model.reader.accepts:
            return 2, model.reader.map
        case [Nonlinearity(Function.ARGMAX, classes), Affine(rows)] if 2 <= len(classes) <= _MOST_CLASSES:
            if all(k == classes[0] for row in rows for k, _ in row):
                leads = tuple(((earlier, -ONE), (later, ONE)) for earlier, later in combinations(classes, 2))
                return len(classes), LinearMap.of(Affine(leads, (ZERO,) * len(leads)), model.model.widths[-2])
    return None
