"""The checker's terms have the interpreter's values at every position, and are defined only where it is."""

import json
from dataclasses import replace
from itertools import product
from random import Random

import pytest
from gmpy2 import mpq

import uhatsmt
from support import naive_formulas
from support.checker_terms import Valuation
from support.counting import counting_tree, crasp_program
from support.naive_transformers import document_accepts, document_outputs
from support.random_brasp import strings
from support.random_formulas import formula_text, random_tree
from support.random_models import as_transformer, random_document, random_word
from uhatsmt.certifying.lemmas import everything_in
from uhatsmt.checker.columns import Arbitrary, I, N, at, letter, power
from uhatsmt.checker.meaning import transformers
from uhatsmt.checker.meaning.arithmetic import Reading
from uhatsmt.checker.meaning.formulas import Formulas
from uhatsmt.checker.statement import Statement, accepts
from uhatsmt.checker.terms import FALSE, RejectedError, all_of, number, remainder
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.formats.grammar.parsing import parse
from uhatsmt.formats.loading import as_language, read_language
from uhatsmt.languages.language import Signature
from uhatsmt.languages.language import accepts as runs
from uhatsmt.languages.mismatches import Violation
from uhatsmt.languages.transformer import Attention, Origin
from uhatsmt.languages.word import Word
from uhatsmt.programs.nodes import Tie

PAIRS, NUMBERS, STRINGS = Signature(("x1", "x2")), Signature(("x",)), Signature.over("ab")


def word_of(signature, letters):
    if signature.alphabet:
        return signature.spell(letters)
    return Word.of(signature.inputs, [list(map(mpq, each if isinstance(each, list) else [each])) for each in letters])


def on(signature, letters, arbitrary=None):
    return Valuation(signature, word_of(signature, letters), arbitrary)


def model(text):
    return read_language(text.replace("; ", "\n"), "model.uhat")


@pytest.mark.slow_after(2)
@pytest.mark.parametrize(("kind", "depth"), [(random_tree, 0), (random_tree, 1), (random_tree, 2), (counting_tree, 1)])
def test_random_formulas_at_every_position(kind, depth):
    rng = Random(depth)
    for _ in range(200 if (kind, depth) == (random_tree, 1) else 40):
        tree, letters = kind(rng, PAIRS.inputs, depth), random_word(rng, 2, rng.randint(2, 5))
        term, value = Formulas(Reading(PAIRS).names).value(parse(formula_text(tree))).truth, on(PAIRS, letters)
        word = [dict(zip(PAIRS.inputs, map(mpq, letter), strict=True)) for letter in letters]
        for i in range(1, len(word) + 1):
            assert value(term, {I: mpq(i)}) == naive_formulas.holds(tree, word, i), (formula_text(tree), word, i)


@pytest.mark.parametrize("operator", ["U", "S"])
@pytest.mark.parametrize("bounds", [(0, 0), (0, 1), (1, 1), (1, 2), (2, 3)])
def test_bounded_until_on_all_short_words(operator, bounds):
    tree = "bounded", operator, bounds, ("proposition", "x1"), ("proposition", "x2")
    term = Formulas(Reading(PAIRS).names).value(parse(formula_text(tree))).truth
    for letters in product([[0, 0], [0, 1], [1, 0]], repeat=3):
        value, word = on(PAIRS, letters), [dict(zip(PAIRS.inputs, letter, strict=True)) for letter in letters]
        assert [value(term, {I: mpq(i)}) for i in (1, 2, 3)] == [naive_formulas.holds(tree, word, i) for i in (1, 2, 3)]


