"""The vectors that a layer can leave: all of them as balls, and any one exactly when a case is close."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import accumulate
from typing import TypeAlias, assert_never

import numpy as np

from uhatsmt.decide.rounding import RAISED
from uhatsmt.decide.tokens import balls
from uhatsmt.decide.tokens.balls import Balls, LinearMap
from uhatsmt.exact.enclosed import Value, WeightedSum, layer_norm
from uhatsmt.languages.transformer import Affine, Nonlinearity, Rectifier, width_after
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.nodes import Function

Vector: TypeAlias = tuple[Value, ...]
PointwiseLayer: TypeAlias = Affine | Rectifier | Nonlinearity


class Vectors:
    """Each row stands for one expression, so two positions with the same row tie exactly."""

    def __init__(self, enclosed: Balls, exact: Callable[[int], Vector]) -> None:
        self.balls, self.exact = enclosed, cache(exact)

    def __len__(self) -> int:
        return len(self.balls.middle)

    @classmethod
    def joined(cls, parts: Sequence["Vectors"]) -> "Vectors":
        starts = list(accumulate(map(len, parts), initial=0))

        def exact(row: int) -> Vector:
            part = bisect_right(starts, row) - 1
            return parts[part].exact(row - starts[part])

        return parts[0] if len(parts) == 1 else cls(Balls.joined([part.balls for part in parts]), exact)


class ExactMap:
    """An affine map on exact or enclosed numbers."""

    def __init__(self, affine: Affine) -> None:
        self._affine = affine

    @cached_property
    def _rows(self) -> list[tuple[list[int], WeightedSum, Value]]:
        rows = zip(self._affine.rows, self._affine.bias, strict=True)
        return [([k for k, _ in row], WeightedSum([weight for _, weight in row]), bias) for row, bias in rows]

    def __call__(self, vector: Sequence[Value]) -> Vector:
        return tuple([weighted([vector[k] for k in columns]) + bias for columns, weighted, bias in self._rows])


class Pointwise:
    """A run of layers that do not attend."""

    def __init__(self, layers: Sequence[PointwiseLayer], width: int) -> None:
        self.layers = layers
        self._steps: list[Callable[[Balls], Balls]] = []
        for layer in layers:
            self._steps.append(LinearMap.of(layer, width) if isinstance(layer, Affine) else _in_place(layer, width))
            width = width_after(width, layer)
        self.width = width
        self._exact = {k: ExactMap(layer) for k, layer in enumerate(layers) if isinstance(layer, Affine)}

    def enclose(self, x: Balls) -> Balls:
        """May overwrite `x`."""
        for step in self._steps:
            x = step(x)
        return x.tightened()

    def exactly(self, vector: Vector) -> Vector:
        exact = Exact()
        for number, layer in enumerate(self.layers):
            if isinstance(layer, Affine):
                vector = self._exact[number](vector)
                continue
            if isinstance(layer, Rectifier):
                changed = {k: exact.relu(vector[k]) for k in layer.coordinates}
            elif layer.function is Function.LAYER_NORM:
                normed = layer_norm(tuple(vector[k] for k in layer.coordinates), layer.epsilon)
                changed = dict(zip(layer.coordinates, normed, strict=True))
            else:
                nodes = layer.nodes(range(len(vector))).items()
                changed = {k: exact.nonlinear(node, tuple(vector[a] for a in node.arguments)) for k, node in nodes}
            vector = tuple(changed.get(k, value) for k, value in enumerate(vector))
        return vector


def _in_place(layer: Rectifier | Nonlinearity, width: int) -> Callable[[Balls], Balls]:
    if isinstance(layer, Rectifier):
        floor = np.array([0 if k in layer.coordinates else -np.inf for k in range(width)])
        return lambda x: balls.rectified(x, floor)
    first, count = layer.coordinates[0], len(layer.coordinates)
    is_run = layer.coordinates == tuple(range(first, first + count))
    columns = slice(first, first + count) if is_run else list(layer.coordinates)
    epsilon = float(balls.nearest([layer.epsilon])[0])

    def step(x: Balls) -> Balls:
        given = x.coordinates(columns)
        match layer.function:
            case Function.ARGMAX:
                x = x.tightened()
                best, certain = x.coordinates(columns).largest()
                x.middle[..., first], x.radius[..., first] = best, np.where(certain, 0, count)
                return Balls(x.middle, x.radius)
            case Function.LAYER_NORM | Function.RMS_NORM:
                result = balls.layer_norm(given, epsilon, centres=layer.function is Function.LAYER_NORM)
            case Function.GELU | Function.GELU_TANH | Function.SILU:
                result = balls.activated(layer.function, given)
            case Function.GATE:
                gated, gating = (given.tightened().coordinates(half) for half in np.split(np.arange(count), 2))
                result, changed = balls.product(gated, gating), list(layer.coordinates[: count // 2])
                x.middle[..., changed], x.radius[..., changed] = result.middle, result.radius
                return Balls(x.middle, x.radius, np.hypot(x.distance, result.distance) * RAISED)
            case _:
                assert_never(layer.function)
        distance = result.distance if count == width else np.hypot(x.distance, result.distance) * RAISED
        x.middle[..., columns], x.radius[..., columns] = result.middle, result.radius
        return Balls(x.middle, x.radius, distance)

    return step
