"""The last step of Proposition 11: a rational polynomial constraint as a circuit on the bits of its variables."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from math import isqrt, log2
from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, coprime
from uhatsmt.languages.language import Language, Signature
from uhatsmt.programs.dependence import Dependence
from uhatsmt.programs.nodes import Leaf
from uhatsmt.programs.unroll import needed_positions
from uhatsmt.semialgebraic.constraints.building import build_constraint
from uhatsmt.semialgebraic.constraints.graphs import Inequality, Junction, PolynomialConstraint
from uhatsmt.semialgebraic.constraints.polynomials import Polynomial, negated
from uhatsmt.threshold.circuits.arithmetic import Binary, binary_product, is_positive, parity, signed_value_of
from uhatsmt.threshold.circuits.builder import ON, CircuitBuilder, SignedWire, Sum, scaled_sum, weighted
from uhatsmt.threshold.circuits.circuit import MAX_CONNECTIONS, Circuit, check_size
from uhatsmt.threshold.circuits.wiring import Wiring

EntryPlace: TypeAlias = tuple[int, int]  # a position and a coordinate, from 0
_Monomials: TypeAlias = Mapping[tuple[EntryPlace, ...], mpq]  # an entry is repeated for a power
Factors: TypeAlias = tuple[tuple[EntryPlace, bool], ...]  # true for the numerator, false for the denominator

_TREND_SIZE = 10_000  # a constraint with this many bits shows how it grows, and the next takes noticeable time
_TRIAL_SIZE = 100_000  # a circuit with this many connections is built in a moment
_UNDERESTIMATE = 8  # `estimated_size` may be low by nearly this factor, on the smallest inequalities


def constraint_circuit(constraint: PolynomialConstraint, bits: int) -> Circuit:
    """Its depth is that of the deepest inequality, plus one layer for each alternation and one more."""
    builder, output = _built(constraint, bits)
    return builder.finish([output])


def _built_size(constraint: PolynomialConstraint, bits: int) -> int:
    """The connections that count against the limit, found by building them. Some may not reach the output."""
    return _built(constraint, bits)[0].connections


def _built(constraint: PolynomialConstraint, bits: int) -> tuple[CircuitBuilder, SignedWire]:
    assert constraint.is_rational
    constraint = constraint.flattened()
    check_size(estimated_size(constraint, bits))
    wiring = Wiring(constraint.signature.inputs, constraint.length, bits)
    builder = CircuitBuilder(wiring.wires)
    inequalities, signs = _Inequalities(builder, wiring), dict[Polynomial, SignedWire]()
    for polynomial in _tested(constraint):
        signs[polynomial] = inequalities.positive(_monomials(polynomial, len(wiring.inputs)))
    images: list[SignedWire] = []
    for gate in constraint.gates:
        if isinstance(gate, Inequality):
            images.append(signs[gate.polynomial] if gate.strict else ~signs[negated(gate.polynomial)])
        else:
            images.append((builder.all_of if gate.conjunctive else builder.any_of)(images[k] for k in gate.parts))
    if isinstance(constraint.gates[-1], Inequality):  # an and of one, so that short words have the layers of long ones
        images.append(builder.reaches(weighted([(images[-1], 1)]), 1))
    return builder, images[-1]


def estimated_size(constraint: PolynomialConstraint, bits: int) -> int:
    """In connections. An irrational coefficient counts as 1, so it is low until those are replaced."""
    joins = sum(len(gate.parts) for gate in constraint.gates if isinstance(gate, Junction))
    polynomials = (_monomials(polynomial, len(constraint.signature.inputs)) for polynomial in _tested(constraint))
    return joins + _estimated_connections(polynomials, bits, 100 * MAX_CONNECTIONS)


def _tested(constraint: PolynomialConstraint) -> Iterator[Polynomial]:
    """p >= 0 is the negation of -p > 0, so both share one test."""
    tests = (gate.polynomial if gate.strict else negated(gate.polynomial) for gate in constraint.inequalities)
    return iter(dict.fromkeys(tests))


def _monomials(polynomial: Polynomial, dimension: int) -> _Monomials:
    return {
        tuple(divmod(variable, dimension) for variable in monomial): c if isinstance(c, mpq) else ONE
        for monomial, c in polynomial
    }


# The sign of a polynomial in the letters, as a circuit on their bits.
#
# Clearing denominators makes each monomial a product of the same D numerators and denominators, where D adds up the
# degree of each variable. A balanced tree of shared multiplications computes these, and one comparison weighs them.
# That takes 9⌈log₂ D⌉ + 7 layers whatever the bits, and D is bounded for a transformer whatever the length.


def _cleared(polynomial: _Monomials) -> dict[Factors, int]:
    """The polynomial times a positive number, in integers."""
    degrees: Counter[EntryPlace] = Counter()
    for monomial in polynomial:
        degrees |= Counter(monomial)
    slots = [(entry, power) for entry, degree in sorted(degrees.items()) for power in range(degree)]
    return {
        tuple((entry, power < monomial.count(entry)) for entry, power in slots): coefficient
        for monomial, coefficient in zip(polynomial, coprime(list(polynomial.values())), strict=True)
    }


def _halves(factors: Factors) -> tuple[Factors, Factors]:
    return factors[: len(factors) // 2], factors[len(factors) // 2 :]


class _Inequalities:
    def __init__(self, builder: CircuitBuilder, wiring: Wiring) -> None:
        self.builder, self.wiring = builder, wiring
        self._magnitudes: dict[Factors, Binary] = {(): [ON]}
        self._values: dict[Factors, Sum] = {}

    def positive(self, polynomial: _Monomials) -> SignedWire:
        terms = [(self._value(factors), coefficient) for factors, coefficient in _cleared(polynomial).items()]
        return is_positive(self.builder, scaled_sum(*terms))

    def _value(self, factors: Factors) -> Sum:
        if factors not in self._values:
            powers = Counter(entry for entry, is_numerator in factors if is_numerator)
            negative = parity(self.builder, [self.wiring.fields(*entry)[0] for entry in powers if powers[entry] % 2])
            self._values[factors] = signed_value_of(self.builder, self._magnitude(factors), negative)
        return self._values[factors]

    def _magnitude(self, factors: Factors) -> Binary:
        if len(factors) == 1:
            ((entry, is_numerator),) = factors
            _, numerator, denominator = self.wiring.fields(*entry)
            return numerator if is_numerator else denominator
        if factors not in self._magnitudes:
            self._magnitudes[factors] = binary_product(self.builder, *map(self._magnitude, _halves(factors)))
        return self._magnitudes[factors]


def _estimated_connections(polynomials: Iterable[_Monomials], bits: int, stop: int) -> int:
    """About what `Inequalities` would take, found without building it. The count ends early, once past `stop`."""
    seen: set[Factors] = set()

    def product_cost(factors: Factors) -> int:
        if len(factors) < 2 or factors in seen:
            return 0
        seen.add(factors)
        left, right = _halves(factors)
        own = len(left) * len(right) * bits**2 * (4 * isqrt(len(left) * bits) + 2) + 30 * len(factors) * bits
        return own + product_cost(left) + product_cost(right)

    total = 0
    for polynomial in polynomials:
        terms = _cleared(polynomial)
        digits = sum(len(factors) * bits * (1 + abs(c).bit_length() // 6) for factors, c in terms.items())
        longest = max((min(len(factors) * bits, abs(c).bit_length()) for factors, c in terms.items()), default=0)
        total += sum(map(product_cost, terms)) + digits * (2 * isqrt(longest * len(terms)) + 8)
        if total > stop:
            break
    return total


# Foresees from shorter words that a language's circuit would be too large.


def forecast_size(language: Language, signature: Signature, length: int, bits: int) -> int:
    """The size, if shorter words already show it to be past the limit; else 0. That saves building the constraint."""
    length = min(length, _letters_read(language, signature, length))
    probe, before, shorter, tried = 2, 0, None, False
    with suppress(InputError):  # a position rule may be undefined at another length
        while 2 * probe <= length:
            constraint = build_constraint(language, signature, probe).flattened()
            size = estimated_size(constraint, bits)
            projected = int(size * min(size / (before or size or 1), 256) ** log2(length / probe))
            shows_trend = constraint.size > _TREND_SIZE
            if size > MAX_CONNECTIONS or (shows_trend and projected > 2 * MAX_CONNECTIONS):
                return max(size, projected)
            is_close = shows_trend and projected * _UNDERESTIMATE > MAX_CONNECTIONS
            if is_close and shorter is not None and size <= _TRIAL_SIZE and not tried:
                tried = True
                if (extended := _extended(shorter, constraint, length, bits)) > 1.02 * MAX_CONNECTIONS:
                    return extended
            probe, before, shorter = 2 * probe, size, constraint
    return 0


def _letters_read(language: Language, signature: Signature, length: int) -> int:
    """A language that looks at a few letters only stops growing there."""
    program = language.program(signature)
    graph, depends = program.graph, Dependence(program.graph)
    needed = needed_positions(program, length)
    spans = [span for id, span in needed.items() if isinstance(graph[id], Leaf) and depends[id].letters]
    return max((span.stop for span in spans), default=0)


def _extended(shorter: PolynomialConstraint, longer: PolynomialConstraint, length: int, bits: int) -> int:
    """Builds both circuits, and extends the line through their sizes: low, if they grow faster than that."""
    if not (shorter.is_rational and longer.is_rational):
        return 0
    low, high = _built_size(shorter, bits), _built_size(longer, bits)
    return high + (high - low) * (length - longer.length) // (longer.length - shorter.length)