@pytest.mark.parametrize(
    "text",
    [
        "prev(x) > 0",
        "wprev(x) > 0",
        "wprev(x) < 0",
        "wnext(x[1]) > 0",
        "next(wnext(x)) > 0",
        "wnext(wprev(x)) < 0",
        "wnext(x) + prev(x) > 4",
        "wnext(x)",
        "wnext(wnext(x)) < 0",
        "next(x[1]) > 0",
        "at(x, wnext(i) - 1) < 0",
        "at(x, 5 - i) = 3",
        "at(x, i - 1) != 0",
        "at(x, i + 1) != 0",
        "at(x, i/2) != 0",
        "at(x, (i + 1)/2) = 2",
        "at(x, 2*x - 2) = 1",
        "at(x, x - 2) != 0",
        "at(x, wnext(i)) < 0",
        "at(x, next(i) - 1) != 0",
        "at(x, wnext(x)) = 3",
        "sum(x[-1..0], 1) = 2",
        "mean(x[0..1], 2) = 1",
    ],
)
def test_letters_at_other_positions(text):
    term = Formulas(Reading(NUMBERS).names).value(parse(text)).truth
    for i in range(4):
        program = as_language(f"X^{i} ({text})").program(NUMBERS)
        for value in (on(NUMBERS, [2, -1, 3, 1]), on(NUMBERS, [-1, 3, 2, -2])):
            assert value(term, {I: mpq(i + 1)}) == runs(program, value.word), i


def rule(text):
    document = {"format": "uhat/1", "dimension": 1, "position": [text], "end_marker": False, "layers": []}
    return read_language(json.dumps(document | {"outputs": ["t", "y"]}), "model.json")


@pytest.mark.parametrize(
    "text",
    [
        *["i + n", "7/2", "2^3", "sqrt(2)", "pi", "i/3", "3/i", "i/(n + 1)", "relu(i - 2)", "abs(i - 3)", "i > 2"],
        *["i % 3", "i % 1", "i % -3", "i % (3/2)", "(i/2) % 2", "7 % i", "min(i, 3, n - i)", "max(i, 2, n - i)"],
        *["(i - 3)^0", "(i - 3)^1", "(i - 3)^3", "i^-1", "i^(1/2)", "i^i", "(i - 3)^(i - 1)", "(-2)^i", "0^i", "1^i"],
        *["2^i", "(1/2)^i", "(3/2)^(i - 3)", "(4/9)^i", "(4/3)^i", "(9/2)^i", "16^i", "4^(i/2)", "(i/2)^(i - 3)"],
        *["i/2^i", "1/(3*2^i*3^n)", "1/(2^i + 1)", "1/(i*2^i)", "1/(2^i + 3^i)", "prime(i)", "exp(i)", "cos(i)"],
        *["sqrt(i - 1)", "log(i/2)", "root(i - 1, i)", "root(i/2, 3)", "sin(i)"],
    ],
)
def test_a_position_rule_has_its_value_and_is_defined(text):
    reading, value = Reading(NUMBERS), on(NUMBERS, [0] * 4)
    term = transformers.last_vector(rule(text), reading)[0]
    expected = rule(text).answer_columns(NUMBERS).on(value.word)
    assert all(
        not value(term, {I: mpq(i)}) < t and not value(term, {I: mpq(i)}) > t for i, (t, _) in enumerate(expected, 1)
    )
    assert value(all_of(reading.requirements))


@pytest.mark.parametrize(
    "text",
    [
        *["1/(i - 1)", "1/(4 - i)", "3 % (i - 2)", "sqrt(i - 2)", "sqrt(i - 3/2)", "log(i - 1)", "(i - 1)^-1"],
        *["0^(i - 2)", "(-1)^(i/2)", "(i - 2)^(1/2)", "root(i - 2, 2)", "root(i - 3/2, 2)", "root(2, i - 1)"],
        *["root(2, i/2)", {"table": [1, 2, 3]}],
    ],
    ids=str,
)
def test_what_the_interpreter_cannot_compute_is_not_defined(text):
    reading, value = Reading(NUMBERS), on(NUMBERS, [0] * 4)
    with pytest.raises(InputError):
        rule(text).answer_columns(NUMBERS).on(value.word)
    transformers.last_vector(rule(text), reading)
    assert not value(all_of(reading.requirements))


@pytest.mark.parametrize("text", ["x/0", "i % 0"])
def test_a_divisor_of_zero_is_defined_nowhere(text):
    (formulas := Formulas(Reading(NUMBERS).names)).value(parse(text))
    assert formulas.conditions == [FALSE]


