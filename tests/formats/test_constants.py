import random
from decimal import Decimal
from fractions import Fraction

import pytest
from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.formats.constants import constant


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("7/3", mpq(7, 3)),
        (" -0.3 ", mpq(-3, 10)),
        ("1/-2", mpq(-1, 2)),
        ("1e-5", mpq(1, 100_000)),
        ("-2^2 + 2^-1", mpq(-7, 2)),
        ("max(1, 7 % 4, abs(-2))", 3),
        ("(-1)^99999999999", -1),
        (0.1, mpq(1, 10)),
        (1e22, 10**22),
        (Fraction(2, 6), mpq(1, 3)),
        (Decimal("1.5E+3"), 1500),
        pytest.param("1" + "0" * 5000, mpq(10) ** 5000, id="5001 digits"),
    ],
)
def test_values_are_exact(value, expected):
    assert constant(value) == expected
    assert type(constant(value)) is mpq


def test_decimals_agree_with_the_standard_library():
    rng = random.Random(1)
    for _ in range(2000):
        whole, fraction = rng.choice(["0", "00", "010", "7", "123"]), rng.choice(["", ".", ".0", ".05", ".250"])
        text = rng.choice(["", "-", "+"]) + whole + fraction + rng.choice(["", "", "e3", "E-02", "e+0"])
        assert constant(text) == Fraction(Decimal(text)), text


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("1/0", "division by zero"),
        ("1/(2-2)", "column 2: division by zero"),
        ("0^-1", "division by zero"),
        ("1e999999999", "limit"),
        ("1e-999999999", "limit"),
        (Decimal("1e999999999"), "limit"),
        ("9^9^9^9", "limit"),
        pytest.param("*".join(["1e70000"] * 100), "limit", id="long product"),
        pytest.param("+".join(f"1/(1e20000+{k})" for k in range(100)), "limit", id="long sum"),
        ("i", "found the name 'i'"),
        ("1 < 2", "found a condition"),
        ("__import__(1)", "unknown function"),
        (float("nan"), "finite"),
        (True, "not true"),
        (None, "not null"),
    ],
)
def test_bad_constants(value, message):
    with pytest.raises(InputError, match=message):
        constant(value)
