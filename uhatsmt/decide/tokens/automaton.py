"""The minimal automaton of the words of some lengths that a model over tokens accepts.

Each length gets the automaton of its cubes with the rarer answer. The lengths are then united one by one, and equal
states are merged after each.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from uhatsmt.decide.rows import distinct_rows
from uhatsmt.decide.tokens.balls import Array
from uhatsmt.decide.tokens.layered_dfa import check_size, paired, union_of
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.reading import Asked
from uhatsmt.decide.tokens.tabulating import Partition
from uhatsmt.languages.language import Signature
from uhatsmt.languages.transformer import Transformer

MAX_STATES = 1 << 20


@dataclass(frozen=True)
class _Layer:
    """The states after some number of letters. In the last layer, every letter leads to state 0."""

    accepting: Array
    moves: Array  # to states of the next layer


def table_automaton(model: Transformer, signature: Signature, lengths: Iterable[int]) -> tuple[Array, Array]:
    """The moves and the accepting flags, with state 0 as the start. It rejects the words of all other lengths."""
    with np.errstate(all="ignore"):
        layers = reduce(
            _united, (_of_length(TokenModel(Asked(model), signature, length)) for length in sorted(lengths))
        )
    # States of different layers are equal when they accept the same endings. The state that accepts none comes first.
    numbers, later = {(0,) * (1 + len(signature.names)): 0}, np.zeros(1, int)
    for layer in reversed(layers):
        rows = np.column_stack([layer.accepting, later[layer.moves]]).tolist()
        later = np.array([numbers.setdefault(tuple(row), len(numbers)) for row in rows])
    table = np.array(list(numbers))[::-1]
    return len(table) - 1 - table[:, 1:], table[:, 0] > 0


def _of_length(model: TokenModel) -> list[_Layer]:
    space = model.space
    batches = [(cubes, answers) for cubes, _, answers in Partition(model, None).answers(space.everything())]
    cubes, answers = map(np.concatenate, zip(*batches, strict=True))
    rarer = 2 * space.size(cubes[answers == 1]) <= space.symbols**space.length
    union = union_of(space, cubes[answers == rarer], MAX_STATES)
    layers = [_Layer(np.zeros(len(moves), bool), moves) for moves in union.steps]
    return [*layers, _Layer(union.accepting == rarer, np.zeros((len(union.answers), space.symbols), int))]


def _united(shorter: list[_Layer], longer: list[_Layer]) -> list[_Layer]:
    dead = _Layer(np.zeros(1, bool), np.zeros((1, longer[0].moves.shape[1]), int))
    pairs, layers, count = np.zeros((1, 2), int), [], 0
    for first, second in zip([*shorter, *[dead] * (len(longer) - len(shorter))], longer, strict=True):
        accepting = first.accepting[pairs[:, 0]] | second.accepting[pairs[:, 1]]
        moves, pairs = paired(first.moves, second.moves, pairs)
        layers.append(_Layer(accepting, moves))
        check_size(count := count + len(pairs), len(longer) - 1, MAX_STATES)
    return _merged(layers)


def _merged(layers: list[_Layer]) -> list[_Layer]:
    result, later = [], np.zeros(1, int)
    for layer in reversed(layers):
        moves = later[layer.moves]
        places, later = distinct_rows(np.column_stack([layer.accepting, moves]))
        result.append(_Layer(layer.accepting[places], moves[places]))
    return result[::-1]
