import pickle
import random
from fractions import Fraction
from math import floor

import mpmath
import pytest
from gmpy2 import mpq

from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.exact import functions
from uhatsmt.exact.reals.real import Real, polynomial_root, possibly_best
from uhatsmt.formats.constants import constant

BIG_PRIMES = (2**89 - 1, 2**107 - 1)
HIDDEN_ZERO = "log(pi^2 + 2*pi + 1) - 2*log(pi + 1)"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("sqrt(5 + 2*sqrt(6)) - sqrt(2) - sqrt(3)", 0),
        ("sqrt(4) + sqrt(0) + root(-27, 3) + 8^(-2/3)", "-3/4"),
        ("pi - pi + sin(0) + sin(pi) + log(1)", 0),
        ("sqrt(8)/sqrt(2)", 2),
        ("root(2, 3)*root(2, 6)*sqrt(2)", 2),
        ("root(2 + sqrt(5), 3) + root(2 - sqrt(5), 3)", 1),
        ("(sqrt(3 + 2*sqrt(2)) - sqrt(2))/10^60", mpq(1, 10**60)),
        ("1/(1 + sqrt(2)) - sqrt(2)", -1),
        ("sqrt(2 + sqrt(2))*sqrt(2 - sqrt(2))/sqrt(2)", 1),
        ("pi*sqrt(3 + 2*sqrt(2)) - pi*sqrt(2) - pi", 0),
        ("cos(pi/7) - cos(2*pi/7) + cos(3*pi/7)", "1/2"),
        ("4*cos(pi/5) - sqrt(5)", 1),
        ("sin(pi/6) + cos(4*pi/3) + sin(pi/4)^2", "1/2"),
        ("sin(3)^2 + cos(3)^2", 1),
        ("sin(5) - sin(2)*cos(3) - cos(2)*sin(3)", 0),
        ("sin(1 + pi/4)*sqrt(2) - sin(1) + cos(pi - 1)", 0),
        ("exp(1)^2/exp(2) + exp(log(5)) + log(exp(3))", 9),
        ("log(8)/log(2)", 3),
        ("log(6) - log(2) - 2*log(sqrt(3))", 0),
        ("1/(1 + pi) + pi/(1 + pi)", 1),
        ("(2^sqrt(2))^sqrt(2)", 4),
        ("sqrt(pi^2)/pi", 1),
        ("(7*pi + 1) % pi", 1),
        ("sqrt({0}*{1}) - sqrt({0})*sqrt({1}) + sqrt({0}^2)".format(*BIG_PRIMES), BIG_PRIMES[0]),
    ],
)
def test_rational_results_are_rationals(text, value):
    found = constant(text)
    assert type(found) is mpq
    assert found == mpq(value)


def random_pair(generator, depth):
    """A number, and the same from mpmath."""
    if depth == 0:
        p, q = generator.randint(-6, 6), generator.randint(1, 7)
        turns = generator.random() < 0.2
        return (constant("pi") if turns else 1) * mpq(p, q), (mpmath.pi if turns else 1) * mpmath.mpf(p) / q
    (a, x), (b, y) = random_pair(generator, depth - 1), random_pair(generator, generator.randrange(depth))
    match generator.choice(["+", "-", "*", "*", "/", "sqrt", "sqrt", "root", "exp", "log", "sin", "cos"]):
        case "+":
            return a + b, x + y
        case "-":
            return a - b, x - y
        case "/" if abs(y) > 1e-9:
            return a / b, x / y
        case "sqrt" | "log" as name if abs(x) > 1e-9:
            return functions.apply(name, abs(a)), getattr(mpmath, name)(abs(x))
        case "root" if x > 1e-9:
            return functions.apply("^", a, mpq(-4, 3)), 1 / mpmath.cbrt(x) ** 4
        case "exp" | "sin" | "cos" as name if abs(x) < 9:
            return functions.apply(name, a), getattr(mpmath, name)(x)
    return a * b, x * y


