"""The values of norms, activations and softmax, which are irrational and too deeply nested to be written out.

Each is an interval of about 100 digits, with a digest of the expression that it came from. Equal expressions are equal
numbers. Any other comparison that the intervals do not settle is undecided. As for `Real`, `==` means proved equal.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from hashlib import blake2b
from operator import mul
from typing import Any, TypeAlias

import gmpy2
from gmpy2 import mpq

from uhatsmt.errors import UndecidedError
from uhatsmt.exact import numbers
from uhatsmt.exact.numbers import ONE, ZERO

Value: TypeAlias = Any  # an mpq, a Real or an Enclosed

PRECISION = 320  # bits after the point
UNSETTLED = "a tie between values of softmax, SiLU, RMS norm, layer norm or GELU cannot be settled"
_UNIT = gmpy2.mpz(1) << PRECISION
_LONG_SUM = 4  # terms
_MOST_PLACES = 3  # in a message


class Enclosed:
    """Within `radius` of `middle`, both in units of 2^-PRECISION."""

    __slots__ = ("digest", "middle", "radius")

    def __init__(self, middle: int, radius: int, *expression: bytes) -> None:
        self.middle, self.radius = middle, radius
        self.digest = blake2b(b"".join(expression), digest_size=32).digest()

    @classmethod
    def between(cls, lower: mpq, upper: mpq, *expression: bytes) -> "Enclosed":
        low, high = (end.numerator * _UNIT // end.denominator for end in (lower, upper))
        return cls(low, high + 1 - low, *expression)

    def enclosure(self, _precision: int = PRECISION) -> tuple[mpq, mpq]:
        return mpq(self.middle - self.radius, _UNIT), mpq(self.middle + self.radius, _UNIT)

    def __add__(self, other: Value) -> Value:
        if type(other) is not Enclosed and other == 0:
            return self
        other = _enclosed(other)
        return Enclosed(self.middle + other.middle, self.radius + other.radius, b"+", self.digest, other.digest)

    __radd__ = __add__

    def __sub__(self, other: Value) -> Value:
        if type(other) is not Enclosed and other == 0:
            return self
        other = _enclosed(other)
        if self.digest == other.digest:
            return ZERO
        return Enclosed(self.middle - other.middle, self.radius + other.radius, b"-", self.digest, other.digest)

    def __rsub__(self, other: Value) -> Value:
        return -self + other

    def __neg__(self) -> "Enclosed":
        return Enclosed(-self.middle, self.radius, b"n", self.digest)

    def __mul__(self, other: Value) -> Value:
        if type(other) is not Enclosed and (other == 0 or other == 1):
            return self if other else ZERO
        other = _enclosed(other)
        spread = abs(self.middle) * other.radius + (abs(other.middle) + other.radius) * self.radius
        middle = self.middle * other.middle >> PRECISION
        return Enclosed(middle, (spread >> PRECISION) + 2, b"*", self.digest, other.digest)

    __rmul__ = __mul__

    def __truediv__(self, other: Value) -> Value:
        return self * (ONE / other)

    def __rtruediv__(self, other: Value) -> Value:
        lower, upper = self.enclosure()
        if lower <= 0 <= upper:
            raise UndecidedError(UNSETTLED)
        return Enclosed.between(1 / upper, 1 / lower, b"i", self.digest) * other

    def __abs__(self) -> "Enclosed":
        return -self if self < 0 else self

    def _sign_against(self, other: Value) -> int:
        difference = self - other
        if type(difference) is not Enclosed:
            return 0
        if abs(difference.middle) <= difference.radius:
            raise UndecidedError(UNSETTLED)
        return 1 if difference.middle > 0 else -1

    def __lt__(self, other: Value) -> bool:
        return self._sign_against(other) < 0

    def __le__(self, other: Value) -> bool:
        return self._sign_against(other) <= 0

    def __gt__(self, other: Value) -> bool:
        return self._sign_against(other) > 0

    def __ge__(self, other: Value) -> bool:
        return self._sign_against(other) >= 0

    def __eq__(self, other: object) -> bool:
        return type(other) is Enclosed and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __float__(self) -> float:
        return float(mpq(self.middle, _UNIT))

    def __repr__(self) -> str:
        return f"≈{float(self)!r}"


def _enclosed(value: Value) -> Enclosed:
    return value if type(value) is Enclosed else _enclosed_number(value)


@lru_cache(1 << 14)  # a weight meets every position
def _enclosed_number(value: Value) -> Enclosed:
    if isinstance(value, mpq | int):
        return Enclosed.between(mpq(value), mpq(value), b"q", gmpy2.to_binary(mpq(value)))
    lower, upper = value.enclosure(PRECISION)
    return Enclosed.between(lower, upper, b"r", value.digest)


def with_tie_placed(reason: str, places: Iterable[str]) -> str:
    """The reason, with the places that the values of its unsettled tie may come from."""
    distinct = list(dict.fromkeys(places))
    if not distinct or any(place in reason for place in distinct):
        return reason
    named = distinct if len(distinct) <= _MOST_PLACES else [*distinct[:_MOST_PLACES], "another"]
    return reason.replace(UNSETTLED, f"{' or '.join(named)}: {UNSETTLED}")


def has_enclosed(values: Iterable[Value]) -> bool:
    return Enclosed in map(type, values)


class WeightedSum:
    """If a value is enclosed, so is the sum, in one step. For many terms that is far quicker than one by one."""

    def __init__(self, weights: Sequence[Value]) -> None:
        self._weights = weights

    @cached_property
    def _fixed(self) -> tuple[list[int], int, int, bytes]:
        """The middles of the weights, the totals of their radii and of their sizes, and their digest."""
        if all(type(weight) is mpq for weight in self._weights):
            middles = [(weight.numerator << PRECISION) // weight.denominator for weight in self._weights]
            radius, names = len(middles), list(map(str, self._weights))
        else:
            weights = list(map(_enclosed, self._weights))
            middles, radius = [weight.middle for weight in weights], sum(weight.radius for weight in weights)
            names = ["digests", *(weight.digest.hex() for weight in weights)]
        digest = blake2b(" ".join(names).encode(), digest_size=32).digest()
        return middles, radius, sum(map(abs, middles)) + radius, digest

    def __call__(self, values: Sequence[Value]) -> Value:
        if len(values) < _LONG_SUM or not has_enclosed(values):
            return sum(map(mul, values, self._weights), ZERO)
        weights, radius, size, digest = self._fixed
        terms = [value if type(value) is Enclosed else _enclosed_number(value) for value in values]
        middles = [term.middle for term in terms]
        spread = max(map(abs, middles)) * radius + size * max([term.radius for term in terms])
        middle = sum(map(mul, middles, weights)) >> PRECISION
        return Enclosed(middle, (spread >> PRECISION) + 2, b"s", digest, *[term.digest for term in terms])


@lru_cache(1 << 10)  # the coordinates are asked for one by one
def layer_norm(vector: tuple[Value, ...], epsilon: mpq) -> Sequence[Value]:
    """(v - mean) / sqrt(variance + epsilon), for an epsilon above 0."""
    if len(set(vector)) == 1:
        return [ZERO] * len(vector)
    mean = sum(vector, ZERO) / len(vector)
    return rms_norm(tuple(value - mean for value in vector), epsilon)


@lru_cache(1 << 10)
def rms_norm(vector: tuple[Value, ...], epsilon: mpq) -> Sequence[Value]:
    """v / sqrt(mean of the squares + epsilon), for an epsilon above 0."""
    factor = _inverse_root(sum((value * value for value in vector), ZERO) / len(vector) + epsilon, epsilon)
    return [value * factor for value in vector]


def _inverse_root(value: Value, least: mpq) -> Value:
    if type(value) is mpq and gmpy2.is_square(value.numerator * value.denominator):
        return mpq(gmpy2.isqrt(value.denominator), gmpy2.isqrt(value.numerator))
    value = _enclosed(value)
    lower, upper = value.enclosure()
    low, high = (gmpy2.isqrt(_UNIT**2 * end.denominator // end.numerator) for end in (upper, max(lower, least)))
    return Enclosed(low, high + 1 - low, b"/", value.digest)


def relu(value: Value) -> Value:
    """It is continuous, so the sign of a value near 0 need not be settled."""
    if type(value) is Enclosed and abs(value.middle) <= value.radius:
        return Enclosed(0, value.middle + value.radius, b"p", value.digest)
    return numbers.relu(value)


def argmax(values: Sequence[Value]) -> int:
    """The first largest. The search begins with the one that seems so, since ties among the others do not matter."""
    best = _seemingly_largest(values) if has_enclosed(values) else 0
    for k, value in enumerate(values):
        if k != best and (value >= values[best] if k < best else value > values[best]):
            best = k
    return best


def _seemingly_largest(values: Sequence[Value]) -> int:
    return max(range(len(values)), key=lambda k: _enclosed(values[k]).middle)


class SoftmaxMean:
    """The mean of some values, with the exponentials of these scores as weights."""

    def __init__(self, scores: Sequence[Value]) -> None:
        # Any shift gives the same shares. After this one the total is at least 1, and no weight is huge.
        top = scores[_seemingly_largest(scores)]
        weights = [_exp(score - top) for score in scores]
        share = ONE / sum(weights, ZERO)
        self._weighted = WeightedSum([weight * share for weight in weights])

    def __call__(self, values: Sequence[Value]) -> Value:
        return values[0] if all(value == values[0] for value in values) else self._weighted(values)


def _exp(value: Value) -> Value:
    return ONE if value == 0 else _through_arb(lambda x: x.exp(), value, b"e")


def silu(value: Value) -> Value:
    return ZERO if value == 0 else _through_arb(lambda x: x / (1 + (-x).exp()), value, b"u")


def gelu(value: Value, tanh: bool) -> Value:
    return ZERO if value == 0 else _through_arb(lambda x: gelu_formula(x, tanh), value, b"t" if tanh else b"g")


def _through_arb(function: Callable[[Any], Any], value: Value, name: bytes) -> Enclosed:
    from flint import arb

    from uhatsmt.exact.precision import working_at

    value = _enclosed(value)
    with working_at(2 * PRECISION):
        x = (arb(int(value.middle)) + arb(0, 1) * int(value.radius)) / int(_UNIT)
        result = function(x) * int(_UNIT)
        if not result.is_finite() or result.rad() > int(_UNIT) ** 2:
            raise UndecidedError("a value is too large for softmax or an activation to be enclosed")
        low, high = int(result.lower().floor().unique_fmpz()), int(result.upper().ceil().unique_fmpz())
    return Enclosed(low, high - low, name, value.digest)


def gelu_formula(x: Any, tanh: bool) -> Any:
    """On a ball or a power series of Arb. With `tanh`, PyTorch's approximation, which is another function."""
    from flint import arb

    if not tanh:
        return x * (1 + (x / arb(2).sqrt()).erf()) / 2
    inner = (x + x * x * x * 44715 / 1_000_000) * (2 / arb.pi()).sqrt()
    return x / (1 + (inner * -2).exp())
