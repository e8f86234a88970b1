"""Affine forms in doubles, each with a proved bound on its error.

A form is a row of coefficients: column 0 is its constant, and each other column has a variable in [-1, 1]. For every
word of the case there is one value of the variables at which each exact value is within `error` of its form.

Rounding is bounded as decide/rounding.py says. Sizes stay below `LARGEST`, or the work is given up. So nothing
overflows, and `TINY` covers all that underflow can lose, even when multiplied by a weight.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from uhatsmt.decide.boxes.tape import Array
from uhatsmt.decide.rounding import RAISED, ROUNDING

LARGEST = 1e100
TINY = 1e-150
TOO_LARGE = "its numbers are too large for floating point"


def raised(error: Array) -> Array:
    return error * RAISED + TINY


@dataclass(frozen=True, eq=False)
class Forms:
    """An array of forms. The last axis of `rows` has the coefficients."""

    rows: Array
    error: Array

    def __getitem__(self, index: Any) -> "Forms":
        return Forms(self.rows[index], self.error[index])

    def __neg__(self) -> "Forms":
        return Forms(-self.rows, self.error)

    def __sub__(self, other: "Forms") -> "Forms":
        rows = self.rows - other.rows
        return Forms(rows, raised(self.error + other.error + ROUNDING * np.abs(rows).sum(axis=-1)))

    @property
    def centre(self) -> Array:
        return self.rows[..., 0]

    @cached_property
    def spread(self) -> Array:
        return np.abs(self.rows[..., 1:]).sum(axis=-1)

    @property
    def size(self) -> Array:
        return np.abs(self.centre) + self.spread + self.error

    @cached_property
    def radius(self) -> Array:
        """The exact value is within this of the centre, with room for the rounding of their sum."""
        return self.spread + raised(self.error + (self.rows.shape[-1] + 2) * ROUNDING * self.size)

    @property
    def low(self) -> Array:
        return self.centre - self.radius

    @property
    def high(self) -> Array:
        return self.centre + self.radius

    def widened(self, width: int) -> Array:
        """The rows, with zeros for the variables that came later."""
        rows = np.zeros((*self.error.shape, width))
        rows[..., : self.rows.shape[-1]] = self.rows
        return rows

    def mapped(self, weights: Array, bias: Array) -> "Forms":
        """An affine map along the first of two axes. Its numbers are exact ones, rounded to doubles."""
        rows = (weights @ self.rows.reshape(len(self.rows), -1)).reshape(len(weights), *self.rows.shape[1:])
        rows[..., 0] += bias[:, None]
        loss = (len(self.rows) + 4) * ROUNDING
        return Forms(rows, raised(np.abs(weights) @ (self.error + loss * self.size) + loss * np.abs(bias)[:, None]))

    def scaled(self, factors: Array) -> "Forms":
        """By factors from 0 to 1. The error is not scaled, as a ReLU passes it on whole."""
        return Forms(self.rows * factors[..., None], raised(self.error + ROUNDING * self.size))


def tangent(left: Forms, right: Forms) -> tuple[Forms, Array]:
    """For dot products along the last axis: the tangent plane at the centres, and how far the product is from it."""
    rows = (right.centre[..., None, :] @ left.rows + left.centre[..., None, :] @ right.rows)[..., 0, :]
    rows[..., 0] = (left.centre * right.centre).sum(axis=-1)
    passed_on = np.abs(right.centre) * left.error + np.abs(left.centre) * right.error
    loss = 2 * (left.error.shape[-1] + 2) * ROUNDING * left.size * right.size
    return Forms(rows, raised((passed_on + loss).sum(axis=-1))), raised((left.radius * right.radius).sum(axis=-1))


def between(options: Forms) -> tuple[Forms, Array, Array]:
    """For weighted means along the first axis: a form, the step to each later option, and what is left over.

    A mean is the form, plus each step times a switch that rises from -1 to 1 with its option's weight, plus at most
    what is left over. So all the values that one head picks move together.
    """
    rows, steps = options.rows.mean(axis=0), (options.centre[1:] - options.centre[0]) / 2
    rows[..., 0] = options.centre[0] + steps.sum(axis=0)
    left_over = np.abs(options.rows[..., 1:] - rows[..., 1:]).sum(axis=-1).max(axis=0)
    loss = 4 * len(options.rows) ** 2 * ROUNDING * options.size.max(axis=0)
    return Forms(rows, raised(options.error.max(axis=0) + loss)), steps, raised(left_over)
