"""Runs a tape on many words at once, forwards and then backwards, and climbs the gradient. That only suggests words.

A word is given by its shares: -1 at the lower end of each entry, and 1 at the upper. A truth value is a margin, which
is positive if it holds. A head passes the gradient to the position that it picks. It also passes some to its scores,
as a softmax would, which draws a search towards the jumps that help it.
"""

from collections.abc import Iterator
from typing import assert_never

import numpy as np

from uhatsmt.decide.boxes.tape import Affine, Array, Attend, Operation, Pick, Pointwise, Tape

_VALUES = 1 << 19  # wires times words
_FEWEST_WORDS, _MOST_WORDS = 6, 96
_STEPS = 24
_BELOW_ZERO = 1e-300  # so that the negation of 0 > 0 holds


class Run:
    def __init__(self, tape: Tape, shares: Array) -> None:
        """`shares` has a column for each word."""
        self.tape, self.values = tape, np.zeros((tape.wires, shares.shape[1]))
        self._scores: dict[Attend, tuple[Array, Array]] = {}  # and the weight of each position; by word and asker
        values = self.values
        values[: len(shares)] = tape.middles[:, None] + tape.radii[:, None] * shares
        values[list(tape.constants)] = np.array([value for value, _ in tape.constants.values()])[:, None]
        for stage in tape.stages:
            match stage:
                case Affine():
                    values[stage.results] = _mapped(stage.weights, values[stage.operands]) + stage.bias[:, None, None]
                case Pointwise():
                    values[stage.results] = _pointwise(stage.operation, values[stage.operands])
                case Attend():
                    self._attend(stage)
                case Pick():
                    picked = self._scores[stage.head][1] @ self._by_word(stage.operands)
                    values[stage.results] = picked.transpose(1, 2, 0)
                case _:
                    assert_never(stage)
        is_constant = isinstance(tape.goal, bool)
        self.margins = np.full(shares.shape[1], tape.goal - 0.5) if is_constant else np.nan_to_num(values[tape.goal])

    def _by_word(self, wires: Array) -> Array:
        return np.ascontiguousarray(self.values[wires].transpose(2, 0, 1))

    def _attend(self, head: Attend) -> None:
        scores = self._by_word(head.queries) @ self._by_word(head.keys).transpose(0, 2, 1)
        visible = np.where(head.allowed, scores, -np.inf)
        if head.tie.averages:
            tied = visible == visible.max(axis=2, keepdims=True)
        else:
            order = np.arange(len(head.keys))[:: head.tie.step]
            tied = np.arange(len(order)) == order[visible[..., order].argmax(axis=2)][..., None]
        self._scores[head] = scores, tied / tied.sum(axis=2, keepdims=True)

    def gradient(self, softness: Array) -> Array:
        """Of the margins, by the shares. For each word, `softness` weighs what passes through the scores."""
        tape, slopes = self.tape, np.zeros_like(self.values)
        gains: dict[Attend, Array] = {}  # from picking each position

        def add(wires: Array, amounts: Array) -> None:
            places = wires[..., None] * slopes.shape[1] + np.arange(slopes.shape[1])
            np.add.at(slopes.reshape(-1), places.ravel(), np.ravel(amounts))

        if not isinstance(tape.goal, bool):
            slopes[tape.goal] = 1
        for stage in reversed(tape.stages):
            match stage:
                case Affine():
                    add(stage.operands, _mapped(stage.weights.T, slopes[stage.results]))
                case Pointwise():
                    add(stage.operands, slopes[stage.results] * _partials(stage.operation, self.values[stage.operands]))
                case Pick():
                    above = np.ascontiguousarray(slopes[stage.results].transpose(2, 0, 1))
                    add(stage.operands, (self._scores[stage.head][1].transpose(0, 2, 1) @ above).transpose(1, 2, 0))
                    gain = above @ self._by_word(stage.operands).transpose(0, 2, 1)
                    gains[stage.head] = gains.get(stage.head, 0) + gain
                case Attend():
                    if stage in gains:
                        pull = _softened(self._scores[stage][0], stage.allowed, gains[stage]) * softness[:, None, None]
                        add(stage.queries, (pull @ self._by_word(stage.keys)).transpose(1, 2, 0))
                        add(stage.keys, (pull.transpose(0, 2, 1) @ self._by_word(stage.queries)).transpose(1, 2, 0))
                case _:
                    assert_never(stage)
        return np.nan_to_num(slopes[: len(tape.limits)] * tape.radii[:, None])


def _mapped(weights: Array, values: Array) -> Array:
    return (weights @ values.reshape(len(values), -1)).reshape(len(weights), *values.shape[1:])


def _softened(scores: Array, allowed: Array, gains: Array) -> Array:
    """The gradient of a softmax, whose temperature is about how far the scores move from one word to the next."""
    relative = scores - scores.mean(axis=2, keepdims=True)
    temperature = relative.std(axis=0).mean(axis=1, keepdims=True) + 1e-12
    visible = np.where(allowed, scores, -np.inf)
    weights = np.exp((visible - visible.max(axis=2, keepdims=True)) / temperature)
    weights /= weights.sum(axis=2, keepdims=True)
    return weights * (gains - (weights * gains).sum(axis=2, keepdims=True)) / temperature


def _pointwise(operation: Operation, given: Array) -> Array:
    match operation:
        case Operation.RELU:
            return np.maximum(given[0], 0)
        case Operation.PRODUCT:
            return given[0] * given[1]
        case Operation.CHOICE:
            return np.where(given[0] > 0, given[1], given[2])
        case Operation.POSITIVE:
            return given[0] - _BELOW_ZERO
        case Operation.NOT:
            return -given[0]
        case Operation.AND:
            return given.min(axis=0)
    assert_never(operation)


def _partials(operation: Operation, given: Array) -> Array:
    match operation:
        case Operation.RELU:
            return given > 0
        case Operation.PRODUCT:
            return given[::-1]
        case Operation.CHOICE:  # the test counts for more the nearer it is to changing
            jump = (given[1] - given[2]) / (np.abs(given[0]) + given[0].std(axis=-1, keepdims=True) + 1e-12)
            return np.stack([jump / 4, given[0] > 0, given[0] <= 0])
        case Operation.POSITIVE:
            return np.ones_like(given)
        case Operation.NOT:
            return -np.ones_like(given)
        case Operation.AND:  # every part that fails must be mended
            return (given <= 0) | (given == given.min(axis=0))
    assert_never(operation)


def climb(tape: Tape, rounds: int) -> Iterator[Array]:
    """The shares of words that seem to be counterexamples. The first step of the first word is from the centre."""
    rng, words = np.random.default_rng(0), min(max(_VALUES // max(tape.wires, 1), _FEWEST_WORDS), _MOST_WORDS)
    for attempt in range(rounds):
        shares = np.clip(rng.uniform(-2, 2, (len(tape.limits), words)), -1, 1)
        shares[:, 0] *= attempt > 0
        strides, softness = np.resize([1, 0.25, 0.5], words), np.resize([0.0, 1.0], words)
        momentum = np.zeros_like(shares)
        for step in range(_STEPS):
            run = Run(tape, shares)
            if run.margins.max() > 0:
                yield shares[:, run.margins.argmax()]
            gradient = run.gradient(softness)
            momentum = momentum / 2 + gradient / (np.abs(gradient).sum(axis=0) + 1e-300)
            shares = np.clip(shares + strides * 0.85**step * np.sign(momentum), -1, 1)