def test_what_can_be_is_written_without_a_call():
    """The axioms say less about calls, so such a statement would be harder to prove."""
    two, x = power(mpq(2), I), letter("x")
    half = power(mpq(2), -I)
    forms = {"sqrt(4)": number(2), "x/2": x * mpq(1, 2), "i % 1": remainder(I, 1), "x^0": number(1), "4^i": two * two}
    forms |= {"(1/2)^i": half, "x/(3*2^i)": x * half * mpq(1, 3), "at(x, n)": at(x, N)}
    assert [text for text, term in forms.items() if Formulas({"x": x}).value(parse(text)).term is not term] == []


@pytest.mark.parametrize(
    ("text", "suffix", "lengths"),
    [
        ("x > 1/(3 - i)", "ltl", [1, 2]),
        ("start p\naccept p\np -> p: x > 1/(3 - i)", "sfa", [1, 2]),
        ("inputs x\nposition t = 1/(3 - i)\naccept x > t", "uhat", [1]),
        ("inputs x\nposition t = table(1, 2, 3)\naccept x > t", "uhat", [1, 2]),
        ("(declare-const x_1_1 Real)(declare-const x_2_1 Real)(assert (> x_1_1 x_2_1))", "smt2", [2]),
    ],
)
def test_a_language_is_defined_at_these_lengths(text, suffix, lengths):
    _, defined = Statement("empty", [read_language(text, f"a.{suffix}")], NUMBERS).claims().values()
    assert [n for n in range(1, 5) if on(NUMBERS, [0] * n)(defined)] == lengths


@pytest.mark.parametrize("seed", range(4))
def test_random_matrices_at_every_position(seed):
    rng = Random(seed)
    for _ in range(15):
        document, letters, reading = random_document(rng), random_word(rng, 2, rng.randint(2, 4)), Reading(PAIRS)
        vector, value = transformers.last_vector(as_transformer(document), reading), on(PAIRS, letters)
        for i, expected in enumerate(document_outputs(document, letters), 1):
            assert [value(term, {I: mpq(i)}) for term in vector] == expected
        assert value(accepts(as_transformer(document), reading)) == document_accepts(document, letters)


@pytest.mark.parametrize("mask", ["", "> i", ">= i", "< i", "<= i"])
@pytest.mark.parametrize("tie", ["leftmost", "rightmost", "average"])
def test_each_mask_and_tie_rule(mask, tie):
    head = model(f"inputs x; position p = i; attend {tie} j {mask} maximizing x[j]; y = p[j]; output y")
    term = transformers.last_vector(head, Reading(NUMBERS))[0]
    for value in (on(NUMBERS, [1, 0, 1, 1]), on(NUMBERS, [0, -1, 0])):
        expected = head.answer_columns(NUMBERS).on(value.word)
        assert tuple((value(term, {I: mpq(i + 1)}),) for i in range(len(expected))) == expected


@pytest.mark.parametrize("text", ["argmax(x, 1, -x, 2*x - 2)", "sqrt(2)*x + sqrt(3)"])
def test_a_prediction(text):
    predicting = model(f"inputs x; predict {text}")
    term = transformers.read_out(predicting, Reading(NUMBERS))
    for value in (on(NUMBERS, [x]) for x in (-2, -1, 0, 1, "3/2", 2, 3)):
        assert value(term) == predicting.answer_columns(NUMBERS).on(value.word)


