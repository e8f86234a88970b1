"""Lemma 8: a similar rational vector, and whether two vectors are similar. Nothing here has a time limit."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from math import gcd

from flint import fmpz, fmpz_mat
from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.evidence.similarity import (
    Approximation,
    Dissimilar,
    Similar,
    checked_similar_vector,
    proves_similar,
    replay,
)
from uhatsmt.exact.linear.lattices import Combinations
from uhatsmt.exact.numbers import ONE, ZERO, Number, common_denominator, size
from uhatsmt.exact.simple_fractions import fractions_between

_FACTORED_SIZE = 128  # up to here, a search for pinned entries is complete

_QUICK_CANDIDATES = 100
_QUICK_FACTOR_BITS = 12
_QUICK_DIVISORS = 1 << 10


def decide_similarity(first: Sequence[Number], second: Sequence[Number], m: int) -> Similar | Dissimilar:
    """Cheapest method first. The searches run on rational stand-ins."""
    if len(first) != len(second):
        raise InputError(f"the vectors must be equally long, but have {len(first)} and {len(second)} entries")
    differing = [place for place in range(len(first)) if first[place] != second[place]]
    if not differing or m < 3:
        return Similar("having only zero to weigh with" if differing else "being equal")
    for place in differing:
        left, right = (_stand_in([side[place]], m)[0] for side in (first, second))
        found = _separating_quotient(left, right, m, complete=False)
        if found is None and len(first) == 1:
            found = _separating_quotient(left, right, m, complete=True)
        if found is not None:
            return replay([found[0] if k == place else ZERO for k in range(len(first))], found[1], first, second, m)
    if len(first) == 1:
        return Similar("a search of the quotients between them")
    return _decide_jointly(first, second, m)


def _decide_jointly(first: Sequence[Number], second: Sequence[Number], m: int) -> Similar | Dissimilar:
    stand_ins = []
    for side in (first, second):
        built = checked_similar_vector(side, m)
        if proves_similar(built.certificate, first, second, m):
            return Similar("a checked certificate", built.certificate)
        stand_ins.append(built.values)
    left, right = stand_ins
    if left == right:
        return Similar("checked certificates for one rational vector")
    if (found := _lattice_separator(left, right, m)) is None:
        from uhatsmt.semialgebraic.similarity.meet_in_the_middle import exhaustive_separator

        if (found := exhaustive_separator(left, right, m)) is None:
            return Similar("a complete search")
    sign = 1 if next(filter(None, found[1:])) > 0 else -1
    return replay([sign * weight for weight in found[1:]], -sign * found[0], first, second, m)


def _stand_in(vector: Sequence[Number], m: int) -> Sequence[mpq]:
    rationals = [value for value in vector if isinstance(value, mpq)]
    return rationals if len(rationals) == len(vector) else checked_similar_vector(vector, m).values


def approximation(vector: Sequence[Number], m: int) -> Approximation:
    built = checked_similar_vector(vector, m)
    pinned = {}
    for place, value in enumerate(vector):
        if isinstance(value, mpq) and (found := as_quotient(value, m, complete=size(value) <= _FACTORED_SIZE)):
            replay([found[0]], found[1], [value], [value + 1], m)
            pinned[place] = found
    return Approximation(built.values, built.certificate, pinned)


# Telling two rationals apart at size m: some quotient z/w of two numbers of that size must lie between them.
#
# a/b is such a quotient when a = p·q′ and b = q·p′ with p/q and p′/q′ small, so the simplest fractions between the two
# are factored. A typical interval yields at its first few. Showing that none serves means factoring all that could.


def as_quotient(value: mpq, m: int, *, complete: bool) -> tuple[mpq, mpq] | None:
    """(w, z) of size at most m with w·value = z and w > 0. Unless `complete`, it looks only at small prime factors."""
    if m < 3 or size(value) > 2 * m - 1:
        return None
    if size(value) <= m:
        return ONE, value
    a, b = int(abs(value.numerator)), int(value.denominator)
    if max(a, b).bit_length() + 2 <= m:
        return mpq(b), mpq(value.numerator)
    below = _splits(b, complete)
    for (p_bits, other_q_bits), p in _splits(a, complete).items():
        for (q_bits, other_p_bits), q in below.items():
            if p_bits + q_bits < m and other_p_bits + other_q_bits < m:
                z = mpq(p if value > 0 else -p, q)
                return z / value, z
    return None


def _separating_quotient(first: mpq, second: mpq, m: int, *, complete: bool) -> tuple[mpq, mpq] | None:
    """(w, z) such that w·x - z has different signs at the two. If `complete`, None proves that they are ∼m."""
    largest = mpq((1 << (m - 2)) - 1) ** 2
    lower, upper = max(min(first, second), -largest), min(max(first, second), largest)
    if first == second or lower > upper:
        return None
    candidates = fractions_between(lower, upper, 2 * m - 1) if lower < upper else iter([lower])
    found = (as_quotient(value, m, complete=complete) for value in candidates)
    return next(filter(None, found if complete else islice(found, _QUICK_CANDIDATES)), None)


def _splits(number: int, complete: bool) -> dict[tuple[int, int], int]:
    """A divisor for each pair of lengths that it and its cofactor can have."""
    whole = fmpz(number)
    divisors = [1]
    for prime, count in whole.factor() if complete else whole.factor_smooth(_QUICK_FACTOR_BITS, 0):
        divisors = [divisor * int(prime) ** k for divisor in divisors for k in range(count + 1)]
        if not complete and len(divisors) > _QUICK_DIVISORS:
            divisors = sorted(divisors)[:: len(divisors) // _QUICK_DIVISORS + 1]
    return {(divisor.bit_length(), (number // divisor).bit_length()): divisor for divisor in divisors}


# A small hyperplane that tells two rational vectors apart, by LLL. It is quick, and proves nothing when it fails.


def _lattice_separator(first: Sequence[mpq], second: Sequence[mpq], m: int) -> list[mpq] | None:
    """k of size at most m such that k·(1, first) and k·(1, second) differ in sign. The vectors must differ."""
    gap = max(abs(a - b) for a, b in zip(first, second, strict=True))
    # Near this precision, the residues of short rows are as small as what the gap adds to them.
    critical = min(gap.denominator.bit_length() - gap.numerator.bit_length(), m * (len(first) + 2))
    sides = fmpz_mat([common_denominator([ONE, *side])[0] for side in (first, second)]).transpose()
    for side in (first, second):  # either may meet a relation that the other does not
        lattice = Combinations(side, bounded_constant=True)
        ladder = [*range(lattice.step, critical - 8, lattice.step), *range(critical - 8, critical + 12, 4)]
        for precision in ladder:
            lattice.reduce(max(1, precision))
            rows = zip(lattice.basis.tolist(), (lattice.basis * sides).tolist(), strict=True)
            table = [[int(entry) for entry in (*row, *values)] for row, values in rows]
            for *k, left, right in _with_sums(table) if precision >= critical - 8 else table:
                if (left > 0, left < 0) != (right > 0, right < 0) and (found := _fitted(k, m)):
                    return found
    return None


def _with_sums(rows: list[list[int]]) -> Iterator[list[int]]:
    yield from rows
    for one, other in combinations(rows, 2):
        for sign in (1, -1):
            yield [a + sign * b for a, b in zip(one, other, strict=True)]


def _fitted(k: Sequence[int], m: int) -> list[mpq] | None:
    """A multiple of k that has size at most m."""
    for divisor in (1, *filter(None, k), *filter(None, (gcd(a, b) for a, b in combinations(k, 2)))):
        if all(size(mpq(entry, divisor)) <= m for entry in k):
            return [mpq(entry, divisor) for entry in k]
    return None
