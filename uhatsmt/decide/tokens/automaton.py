"""An automaton for the words of some lengths that a model over tokens accepts.

Each length gets the automaton of its cubes with the rarer answer, and these then run side by side.
"""

from collections.abc import Iterable

import numpy as np

from uhatsmt.decide.strings.acceptors import MAX_STATES, Acceptor, product_of
from uhatsmt.decide.tokens.layered_dfa import union_of
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.reading import Asked
from uhatsmt.decide.tokens.tabulating import Partition
from uhatsmt.languages.language import Signature
from uhatsmt.languages.transformer import Transformer


def table_automaton(model: Transformer, signature: Signature, lengths: Iterable[int]) -> Acceptor:
    """It rejects the words of all other lengths."""
    with np.errstate(all="ignore"):
        acceptors = [_of_length(TokenModel(Asked(model), signature, length)) for length in lengths]
    return next(filter(None, product_of(acceptors, any)))


def _of_length(model: TokenModel) -> Acceptor:
    space = model.space
    batches = [(cubes, answers) for cubes, _, answers in Partition(model, None).answers(space.everything())]
    cubes, answers = map(np.concatenate, zip(*batches, strict=True))
    rarer = 2 * space.size(cubes[answers == 1]) <= space.symbols**space.length
    union, rows = union_of(space, cubes[answers == rarer], MAX_STATES), list[list[int]]()
    for step in union.steps:
        rows += (step + len(rows) + len(step)).tolist()
    accepting = [*[False] * len(rows), *(union.accepting == rarer).tolist(), False]
    # The last states lead to one more, which accepts nothing.
    rows += [[len(accepting) - 1] * space.symbols] * (len(accepting) - len(rows))
    return Acceptor.of_rows(rows, accepting)
