"""The network in floats, as the user's code would run it. This only compares it with samples, and decides no query."""

import math
from dataclasses import dataclass
from typing import assert_never

import numpy as np

from uhatsmt.formats.weights.architecture import (
    Activation,
    Block,
    Choices,
    ClassPosition,
    FinalNorm,
    NormKind,
    NormPlace,
    Part,
    Pooling,
    Roles,
    Weighting,
)
from uhatsmt.formats.weights.files import Tensor

_erf = np.vectorize(math.erf, otypes=[float])


@dataclass(frozen=True)
class Rounding:
    """Keeps `bits` bits, on a grid that `stretch` moves. Equal numbers round alike, so exact ties stay ties."""

    bits: int = 44  # enough to hide the order in which doubles were summed
    stretch: float = 1.0

    def __call__(self, values: Tensor) -> Tensor:
        fraction, exponent = np.frexp(values * self.stretch)
        return np.ldexp(np.rint(fraction * 2.0**self.bits), exponent - self.bits) / self.stretch


class Simulation:
    """One run on words of one length. Given the `attention` of an earlier run, it repeats its hard picks."""

    def __init__(
        self, roles: Roles, choices: Choices, rounding: Rounding, attention: list[Tensor] | None = None
    ) -> None:
        self.roles, self.choices, self.rounded = roles, choices, rounding
        self.attention = attention if attention and choices.attention is Weighting.HARD else []

    def outputs(self, words: Tensor) -> Tensor:
        """A row for each word, with the outputs of all its letters if every letter is read."""
        roles, choices = self.roles, self.choices
        with np.errstate(all="ignore"):
            x = self._embedded(words)
            if roles.first_norm:
                x = self._norm(x, roles.first_norm)
            for number, block in enumerate(roles.blocks):
                x = self._block(x, block, number)
            if roles.final_norm and choices.final_norm is FinalNorm.POSITIONS:
                x = self._norm(x, roles.final_norm)
            letters = x[:, bool(roles.class_token) :]
            x = {Pooling.FIRST: x[:, 0], Pooling.LAST: x[:, -1], Pooling.MEAN: x.mean(1)}.get(choices.read, letters)
            if roles.final_norm and choices.final_norm is FinalNorm.MEAN:
                x = self._norm(x, roles.final_norm)
            for part in roles.readout[:-1]:
                x = _activated(self._linear(x, part), choices.readout_activation, choices.slope)
            return self._linear(x, roles.readout[-1]).reshape(len(words), -1)

    def _embedded(self, words: Tensor) -> Tensor:
        roles, rows = self.roles, 0
        x = roles.embedding.weight[words.astype(int)] if roles.embedding else words
        x = (self._linear(x, roles.projection) if roles.projection else x) * self.choices.scale
        if roles.class_token:
            x = np.concatenate([np.broadcast_to(roles.class_token.weight, x[:, :1].shape), x], axis=1)
            rows = int(self.choices.class_position is ClassPosition.NONE)
        if roles.position:
            x[:, rows:] += roles.position.weight[: x.shape[1] - rows]
        return self.rounded(x)

    def _linear(self, x: Tensor, part: Part) -> Tensor:
        return self.rounded(self.rounded(x) @ part.weight.T + (0 if part.bias is None else part.bias))

    def _norm(self, x: Tensor, part: Part | None) -> Tensor:
        if self.choices.norm_kind is NormKind.LAYER:
            x = x - x.mean(-1, keepdims=True)
        x = x / np.sqrt((x * x).mean(-1, keepdims=True) + self.choices.epsilon)
        return x if part is None else x * part.weight + (0 if part.bias is None else part.bias)

    def _block(self, x: Tensor, block: Block, number: int) -> Tensor:
        for step in range(1 + bool(block.feed_forward)):
            gain = block.norms[step] if block.norms else None
            y = self._norm(x, gain) if self.choices.norm is NormPlace.BEFORE else x
            if step == 0:
                y = self._linear(self._attended(self._linear(y, block.attention), block, number), block.mixing)
            else:
                hidden, output = block.feed_forward
                units = _activated(self._linear(y, hidden), self.choices.activation, self.choices.slope)
                y = self._linear(units * self._linear(y, block.gated) if block.gated else units, output)
            x = self.rounded(x + y)
            x = self._norm(x, gain) if self.choices.norm is NormPlace.AFTER else x
        return x

    def _attended(self, maps: Tensor, block: Block, number: int) -> Tensor:
        count, length, _ = maps.shape
        query, key, value = maps.reshape(count, length, 3, self.choices.heads, -1).transpose(2, 0, 3, 1, 4)
        if number == len(self.attention):
            scores = self.rounded(self._turned(query) @ self._turned(key).swapaxes(-1, -2))
            self.attention.append(self._shares(scores * block.factor(self.choices.heads)))
        return (self.attention[number] @ value).swapaxes(1, 2).reshape(count, length, -1)

    def _turned(self, x: Tensor) -> Tensor:
        """A pair of coordinates is a complex number."""
        if not (turned := 2 * len(self.roles.rotary)):
            return x
        angles = self.rounded(np.outer(range(x.shape[-2]), self.roles.rotary))
        pairs = np.ascontiguousarray(x[..., :turned]).view(complex) * np.exp(1j * angles)
        return np.concatenate([pairs.view(float), x[..., turned:]], axis=-1)

    def _shares(self, scores: Tensor) -> Tensor:
        length, tie = scores.shape[-1], self.choices.tie
        allowed = np.zeros((length, length), bool)
        for i in range(length):
            allowed[i, self.choices.mask.allowed(i, length) or i] = True
        scores = np.where(allowed, scores, -np.inf)
        best, is_soft = scores.max(-1, keepdims=True), self.choices.attention is Weighting.SOFTMAX
        shares = np.exp(scores - best) if is_soft else scores == best
        if not is_soft and not tie.averages:
            shares &= shares[..., :: tie.step].cumsum(-1)[..., :: tie.step] == 1
        return shares / shares.sum(-1, keepdims=True)


def _activated(x: Tensor, activation: Activation, slope: float) -> Tensor:
    match activation:
        case Activation.RELU:
            return np.maximum(x, 0)
        case Activation.GELU:
            return x / 2 * (1 + _erf(x / math.sqrt(2)))
        case Activation.GELU_TANH:
            return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))
        case Activation.SILU:
            return x / (1 + np.exp(-x))
        case Activation.LEAKY_RELU:
            return np.where(x > 0, x, slope * x)
    assert_never(activation)
