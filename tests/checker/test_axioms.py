"""Each axiom is true of its function at all integers, and says what the format promises."""

from itertools import product

import pytest
from gmpy2 import mpq

from support.checker_terms import Valuation
from support.random_terms import P, X
from uhatsmt.checker import columns
from uhatsmt.checker.clauses import follows
from uhatsmt.checker.columns import (
    ONE,
    ZERO,
    I,
    J,
    N,
    arbitrary,
    at,
    axiom,
    best,
    call,
    column,
    constant,
    found,
    irrational,
    letter,
    pick,
    power,
    running_sum,
    state,
    symbol,
    system,
)
from uhatsmt.checker.queries import ask
from uhatsmt.checker.terms import TRUE, RejectedError, Sort, choice, equal, implies, number, substitute, variable
from uhatsmt.exact import functions
from uhatsmt.languages.language import Signature

SIGNATURE = Signature.over("abc")
HERE, THERE = symbol(3), at(symbol(3), J)
S, T = variable("s", Sort.INT), variable("t", Sort.INT)
PAIR = system([S, T, P], [ONE, number(2), TRUE], [T + THERE, choice(P, S * 2, T - I), ~P])
HALF = I * mpq(1, 2)

FUNCTIONS = {
    "length": N,
    "symbol": HERE,
    "column": column(HERE * 2 - THERE + I),
    "truth": column(HERE > THERE),
    "leftmost": best(ONE, N, TRUE, THERE * (HERE - 1), True),
    "rightmost": best(I - 1, N - 1, THERE > 0, -THERE, False),
    "least": best(ZERO, I, equal(THERE, HERE), ZERO, True),
    "state": state(PAIR, 0),
    "other state": state(PAIR, 1),
    "power": power(mpq(3, 2), I),
    "quotient": call("/", I, J),
    "root": call("sqrt", I * I * J * J * (J - 1) * (J - 1) * choice(I < 0, -ONE, ONE)),
    "sign": call("^", -ONE, I),
    "prime": call("prime", I),
    "round": call("round", I * mpq(1, 4) + J * mpq(1, 2)),
}


def valuation(string):
    return Valuation(SIGNATURE, SIGNATURE.spell(string))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_it_is_true_at_all_integers(name):
    """The arguments are exchanged and moved, as a mistake in substituting them would otherwise go unseen."""
    facts = [axiom(FUNCTIONS[name], J), axiom(substitute(FUNCTIONS[name], {I: J + 1, J: I - 1}), I)]
    for value in map(valuation, ["a", "bcbc", "caab"]):
        for i, j in product(range(-1, 5), repeat=2):
            assert all(value(fact, {I: mpq(i), J: mpq(j)}) for fact in facts), (i, j)


@pytest.mark.parametrize("function", ["sin", "cos", "exp", "log", "sqrt"])
def test_what_is_known_of_an_irrational_function_is_true(function):
    fact, value = axiom(call(function, HALF)), valuation("a")
    assert all(value(fact, {I: mpq(i)}) for i in (-6, -3, -1, 0, 1, 3, 8))
    assert value(axiom(call(function, number(2))))


HEAD, LAST = (best(ONE, N, TRUE, THERE, leftmost) for leftmost in (True, False))


def test_an_undefined_call_has_no_value():
    assert axiom(call("/", ONE, ZERO)) is axiom(call("log", ZERO)) is TRUE


ROOT, POWER, TOTAL = call("sqrt", X), power(mpq(2), I), running_sum(THERE)
CONSTANT = irrational("c", mpq(1), mpq(2))
IS_TIED = (I >= 1) & (I <= N) & equal(HERE, at(HERE, HEAD)) & equal(HERE, at(HERE, LAST))

