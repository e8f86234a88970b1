"""Certificates that are written out here or stored, so that no search runs, and each way of forging one."""

import json
import shlex
from dataclasses import replace

import pytest
from gmpy2 import mpq

from support.paths import ROOT
from uhatsmt.checker import certificate
from uhatsmt.checker.certificate import FORMAT, check, check_against, read
from uhatsmt.checker.columns import I, arbitrary, letter
from uhatsmt.checker.proof import UnprovedLemmaError, read_steps
from uhatsmt.checker.statement import RELATIONS
from uhatsmt.checker.strength import require_as_strong
from uhatsmt.checker.terms import RejectedError
from uhatsmt.formats.loading import as_language, read_language

STORED = ROOT / "tests" / "stored" / "0.2.0"
QUERIES = json.loads((STORED / "certificates.json").read_text())
MODEL = read_language("inputs x\naccept x > 0", "model.uhat")

# "n < 1" has no word: the claim is that 1 - n is not positive.
TERMS = [["length"], ["sum", "1", ["-1", 0]], ["positive", 1], ["not", 2]]
LEMMA = {"name": "one", "claim": 3, "axioms": [[0]], "lemmas": []}
STATEMENT = {"relation": "empty", "lengths": "all"}


def text(statement=STATEMENT, terms=TERMS, lemmas=(LEMMA,), **others):
    return json.dumps({"format": FORMAT, "statement": statement, "terms": terms, "lemmas": lemmas} | others)


def stated(*languages, **keys):
    return read(text(STATEMENT | keys, [], []), [as_language(each) for each in languages or ["x > 0"]])[0]


@pytest.mark.slow_after(4)
@pytest.mark.parametrize("name", QUERIES)
def test_a_stored_certificate_is_accepted(name, monkeypatch):
    monkeypatch.chdir(STORED)
    relation, *arguments = shlex.split(QUERIES[name])
    languages = [as_language(each) for each in arguments[: RELATIONS[relation]]]
    assert check((STORED / name).read_text(), languages).relation.startswith(relation)


@pytest.fixture(params=["alone", "against the query"])
def checked(request):
    def checking(document, formula="n < 1"):
        if request.param == "alone":
            check(document, [as_language(formula)])
        else:
            check_against(document, stated(formula))

    return checking


def test_the_claim_must_be_the_statement_and_must_follow(checked):
    checked(text())
    with pytest.raises(RejectedError, match="no lemma claims the statement"):
        checked(text(), "n < 2")
    with pytest.raises(RejectedError, match="no lemma claims that the languages are defined"):
        checked(text(), "n < 1 + 0/(i - 1)")
    with pytest.raises(UnprovedLemmaError, match="'one' does not follow"):
        checked(text(lemmas=[LEMMA | {"axioms": []}]))


def test_a_false_lemma_is_rejected_wherever_it_stands(checked):
    false, using = LEMMA | {"name": "false", "claim": 2}, LEMMA | {"axioms": [], "lemmas": [["false", []]]}
    for lemmas in ([false, using], [LEMMA, false]):
        with pytest.raises(UnprovedLemmaError, match="'false'"):
            checked(text(lemmas=lemmas))


def test_what_is_true_as_it_stands_needs_no_lemma(checked):
    checked(text(lemmas=[]), "false")


def test_a_vacuous_certificate_proves_no_query():
    vacuous = text(STATEMENT | {"assume": [[".ltl", "false"]]}, lemmas=[])
    assert check(vacuous, [as_language("x > 0")]).assumed_texts == ["false"]
    with pytest.raises(RejectedError, match="it assumes 'false', and"):
        check_against(vacuous, stated("x > 0"))


def test_a_lemma_is_used_at_the_values_that_are_given():
    terms = [["variable", "i", "Int"], ["positive", 0], ["sum", "1", ["1", 0]]]
    lemmas = [
        LEMMA | {"claim": 1, "axioms": []},
        {"name": "two", "claim": 1, "axioms": [], "lemmas": [["one", [[0, 2]]]]},
    ]
    assert read_steps(terms, lemmas)[1].facts == [I + 1 > 0]


@pytest.mark.parametrize(
    ("entry", "term"),
    [(["letter", "x"], letter("x")), (["letter", "\0x"], arbitrary("x")), (["arbitrary", "x"], arbitrary("x"))],
)
def test_a_name_is_that_of_a_letter_or_of_an_arbitrary_number(entry, term):
    (step,) = read_steps([entry, ["positive", 0]], [LEMMA | {"claim": 1, "axioms": []}])
    assert step.claim is (term > 0)


