"""`recheck --explain`: a proof in the user's names, which takes nothing but terms from the certificate."""

import json
import re
from pathlib import Path

import pytest

import uhatsmt
from support.paths import ROOT
from uhatsmt.checker.columns import ONE, ZERO, I, J, N, at, best, call, found, letter, pick, running_sum, symbol
from uhatsmt.checker.terms import FALSE, TRUE, choice, equal, indicator, number, remainder
from uhatsmt.queries import certificates
from uhatsmt.queries.explaining.names import Named
from uhatsmt.queries.explaining.notation import Notation

STORED = ROOT / "tests" / "stored" / "0.2.0"
X, Y = letter("x"), letter("y")
A = equal(symbol(2), ZERO)
PEAK, LOW = best(ONE, I, TRUE, at(X, J), True), best(I, N, TRUE, -at(X, J), False)
NEXT = best(I + 1, N, at(A, J), ZERO, True)
DOUBLE = X * 2 + Y


def read(term):
    """Its text, and then the definitions of its labels."""
    notation = Notation(Named({DOUBLE: "d"}, {}), ["x", "y", "h1"], ["a", "b"])
    lines = [notation.text(term)]
    lines += list(notation.definitions(lines))
    return "; ".join(line.translate(notation.spellings(lines)) for line in lines)


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (X - Y * 3 <= 4, "x[i] <= 3*y[i] + 4"),
        (-X > 2, "x[i] < -2"),
        (~equal(X, -Y), "x[i] + y[i] != 0"),
        (I - 1 < N, "n >= i"),
        (X - 1 < Y, "y[i] > x[i] - 1"),
        (~(I - 1 < 0), "i > 0"),
        (~(A & (X > 0)) & (X > 7), "(a[i] -> x[i] <= 0) & x[i] > 7"),
        (equal(A, X > 0), "a[i] <-> x[i] > 0"),
        (choice(A, FALSE, X > 9), "!a[i] & x[i] > 9"),
        (choice(A, X, Y) * 2, "2*(x[i] if a[i] else y[i])"),
        (call("/", X + 1, X * X), "(x[i] + 1)/(x[i]*x[i])"),
        (equal(remainder(I + 1, 2), number(1)), "(i + 1) % 2 = 1"),
        (at(DOUBLE, I + 1) * -3 + 1, "1 - 3*d[i + 1]; d[i] := 2*x[i] + y[i]"),
        (at(pick(PEAK, at(X, J), X), N) - pick(LOW, at(X, J), X), "max(x[1..n]) - min(x[i..n])"),
        (pick(LOW, at(Y, J), Y), "y[h2[i]]; h2[i] := the last j in i..n with the lowest x[j]"),
        (~found(NEXT), "!v1[i]; v1[i] := a[j] for some j in i + 1..n"),
        (running_sum(indicator(at(A, J))), "s1[j]; s1[j] := a[j] + s1[j - 1], starting from 0"),
    ],
)
def test_a_term_reads_as_it_is_meant(term, text):
    assert read(term) == text


def test_a_head_that_may_find_nothing_keeps_its_default():
    assert read(pick(NEXT, at(X, J), Y)).startswith("x[h2[i]] if v1[i] else y[i]; ")


def test_a_term_of_exponential_length_is_cut():
    term = X
    for _ in range(200):
        term = choice(term > Y, term, -term)
    assert len(read(term)) < 250 and read(term).endswith("…")


def explained(cli, certificate, *query):
    outcome = cli("recheck", certificate, *query, "--explain", "--json")
    assert outcome.json["verdict"] == "holds"
    return outcome.json["explanation"]


def test_the_outline_has_columns_heads_and_invariants(cli, monkeypatch):
    monkeypatch.chdir(STORED)
    outline = explained(cli, "certificates/equiv_average.json", "equiv", "typed/more.crasp", "written/crasp.uhat")
    assert outline["claim"] == ["Out[n] <-> h4[n] > 0"]
    assert outline["heads"][0].endswith("written/crasp.uhat: line 7 (h2), which averages all that tie")
    assert "h4[i] = (h2[i] > 0)" in outline["equalities"]
    assert any(re.fullmatch(r"s\d\[i\] \+ s\d\[i\] = relu\(i\)", line) for line in outline["invariants"])
    assert outline["lemmas"] == len(json.loads(Path("certificates/equiv_average.json").read_text())["lemmas"])


def outline_of(tmp_path, query, first, second, files):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    sides = [tmp_path / side if side in files else side for side in (first, second)]
    assert query(*sides, certificate=tmp_path / "proof.json").certified
    return uhatsmt.recheck(tmp_path / "proof.json", query, *sides, explain=True).explanation


