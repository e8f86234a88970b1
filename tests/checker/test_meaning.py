"""The checker states the meaning of languages by itself. Here it is compared with running them."""

from dataclasses import fields

import pytest
from gmpy2 import mpq

import uhatsmt
from support.any_query import NAMES, random_language
from support.checker_terms import Valuation
from support.differential import as_word
from support.machines import random_string_model
from support.random_brasp import random_brasp, strings
from support.random_models import random_word
from support.shrinking import Random
from uhatsmt.certifying.lemmas import everything_in, generic
from uhatsmt.checker.columns import Defined, I, J, Power, axiom
from uhatsmt.decide.certification import statement_of
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.brasp import read_brasp
from uhatsmt.formats.loading import read_language
from uhatsmt.languages.transformer import Attention, Transformer
from uhatsmt.queries.compare import pose


def agree(question, words):
    claim, defined = statement_of(question, "all").claims().values()
    for word in words:
        value = Valuation(question.signature, word)
        if value(defined):
            assert value(claim) == (question.witness(word) is None), word


def random_words(rng, question, count=6):
    dimension = len(question.signature.inputs)
    return [as_word(question, random_word(rng, dimension, rng.randint(1, 5))) for _ in range(count)]


def all_strings(question, longest):
    return [question.signature.spell(string) for string in strings(question.signature.alphabet, longest) if string]


@pytest.mark.slow
def test_random_languages_over_numbers():
    for seed in range(120):
        rng = Random(seed)
        question = pose(Relation.EMPTY, [random_language(rng)], inputs=NAMES)
        agree(question, random_words(rng, question))


@pytest.mark.slow
def test_random_languages_over_strings():
    for seed in range(15):
        for language in (random_string_model(Random(seed)), read_brasp(random_brasp(Random(seed)), "random")):
            question = pose(Relation.EMPTY, [language])
            agree(question, all_strings(question, 3))


@pytest.mark.parametrize(
    "text",
    [
        "G(wnext(x[-2]) > 0 | prev(wnext(y)) > x)",
        "F(wprev(wnext(x[1])) > mean(y[-1..1]) & max(x[0..2]) > min(x, y, 1))",
        "gain := x - wprev(x)\nG(gain[1] > 0 -> sum(gain[0..1]) > y)",
        "G((x > 0 U[1,2] y > 0) xor (y > 0 S[2,3] x > 0))",
        "(x > 0 W y > 0) <-> F(x > y R O[1,2] x > 0)",
        "F(prime(i) & x > 1/2^i + 9^(i - n) & y < (i + n) % 3 - abs(x)/i)",
        "F(at(x, n + 1 - i) > at(y, wnext(x)) | at(y, 2*i))",
        "F(count_past(x > 0) > count_future(y > x) & next(count(y > 0)) < 3)",
        "F(x*y^2 > sqrt(2) & !last & wX^2 Z^3 y)",
    ],
)
def test_the_corners_of_formulas(text):
    question = pose(Relation.EMPTY, [text])
    agree(question, random_words(Random(0), question, 40))


@pytest.mark.parametrize("text", ["(ab)*", "a?(b|c+)*[^a]", "(a|)(b*c){1,2}.", "((ab?)+|c)*a"])
def test_regular_expressions(text):
    question = pose(Relation.EMPTY, [uhatsmt.regex(text)], alphabet=["a", "b", "c"])
    agree(question, all_strings(question, 4))


def test_counting_programs():
    text = "ALPHABET: a b\nNear = #<(1,2) a\nMore = #b < #a\nOut = (More ? min(Near, 1) : max(#More - 1, 0)) = 1 | %3=1"
    question = pose(Relation.EMPTY, [read_language(text, "program.crasp")])
    agree(question, all_strings(question, 6))


def test_constraints():
    constraint = uhatsmt.constraints("encodings/paper/product_score.uhat", 2)
    question, rng = pose(Relation.EMPTY, [constraint]), Random(0)
    agree(question, [as_word(question, random_word(rng, len(constraint.inputs), 2)) for _ in range(30)])


PEAK = "inputs x, y\nattend j <= i maximizing x[j]\ntop = x[j]\nthere = y[j]\n"


@pytest.mark.parametrize(
    ("relation", "first", "second"),
    [
        (Relation.EQUIV, PEAK + "read last\npredict top", PEAK + "read last\npredict max(x, y)"),
        (Relation.EQUIV, PEAK + "output top, there", "inputs x, y\nthere = y\ntop = x\noutput there, top"),
        (Relation.SAME_OUTPUTS, PEAK + "output top\naccept top > 0", "inputs x, y\nz = x\noutput z\naccept -z > 0"),
        (Relation.SATISFIES, PEAK + "output top\naccept top > 0", "accepted & G(wnext(top) > x)"),
        (Relation.SATISFIES, PEAK + "read last\npredict there", "F(answer = y & x > 0)"),
    ],
)
def test_numbers_and_outputs(tmp_path, relation, first, second):
    def language(name, text):
        (path := tmp_path / f"{name}{'.uhat' if text.startswith('inputs') else '.ltl'}").write_text(text)
        return path

    question = pose(relation, [language("a", first), language("b", second)])
    agree(question, random_words(Random(0), question, 40))


def test_the_axioms_are_true_at_all_integers():
    kinds = set()
    for seed in range(25):
        rng = Random(seed)
        question = pose(Relation.EMPTY, [random_language(rng)], inputs=NAMES)
        value = Valuation(question.signature, *random_words(rng, question, 1))
        terms = everything_in(statement_of(question, "all").claims().values())
        for function in {generic(term) for term in terms if isinstance(term, Defined | Power)}:
            kinds.add(type(function).__name__.lower())
            for _ in range(3):
                assert value(axiom(function, J), {I: mpq(rng.randint(-1, 6)), J: mpq(rng.randint(-1, 6))})
    assert len(kinds) == 4


def test_no_part_of_a_model_is_unknown_to_the_checker():
    """A new field may change the meaning. Teach it to checker/meaning/transformers.py, or refuse it there, first."""
    known = {
        Transformer: "inputs position layers accept read end_marker strict embedding source names kind outputs "
        "predicts_verdict hints position_places spellings never_averaged",
        Attention: "query key output mask tie empty origin place softmax rotary",
    }
    assert {kind: " ".join(field.name for field in fields(kind)) for kind in known} == known