@pytest.mark.parametrize(
    ("lemmas", "cause"),
    [
        ([LEMMA, LEMMA], "name is taken"),
        ([LEMMA | {"name": "one\n(assert false)"}], "plain words"),
        ([LEMMA | {"lemmas": [["one", []]]}], "not an earlier lemma"),
        ([LEMMA | {"claim": 0}], "sort Bool"),
        ([LEMMA | {"claim": 4}], "does not come before it"),
        ([LEMMA | {"axioms": [[3]]}], "has no axiom"),
        ([LEMMA | {"axioms": [[0, 0, 0]]}], "malformed"),
        ([LEMMA, {"name": "two", "claim": 3}], "entry 1 of the lemmas is malformed"),
    ],
)
def test_a_damaged_lemma_is_rejected(lemmas, cause):
    with pytest.raises(RejectedError, match=cause):
        read_steps(TERMS, lemmas)


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ([["column", 0]], "term 0: it refers to a term that does not come before it"),
        ([["and"], ["and", -1]], "does not come before it"),
        ([["and"], ["and", False]], "does not come before it"),
        ([["variable", "u", "none"]], "malformed"),
        ([["variable", "i", "Int"], ["sum", "1/2"], ["at", 0, [0, 1]]], "sort Int"),
        ([["letter", "x"], ["sum", "1"], ["at", 0, [0, 1]]], "only a variable"),
        ([["sum", "1"], ["mod", 0, 0]], "must be positive"),
        ([["sum", "1/0"]], "a number is written"),
        ([["sum", 1]], "a number is written"),
        ([["not"]], "malformed"),
        ([{"a": 1}], "malformed"),
        ([["sum", "3"], *(["product", k, k] for k in range(100))], "limit"),
    ],
)
def test_a_damaged_term_is_rejected(terms, cause):
    with pytest.raises(RejectedError, match=cause):
        read_steps(terms, [])


def test_a_product_of_long_sums_is_not_multiplied_out():
    terms = [["variable", f"v{k}", "Real"] for k in range(1100)]
    terms += [["sum", "0", *(["1", k] for k in range(1100))], ["product", 1100, 1100]]
    with pytest.raises(RejectedError, match="limit"):
        read_steps(terms, [])


@pytest.mark.parametrize(
    ("document", "cause"),
    [("[]", "no certificate"), ("{", "cut off"), (text(format="certificate/2"), "this version reads")],
)
def test_another_file_is_rejected(document, cause):
    with pytest.raises(RejectedError, match=cause):
        read(document, [MODEL])


def test_a_long_text_is_rejected(monkeypatch):
    monkeypatch.setattr(certificate, "MAX_CHARACTERS", len(text()))
    assert read(text(), [MODEL])
    with pytest.raises(RejectedError, match="longer than the limit"):
        read(text() + " ", [MODEL])


ROBUST = {"relation": "robust", "answer": True}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"relation": "true"}, "relation must be"),
        ({"relation": []}, "relation must be"),
        ({"relation": "equiv"}, "about two"),
        ({"size": 3}, "unknown key"),
        ({"box": []}, "only a statement of robustness"),
        ({"answer": True}, "only a statement of robustness"),
        ({"lengths": []}, "no length"),
        ({"lengths": None}, "malformed"),
        ({"lengths": [[1]]}, "malformed"),
        ({"lengths": [[1, 2, 3]]}, "malformed"),
        ({"lengths": [[0, 1]]}, "a run of lengths"),
        ({"lengths": [[2, 1]]}, "a run of lengths"),
        ({"lengths": [[True, 2]]}, "a run of lengths"),
        ({"lengths": [[1.5, 2.5]]}, "a run of lengths"),
        ({"lengths": [[10**18, 10**18]]}, "a run of lengths"),
        ({"lengths": [[2, 3], [5, 10**6 + 3]]}, "limit"),
        ({"inputs": [1]}, "malformed"),
        ({"inputs": ["x", 1]}, "malformed"),
        ({"inputs": ["y"]}, "unknown name x"),
        ({"alphabet": ["y"]}, "unknown symbol x"),
        ({"assume": [["/../a.ltl", "true"]]}, "the extension"),
        ({"assume": [[".ltl", "("]]}, "the assumption.ltl"),
        (ROBUST | {"box": [[["2", "1"]]]}, "box is empty"),
        (ROBUST | {"box": [[["1", "2"], ["2", "1"]]]}, "box is empty"),
        (ROBUST | {"box": [[["1", "2"]], [["1", "2"]]]}, "does not fit"),
        (ROBUST | {"box": [[["1", "2"]]], "alphabet": ["x"]}, "does not fit"),
        (ROBUST | {"answer": 1}, "a number is written"),
    ],
)
def test_a_damaged_statement_is_rejected(keys, cause):
    with pytest.raises(RejectedError, match=cause):
        stated(**keys)


