"""Every kind of language in every kind of query, judged by exact evaluation on random words."""

from dataclasses import replace

from gmpy2 import mpq

import uhatsmt
from support.differential import as_word, check_on_words
from support.machines import periodic_formula, random_automaton, random_string_model
from support.random_formulas import random_formula
from support.random_models import EXTREMES, LINEAR, as_transformer, random_document, random_model, random_word
from support.shrinking import Random
from uhatsmt.decide.asking import ask
from uhatsmt.decide.settings import Settings
from uhatsmt.evidence.question import Relation
from uhatsmt.exact.numbers import size
from uhatsmt.programs.nodes import Tie
from uhatsmt.queries.compare import pose

NAMES = ["x1", "x2"]


def random_transformer(rng):
    if rng.random() < 0.3:
        return as_transformer(random_document(rng))
    while (document := random_model(rng, kinds=rng.choice([LINEAR, EXTREMES])))["dimension"] != 2:
        pass
    return as_transformer(document | {"end_marker": document["read"] == "end" or rng.random() < 0.7})


def random_language(rng):
    match rng.choice(["model", "model", "formula", "periodic", "compiled", "automaton", "polynomial"]):
        case "model":
            return random_transformer(rng)
        case "formula":
            return uhatsmt.formula(random_formula(rng, NAMES, 3))
        case "periodic":
            return uhatsmt.formula(periodic_formula(rng, NAMES))
        case "compiled":
            return uhatsmt.compile_formula(random_formula(rng, NAMES, 2), rng.random() < 0.5, inputs=NAMES)
        case "automaton":
            return random_automaton(rng, [random_formula(rng, NAMES, rng.randint(0, 1)) for _ in range(3)])
    return uhatsmt.formula(f"{rng.choice('FG')}(x1*x2[{rng.randint(0, 1)}] > x1 + {rng.randint(-1, 1)})")


def normal_form_agrees_with_run(seed):
    rng = Random(seed)
    question = pose(
        rng.choice([Relation.EQUIV, Relation.SUBSET]), [random_language(rng) for _ in range(2)], inputs=NAMES
    )
    check_on_words(rng, question, lambda letters: question.witness(as_word(question, letters)) is not None)


def no_proved_length_has_a_witness(seed):
    """The second language is often made to agree with the first, as two random ones differ at once."""
    rng = Random(seed)
    languages, assumption, inputs = [random_language(rng), random_language(rng)], None, NAMES
    lengths = rng.choice(["1..6", "3..7", "1..7", "all"])
    match rng.choice(["any", "assume", "constraint", "strings", "box"]):
        case "assume":
            assumption = rng.choice(languages)
        case "constraint":
            lengths = rng.randint(1, 2)
            try:
                languages[1] = uhatsmt.constraints(rng.choice(languages), lengths, inputs=NAMES, timeout=1)
            except uhatsmt.UndecidedError:
                return False
        case "strings":
            languages, inputs = [random_string_model(rng), random_string_model(rng)], None
        case "box":
            assumption = "G(-1 <= x1 <= 1 & 0 <= x2 <= 1)"
    settings = Settings(size=rng.choice([None, None, None, 4]))
    relation = rng.choice([Relation.EQUIV, Relation.SUBSET, Relation.EMPTY])
    try:
        question = pose(relation, languages[: 2 - (relation is Relation.EMPTY)], assumption, inputs)
        verdict = ask(question, lengths, settings, work=2)
    except uhatsmt.InputError as error:
        assert any(cause in str(error) for cause in ("no word satisfies", "position table", "reads strings")), error
        return False
    for length in range(1, 8) if verdict.lengths == "all" else verdict.lengths[:7]:
        for _ in range(20):
            word = as_word(question, random_word(rng, len(question.signature.inputs), length))
            if all(size(x) <= (settings.size or 99) for letter in word for x in letter):
                assert question.witness(word) is None, f"{verdict}, but {word} is a counterexample"
    return not isinstance(verdict, uhatsmt.Unknown)


def robust_words_have_no_other_answer_nearby(seed):
    rng = Random(seed)
    language, radius = random_language(rng), mpq(1, rng.choice([1, 2, 10]))
    centre = [
        [mpq(x) + mpq(rng.randint(-1, 1), 3) for x in letter] for letter in random_word(rng, 2, rng.randint(1, 4))
    ]
    verdict = uhatsmt.robust(language, centre, radius, inputs=NAMES, timeout=2)
    nearby = [[[x + radius * rng.randint(-2, 2) / 2 for x in letter] for letter in centre] for _ in range(30)]
    answers = {uhatsmt.run(language, word, inputs=NAMES) for word in [centre, *nearby]}
    assert len(answers) == 1 or not isinstance(verdict, uhatsmt.Holds)
    return not isinstance(verdict, uhatsmt.Unknown)


def ties_that_do_not_matter_do_not(seed):
    rng = Random(seed)
    model = random_transformer(rng)
    verdict = uhatsmt.ties(model, "1..3", timeout=2)
    for length in verdict.lengths:
        for _ in range(15):
            word = random_word(rng, 2, length)
            rules = [Tie.LEFTMOST, Tie.RIGHTMOST]
            variants = [
                replace(
                    model,
                    layers=tuple(replace(x, tie=rng.choice(rules)) if hasattr(x, "tie") else x for x in model.layers),
                )
                for _ in range(2)
            ]
            assert len({uhatsmt.run(variant, word) for variant in variants}) == 1, f"{verdict}, but see {word}"
    return not isinstance(verdict, uhatsmt.Unknown)