# The terms of an axiom, a claim that follows from it, and one that is a little stronger and does not.
STRENGTHS = {
    "length": ([N], N >= 1, N >= 2),
    "least symbol": ([HERE], HERE >= 0, HERE >= 1),
    "last symbol": ([HERE], HERE <= 2, HERE <= 1),
    "column": ([column(HERE + 1)], equal(column(HERE + 1), HERE + 1), column(HERE + 1) > 1),
    "eligible": ([HEAD, ONE], implies(N >= 1, (HEAD >= 1) & (HEAD <= N)), HEAD >= 1),
    "score": ([HEAD, N], implies(N >= 1, at(HERE, HEAD) >= at(HERE, N)), at(HERE, HEAD) >= at(HERE, N)),
    "leftmost": ([HEAD, I], implies(IS_TIED, HEAD <= I), implies(IS_TIED, HEAD < I)),
    "rightmost": ([LAST, I], implies(IS_TIED, LAST >= I), implies(IS_TIED, LAST > I)),
    "start": ([TOTAL], implies(J <= 0, equal(TOTAL, ZERO)), implies(J <= 1, equal(TOTAL, ZERO))),
    "positive power": ([POWER], POWER > 0, POWER >= 1),
    "first power": ([POWER], implies(equal(I, ZERO), equal(POWER, ONE)), equal(POWER, ONE)),
    "larger power": ([POWER, J], *[implies(order, at(POWER, J) >= POWER * 2) for order in (I < J, I <= J)]),
    "next power": ([POWER, J], *[implies(o, equal(at(POWER, J), POWER * 2)) for o in (equal(I + 1, J), I < J)]),
    "low bound": ([CONSTANT], CONSTANT >= 1, CONSTANT > 1),
    "high bound": ([CONSTANT], CONSTANT <= 2, CONSTANT < 2),
    "root": ([ROOT], implies(X >= 0, (ROOT >= 0) & equal(ROOT * ROOT, X)), implies(X >= 0, ROOT > 0)),
    "quotient": ([Q := call("/", X, I)], equal(I, ZERO) | equal(Q * I, X), equal(Q * I, X)),
    "least sine": ([SINE := call("sin", X)], SINE >= -1, SINE > -1),
    "largest cosine": ([COSINE := call("cos", X)], COSINE <= 1, COSINE < 1),
    "exponential": ([EXPONENTIAL := call("exp", X)], EXPONENTIAL > 0, EXPONENTIAL >= 1),
    "round": ([NEAR := call("round", X)], (NEAR - X) * 2 <= 1, (NEAR - X) * 2 < 1),
    "round up": ([NEAR], (X - NEAR) * 2 <= 1, (X - NEAR) * 2 < 1),
    "prime": ([PRIME := call("prime", X)], equal(PRIME, ZERO) | equal(PRIME, ONE), equal(PRIME, ZERO)),
    "rational value": ([REST := call("%", number(7), number(4))], equal(REST, number(3)), REST < 3),
    "irrational value": ([PI := call("pi")], (mpq(314, 100) < PI) & (mpq(315, 100) > PI), mpq(22, 7) < PI),
}


@pytest.mark.parametrize("name", STRENGTHS)
def test_it_says_this_much_and_no_more(name):
    operands, claim, stronger = STRENGTHS[name]
    assert follows([axiom(*operands)], claim) and not follows([axiom(*operands)], stronger)


def test_what_is_made_of_functions_has_its_value():
    head, value = best(I + 1, N, THERE > 0, THERE, False), valuation("cbcba")
    made = [found(head), pick(head, J * 10 + I, -ONE), substitute(TOTAL, {J: I}), columns.IN_WORD]
    rows = [[value(term, {I: mpq(i)}) for term in made] for i in (0, 1, 3, 5, 6)]
    assert rows[:4] == [[True, 30, 0, False], [True, 31, 2, True], [True, 43, 5, True], [False, -1, 6, True]]
    assert rows[4][3] is False


@pytest.mark.parametrize(("value", "nearest"), [(mpq(1, 2), 0), (mpq(3, 2), 2), (mpq(5, 2), 2), (mpq(4, 3), 1)])
def test_rounding_gives_a_whole_number_and_at_a_half_an_even_one(value, nearest):
    rounded = call("round", X + 2)
    assert ask([axiom(rounded), equal(X + 2, number(value))], equal(rounded, number(nearest))) == "unsat"


