"""What cvc5 is asked means what the terms mean."""

from random import Random

import cvc5
import pytest
from gmpy2 import mpq

from support.random_terms import P, X, Z, as_term, random_number, random_point, random_truth
from uhatsmt.checker import clauses, queries
from uhatsmt.checker.columns import ONE, ZERO, I, J, N, at, call, letter
from uhatsmt.checker.proof import Step, UnprovedLemmaError, check_step
from uhatsmt.checker.terms import FALSE, TRUE, all_of, choice, equal, implies, remainder
from uhatsmt.errors import UndecidedError

Y = letter("y")


@pytest.fixture(autouse=True)
def no_clauses(monkeypatch):
    monkeypatch.setattr(clauses, "follows", lambda *_: False)


@pytest.mark.parametrize("kind", [random_number, random_truth])
@pytest.mark.parametrize("is_linear", [False, True])
def test_at_a_point_terms_can_have_their_values(kind, is_linear):
    """Otherwise true facts would imply anything."""
    rng = Random(0)
    for _ in range(3):
        point, pairs = random_point(rng), [kind(rng, 2) for _ in range(25)]
        facts = [equal(name, as_term(value)) for name, value in point.items()]
        facts += [equal(term, as_term(value(point))) for term, value in pairs]
        assert queries._answer(queries.script(facts, FALSE, is_linear)) == "sat"


@pytest.mark.parametrize(
    ("facts", "claim", "answer"),
    [
        ([], TRUE, "unsat"),
        ([TRUE], P, "sat"),
        ([X * mpq(-2, 3) > 1, P], choice(P, X, I) < mpq(-3, 2), "unsat"),
        ([X * mpq(-2, 3) > 1], mpq(-8, 5) > X, "sat"),
        ([I > 0], I >= 1, "unsat"),
        ([X > 0], X >= 1, "sat"),
        ([equal(I, N)], equal(Y, at(Y, N)), "unsat"),
        ([equal(I, X)], equal(call("sin", I), call("sin", X)), "unsat"),
        ([], equal(Y, letter("z")), "sat"),
        ([], equal(Y, at(Y, J)), "sat"),
        ([], remainder(I, 3) < 3, "unsat"),
        ([], remainder(I, 3) < 2, "sat"),
        ([], X * X >= 0, "unsat"),
        ([], X * X > 0, "sat"),
        ([equal(X, I)], equal(X * Z * Z, X * Z), "sat"),
        ([], all_of([implies(equal(X, ZERO), X < ONE), X < 1]), "sat"),
    ],
)
def test_a_claim_follows_just_if_it_is_true(facts, claim, answer):
    assert queries.ask(facts, claim) == answer


def test_products_are_first_an_unknown_function():
    assert queries._answer(queries.script([], X * X >= 0, linear=True)) == "sat"
    assert queries._answer(queries.script([equal(I, J)], equal(I * I, J * J), linear=True)) == "unsat"


@pytest.mark.parametrize(("answer", "error"), [("sat", UnprovedLemmaError), ("unknown", UndecidedError)])
def test_only_unsat_accepts_a_lemma(answer, error, monkeypatch):
    monkeypatch.setattr(queries, "_answer", lambda _: answer)
    with pytest.raises(error, match="the lemma 'one'"):
        check_step(Step("one", X * X >= 0, []))


def test_when_cvc5_gives_up_nothing_is_known(monkeypatch):
    monkeypatch.setitem(queries._OPTIONS, "rlimit-per", "1")
    assert queries.ask([X > Y, Y > 1], X > 0) == "unknown"


def test_cvc5_checks_the_steps_of_its_proof(monkeypatch):
    """With check-proofs alone, it skips steps such as these."""
    solvers, make = [], cvc5.Solver
    monkeypatch.setattr(cvc5, "Solver", lambda manager: solvers.append(make(manager)) or solvers[-1])
    monkeypatch.setitem(queries._OPTIONS, "stats-internal", "true")
    x, y = letter("x"), letter("y")
    assert queries._answer(queries.script([x > y, y > 1], x > 0)) == "unsat"
    checked = solvers[0].getStatistics()["ProofCheckerStatistics::ruleChecks"]["value"]
    assert {"EQ_RESOLVE", "ARITH_SUM_UB"} <= checked.keys()
    assert not [rule for rule in solvers[0].getStatistics()["finalProof::ruleCount"]["value"] if "TRUST" in rule]
