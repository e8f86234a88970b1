"""The axiom that follows a search from one position to the next."""

from itertools import product

import pytest

from support.checker_terms import Valuation
from uhatsmt.checker.columns import ONE, ZERO, I, J, N, at, axiom, best, found, symbol
from uhatsmt.checker.queries import ask
from uhatsmt.checker.terms import TRUE, RejectedError, equal, number, substitute
from uhatsmt.languages.language import Signature

SIGNATURE = Signature.over("abc")
LETTER = at(symbol(3), J)
RANGES = [(ONE, I), (ZERO, I - 1), (number(2), I + 1), (I, N), (I + 1, N + 1), (I - 2, N - 1)]


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("leftmost", [False, True])
@pytest.mark.parametrize(("low", "high"), RANGES)
def test_it_is_true_at_every_integer(low, high, leftmost):
    searches = [(TRUE, ZERO), (LETTER > 0, ZERO), (TRUE, LETTER), (~equal(LETTER, ONE), -LETTER)]
    tests = [TRUE, LETTER > 1, J > 2]
    heads = [at(best(low, high, *search, leftmost), I + leftmost) for search in searches]
    facts = [axiom(head, test) for head in heads for test in tests]
    for string in [*product("abc", repeat=3), "a", "bbcab"]:
        value = Valuation(SIGNATURE, SIGNATURE.spell(list(string)))
        assert all(value(fact, {I: position}) for fact in facts for position in range(-3, len(string) + 4)), string


@pytest.mark.parametrize(
    ("low", "high", "among", "score"),
    [
        (ONE, N, TRUE, LETTER),
        (I - 2, I, TRUE, LETTER),
        (ONE, I * 2, TRUE, LETTER),
        (ONE, N - I, TRUE, LETTER),
        (I * -1, N, TRUE, LETTER),
        (ONE, I, equal(LETTER, symbol(3)), ZERO),
        (ONE, I, TRUE, LETTER * symbol(3)),
    ],
)
def test_no_other_search_has_it(low, high, among, score):
    with pytest.raises(RejectedError, match="range grows"):
        axiom(best(low, high, among, score, True), TRUE)


@pytest.mark.parametrize(("leftmost", "answer"), [(False, "unsat"), (True, "sat")])
def test_only_the_nearest_tie_rule_picks_the_new_position(leftmost, answer):
    head, test = best(ONE, I, TRUE, ZERO, leftmost), LETTER > 0
    claim = equal(found(head) & substitute(test, {J: head}), (I >= 1) & substitute(test, {J: I}))
    assert ask([axiom(head, test)], claim) == answer


def test_the_test_cannot_depend_on_the_asking_position():
    with pytest.raises(RejectedError, match="nothing else may depend on i"):
        axiom(best(ONE, I, TRUE, ZERO, True), J > I - 2)
