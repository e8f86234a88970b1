"""What becomes of a "holds" when its certificate is cheap, dear, impossible or wrong."""

import json
from dataclasses import dataclass

import pytest

import uhatsmt
from support.claims import write_claims
from support.models import model
from support.paths import ROOT
from uhatsmt.certifying import writing
from uhatsmt.certifying.lemmas import Lemma
from uhatsmt.decide import asking, certification, proofs
from uhatsmt.decide.findings import Proved
from uhatsmt.decide.ledger import Ledger
from uhatsmt.decide.lemmas import deciding
from uhatsmt.decide.strings.argument import FiniteState
from uhatsmt.decide.unrolled import solving
from uhatsmt.errors import InternalError, UndecidedError
from uhatsmt.processes.workers import Budget

pytestmark = pytest.mark.certifies

QUERY = ("G(x > 1)", "G(x > 0)")
CERTIFIED = "\n  certified: the checker accepts its certificate"


@pytest.fixture(autouse=True)
def a_slow_machine_changes_nothing(monkeypatch):
    monkeypatch.setattr(proofs, "LEAST_WORK", 50)


@pytest.fixture
def searches(monkeypatch):
    """The statements for which a certificate was sought."""
    asked, seek = [], certification.checked_certificate
    monkeypatch.setattr(certification, "checked_certificate", lambda *given: asked.append(given[0]) or seek(*given))
    return asked


def forever(*_):
    while True:
        pass


@pytest.mark.slow
def test_holds_is_certified_unless_that_is_declined(cli, searches):
    assert cli("subset", *QUERY, "--no-certify").out == "holds for all lengths\n"
    assert uhatsmt.subset(*QUERY, certify=False).to_json()["certified"] is False
    assert not searches
    assert cli("subset", *QUERY).out == f"holds for all lengths{CERTIFIED}\n"
    assert uhatsmt.subset(*QUERY).to_json()["certified"] is True


def test_no_certificate_cannot_be_written(cli, tmp_path):
    assert cli("subset", *QUERY, "--no-certify", "--certificate", tmp_path / "proof.json").status == 2


@pytest.mark.slow
@pytest.mark.parametrize(("step", "doing"), [("theorems", "finding"), ("check_against", "checking")])
def test_past_its_budget_the_verdict_stays(monkeypatch, cli, step, doing):
    monkeypatch.setattr(proofs, "LEAST_WORK", 0.3)
    monkeypatch.setattr(certification, "theorems", lambda *_: [])
    monkeypatch.setattr(certification, step, forever)
    outcome = cli("subset", *QUERY, "--json")
    assert (outcome.status, outcome.json["certified"]) == (0, False)
    assert outcome.json["why_uncertified"].startswith(f"{doing} a certificate used up")
    assert "--certify insists" in outcome.json["why_uncertified"]


def test_the_timeout_covers_the_certificate(monkeypatch):
    proved = uhatsmt.subset(*QUERY, certify=False)
    monkeypatch.setattr(certification, "theorems", forever)
    verdict = proofs.certified_if_cheap(proved, Budget(0.2))
    assert str(verdict).startswith("holds for all lengths\n  not certified: timed out after 0.2 s")


@pytest.mark.slow
def test_a_fault_in_the_search_for_a_certificate_costs_no_verdict(monkeypatch):
    monkeypatch.setattr(certification, "theorems", lambda *_: 1 / 0)
    assert "a fault in uhatsmt" in uhatsmt.subset(*QUERY).why_uncertified
    with pytest.raises(InternalError, match="ZeroDivisionError"):
        uhatsmt.subset(*QUERY, certify=True)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("ask", "why"),
    [
        (lambda: uhatsmt.monotone("G(x > 0)", "x"), "no statement for this kind"),
        (lambda: uhatsmt.ties(ROOT / "tests/stored/0.2.0/typed/seen.brasp", 3), "no such statement"),
        (lambda: uhatsmt.empty("x*x = 2", 1), "real letters"),
        (lambda: uhatsmt.robust(model("inputs x; y = relu(x); output y"), [-2], 1), "not about outputs"),
    ],
)
def test_what_can_have_no_certificate_says_so_without_a_search(monkeypatch, ask, why):
    monkeypatch.setattr(writing, "_from_parts", forever)
    verdict = ask()
    assert (verdict.verdict, verdict.certified) == ("holds", False)
    assert why in verdict.why_uncertified and "--certify" not in verdict.why_uncertified


