"""A certificate may state anything. The checker rejects a statement that would mislead."""

import json
from dataclasses import replace

import pytest
from gmpy2 import mpq

import uhatsmt
from uhatsmt.certifying.lemmas import written
from uhatsmt.certifying.writing import certificate_text, theorems
from uhatsmt.checker.certificate import FORMAT, check, read
from uhatsmt.checker.columns import constant
from uhatsmt.checker.terms import RejectedError, equal
from uhatsmt.decide import certification
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.exact.reals.real import polynomial_root
from uhatsmt.formats.loading import as_language

NEGATION = '{"format": "uhat/1", "dimension": 1, "position": [], "outputs": ["x"], "layers": [%s]}'


@pytest.fixture
def stating(tmp_path):
    """Why a statement is rejected, with a proof if there is one. A pair of an extension and a text is a file."""

    def objection(statement, *sides):
        languages = list(sides)
        for k, side in enumerate(sides):
            if isinstance(side, tuple):
                languages[k] = tmp_path / f"side{k}{side[0]}"
                languages[k].write_text(side[1])
        document = {"format": FORMAT, "statement": {"lengths": "all"} | statement, "terms": [], "lemmas": []}
        try:
            proof = written(theorems(read(json.dumps(document), list(map(as_language, languages)))[0], 5))
        except (RejectedError, UndecidedError, InputError):
            proof = {}
        try:
            check(json.dumps(document | proof), list(map(as_language, languages)))
        except RejectedError as error:
            return str(error)
        return None

    return objection


@pytest.mark.parametrize(
    ("relation", "first", "second", "cause"),
    [
        ("subset", "inputs n\naccept -n > 0", "n > 0", "another meaning"),
        ("subset", "inputs x\naccept -x > 0", "x := 1\nx > 0", "another meaning"),
        ("subset", "inputs i\naccept -i > 0", (".sfa", "start p\naccept p\np -> p: i > 0"), "another meaning"),
        ("equiv", "inputs x\na = x\nb = -x\noutput a, b", (".uhat", "inputs x\nb = x\nc = -x\noutput b, c"), "neither"),
        ("equiv --outputs", "inputs x\naccept x > 0", (".uhat", "inputs x\naccept x > 0"), "no output line"),
    ],
)
def test_what_no_query_may_ask_no_certificate_may_state(stating, relation, first, second, cause):
    assert cause in stating({"relation": relation}, (".uhat", first), second)


@pytest.mark.parametrize(("weight", "accepted"), [(1, True), (-1, False)])
def test_an_output_is_not_taken_for_the_input_of_its_name(stating, weight, accepted):
    model = (".json", NEGATION % json.dumps({"kind": "affine", "weights": [[weight]]}))
    assert (stating({"relation": "satisfies", "assume": [[".ltl", "x > 0"]]}, model, "x > 0") is None) == accepted


@pytest.mark.parametrize(
    ("output", "accepted"),
    [("argmax(_: -1, a: a, b: b)", True), ("argmax(b: a, c: b)", False), ("argmax(a: b, b: a)", False), ("b", False)],
)
def test_symbols_are_compared_by_name(stating, output, accepted):
    first, second = ((".uhat", f"alphabet a, b\noutput y = {y}") for y in ("argmax(a: a, b: b)", output))
    assert (stating({"relation": "equiv"}, first, second) is None) == accepted


def test_a_box_is_for_robustness(stating):
    box = {"box": [[["1", "2"]]]}
    assert "only a statement of robustness" in stating({"relation": "equiv"} | box, "x > 0", "true")
    assert stating({"relation": "robust", "answer": True} | box, "x > 0") is None


def test_too_many_lengths_are_rejected(stating):
    assert "limit" in stating({"relation": "empty", "lengths": [[1, 10**7]]}, "false")


def test_constants_whose_texts_are_cut_alike_are_not_taken_for_one(stating):
    steps = "".join(f"c{k + 1} = sin(c{k}) + cos(c{k})\n" for k in range(17))
    low, high = ((".uhat", f"inputs x\nc0 = sin(1)\n{steps}accept x > c17{more}") for more in ("", " + 1/10^60"))
    assert "the same text" in stating({"relation": "equiv"}, low, high)
    assert stating({"relation": "equiv"}, low, low) is None


def test_close_roots_of_one_polynomial_are_not_taken_for_one():
    polynomial, middle, gap = [-2, 4 * 10**20, -2 * 10**40, 0, 0, 1], mpq(1, 10**20), mpq(1, 10**30)
    below, above = polynomial_root(polynomial, middle - gap, middle), polynomial_root(polynomial, middle, middle + gap)
    assert below < above and str(below) == str(above)
    with pytest.raises(RejectedError, match="the same text"):
        equal(constant(below), constant(above))


def test_a_proof_of_less_than_was_asked_certifies_nothing(monkeypatch):
    def narrower(statement, _proved):
        return certificate_text(one := replace(statement, lengths=[(1, 1)]), theorems(one, 5))

    monkeypatch.setattr(certification, "certificate_text", narrower)
    assert "covers only some lengths" in uhatsmt.subset("G(x > 1)", "G(x > 0)", certify=True).reason


@pytest.mark.slow
def test_a_certificate_is_about_the_size_that_was_asked(cli):
    assert cli("empty", "x*x = 2", "-n", "1", "-m", "4", "--certify", "--json").json["certified"]
