"""`recheck` is given the query, and accepts a certificate only if it proves that much."""

import json
import shlex

import pytest

import uhatsmt
from support.paths import ROOT

STORED = ROOT / "tests" / "stored" / "0.2.0"
ASSUMING = "subset 'G(x > y)' 'G(x > 0)'"
VACUOUS = {
    "format": "certificate/1",
    "statement": {"relation": "equiv", "lengths": "all", "inputs": ["x"], "assume": [[".ltl", "false"]]},
    "terms": [["and"]],
    "lemmas": [{"name": "t", "claim": 0, "axioms": [], "lemmas": []}],
}


@pytest.fixture
def recheck(cli, monkeypatch):
    monkeypatch.chdir(STORED)
    return lambda name, query: cli("recheck", f"certificates/{name}.json", *shlex.split(query))


@pytest.mark.slow_after(11)
@pytest.mark.parametrize(
    ("name", "query", "cause"),
    [
        ("subset_assuming", f"{ASSUMING} -n 1..3", "assumes 'G(y >= 0)'"),
        ("subset_assuming", f"{ASSUMING} -n 1..3 --assume 'G(y >= -1)'", "assumes 'G(y >= 0)'"),
        ("subset_assuming", f"{ASSUMING} -n 2..4 --assume 'G(y >= 0)'", "length 4"),
        ("subset_assuming", f"{ASSUMING} --assume 'G(y >= 0)'", "about all"),
        ("subset_assuming", "subset 'G(x > 0)' 'G(x > y)' -n 1..3 --assume 'G(y >= 0)'", "no lemma claims"),
        ("subset_assuming", "equiv 'G(x > y)' 'G(x > 0)' -n 1..3 --assume 'G(y >= 0)'", "states subset"),
        ("subset_assuming", "empty 'G(x > y)' -n 1..3 --assume 'G(y >= 0)'", "states subset"),
        ("empty_alphabet", "empty 'F(a & b)'", "strings over a, b"),
        ("empty_alphabet", "empty 'F(a & b)' --alphabet a,b,c", "a, b, c"),
        ("empty_size", "empty 'x*x = 2' -n 1", "assumes"),
        ("empty_size", "empty 'x*x = 2' -n 1 --over reals", "assumes"),
        ("empty_size", "empty 'x*x = 2' -n 1 -m 5", "assumes"),
        ("equiv_outputs", "equiv typed/peak_right.uhat typed/peak_right.uhat", "states equiv --outputs"),
        ("ties", "ties typed/peak.uhat --average", "query is ties --average"),
        ("robust_radius", "robust typed/peak_right.uhat '[1, 2]' --radius 2/3", "letter 1 only from 1/2 to 3/2"),
        ("robust_radius", "robust typed/peak_right.uhat '[1, 3]' --radius 1/2", "letter 2"),
        ("robust_radius", "robust typed/peak_right.uhat '[1, 2, 3]' --radius 1/2", "length 3"),
        ("robust_assuming", "robust 'G(x > y)' '[[2, 1]]' --radius x=2,y=1/2", "assumes"),
        ("robust_prediction", "robust typed/classes.uhat '[[0, 5]]' --radius 1", "another answer"),
        ("robust_changes", "robust typed/more.crasp aaaab --changes 2", "assumes"),
        ("robust_changes", "robust typed/more.crasp baaaa --changes 1", "assumes"),
    ],
)
def test_a_certificate_of_less_is_rejected(recheck, name, query, cause):
    found = recheck(name, query)
    assert found.status == 1 and found.out.startswith("rejected: ") and cause in found.out, found


@pytest.mark.parametrize(
    ("name", "query", "shown"),
    [
        ("subset_assuming", f"{ASSUMING} -n 2 --assume 'G(0 <= y)'", "for length 2, assuming G(0 <= y)"),
        ("empty_alphabet", "empty 'F(a & b)' --alphabet b,a -n 9 --assume a", "on strings over b, a, assuming a"),
        ("equiv", "equiv typed/positive.sfa 'G(x > 0)' -m 4 --jobs 2 --strategy automata", '"x" = 3)'),
        ("equiv", "equiv typed/positive.sfa 'G(x > 0)' --certificate certificates/equiv.json", "for all lengths"),
        ("robust_radius", "robust typed/peak_right.uhat '[1, 2]' --radius 1/4 --only x", "[3/4, 5/4] [7/4, 9/4]"),
    ],
)
def test_a_certificate_of_as_much_is_accepted_and_the_query_is_shown(recheck, name, query, shown):
    found = recheck(name, query)
    assert found.status == 0 and found.out.strip().endswith(shown), found


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("typed/positive.sfa 'G(x > 0)' --alphabet a", "needs the query"),
        ("", "needs the query"),
        ("equiv typed/positive.sfa", "Missing argument"),
        ("true equiv true", "'true' is not"),
        ("equiv true true --emit-proof out.smt2", "--emit-proof"),
        ("robust 'G(x > 0)' '[1]'", "a radius"),
        ("robust 'G(x > 0)' '[1]' --radius 0 --window 1", "--window"),
    ],
)
def test_a_line_that_is_no_certified_query_is_refused(recheck, query, cause):
    found = recheck("equiv", query)
    assert found.status == 2 and cause in found.err, found


def test_in_python_the_query_is_a_function_or_its_name():
    path, sides = STORED / "certificates" / "subset_assuming.json", ("G(x > y)", "G(x > 0)")
    assert uhatsmt.recheck(path, uhatsmt.subset, *sides, "1..3", assume="G(y >= 0)").verdict == "holds"
    found = uhatsmt.recheck(path, "subset", *sides, lengths="1..3").to_json()
    assert (found["verdict"], found["certified"], found["relation"], found["lengths"]) == ("refuted", False, None, [])
    with pytest.raises(uhatsmt.InputError, match="needs the query"):
        uhatsmt.recheck(path, *sides)
    with pytest.raises(uhatsmt.InputError, match="second"):
        uhatsmt.recheck(path, uhatsmt.subset, sides[0])
    for keyword in ("asume", "outputs", "changes", "options"):
        with pytest.raises(uhatsmt.InputError, match=f"unexpected keyword argument '{keyword}'"):
            uhatsmt.recheck(path, uhatsmt.subset, *sides, **{keyword: 1})


def test_ties_of_a_language_without_heads(tmp_path):
    assert uhatsmt.ties("G(x > 0)", certificate=tmp_path / "c.json").certified
    assert uhatsmt.recheck(tmp_path / "c.json", uhatsmt.ties, "G(x > 0)").verdict == "holds"


def test_no_claim_is_certified_by_a_vacuous_certificate(tmp_path):
    (tmp_path / "vacuous.json").write_text(json.dumps(VACUOUS))
    queries = ["equiv 'G(x>0)' 'G(x<0)'", "'G(x>0)' 'G(x<0)'"]
    claim = '[[claim]]\nname = "{}"\nquery = "recheck vacuous.json {}"\nexpect = "holds"\n'
    (tmp_path / "my.claims.toml").write_text("".join(claim.format(*each) for each in enumerate(queries)))
    outcomes = uhatsmt.check(tmp_path, cache=False).outcomes
    assert [outcome.result for outcome in outcomes] == ["failed", "failed"]
    assert all("it assumes 'false'" in outcome.message for outcome in outcomes)
    assert not [outcome for outcome in outcomes if "certified" in outcome.message]
