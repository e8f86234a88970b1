"""The minimal automaton of the words of some lengths that a model over tokens accepts.

For one length, the cubes with the rarer answer are read from the left: a state is the set of their endings that are
still possible. The lengths are then united one by one, and equal states are merged after each.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from uhatsmt.decide.rows import distinct_rows, renumbered
from uhatsmt.decide.tokens.balls import Array
from uhatsmt.decide.tokens.cubes import Space
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.reading import Asked
from uhatsmt.decide.tokens.tabulating import Partition
from uhatsmt.errors import UndecidedError
from uhatsmt.languages.language import Signature
from uhatsmt.languages.transformer import Transformer

MAX_STATES = 1 << 20


class TooLargeError(UndecidedError):
    pass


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


def _check_size(states: int, length: int, most: int) -> None:
    if states > most:
        raise TooLargeError(f"the automaton is too large: it passed {most} states at length {length}")


def _of_length(model: TokenModel) -> list[_Layer]:
    space = model.space
    batches = [(cubes, answers) for cubes, _, answers in Partition(model, None).answers(space.everything())]
    cubes, answers = map(np.concatenate, zip(*batches, strict=True))
    rarer = 2 * space.size(cubes[answers == 1]) <= space.symbols**space.length
    steps, inside = union_of(space, cubes[answers == rarer], MAX_STATES)
    layers = [_Layer(np.zeros(len(moves), bool), moves) for moves in steps]
    return _merged([*layers, _Layer(inside == rarer, np.zeros((len(inside), space.symbols), int))])


def union_of(space: Space, cubes: Array, most_states: int) -> tuple[list[Array], Array]:
    """The steps of a machine for cubes that may overlap, and for each last state whether its words lie in one."""
    whole, endings = _endings(cubes)
    is_free = [np.ones(1, bool)]  # whether an ending allows every letter; it then stands for all the others
    for masks, rests in reversed(endings):
        is_free.append((masks == space.any_letter) & is_free[-1][rests])
    states, steps, count = [whole], [], 0
    for (masks, rests), free in zip(endings, is_free[-2::-1], strict=True):
        numbers: dict[bytes, int] = {}
        allows, moves = space.letters(masks).T, []
        for state in states:
            targets = [np.unique(rests[state[allowed[state]]]) for allowed in allows]
            targets = [target[free[target]] if free[target].any() else target for target in targets]
            moves.append([numbers.setdefault(target.tobytes(), len(numbers)) for target in targets])
            _check_size(count + len(numbers), space.length, most_states)
        steps.append(np.array(moves))
        states, count = [np.frombuffer(target, rests.dtype) for target in numbers], count + len(numbers)
    return steps, np.array([bool(len(state)) for state in states])


def _endings(cubes: Array) -> tuple[Array, list[tuple[Array, Array]]]:
    """Numbers the whole cubes, and their distinct endings at each position: a mask and an ending of the next one."""
    numbers, layers = np.zeros(len(cubes), np.intp), []
    for masks in cubes.T[::-1]:
        places, index = distinct_rows(np.column_stack([renumbered(masks)[1], numbers]))
        layers.append((masks[places], numbers[places]))
        numbers = index
    return np.unique(numbers), layers[::-1]


def _united(shorter: list[_Layer], longer: list[_Layer]) -> list[_Layer]:
    dead = _Layer(np.zeros(1, bool), np.zeros((1, longer[0].moves.shape[1]), int))
    pairs, layers, count = np.zeros((1, 2), int), [], 0
    for first, second in zip([*shorter, *[dead] * (len(longer) - len(shorter))], longer, strict=True):
        these, those = pairs.T
        targets = np.column_stack([first.moves[these].ravel(), second.moves[those].ravel()])
        places, index = distinct_rows(targets)
        layers.append(_Layer(first.accepting[these] | second.accepting[those], index.reshape(len(pairs), -1)))
        pairs = targets[places]
        _check_size(count := count + len(pairs), len(longer) - 1, MAX_STATES)
    return _merged(layers)


def _merged(layers: list[_Layer]) -> list[_Layer]:
    result, later = [], np.zeros(1, int)
    for layer in reversed(layers):
        moves = later[layer.moves]
        places, later = distinct_rows(np.column_stack([layer.accepting, moves]))
        result.append(_Layer(layer.accepting[places], moves[places]))
    return result[::-1]