@pytest.mark.slow
def test_the_states_of_an_automaton_keep_their_names(tmp_path):
    edges = "even -> odd: a\nodd -> even: a\neven -> even: b\nodd -> odd: b\n"
    files = {"parity.sfa": f"alphabet a, b\nstart even\naccept odd\n{edges}"}
    outline = outline_of(tmp_path, uhatsmt.equivalent, "parity.sfa", "count(a) % 2 = 1", files)
    assert outline.claim[0].startswith("odd[n] <-> ")
    assert "odd[j] := a[j] & even[j - 1] | b[j] & odd[j - 1], starting from false" in outline.definitions


@pytest.mark.slow
def test_a_specification_reads_outputs_by_their_names(tmp_path):
    files = {
        "peak.uhat": "inputs x\nend_marker off\nattend j <= i maximizing x[j]\ntop = x[j]\noutput top\n",
        "above.ltl": "is_above := 2*top >= top + x\nG is_above\n",
    }
    text = str(outline_of(tmp_path, uhatsmt.satisfies, "peak.uhat", "above.ltl", files))
    assert "is_above[i] := x[i] <= top[i]" in text


@pytest.mark.slow
def test_the_invariant_of_a_count_is_not_crowded_out_by_the_sums(tmp_path):
    files = {"lead.crasp": "ALPHABET: a b\nAhead = #b < #a\nOut = #(!Ahead) = 0\n"}
    outline = outline_of(tmp_path, uhatsmt.subset, "lead.crasp", "a & wX a & 2*count(a) > n", files)
    assert any("[i - 1]" in line for line in outline.invariants)
    assert "symbol[" not in str(outline)


def test_the_one_symbol_that_is_left_is_named():
    notation, tests = Notation(Named({}, {}), [], ["a", "b", "c"]), [equal(symbol(3), number(k)) for k in range(3)]
    assert notation.text(~tests[0] & ~tests[1]) == "c[i]"
    assert notation.text(notation.by_symbols(symbol(3) > 0)) == "b[i] | c[i]"
    assert notation.by_symbols(symbol(3) < 3) is TRUE


def test_the_names_of_lemmas_and_variables_are_never_shown(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(STORED)
    query, original = ["equiv", "typed/positive.sfa", "G(x > 0)"], Path("certificates/equiv.json")
    document = json.loads(original.read_text())
    names = {lemma["name"]: f"invariant of lies {k}" for k, lemma in enumerate(document["lemmas"])}
    for lemma in document["lemmas"]:
        lemma |= {"name": names[lemma["name"]], "lemmas": [[names[name], given] for name, given in lemma["lemmas"]]}
    (renamed := tmp_path / "renamed.json").write_text(json.dumps(document))
    assert explained(cli, renamed, *query) == explained(cli, original, *query)


def test_a_certificate_cannot_drive_the_terminal(cli, tmp_path):
    terms = [["letter", "\x1b[2Jx"], ["variable", "i", "Int"], ["length"], ["at", 0, [1, 2]], ["positive", 3]]
    terms += [["sum", "1", ["1", 3]], ["positive", 5], ["not", 6], ["and", 4, 7], ["not", 8]]
    lemmas = [{"name": "step", "claim": 9, "axioms": [[2], [2]], "lemmas": []}]
    statement = {"relation": "equiv", "lengths": "all", "inputs": ["x"]}
    file = tmp_path / "proof.json"
    file.write_text(json.dumps({"format": "certificate/1", "statement": statement, "terms": terms, "lemmas": lemmas}))
    outline = uhatsmt.recheck(file, "equiv", "x > 0", "x > 0", explain=True).explanation
    assert outline.steps == ("c1[n] > 0 -> c1[n] > -1",)
    assert "2J" not in str(outline)


def test_a_rejected_certificate_is_not_explained(cli, monkeypatch):
    monkeypatch.chdir(STORED)
    outcome = cli("recheck", "certificates/equiv.json", "equiv", "typed/positive.sfa", "G(x > 1)", "--explain")
    assert (outcome.status, len(outcome.out.splitlines())) == (1, 1)


def test_the_verdict_outlives_an_explanation_that_fails(monkeypatch):
    def fail(*_):
        raise uhatsmt.UndecidedError("it is too deep")

    monkeypatch.chdir(STORED)
    monkeypatch.setattr(certificates, "outline", fail)
    outcome = uhatsmt.recheck("certificates/equiv.json", "equiv", "typed/positive.sfa", "G(x > 0)", explain=True)
    assert (outcome.verdict, outcome.to_json()["reason"]) == ("holds", "it could not be explained: it is too deep")