def test_a_value_that_need_not_be_whole_is_not_rounded():
    for term in (call("exp", I), irrational("c", mpq(0), mpq(1)), power(mpq(2), I), letter("x"), arbitrary("a")):
        assert not follows([term > 0], term >= 1)


def test_the_growth_axiom_leads_from_one_position_to_the_next():
    head = best(ONE, I, THERE > 0, ZERO, True)
    claim = implies((N >= 1) & at(found(head), N - 1), at(found(head), N))
    assert follows([axiom(at(head, N), TRUE)], claim)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("square", [mpq(2), mpq(1, 2)])
def test_a_constant_lies_where_its_number_does(square, sign):
    root = functions.apply("sqrt", square) * sign
    assert constant(root) is call("sqrt", number(square)) * sign
    term = constant(root + 3)
    assert term.low < root + 3 < term.high < term.low + mpq(1, 10**9)


def test_two_numbers_never_get_one_term(monkeypatch):
    monkeypatch.setattr(columns, "irrational", lambda *_: CONSTANT)
    monkeypatch.setattr(columns, "_constants", {})
    one, other = (functions.apply("sin", mpq(k)) for k in (1, 2))
    assert constant(one) is constant(one)
    with pytest.raises(RejectedError, match="the same text"):
        constant(other)


@pytest.mark.parametrize(
    ("function", "operands", "cause"),
    [
        (column, [PAIR], "must have values"),
        (column, [X + I], "no variables but i and j"),
        (column, [at(letter("x"), S)], "no variables but i and j"),
        (best, [HALF, N, TRUE, ZERO, True], "sort Int"),
        (best, [ONE, HALF, TRUE, ZERO, True], "sort Int"),
        (best, [ONE, N, ONE, ZERO, True], "sort Bool"),
        (best, [ONE, N, TRUE, TRUE, True], "sort Real"),
        (best, [J, N, TRUE, ZERO, True], "ends of a search"),
        (best, [ONE, J, TRUE, ZERO, True], "ends of a search"),
        (best, [S, N, TRUE, ZERO, True], "no variables but i and j"),
        (best, [ONE, S, TRUE, ZERO, True], "no variables but i and j"),
        (best, [ONE, N, P, ZERO, True], "no variables but i and j"),
        (best, [ONE, N, TRUE, X, True], "no variables but i and j"),
        (system, [[S, S], [ZERO, ONE], [S, S]], "a variable of its own"),
        (system, [[I], [ZERO], [ONE]], "a variable of its own"),
        (system, [[J], [ZERO], [ONE]], "a variable of its own"),
        (system, [[S], [], []], "a variable of its own"),
        (system, [[S], [ZERO], []], "a variable of its own"),
        (system, [[S], [number(mpq(1, 2))], [S]], "sort Int"),
        (system, [[S], [ZERO], [HALF]], "sort Int"),
        (system, [[N], [ZERO], [ONE]], "needs a variable"),
        (system, [[S], [I], [ONE]], "a start without any"),
        (state, [system([S], [ZERO], [T]), 0], "no variables but i and j"),
        (state, [PAIR, 3], "no such state"),
        (state, [PAIR, -1], "no such state"),
        (state, [N, 0], "no such state"),
        (symbol, [0], "cannot be empty"),
        (call, ["sqrt", P], "sort Real"),
        (call, ["sqrt", X, X], "no such function"),
        (call, ["__import__('os')"], "no such function"),
        (power, [mpq(2), X], "sort Int"),
        (power, [mpq(1), I], "must exceed 1"),
        (irrational, ["c", mpq(2), mpq(1)], "wrong order"),
        (axiom, [HEAD, HALF], "sort Int"),
        (axiom, [N, TRUE], "sort Int"),
        (axiom, [letter("x")], "has no axiom"),
    ],
)
def test_no_definition_can_be_inconsistent(function, operands, cause):
    with pytest.raises(RejectedError, match=cause):
        function(*operands)


def test_the_least_definitions_are_allowed():
    assert follows([axiom(symbol(1))], equal(symbol(1), ZERO))
    assert follows([axiom(point := irrational("c", mpq(1), mpq(1)))], equal(point, ONE))