@pytest.mark.slow
@mpmath.workprec(400)
def test_random_expressions_match_mpmath_and_read_back():
    generator = random.Random(4)
    for _ in range(400):
        value, expected = random_pair(generator, 4)
        lower, upper = value.enclosure(200) if isinstance(value, Real) else (value, value)
        assert 0 <= upper - lower <= mpq(1, 2**200)
        assert abs(mpmath.mpf(int(lower.numerator)) / int(lower.denominator) - expected) < 2.0**-190
        assert abs(constant(str(value)) - value + 1) < 1 + mpq(1, 2**100)
        assert abs(constant(str(value)) - value - 1) < 1 + mpq(1, 2**100)
        copy = pickle.loads(pickle.dumps(value))
        assert (copy, hash(copy), str(copy)) == (value, hash(value), str(value))


@pytest.mark.parametrize("text", ["sqrt(6)", "-2*sqrt(2)/3 + 1", "pi/4", "root(2, 3)^2", "cos(2*pi/7)", "exp(1)*pi^2"])
def test_simple_numbers_print_as_written(text):
    assert str(constant(text)) == text


def test_operands_of_each_kind_on_either_side():
    root = constant("sqrt(2)")
    for one in (1, mpq(1), mpq(1).numerator, Fraction(1)):
        assert one < root and root > one and one <= root and not one >= root and one != root
        assert (one + root) * (root - one) == (one - root) * (-one - root) == 1
        assert one / root == one * root / (2 * one)
    assert (abs(-root), floor(-root), root**2, float(root)) == (root, -2, 2, 2**0.5)
    with pytest.raises(TypeError):
        root + 0.5


def test_equal_algebraic_numbers_share_a_hash():
    assert len({constant("sqrt(3 + 2*sqrt(2))"), constant("1 + sqrt(2)"), constant("1/(sqrt(2) - 1)")}) == 1


@pytest.mark.parametrize("text", ["sqrt(2)", "sqrt(5 + 2*sqrt(6))", "pi", "sin(1)", "cos(pi/7)"])
def test_very_close_numbers_are_told_apart(text):
    value = constant(text)
    lower, upper = value.enclosure(5000)
    assert lower < value < upper
    assert value != value + mpq(1, 2**5000)


@pytest.mark.slow
def test_disguised_algebraic_ties_are_found_and_near_ties_are_not():
    generator = random.Random(7)
    pool = [*map(constant, ["sqrt(2)", "root(3/5, 3)", "sqrt(1/7 + sqrt(2))", "cos(pi/7)", "sin(pi/5)", "1"])]
    pool.append(polynomial_root([-1, -1, 0, 3], mpq(0), mpq(2)))
    for _ in range(60):
        a, b, c = (generator.choice(pool) * mpq(generator.randint(1, 9), generator.randint(1, 9)) for _ in range(3))
        value, nudge = (a - b) / (c + 1), mpq(1, 10 ** generator.randint(1, 900))
        assert functions.apply("root", value**3, mpq(3)) - value == mpq(0)
        assert functions.apply("sqrt", value * value + nudge) > abs(value)


def test_a_near_miss_is_not_zero():
    assert constant("sqrt(5 + 2*sqrt(6) + 1/10^900) - sqrt(2) - sqrt(3)") > 0
    assert isinstance(constant("sqrt(10^900 + 1)"), Real)