@pytest.mark.slow
def test_a_large_box_is_certified_only_on_request(monkeypatch):
    monkeypatch.setattr(proofs, "_LARGE_BOX", 2)
    assert uhatsmt.robust("G(x > 0)", [1, 2], "1/2").certified
    assert "--certify insists" in uhatsmt.robust("G(x > 0)", [1, 2, 3], "1/2").why_uncertified
    assert uhatsmt.robust("G(x > 0)", [1, 2, 3], "1/2", certify=True).certified


@pytest.mark.slow
def test_only_the_verdict_that_is_shown_pays(searches):
    assert uhatsmt.subset(*QUERY, assume="F(x > 5)").certified
    assert [each.relation for each in searches] == ["subset"]
    bracket = uhatsmt.safe_radius("G(x > 0)", [1, 2], tolerance="1/4")
    assert bracket.to_json()["certified"] and str(bracket).endswith(CERTIFIED)
    assert [each.box[0][0][0] for each in searches[1:]] == [1 - bracket.safe]
    assert uhatsmt.certified_share("G(x > 0)", [[1], [2]], "1/2").to_json()["certified"] is False


@pytest.mark.slow
def test_check_keeps_each_way_of_certifying_apart_in_its_cache(tmp_path):
    claim = {"name": "weaker", "query": ["subset", *QUERY], "expect": "holds"}
    write_claims(tmp_path / "claims.toml", claim)

    def outcome(**options):
        (found,) = uhatsmt.check(tmp_path / "claims.toml", cache=tmp_path / "cache", **options).outcomes
        return found.message, found.answer["certified"], found.cached

    assert outcome(certify=False) == ("holds for all lengths", False, False)
    assert outcome() == ("holds for all lengths; certified", True, False)
    assert outcome() == ("holds for all lengths; certified", True, True)


@pytest.mark.slow
def test_a_stored_claim_may_still_ask_to_check_rewrites(tmp_path):
    claim = {"name": "old", "query": ["subset", *QUERY, "--check-rewrites"], "expect": "holds"}
    write_claims(tmp_path / "claims.toml", claim, claim | {"name": "counted", "values": {"rewrites": {"open": 0}}})
    report = uhatsmt.check(tmp_path / "claims.toml", cache=False, certify=False)
    assert [(each.passed, each.answer["certified"]) for each in report.outcomes] == [(True, False), (True, True)]


@dataclass(frozen=True)
class Assertion:
    """An argument that gives no reasons."""

    on_word: object = None

    def lemma(self, claim, statement, deadline):
        return Lemma("asserted", claim, [])


@dataclass(frozen=True)
class Incomplete:
    def lemma(self, claim, statement, deadline):
        raise UndecidedError("for want of a reason")


@dataclass(frozen=True)
class ByCases:
    """For a claim that follows from its lengths alone."""

    def lemma(self, claim, statement, deadline):
        return Lemma(f"up to {statement.lengths[-1][1]} as", claim, [])


def plant(monkeypatch, *findings):
    monkeypatch.setattr(deciding, "prove_the_statement", lambda task: findings)


@pytest.mark.slow_after(1)
@pytest.mark.drops
@pytest.mark.parametrize("certify", [None, True])
def test_a_rejected_argument_is_dropped_and_the_others_go_on(monkeypatch, tmp_path, certify):
    """The counterexample is too rare for the net."""
    plant(monkeypatch, Proved(None, argument=Assertion()))
    rare = "x + y = 1234568 & x - y = 1234566 & X(x = prev(x) + 7654321)"
    alone = uhatsmt.empty(rare, 2, strategy="lemmas", certify=certify)
    assert alone.verdict == "unknown"
    assert alone.dropped[0].startswith("lemmas: the checker rejects its argument: the lemma 'asserted 1'")

    solve = solving.solve_simplified

    def slow(task):
        """It answers only once the unsound strategy has been dropped."""
        return solve(task) if marker.exists() else forever()

    marker, drop = tmp_path / "dropped", Ledger._drop
    monkeypatch.setattr(Ledger, "_drop", lambda *given: (marker.touch(), drop(*given)))
    monkeypatch.setattr(solving, "solve_simplified", slow)
    verdict = uhatsmt.empty(rare, 2, strategy=["lemmas", "simplified encoding"], certify=certify)
    assert (verdict.witness.word.columns[0][0], verdict.dropped) == (1234567, alone.dropped)


