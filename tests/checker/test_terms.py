"""Building a term keeps its value, and checks the sorts of its operands."""

from random import Random

import pytest
from gmpy2 import mpq

from support.checker_terms import Valuation
from support.random_terms import P, Q, X, Z, as_term, random_number, random_point, random_truth
from uhatsmt.checker import terms
from uhatsmt.checker.columns import ONE, ZERO, I, J, N, letter, system
from uhatsmt.checker.terms import FALSE, TRUE, RejectedError, Sort, choice, equal, number, remainder, substitute
from uhatsmt.languages.language import Signature

SIGNATURE = Signature.over("a")
SYSTEM = system([], [], [])


@pytest.mark.parametrize("kind", [random_number, random_truth])
@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_term_has_the_value_of_what_it_was_built_from(kind, depth):
    rng, value = Random(depth), Valuation(SIGNATURE, SIGNATURE.spell("a"))
    for _ in range(100):
        (term, expected), point = kind(rng, depth), random_point(rng)
        assert value(term, point) == expected(point)
        assert substitute(term, {name: as_term(each) for name, each in point.items()}) is as_term(expected(point))
        assert term.sort is not Sort.INT or expected(point).denominator == 1


def test_substitution_replaces_all_variables_at_once():
    assert substitute(I - J * 2 + X, {I: J, J: I, X: X}) is J - I * 2 + X


def test_equal_forms_are_one_term():
    """A lemma must claim the very term that the statement has."""
    pairs = [
        ((X + 1) * (Z - 2), Z * X + Z - X * 2 - 2),
        (X * (Z * I), (I * X) * Z),
        (X + Z - Z, X),
        (P & Q & TRUE, TRUE & (Q & P)),
        (P & P, P),
        (P & ~P, FALSE),
        (P & FALSE, FALSE),
        (~~P, P),
        (equal(P, P), TRUE),
        (choice(P, X, X), X),
        (choice(~P, X, Z), choice(P, Z, X)),
        (choice(P, TRUE, FALSE), P),
        (choice(P, FALSE, TRUE), ~P),
        (remainder(number(-7), 3), number(2)),
    ]
    assert [k for k, (one, other) in enumerate(pairs) if one is not other] == []


def test_only_what_is_always_whole_is_an_integer():
    whole = [I * J, I * 2 - 1, choice(X > 0, I, ONE), remainder(I, 1), ZERO]
    others = [I * X, I * mpq(1, 2), I + mpq(1, 2), I + X, choice(P, I, X), choice(P, X, I), letter("x")]
    assert {term.sort for term in whole} == {Sort.INT} and {term.sort for term in others} == {Sort.REAL}


@pytest.mark.parametrize(
    ("function", "operands"),
    [
        (terms.Term.__invert__, [X]),
        (terms.Term.__add__, [P, X]),
        (terms.product, [X, P]),
        (terms.all_of, [[P, I]]),
        (terms.positive, [P]),
        (terms.zero, [P]),
        (remainder, [X, 2]),
        (equal, [P, X]),
        (equal, [X, P]),
        (choice, [X, P, Q]),
        (choice, [P, Q, X]),
        (choice, [P, X, Q]),
        (choice, [P, SYSTEM, X]),
        (substitute, [I, {I: X}]),
        (substitute, [P, {P: I}]),
        (substitute, [X, {X: P}]),
    ],
)
def test_an_operand_of_another_sort_is_rejected(function, operands):
    with pytest.raises(RejectedError, match="expected a term of sort"):
        function(*operands)


def test_only_a_variable_is_replaced():
    with pytest.raises(RejectedError, match="only a variable"):
        substitute(N, {N: ONE})


def test_a_system_is_no_operation():
    with pytest.raises(RejectedError, match="no operands"):
        terms.rebuild(SYSTEM, [])


def test_python_cannot_branch_on_a_term():
    with pytest.raises(TypeError, match="no truth value"):
        bool(X > 0)
