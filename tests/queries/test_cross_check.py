from dataclasses import dataclass

import pytest
from gmpy2 import mpq

import uhatsmt
from support.paths import ENCODINGS
from uhatsmt.decide.cross_check import second_opinion
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import InputError, InternalError
from uhatsmt.evidence.question import Relation
from uhatsmt.evidence.verdicts import Holds, Refuted, Witness
from uhatsmt.exact.numbers import size
from uhatsmt.languages.word import Word
from uhatsmt.queries.compare import pose

SOLVERS = pytest.mark.parametrize("solver", [True, "z3"])


@dataclass
class Script:
    text: str

    def script(self):
        return self.text


def opinion(formula, verdict, solver=True, **options):
    """On the verdict, right or wrong, that the formula is empty."""
    return second_opinion(pose(Relation.EMPTY, [formula]), verdict, Settings(cross_check=solver, **options))


@pytest.mark.slow_after(1)
@SOLVERS
def test_confirms_the_proved_lengths_and_the_witness(solver):
    verdict = uhatsmt.equivalent(ENCODINGS / "double.uhat", ENCODINGS / "double.ltl", cross_check=solver, jobs=2)
    assert (verdict.lengths, verdict.confirmed) == ((1, 2), (1, 2, 3))


@SOLVERS
def test_catches_a_wrong_proof(solver):
    with pytest.raises(InternalError, match=r"disagrees: \w+ finds the counterexample .* at length 2"):
        opinion("x[1] > x", Holds((1, 2)), solver)


@SOLVERS
def test_catches_a_wrong_witness(solver):
    with pytest.raises(InternalError, match="is no counterexample"):
        opinion("x > 1", Refuted(Witness(Word.of(("x",), [[mpq(1)]]), (True,))), solver)


def test_a_disagreement_exits_4(cli, monkeypatch):
    monkeypatch.setattr("uhatsmt.decide.asking.settle", lambda *_: Holds((1,)))
    assert [cli("empty", "x > 0", "-n", 1, *flags).status for flags in ([], ["--cross-check"])] == [0, 4]


@SOLVERS
def test_an_irrational_model_contradicts_only_over_the_reals(solver):
    assert opinion("x*x = 2", Holds((1,)), solver).confirmed == ()
    with pytest.raises(InternalError, match="irrational"):
        opinion("x*x = 2", Holds((1,)), solver, over="reals")


def test_an_enclosed_constant_contradicts_nothing():
    assert opinion("x = pi", Holds((1,))).confirmed == ()
    assert opinion("x > pi & x < 3", Holds((1,))).confirmed == (1,)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("value", ["1", "-15", "1/15", "7/3", "-3/7", "16"])
def test_the_size_bound_is_exact(value):
    bound = size(mpq(value))
    assert opinion(f"x = {value}", Holds((1,)), size=bound - 1).confirmed == (1,)
    with pytest.raises(InternalError):
        opinion(f"x = {value}", Holds((1,)), size=bound)


def test_a_model_beyond_a_large_size_bound_contradicts_nothing():
    assert opinion("x = 2^40", Holds((1,)), size=20).confirmed == ()


@pytest.mark.slow
@SOLVERS
def test_every_step_of_a_proof_is_checked(solver):
    def proved(*steps):
        checks = "".join(f"(push 1)(assert {step})(check-sat)(pop 1)" for step in steps)
        return opinion("false", Holds("all", proof=Script(f"(set-logic QF_LRA)(declare-const a Real){checks}")), solver)

    assert proved("(< a a)", "(> a a)").confirmed == "all"
    assert proved().confirmed == tuple(range(1, 9))
    with pytest.raises(InternalError, match="step 2"):
        proved("(< a a)", "(> a 0.0)")


@pytest.mark.slow
@SOLVERS
def test_confirms_a_real_proof_for_all_lengths(solver):
    assert uhatsmt.subset("G(x > 1)", "G(x > 0)", "all", cross_check=solver).confirmed == "all"


@pytest.mark.slow_after(1)
@SOLVERS
def test_a_wrong_step_after_a_reset_is_caught(solver):
    steps = [f"(set-logic QF_LRA)(declare-const a Real)(assert {step})(check-sat)" for step in ("(< a a)", "(> a 0.0)")]
    with pytest.raises(InternalError, match="step 2"):
        opinion("false", Holds("all", proof=Script("(reset)".join(steps))), solver)


def test_a_counterexample_may_have_many_digits():
    with pytest.raises(InternalError, match="finds the counterexample"):
        opinion("3*x = -10^5000", Holds((1,)))


def test_nothing_is_confirmed_without_time():
    assert opinion("false", Holds((1,)), timeout=1e-9).confirmed == ()


def test_an_unknown_solver_is_bad_input():
    with pytest.raises(InputError, match="the installed ones are cvc5"):
        opinion("false", Holds((1,)), "oracle")