def test_random_counting_programs():
    rng = Random(0)
    for _ in range(40):
        text, program, reference = crasp_program(rng, "ab")
        term = accepts(program, Reading(STRINGS))
        for string in ("".join(rng.choices("ab", k=length)) for length in (1, 2, 3, 5)):
            assert on(STRINGS, string)(term) == reference(string), (text, string)


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        ("ALPHABET: a b\nOut = %3=1 | %0=0 | c", "crasp"),
        ("ALPHABET: a b\nOut = %1=0 & max(#a, #b) - min(#a, #b) = 1", "crasp"),
        ("alphabet a b\nS = bos\nA = symbol a\nC = symbol c\nout = rightmost(true, S@j | A@j & A@i | C@j)", "brasp"),
        ("alphabet a b\nstart p, r\naccept q, r\np -> p: a\np -> q: b & X a\nq -> q\nr -> r: b", "sfa"),
        ("alphabet a b\na?b?a|(|b)(ab)+|(b|)bb", "re"),
        (
            "; uhatsmt alphabet: b, a\n(declare-const x_1_1 Real)(declare-const x_2_1 Real)(assert (> x_1_1 x_2_1))",
            "smt2",
        ),
    ],
)
def test_languages_of_strings(text, suffix):
    language = read_language(text, f"a.{suffix}")
    term, program = accepts(language, Reading(STRINGS)), language.program(STRINGS)
    for string in strings("ab", 4):
        if language.only_length in (None, len(string)):
            assert on(STRINGS, string)(term) == runs(program, STRINGS.spell(string)), string


def test_each_operation_of_a_constraint():
    body = "(and (not (> (* x_1_1 x_2_1) 2)) (> (ite (> x_1_1 0) (abs x_2_1) (- x_1_1 x_2_1 1)) 0))"
    for assertion in (body, "(> (ite (> x_1_1 0) 1 3) x_2_1)", "true", "false"):
        text = f"(declare-const x_1_1 Real)(declare-const x_2_1 Real)(assert {assertion})"
        language = read_language(text, "a.smt2")
        term, program = accepts(language, Reading(NUMBERS)), language.program(NUMBERS)
        for value in (on(NUMBERS, letters) for letters in product([-2, 0, "1/2", 1, 2], repeat=2)):
            assert value(term) == runs(program, value.word)


def failures(statement, words):
    claim = statement.claims()["the statement"]
    return [word for word in words if not on(statement.signature, word)(claim)]


SIGN = model("inputs x; y = x; output y; accept y > 0; predict accepted")
STEP = model("inputs x; predict relu(x)")
WORDS = [[-1], [0], [1], [2], [1, -1], [-1, 1]]


@pytest.mark.parametrize(
    ("relation", "languages", "keys", "expected"),
    [
        ("empty", ["x > 0"], {}, [[1], [2], [1, -1]]),
        ("empty", ["true"], {"assumptions": [as_language("x > 0"), as_language("x < 2")]}, [[1], [1, -1]]),
        ("subset", ["x >= 0", "F(x > 0)"], {}, [[0]]),
        ("equiv", ["x >= 0", "F(x > 0)"], {}, [[0], [-1, 1]]),
        ("equiv", [SIGN, STEP], {}, [[2]]),
        ("equiv", [STEP, SIGN], {}, [[2]]),
        ("equiv", [SIGN, model("inputs x; y = 2*x; output y; accept y > 0")], {}, []),
        ("equiv --outputs", [SIGN, model("inputs x; z = relu(x); output z")], {}, [[-1], [1, -1], [-1, 1]]),
        (
            "equiv",
            [model("inputs x; a = x; b = 1; output a, b"), model("inputs x; a = x; b = x; output b, a")],
            {},
            None,
        ),
        (
            "equiv",
            [model("inputs x; a = x; b = 1; output a, b"), model("inputs x; a = x; c = x; output a, c")],
            {},
            None,
        ),
        ("satisfies", [SIGN, "accepted & answer = y"], {}, [[-1], [0], [2], [-1, 1]]),
        ("satisfies", [SIGN, model("inputs y; read end; accept -y >= 0")], {}, []),
        ("satisfies", [STEP, "G(answer = x)"], {}, [[-1], [1, -1], [-1, 1]]),
        ("robust", ["x > 0"], {"answer": False}, [[1], [2], [1, -1]]),
        ("robust", [SIGN], {"answer": True}, [[-1], [0], [-1, 1]]),
        ("robust", [STEP], {"answer": mpq(1)}, [[-1], [0], [2], [-1, 1]]),
        ("robust", ["false"], {"answer": True, "box": [[(mpq(0), mpq(1))]]}, [[0], [1], [1, -1]]),
        ("robust", ["false"], {"answer": True, "box": [[(mpq(-1), mpq(1)), (mpq(1), mpq(2))]]}, [[-1, 1]]),
    ],
)
def test_the_words_on_which_a_statement_fails(relation, languages, keys, expected):
    statement = Statement(relation, list(map(as_language, languages)), NUMBERS, **keys)
    assert failures(statement, WORDS) == ([word for word in WORDS if word != [1]] if expected is None else expected)


