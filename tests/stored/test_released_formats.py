"""Each folder here holds files that a release read (typed/) or wrote (written/). Add files; never edit one.

answers.json has words that the release itself accepted and rejected, or its other answers to them.
certificates.json has the query for which the release wrote each certificate.
"""

import json
import shlex
from itertools import product
from pathlib import Path

import pytest

import uhatsmt
from support.claims import write_claims
from uhatsmt import threshold

STORED = Path(__file__).parent
FIRST = STORED / "0.1.0"


def listed(index):
    """What every release has in its file of this name, by the path of the sample."""
    return {
        f"{path.parent.name}/{name}": entry
        for path in sorted(STORED.glob(f"*/{index}"))
        for name, entry in json.loads(path.read_text("utf-8")).items()
    }


ANSWERS, CERTIFICATES = listed("answers.json"), listed("certificates.json")


@pytest.mark.parametrize("name", [name for name in ANSWERS if "accepted" in ANSWERS[name]])
def test_a_language_keeps_its_words(name):
    language, accepted, rejected = uhatsmt.load(STORED / name), ANSWERS[name]["accepted"], ANSWERS[name]["rejected"]
    assert accepted and rejected
    assert [word for word in accepted + rejected if uhatsmt.run(language, word)] == accepted


@pytest.mark.parametrize("name", [name for name in ANSWERS if "answers" in ANSWERS[name]])
def test_a_model_keeps_its_predictions_or_outputs(name):
    model = uhatsmt.load(STORED / name)
    for word, expected in ANSWERS[name]["answers"]:
        found = uhatsmt.run(model, word)
        assert (str(found) if isinstance(expected, str) else [list(map(str, row)) for row in found]) == expected


@pytest.mark.parametrize("name", CERTIFICATES)
def test_a_certificate_still_proves_its_query(name, cli, monkeypatch):
    monkeypatch.chdir((STORED / name).parents[1])
    rechecked = cli("recheck", STORED / name, *shlex.split(CERTIFICATES[name]), "--explain")
    assert rechecked.status == 0 and "This is an outline" in rechecked.out, rechecked


def test_no_sample_goes_untested():
    samples = {path.relative_to(STORED).as_posix() for path in STORED.glob("[0-9]*/*/*")}
    assert samples - {*ANSWERS, *CERTIFICATES} == {"0.1.0/typed/shift.toml", "0.1.0/written/majority.json"}


def test_a_machine_keeps_its_function():
    machine = threshold.load_machine(FIRST / "typed" / "shift.toml")
    for first, second, third in product((0, 1), repeat=3):
        assert machine.run([first, second, third]) == f"0{second}{third}{first}"


def test_a_circuit_keeps_its_function():
    circuit = threshold.load_circuit(FIRST / "written" / "majority.json")
    for a, b, c in product((0, 1), repeat=3):
        assert circuit.evaluate([a, b, c]) == (2 * a - b + c >= 1,)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_claims_still_pass(release):
    report = uhatsmt.check(STORED / release, cache=False)
    assert len(report.outcomes) == 7
    for outcome in report.outcomes:
        if outcome.claim.name == "a certificate about other files":  # it does not say which query must be rejected
            assert outcome.result == "invalid" and "needs the query as it was asked" in outcome.message
        else:
            assert outcome.result == "passed", outcome.message


@pytest.mark.parametrize("option", [["--strategy", "Pinned words"], ["--strategy=pinned-words"]])
def test_a_claim_may_still_name_a_strategy_that_is_gone(option, tmp_path):
    claim = {"name": "old", "query": ["subset", "x*y = 12", "x > 100", "-n", "2", *option], "expect": "refuted"}
    write_claims(tmp_path / "claims.toml", claim)
    assert [outcome.passed for outcome in uhatsmt.check(tmp_path / "claims.toml", cache=False).outcomes] == [True]


def test_a_claim_may_still_ask_for_k_induction(tmp_path):
    query = ["subset", "G(wnext(x) > x)", "G(X^9 true -> x[9] > mean(x[0..9]))", "--strategy", "k-induction"]
    write_claims(tmp_path / "claims.toml", {"name": "old", "query": query, "expect": "holds"})
    assert [outcome.passed for outcome in uhatsmt.check(tmp_path / "claims.toml", cache=False).outcomes] == [True]
