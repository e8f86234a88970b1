import pytest
from gmpy2 import mpq

import uhatsmt
from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.languages.language import Signature, accepts, signature_of
from uhatsmt.programs.graph import Graph, Program

SOME_A = "attend j maximizing a[j]; accept a[j] > 0"


def read(text):
    return read_model_text(text.replace("; ", "\n"), "m.uhat")


@pytest.mark.parametrize("alphabet", ["a", "ab", "abcd"])
def test_every_number_is_exactly_the_symbol_that_is_shown(alphabet):
    signature, graph = Signature.over(alphabet), Graph()
    for halves in range(-3, 10):
        word = uhatsmt.Word.of(signature.inputs, [[mpq(halves, 2)]])
        true = tuple(s for s in alphabet if accepts(Program(graph, signature.symbols(graph)[s]), word))
        assert true == signature.presented(word).symbols
    spelt = signature.spell(alphabet)
    assert signature.presented(uhatsmt.Word(spelt.inputs, spelt.columns, len(spelt))).symbols == tuple(alphabet)


def test_embeddings_and_the_order_of_symbols_do_not_matter():
    other = read("inputs v; symbol b = -5; symbol a = 1/3; attend j maximizing v[j]; accept v[j] > 0")
    for pair in [(read(f"alphabet a, b; {SOME_A}"), other), (other, read(f"alphabet a, b; {SOME_A}")), (other, "F a")]:
        assert isinstance(uhatsmt.equivalent(*pair, "1..4"), uhatsmt.Holds)


def test_the_end_marker_is_no_symbol():
    assert isinstance(uhatsmt.empty(read("alphabet a, b; read end; accept a + b > 0"), "1..3"), uhatsmt.Holds)


def test_a_witness_is_a_string():
    verdict = uhatsmt.subset(read(f"alphabet a, b; {SOME_A}"), "a")
    assert verdict.to_json()["witness"]["word"] == ["b", "a"]


@pytest.mark.parametrize(
    ("other", "inputs", "message"),
    [
        (lambda: read(f"alphabet a, c; {SOME_A}"), None, "reads strings over a, c, but"),
        (lambda: read(f"inputs a, b; {SOME_A}"), None, "reads vectors"),
        (lambda: uhatsmt.formula("F x"), None, "unknown symbol x"),
        (lambda: uhatsmt.formula("F a"), ["a", "b"], "--inputs names the coordinates of vectors"),
    ],
)
def test_mixes_without_a_meaning(other, inputs, message):
    with pytest.raises(uhatsmt.InputError, match=message):
        signature_of([read(f"alphabet a, b; {SOME_A}"), other()], inputs)


@pytest.mark.parametrize(("string", "message"), [("", "empty"), ("abc", "letter 3: unknown symbol 'c'")])
def test_spelling_refuses_what_is_no_word(string, message):
    with pytest.raises(uhatsmt.InputError, match=message):
        Signature.over("ab").spell(string)