def test_an_undecided_comparison_raises_but_equality_does_not():
    hidden = constant(HIDDEN_ZERO)
    assert hidden != 0 and hidden < mpq(1, 10**100) and hash(hidden) == hash(constant(HIDDEN_ZERO))
    for attempt in (lambda: hidden > 0, lambda: 1 / hidden, lambda: abs(hidden)):
        with pytest.raises(UndecidedError, match="cannot tell whether"):
            attempt()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sqrt(1 - sqrt(2))", "negative"),
        ("root(-1, 4)", "negative"),
        ("root(2, 1/2)", "k must be"),
        ("root(2, 0)", "k must be"),
        ("(-8)^(1/3)", "negative"),
        ("log(pi - pi)", "above 0"),
        ("0^(-pi)", "division by zero"),
        ("pi/sin(pi)", "division by zero"),
        ("exp(exp(100))", "limit"),
        ("pi^(10^9)", "limit"),
        ("2^(10^9 + 1/2)", "limit"),
        ("exp(-600000)^1000", "limit"),
        ("((pi^1000)^1000)^1000", "limit"),
        ("pi^pi^pi^pi", "limit"),
    ],
)
def test_bad_constants(text, cause):
    with pytest.raises(InputError, match=cause):
        constant(text)


@pytest.mark.slow
def test_deep_numbers_neither_blow_up_nor_recurse():
    weights = [constant(f"sqrt({p}) - {isqrt}") for p, isqrt in [(2, 1), (3, 1), (5, 2), (7, 2), (11, 3), (13, 3)]]
    value, estimate, tower = mpq(1), 1.0, mpq(1)
    for step in range(1200):
        weight = weights[step % 6] + constant("pi") / 100
        value, estimate = value * weight + 1, estimate * float(weight) + 1
        tower = functions.apply("sqrt", tower + 1)
    assert float(value) == pytest.approx(estimate)
    assert float(tower * tower - tower) == pytest.approx(1)
    assert pickle.loads(pickle.dumps((value, tower))) == (value, tower)
    assert str(value)


@pytest.mark.slow
def test_a_converging_chain_of_constants():
    assert float(constant("1/(1 + " * 1500 + "pi" + ")" * 1500)) == pytest.approx((5**0.5 - 1) / 2)


def test_screening_keeps_every_tie():
    circle = [(constant(f"sin({k})"), constant(f"cos({k})")) for k in range(1, 8)]
    assert possibly_best(circle[3], circle[:3] + circle[4:]) == [2, 3]
    assert possibly_best(circle[3], []) == []


def test_long_sums_still_cancel():
    long, other = sum(constant(f"sin({k})") for k in range(1, 50)), constant("pi + sqrt(2)")
    assert (long + 1) * other - long * other - other == 0


@pytest.mark.parametrize(
    ("text", "polynomial"),
    [
        ("sqrt(2)/3", (-2, 0, 9)),
        ("sqrt(2) + sqrt(3)", (1, 0, -10, 0, 1)),
        ("sqrt(3 + 2*sqrt(2))", (-1, -2, 1)),
        ("cos(2*pi/7)", (-1, -4, 4, 8)),
        ("pi", None),
        ("root(2, 10^9)", None),
    ],
)
def test_minimal_polynomials(text, polynomial):
    assert constant(text).minimal_polynomial() == polynomial


def test_roots_of_polynomials():
    assert polynomial_root([2, -2, -1, 1], mpq(1, 2), mpq(5, 4)) == 1
    assert polynomial_root([2, -2, -1, 1], mpq(-2), mpq(0)) == constant("-sqrt(2)")
    assert str(polynomial_root([-2, 0, 0, 0, 1], mpq(-2), mpq(0))) == "-root(2, 4)"
    assert polynomial_root([-1, -4, 4, 8], mpq(-1, 2), mpq(0)) == constant("cos(4*pi/7)")
    root = polynomial_root([-1, -1, 0, 0, 0, 1], mpq(1), mpq(2))
    assert root**5 - root == 1 and (root + 1) / (root + 1) == 1
    assert str(root).startswith("(the root of x^5 - x - 1 near 1.1673")
    with pytest.raises(InputError, match="2 isolated zeros"):
        polynomial_root([-2, 0, 1], mpq(-2), mpq(2))


def test_a_prime_in_disguise_is_not_taken_for_an_irrational():
    assert functions.apply("prime", constant("pi")) == 0
    with pytest.raises(UndecidedError):
        functions.apply("prime", constant(f"3 + {HIDDEN_ZERO}"))
