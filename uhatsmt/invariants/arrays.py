"""A system's formulas on many states at once, in NumPy. Integers stay exact; reals are only ever sampled."""

import operator
from collections.abc import Mapping, Sequence
from functools import reduce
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
            (id, node, operands(node), [k for k in set(operands(node)) if last_user.get(k) == id])
            for id in order
            if not isinstance(node := terms[id], nodes.Variable)
        ]

    def __call__(self, variables: Mapping[Id, Array], shape: tuple[int, ...]) -> list[Array]:
        """The variables' arrays broadcast to `shape`, so what depends on the state alone is computed once for each."""
        values = dict(variables)
        with np.errstate(over="ignore"):
            for id, node, given, spent in self.steps:
                values[id] = _value(node, [values[operand] for operand in given])
                for operand in spent:
                    del values[operand]
        flat = []
        for root in self.roots:
            flat.append(full := np.empty(shape, values[root].dtype))
            full[...] = values[root]
        return [full.ravel() for full in flat]


def _scalar(value: mpq) -> int | float:
    return int(value) if value.denominator == 1 else float(value)


def _value(node: nodes.Node, given: list[Array]) -> Array:
    match node:
        case nodes.And():
            return reduce(operator.and_, given)
        case nodes.Not():
            return ~given[0]
        case nodes.Positive():
            return given[0] > 0
        case nodes.Linear():
            parts = [part if w == 1 else part * _scalar(w) for part, (_, w) in zip(given, node.terms, strict=True)]
            return reduce(operator.add, parts) + _scalar(node.constant)
        case nodes.Choice():
            return np.where(*given)
        case nodes.Relu():
            return np.maximum(given[0], 0)
        case nodes.Product():
            return given[0] * given[1]
        case nodes.Call("%"):
            return given[0] % given[1]
        case nodes.Truth():
            return np.bool_(node.value)
        case nodes.Constant():
            return np.asarray(_scalar(node.value))  # type: ignore[arg-type]
    raise TypeError(f"{node} is no part of a step")