@pytest.mark.slow_after(1)
@pytest.mark.drops
@pytest.mark.parametrize("options", [["--radius", 1], ["--radius", 5], ["--radius", 1, "--window", 1], []])
def test_robust_reports_what_was_dropped(cli, monkeypatch, options):
    settle = asking.settle
    monkeypatch.setattr(asking, "settle", lambda task, budget, _: settle(task, budget, {"gradients": "a slip"}))
    query = ["robust", "G(x > 0)", "[3, 4]", *options]
    assert cli(*query).out.count("please report it. gradients: a slip") == 1
    assert cli(*query, "--json").json["dropped"] == ["gradients: a slip"]


@pytest.mark.slow
def test_many_words_are_called_certified_only_if_they_were_checked(cli):
    query = ["robust", "G(x > 0)", "[3, 4]", "--radius", 1, "--window", 1]
    tally = "holds: 2 of 2 proved robust (100%); 0 refuted, 0 unknown\n"
    assert cli(*query).out.startswith(f"{tally}  not certified: ")
    assert cli(*query, "--certify").out.startswith(f"{tally}  certified: ")


@pytest.mark.slow_after(2)
@pytest.mark.drops
@pytest.mark.parametrize("argument", [None, FiniteState()])
@pytest.mark.parametrize(
    ("language", "lengths"),
    [
        ("regex:(abbab){8}ba", None),
        ("regex:(abbab){8}ba", "40..45"),
        (" & ".join(f"X^{k} ({'!' * (k % 3 > 0)}p & {'!' * (k % 2)}q)" for k in range(1, 31)), None),
    ],
)
def test_a_counterexample_that_certifying_comes_across_drops_the_proof(monkeypatch, argument, language, lengths):
    """It is too rare for the net."""
    plant(monkeypatch, Proved(None, argument=argument))
    verdict = uhatsmt.empty(language, lengths, strategy="lemmas")
    assert verdict.verdict == "unknown", verdict.why_uncertified
    assert verdict.dropped[0].startswith("lemmas: the search for its certificate found the counterexample")


def test_a_strategy_is_not_dropped_for_an_argument_that_it_did_not_give(monkeypatch):
    plant(monkeypatch, Proved(None))
    monkeypatch.setattr(certification, "FiniteState", Assertion)
    verdict = uhatsmt.subset(*QUERY, strategy="lemmas")
    assert (verdict.verdict, verdict.dropped) == ("holds", ())
    assert verdict.why_uncertified.startswith("the checker objects")
    assert verdict.why_uncertified.endswith("please report this fault in uhatsmt")


def test_an_argument_that_gives_up_is_no_fault(monkeypatch):
    plant(monkeypatch, Proved(None, argument=Incomplete()))
    verdict = uhatsmt.empty("G(x > 1) & F(x < 0)", strategy="lemmas")
    assert (verdict.verdict, verdict.dropped) == ("holds", ())


def test_the_arguments_for_runs_of_lengths_make_one_theorem(monkeypatch, tmp_path):
    runs = [range(1, 2), range(1, 4), range(4, 6)]
    plant(monkeypatch, *[Proved(run, argument=ByCases()) for run in runs])
    file = tmp_path / "proof.json"
    assert uhatsmt.empty("x > 0 & n > 5", "1..5", strategy="lemmas", certificate=file).certified
    lemmas = json.loads(file.read_text())["lemmas"]
    assert sorted(lemma["name"][:-2] for lemma in lemmas) == ["theorem", "up to 3 as", "up to 5 as"]


def test_few_proofs_cover_the_lengths():
    ledger = Ledger([2, 3, 5, 8, 9], endless=False)
    for name, lengths in [("a", range(1, 3)), ("b", range(8, 20)), ("c", range(2, 6)), ("d", range(3, 9))]:
        ledger.record(Proved(lengths), name)
    assert [(part.strategy, part.lengths) for part in ledger.parts()] == [("c", (2, 3, 5)), ("b", (8, 9))]