def test_a_statement_is_read_as_it_is_written():
    runs = [(1, 1), (5, 10**6 + 2), (10**18 - 1, 10**18 - 1)]
    found = stated(relation="robust", answer="1/2", lengths=runs, box=[[["1", "1"]], []], assume=[[".ltl", "y"]])
    assert (found.lengths, found.answer, found.box) == (runs, mpq(1, 2), [[(1, 1)], []])
    assert found.signature.inputs == ("x", "y")
    assert stated("a", "b", relation="equiv", alphabet=["b", "a"]).signature.alphabet == ("b", "a")
    assert stated(MODEL, "accepted", relation="satisfies").signature.inputs == ("x",)


@pytest.mark.parametrize(
    ("first", "second", "relation"),
    [(MODEL, "y > 0", "subset"), (MODEL, "regex:a", "satisfies"), (MODEL, as_language("a", ["a"]), "satisfies")],
)
def test_both_languages_must_read_the_letters(first, second, relation):
    with pytest.raises(RejectedError, match=r"unknown name|reads strings"):
        stated(first, second, relation=relation)


def test_the_second_language_must_keep_to_the_alphabet():
    with pytest.raises(RejectedError, match="unknown symbol c"):
        stated("a", "c", relation="equiv", alphabet=["a", "b"])


BOX = [[["1", "3"], ["4", "6"]], [["7", "9"]]]
ASKED = ROBUST | {"lengths": [[2, 3], [5, 5]], "box": BOX, "inputs": ["x", "y"], "assume": [[".ltl", "x > y"]]}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"answer": False}, "another answer"),
        ({"answer": "1"}, "another answer"),
        ({"lengths": [[3, 5]]}, "length 2"),
        ({"lengths": [[1, 4]]}, "length 5"),
        ({"lengths": [[2, 2], [4, 6]]}, "length 3"),
        ({"assume": [[".ltl", "x > y"], [".ltl", "x >= y"]]}, "assumes 'x >= y', and"),
        ({"box": [[["2", "3"]], []]}, "x at letter 1"),
        ({"box": [[["1", "3"], ["4", "5"]], []]}, "x at letter 2"),
        ({"box": [[], [["7", "9"], ["7", "9"]]]}, "y at letter 2"),
        ({"inputs": ["y", "x"]}, "y at letter 1"),
    ],
)
def test_a_weaker_statement_is_rejected(keys, cause):
    with pytest.raises(RejectedError, match=cause):
        require_as_strong(stated(**ASKED | keys), stated(**ASKED))


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"lengths": "all"},
        {"lengths": [[1, 6]]},
        {"assume": []},
        {"assume": [[".ltl", "y < x"]]},
        {"box": []},
        {"box": [[["0", "4"]], []]},
        {"box": BOX[::-1], "inputs": ["y", "x"]},
    ],
)
def test_a_statement_that_is_as_strong_is_accepted(keys):
    require_as_strong(stated(**ASKED | keys), stated(**ASKED))


def test_a_statement_about_other_words_or_another_relation_is_rejected():
    numbers, strings = stated(), stated(alphabet=["x", "y"])
    require_as_strong(strings, stated(alphabet=["y", "x"]))
    for weaker, asked, cause in [
        (strings, numbers, "it is about strings over x, y, and the query is about numbers"),
        (numbers, strings, "it is about numbers"),
        (stated(alphabet=["x"]), strings, "strings over x, and"),
        (stated(lengths=[[1, 9]]), numbers, "only some lengths"),
        (replace(numbers, relation="ties"), numbers, "it states ties"),
        (stated(assume=[[".ltl", "z > 0"]]), numbers, "unknown name z"),
    ]:
        with pytest.raises(RejectedError, match=cause):
            require_as_strong(weaker, asked)


def test_an_assumption_without_its_text_is_not_passed_over():
    with pytest.raises(ValueError, match="shorter"):
        require_as_strong(replace(stated(assume=[[".ltl", "false"]]), assumed_texts=()), stated())
