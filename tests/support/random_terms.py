"""Random terms of the checker, each with a Python function that gives its value and does not use the term."""

import operator

from gmpy2 import mpq

from uhatsmt.checker import terms
from uhatsmt.checker.columns import I, J
from uhatsmt.checker.terms import Sort, number, truth, variable

P, Q = (variable(name, Sort.BOOL) for name in "pq")
X, Z = (variable(name, Sort.REAL) for name in "xz")
_NUMERALS = [mpq(value) for value in (0, 0, 1, 1, -1, 2, -3, "1/2", "-2/3")]
_ORDERS = [operator.lt, operator.le, operator.gt, operator.ge]


def random_point(rng):
    integers = {name: mpq(rng.randint(-2, 3)) for name in (I, J)}
    return integers | {name: rng.choice(_NUMERALS) for name in (X, Z)} | {name: rng.random() < 0.5 for name in (P, Q)}


def as_term(value):
    return truth(value) if isinstance(value, bool) else number(value)


def _leaf(rng, names, constants):
    if rng.random() < 0.3:
        value = rng.choice(constants)
        return as_term(value), lambda _: value
    name = rng.choice(names)
    return name, lambda point: point[name]


def _applied(build, compute, *operands):
    return build(*[term for term, _ in operands]), lambda point: compute(*[value(point) for _, value in operands])


def _chosen(test, then, otherwise):
    return _applied(terms.choice, lambda c, a, b: a if c else b, test, then, otherwise)


def random_number(rng, depth):
    if depth == 0:
        return _leaf(rng, [I, J, X, Z], _NUMERALS)
    one, other, numeral = random_number(rng, depth - 1), random_number(rng, rng.randrange(depth)), rng.choice(_NUMERALS)
    match rng.randrange(7):
        case 0:
            return _chosen(random_truth(rng, depth - 1), one, other)
        case 1:
            return _applied(terms.indicator, mpq, random_truth(rng, depth - 1))
        case 2 if one[0].sort is Sort.INT:
            modulus = rng.randint(1, 4)
            return _applied(lambda a: terms.remainder(a, modulus), lambda a: a % modulus, one)
        case 3:
            function = rng.choice([operator.neg, lambda a: a * numeral, lambda a: a + numeral])
            return _applied(function, function, one)
    function = rng.choice([operator.add, operator.sub, operator.mul])
    return _applied(function, function, one, other)


def random_truth(rng, depth):
    if depth == 0:
        return _leaf(rng, [P, Q], [False, True])
    if rng.random() < 0.5:
        pairs = [(terms.equal, operator.eq), *zip(_ORDERS, _ORDERS, strict=True)]
        return _applied(*rng.choice(pairs), random_number(rng, depth - 1), random_number(rng, rng.randrange(depth)))
    one, other = random_truth(rng, depth - 1), random_truth(rng, rng.randrange(depth))
    match rng.randrange(6):
        case 0:
            return _chosen(random_truth(rng, depth - 1), one, other)
        case 1:
            return _applied(operator.invert, operator.not_, one)
    pairs = [(operator.and_,) * 2, (operator.or_,) * 2, (terms.implies, operator.le), (terms.equal, operator.eq)]
    return _applied(*rng.choice(pairs), one, other)
