"""The exponential and the activations in floats. NumPy's own functions come with no bound on their error, so these
are made of tables and the four basic operations."""

import math
from functools import cache
from typing import Any, TypeAlias

import gmpy2
import numpy as np

from uhatsmt.decide.rounding import RAISED
from uhatsmt.exact.enclosed import gelu_formula
from uhatsmt.programs.nodes import Function

Array: TypeAlias = Any

EXP_EDGE = 40  # arguments are cut off here
EXP_TAIL = 2.0**-57  # above exp(-EXP_EDGE)
# Relative. The Taylor remainder is below 2^-48, the table adds three roundings, and the polynomial at most four.
EXP_ERROR = 2.0**-47
_EXP_STEPS = 1024

SLOPE = 1.13  # above that of any activation; both forms of GELU reach 1.129
CURVATURE = 0.81  # above the size of any second derivative, which is largest for GELU at 0
CURVE_ERROR = 2.0**-46  # an activation of x is off by at most this times |x| + 1

# The same two in single precision, where the polynomial is linear and leaves 2^-23.
SINGLE_EXP_ERROR, SINGLE_CURVE_ERROR = 2.0**-21, 2.0**-20

_GELU_EDGE, _GELU_STEPS, _GELU_DEGREE = 10, 32, 7  # beyond the edge, GELU is within 1e-20 of ReLU
_GELU_REMAINDER = 2.0**-48  # Horner's rule adds 28 roundings, which leaves the total below CURVE_ERROR
_TANH_SLOPE = 2 * math.sqrt(2 / math.pi)


def exp(x: Array) -> Array:
    """Overwrites `x`, which is first cut off at the edges."""
    np.clip(x, -EXP_EDGE, EXP_EDGE, out=x)
    # Floats near this are one step apart. So adding it rounds to a node, and the bits of the sum count the nodes.
    onto_grid, bits = 1.5 * 2 ** np.finfo(x.dtype).nmant / _EXP_STEPS, f"i{x.itemsize}"
    result = x + onto_grid
    index = np.subtract(result.view(bits), np.array(onto_grid - EXP_EDGE, x.dtype).view(bits), dtype=np.intp)
    result -= onto_grid
    x -= result
    nearby = _exp_table(x.dtype).take(index, mode="clip")  # NaN gives any index, and stays NaN in x
    if x.dtype == np.float64:
        np.multiply(x, 1 / 6, out=result)
        result += 1 / 2
        result *= x
        result += 1
        x *= result
    x += 1
    x *= nearby
    return x


@cache
def _exp_table(dtype: Any) -> Array:
    with gmpy2.context(precision=53):  # MPFR rounds correctly
        wholes = [float(gmpy2.exp(k)) for k in range(-EXP_EDGE, EXP_EDGE + 1)]
        fractions = [float(gmpy2.exp(k / _EXP_STEPS)) for k in range(_EXP_STEPS)]
    return np.outer(wholes, fractions).ravel().astype(dtype)


def activated(function: Function, x: Array) -> Array:
    match function:
        case Function.GELU:
            return _gelu(x.astype(float, copy=False)).astype(x.dtype, copy=False)
        case Function.SILU:
            return _times_sigmoid(x, -x)
        case Function.GELU_TANH:
            # A relative error in z moves the sigmoid of z by less than a quarter of that error.
            inner = x * x
            inner *= -_TANH_SLOPE * 0.044715
            inner -= _TANH_SLOPE
            inner *= x
            return _times_sigmoid(x, inner)
    raise TypeError(f"{function} is no activation")


def _times_sigmoid(x: Array, negated: Array) -> Array:
    divisor = exp(negated)
    divisor += 1
    return np.divide(x, divisor, out=divisor)


def _gelu(x: Array) -> Array:
    """By Taylor polynomials on a grid."""
    coefficients = _gelu_table()
    inside = np.clip(np.nan_to_num(x), -_GELU_EDGE, _GELU_EDGE)
    node = np.rint(inside * _GELU_STEPS)
    offset, index = inside - node / _GELU_STEPS, node.astype(np.intp) + _GELU_EDGE * _GELU_STEPS
    value = coefficients[-1].take(index)
    for row in coefficients[-2::-1]:
        value *= offset
        value += row.take(index)
    return np.where(inside == x, value, np.maximum(x, 0))


@cache
def _gelu_table() -> Array:
    """The coefficients at each node. Lagrange's remainder is checked within half a step of it."""
    from flint import arb, arb_series

    from uhatsmt.exact.precision import working_at

    def expansion(point: Any) -> list[Any]:
        series = gelu_formula(arb_series([point, 1], prec=_GELU_DEGREE + 2), tanh=False)
        return [series[k] for k in range(_GELU_DEGREE + 2)]

    half, rows = 0.5 / _GELU_STEPS, []
    with working_at(128, series_terms=_GELU_DEGREE + 2):
        for node in np.arange(-_GELU_EDGE * _GELU_STEPS, _GELU_EDGE * _GELU_STEPS + 1) / _GELU_STEPS:
            exact = expansion(arb(node))[:-1]
            rows.append([float(term) for term in exact])
            last = expansion(arb(node, half))[-1] * half ** (_GELU_DEGREE + 1)
            bound = abs(last) + sum(abs(term - float(term)) for term in exact)
            assert bound * RAISED < _GELU_REMAINDER
    return np.array(rows).T.copy()
