"""A system's formulas on many states at once, in NumPy. Integers stay exact; reals are only ever sampled."""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any, TypeAlias

import numpy as np
from gmpy2 import mpq

from uhatsmt.programs import nodes
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Id, operands

Array: TypeAlias = Any  # of numbers or of truth values, or one such scalar for all rows


class Evaluator:
    def __init__(self, terms: Graph, roots: Sequence[Id]) -> None:
        self.roots, order = roots, terms.cone(roots)
        last_user = {operand: id for id in order for operand in operands(terms[id]) if operand not in roots}
        self.steps = [
            (id, _operation(node), operands(node), [k for k in set(operands(node)) if last_user.get(k) == id])
            for id in order
            if not isinstance(node := terms[id], nodes.Variable)
        ]

    def __call__(self, variables: Mapping[Id, Array], shape: tuple[int, ...]) -> list[Array]:
        """The variables' arrays broadcast to `shape`, so what depends on the state alone is computed once for each."""
        values = dict(variables)
        with np.errstate(over="ignore"):
            for id, operation, given, spent in self.steps:
                values[id] = operation(*[values[operand] for operand in given])
                for operand in spent:
                    del values[operand]
        flat = []
        for root in self.roots:
            flat.append(full := np.empty(shape, values[root].dtype))
            full[...] = values[root]
        return [full.ravel() for full in flat]


def _scalar(value: mpq) -> int | float:
    return int(value) if value.denominator == 1 else float(value)


def _operation(node: nodes.Node) -> Callable[..., Array]:
    """It is chosen once, as a sweep evaluates each node at each letter."""
    match node:
        case nodes.And():
            return lambda *parts: reduce(operator.and_, parts)
        case nodes.Not():
            return operator.invert
        case nodes.Positive():
            return lambda operand: operand > 0
        case nodes.Linear():
            return partial(_linear, [_scalar(weight) for _, weight in node.terms], _scalar(node.constant))
        case nodes.Choice():
            return np.where
        case nodes.Relu():
            return lambda operand: np.maximum(operand, 0)
        case nodes.Product():
            return operator.mul
        case nodes.Call("%"):
            return operator.mod
        case nodes.Truth(value):
            return partial(np.bool_, value)
        case nodes.Constant(mpq() as number):
            return partial(np.asarray, _scalar(number))
    raise TypeError(f"{node} is no part of a step")


def _linear(weights: list[int | float], constant: int | float, *parts: Array) -> Array:
    total = reduce(operator.add, [part if w == 1 else part * w for part, w in zip(parts, weights, strict=True)])
    return total + constant if constant else total
