"""The checker's meaning of RASP programs, and of outputs that are symbols, against a plain evaluator."""

import json
import random
from itertools import product

import pytest

from support.checker_terms import Valuation
from support.models import model
from support.random_rasp import ALPHABET, Programs
from uhatsmt.checker.certificate import FORMAT, read
from uhatsmt.checker.columns import I
from uhatsmt.checker.meaning.arithmetic import Reading
from uhatsmt.checker.meaning.sequences import Sequences
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import RejectedError, all_of
from uhatsmt.decide.certification import statement_of
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.loading import formula
from uhatsmt.formats.rasp.reader import read_rasp
from uhatsmt.languages.language import Signature
from uhatsmt.queries.compare import pose

SIGNATURE = Signature.over(ALPHABET)
WORDS = [SIGNATURE.spell(word) for length in (1, 2, 3) for word in product(ALPHABET, repeat=length)]


def program(text, alphabet=ALPHABET):
    return read_rasp(text, "p.rasp").over(alphabet)


@pytest.mark.parametrize("seed", range(120))
def test_the_checker_gives_a_program_its_meaning(seed):
    choices = random.Random(seed)
    expression = Programs(choices).any(3)
    rasp = program(f"y = {expression.text};", ALPHABET)
    sequences, symbols = Sequences(rasp, Reading(SIGNATURE)), rasp.output_symbols.get("y", ())
    output = sequences.output(symbols)
    for length in (1, 2, 4):
        word = choices.choices(ALPHABET, k=length)
        expected, value_of = expression.outputs(word), Valuation(SIGNATURE, SIGNATURE.spell(word))
        assert value_of(sequences.never_fails) == (expected is not None)
        for position, value in enumerate(expected or (), 1):
            assert value_of(output, {I: position}) == (symbols.index(value) if symbols else value)


@pytest.mark.parametrize(
    "text",
    [
        "y = (indices - 1) % (tokens_int - 3) + indices % 2.5 + (indices / 2) % 2 + indices % 1;",
        "y = (indices + 1) / (2 * tokens_int - 1) + indices / (tokens_int - 3) + indices / 4 + indices % -2;",
        "y = 1 / (tokens_int / 4 + 0.25) + 1 / (-tokens_int / 4 - 0.25) + tokens_float;",
        "y = aggregate(select(tokens, tokens, !=), indices, 7);",
        'y = aggregate(select(indices, indices + 1, ==), tokens, "-") if indices > 0 or False else "x";',
    ],
)
def test_each_value_is_that_of_running_the_program(text):
    rasp = program(text)
    output = Sequences(rasp, Reading(SIGNATURE)).output(rasp.output_symbols.get("y", ()))
    for word in WORDS:
        (expected,), value_of = rasp.answer_columns(SIGNATURE).numbers_on(word), Valuation(SIGNATURE, word)
        assert [value_of(output, {I: position}) for position in range(1, len(word) + 1)] == expected


DIGITS = 'alphabet "0", "1", "2"; output y = argmax("2": "2", "1": "1", "0": "0", "x": 0)'


@pytest.mark.parametrize(
    ("relation", "first", "second"),
    [
        ("equiv", 'y = tokens if indices < 2 else "!";', 'y = "1" if tokens == "2" else tokens;'),
        ("equiv", "y = 0 * (1 / tokens_int);", "y = 0 * (1 / (tokens_int - 1));"),
        ("equiv", 'y = tokens if indices < 2 else "!";', DIGITS),
        ("equiv", DIGITS, 'y = "!" if tokens == "1" else tokens;'),
        ("satisfies", DIGITS, 'G(y != "1")'),
        ("satisfies", "y = 1 / tokens_int;", "G(y < 1)"),
        ("satisfies", 'y = tokens if indices < 2 else "!";', 'G(y < "2" & y != "!")'),
    ],
)
def test_a_claim_is_false_just_on_the_counterexamples(relation, first, second):
    sides = [program(s) if s.endswith(";") else model(s) if s == DIGITS else s for s in (first, second)]
    question = pose(Relation(relation), sides)
    claim, defined = statement_of(question, "all").claims().values()
    truths = [Valuation(SIGNATURE, word)(claim & defined) for word in WORDS]
    assert truths == [question.witness(word) is None for word in WORDS]
    assert set(truths) == {True, False}


def test_an_output_outside_the_listed_symbols_is_not_defined():
    Sequences(program("y = tokens;"), reading := Reading(SIGNATURE)).output(["0", "1"])
    is_defined = all_of(reading.requirements)
    assert all(Valuation(SIGNATURE, word)(is_defined) == ("2" not in word.symbols) for word in WORDS)


def test_symbols_are_not_compared_with_numbers():
    with pytest.raises(RejectedError, match="one model outputs symbols"):
        Statement("equiv", [program("y = tokens;"), program("y = tokens_int;")], SIGNATURE).claims()


def test_layers_that_rely_on_a_single_pick_are_not_averaged():
    picking = model("alphabet a, b; attend j; accept a[j] & b[j]")
    Statement("ties", [picking], Signature.over("ab")).claims()
    with pytest.raises(RejectedError, match="does not average"):
        Statement("ties --average", [picking], Signature.over("ab")).claims()


def test_a_number_beside_a_symbol_is_compared_as_a_number():
    first, second = (model(DIGITS.replace("output y", "y") + f'; z = "{digit}"; output y, z') for digit in "12")
    question = pose(Relation.EQUIV, [first, second])
    claim, _ = statement_of(question, "all").claims().values()
    assert all(Valuation(SIGNATURE, word)(claim) == (set(word.symbols) == {"0"}) for word in WORDS)
    numbers = model('alphabet "0", "1", "2"; y = "1"; z = "1"; output y, z')
    with pytest.raises(RejectedError, match="one model outputs symbols"):
        Statement("equiv", [first, numbers], SIGNATURE).claims()


@pytest.mark.parametrize("suffix", [".rasp", ".RASP"])
def test_a_certificate_cannot_load_files_through_an_assumption(suffix):
    statement = {"relation": "empty", "lengths": "all", "assume": [[suffix, 'load "other";']]}
    with pytest.raises(RejectedError, match="an assumption is the extension"):
        read(json.dumps({"format": FORMAT, "statement": statement, "terms": [], "lemmas": []}), [formula("false")])