def test_a_statement_is_about_its_lengths():
    statement = Statement("empty", [as_language("1/(5 - i) != 0")], NUMBERS, [(2, 3), (5, 5)])
    assert (
        list(map(len, failures(statement, [[0] * n for n in range(1, 7)]))) == statement.listed_lengths() == [2, 3, 5]
    )
    assert replace(statement, lengths=None).listed_lengths() == []
    defined = list(statement.claims().values())[1]
    assert [n for n in range(1, 7) if not on(NUMBERS, [0] * n)(defined)] == [5]


def test_an_output_with_the_name_of_an_input_is_defined_where_they_agree():
    rectifying = replace(model("inputs x; y = relu(x); output y"), outputs=("x",))
    for specification, undefined in [("x > 0", [[-1], [1, -1], [-1, 1]]), ("true", [])]:
        _, defined = Statement("satisfies", [rectifying, as_language(specification)], NUMBERS).claims().values()
        assert [word for word in WORDS if not on(NUMBERS, word)(defined)] == undefined


@pytest.mark.parametrize(
    ("text", "suffix"), [("ALPHABET: a b\nOut = y", "crasp"), ("alphabet a b\nout = symbol y", "brasp")]
)
def test_a_symbol_outside_the_alphabet_is_not_taken_for_an_output(text, suffix):
    """Such a symbol never holds, so the specification fails on every string."""
    languages = [model("alphabet a, b; y = 1; output y"), read_language(text, f"a.{suffix}")]
    assert uhatsmt.run(languages[1], "a") is False
    assert failures(Statement("satisfies", languages, STRINGS), ["a", "ab"]) == ["a", "ab"]


def labels_in(claim):
    return [term.label for term in everything_in([claim]) if isinstance(term, Arbitrary)]


TWO_HEADS = "inputs x; end_marker off; position p = i; attend j maximizing x[j]; y = p[j]; attend j maximizing -x[j]"


@pytest.mark.parametrize("relation", ["ties", "ties --average"])
@pytest.mark.parametrize("has_origins", [False, True])
@pytest.mark.parametrize("ending", ["accept y - p[j] >= 0", "predict y - p[j]", "z = y - p[j]; output z"])
def test_ties_are_about_every_choice_of_a_rule_for_each_head(relation, has_origins, ending):
    """With one rule for both heads, the answer would never change on a constant word."""
    tied = model(f"{TWO_HEADS}; {ending}")
    heads = [k for k, layer in enumerate(tied.layers) if isinstance(layer, Attention)]

    def with_layers(change):
        return replace(tied, layers=tuple(change(k, x) if k in heads else x for k, x in enumerate(tied.layers)))

    tied = tied if has_origins else with_layers(lambda _, layer: replace(layer, origin=None))
    rules = [Tie.LEFTMOST, Tie.RIGHTMOST, Tie.AVERAGE][: 2 + (relation != "ties")]
    choices = [dict(zip(heads, each, strict=True)) for each in product(rules, repeat=len(heads))]
    variants = [with_layers(lambda k, layer, ties=ties: replace(layer, tie=ties[k])) for ties in choices]
    claim = Statement(relation, [tied], NUMBERS).claims()["the statement"]
    labels = labels_in(claim)
    assert len(labels) == len(heads) * (len(rules) - 1)
    settings = [dict(zip(labels, signs, strict=True)) for signs in product((0, 1), repeat=len(labels))]
    for letters in ([1, 1], [1, 0], [0, 1, 0], [1, 0, 0]):
        answers = {variant.answer_columns(NUMBERS).on(word_of(NUMBERS, letters)) for variant in variants}
        assert all(on(NUMBERS, letters, setting)(claim) for setting in settings) == (len(answers) == 1), letters


