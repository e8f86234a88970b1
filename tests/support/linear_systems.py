"""Families of linear systems with a known answer, for tests and benchmarks."""

import random
from math import comb

from gmpy2 import mpq

from uhatsmt.exact.linear_systems import Row


def around_a_point(width, height, margin, seed=0):
    """Random rows that all pass within a few margins of one point: solvable if margin > 0, and not if it is below."""
    generator = random.Random(seed)
    centre = [mpq(generator.randint(-999, 999), 7) for _ in range(width)]
    matrix = [[generator.randint(-99, 99) for _ in range(width)] for _ in range(height - 1)]
    matrix.append([-sum(column) for column in zip(*matrix[: width + 1], strict=True)])  # closes the system
    return [
        Row(
            list(map(mpq, row)),
            sum(a * x for a, x in zip(row, centre, strict=True)) - margin * generator.randint(1, 99),
            generator.random() < 0.5,
        )
        for row in matrix
    ]


def rescaled(rows, digits, seed=0):
    """The same system, with each row and each variable in a unit of its own."""
    generator = random.Random(seed)
    units = [mpq(10) ** generator.randint(-digits, digits) for _ in range(len(rows) + len(rows[0].coefficients))]
    return [
        Row(
            [a * u * unit for a, u in zip(row.coefficients, units[len(rows) :], strict=True)],
            row.bound * unit,
            row.strict,
        )
        for row, unit in zip(rows, units, strict=False)
    ]


def symmetric_parity(n, degree):
    """A polynomial in the number of ones with the sign of parity: solvable only if degree >= n."""
    return [Row([mpq((-1) ** j * comb(j, k)) for k in range(degree + 1)], mpq(0), True) for j in range(n + 1)]


def parity(n, degree):
    """The same with a weight for each monomial."""
    monomials = [monomial for monomial in range(1 << n) if monomial.bit_count() <= degree]
    signs, zero = [mpq(1), mpq(-1)], mpq(0)
    return [
        Row([signs[x.bit_count() % 2] if x & s == s else zero for s in monomials], zero, True) for x in range(1 << n)
    ]


def system_text(rows):
    sums = (" + ".join(f"{a}*x{j}" for j, a in enumerate(row.coefficients)) for row in rows)
    return " &\n".join(
        f"{left} {'>' if row.strict else '>='} {row.bound}" for left, row in zip(sums, rows, strict=True)
    )