def test_ties_are_about_both_rules_and_all_outputs():
    head = model("inputs x; position p = i; attend rightmost j; y = p[j]; z = x; output y, z")
    claim = Statement("ties", [head], NUMBERS).claims()["the statement"]
    (label,) = labels_in(claim)
    assert [on(NUMBERS, [0], {label: sign})(claim) for sign in (0, 1)] == [True, False]


def test_layers_choose_their_rules_alike_only_if_they_come_from_one_head():
    weights = {"query": {"weights": [[1]]}, "key": {"weights": [[1]]}, "output": {"weights": [[0, 1]]}}
    layers = [{"kind": "attention"} | weights] * 2
    matrices = as_transformer({"format": "uhat/1", "dimension": 1, "position": [], "layers": layers, "accept": [1]})
    for origins in product([None, Origin(0), Origin(1)], repeat=2):
        heads = tuple(replace(layer, origin=origin) for layer, origin in zip(matrices.layers, origins, strict=True))
        claim = Statement("ties", [replace(matrices, layers=heads)], NUMBERS).claims()["the statement"]
        assert len(labels_in(claim)) == (1 if origins[0] and origins[0] == origins[1] else 2)


def test_a_head_that_only_moves_vectors_keeps_its_rule():
    moving = model("inputs x; start_marker on; y = x; output y")
    assert failures(Statement("ties --average", [moving], NUMBERS), WORDS) == []


OUTPUTS = model("inputs x; a = x; b = x; output a, b")


@pytest.mark.parametrize(
    ("relation", "languages", "keys", "cause"),
    [
        ("empty", [STEP], {}, "about acceptance"),
        ("empty", ["y > 0"], {}, "unknown name y"),
        ("empty", [model("inputs y; accept y > 0")], {}, "unknown name y"),
        ("equiv", [SIGN, OUTPUTS], {}, "about acceptance"),
        ("equiv", [OUTPUTS, SIGN], {}, "about acceptance"),
        ("equiv", [STEP, OUTPUTS], {}, "about predictions"),
        ("equiv", [STEP, "x > 0"], {}, "about a transformer"),
        ("equiv --outputs", [SIGN, OUTPUTS], {}, "same number of outputs"),
        ("equiv", [OUTPUTS, model("inputs x; b = x; c = x; output b, c")], {}, "neither by name nor in order"),
        ("satisfies", [STEP, "accepted"], {}, "unknown name accepted"),
        ("satisfies", [OUTPUTS, "answer"], {}, "unknown name answer"),
        ("satisfies", [STEP, "x := 1\nx > 0"], {}, "another meaning"),
        ("robust", [STEP], {}, "does not apply"),
        ("robust", [SIGN], {"answer": mpq(1)}, "does not apply"),
    ],
)
def test_a_relation_that_does_not_apply_is_rejected(relation, languages, keys, cause):
    with pytest.raises(RejectedError, match=cause):
        Statement(relation, list(map(as_language, languages)), NUMBERS, **keys).claims()


def test_gelu_has_no_meaning():
    with pytest.raises(UndecidedError, match="no axioms"):
        accepts(model("alphabet a, b; accept gelu(a) > 0"), Reading(STRINGS))


@pytest.mark.parametrize("change", [{"softmax": mpq(1)}, {"rotary": (mpq(1),)}])
def test_softmax_and_rotary_positions_have_no_meaning(change):
    hard = model("alphabet a, b; attend j maximizing a[i]*a[j] + 2*b[i]*b[j]; accept a[j] > 0")
    layers = tuple(replace(layer, **change) if isinstance(layer, Attention) else layer for layer in hard.layers)
    with pytest.raises(UndecidedError, match="no axioms"):
        accepts(replace(hard, layers=layers), Reading(STRINGS))


def test_another_kind_of_language_has_no_meaning():
    with pytest.raises(UndecidedError, match="no meaning"):
        accepts(Violation(SIGN, as_language("accepted")), Reading(NUMBERS))


def test_there_is_a_vector_before_each_layer_and_after_the_last():
    assert [len(vector) for vector in transformers.vectors(STEP, Reading(NUMBERS))] == STEP.widths
