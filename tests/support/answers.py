"""Questions about predicted numbers and outputs, against the naive evaluators."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

from gmpy2 import mpq

import uhatsmt
from support import naive_formulas, naive_transformers
from support.counting import COUNTS
from support.differential import check_on_words
from support.machines import random_automaton
from support.random_formulas import formula_text, random_formula, random_tree
from support.random_models import (
    ANY,
    EXTREMES,
    LINEAR,
    MEANS,
    POINTERS,
    as_transformer,
    mutated,
    random_document,
    random_model,
    random_word,
)
from support.shrinking import Random
from uhatsmt.decide.asking import ask
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.strategies import STRATEGIES
from uhatsmt.decide.strategy import Reach
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.matrices.reader import read_matrices
from uhatsmt.formats.matrices.writer import write_matrices
from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.formats.model_text.writer import write_model_text
from uhatsmt.programs.nodes import Tie
from uhatsmt.queries.compare import pose

KINDS = ("accept", "predict", "output")
SYMBOLS = {"a": [1, 0], "b": [0, 1], "c": [-1, 2]}


def answering(rng, document, kind):
    """The document with that kind of answer, named outputs, and an end marker or none."""
    result = dict(document, outputs=[f"y{k}" for k in range(len(document["accept"]))])
    result["end_marker"] = result["read"] == "end" or rng.random() < 0.5
    if kind != "accept":
        result.pop("acceptance", None)
        vector = result.pop("accept")
        result |= {"predict": vector} if kind == "predict" else {}
    if kind == "output":
        del result["read"]
    return result


def _letters(document, word):
    return [SYMBOLS[symbol][: document["dimension"]] for symbol in word] if "alphabet" in document else word


def naive_outputs(document, word):
    return naive_transformers.document_outputs(document, _letters(document, word))[: len(word)]


def naive_answer(document, word):
    if "accept" in document:
        return naive_transformers.document_accepts(document, _letters(document, word))
    if "predict" not in document:
        return naive_outputs(document, word)
    vectors = naive_transformers.document_outputs(document, _letters(document, word))
    read = vectors[{"first": 0, "last": len(word) - 1, "end": -1}[document["read"]]]
    return sum(weight * value for weight, value in zip(document["predict"], read, strict=True))


def _plain(answer):
    if isinstance(answer, tuple):
        return [list(map(_plain, letter)) for letter in answer]
    return answer if isinstance(answer, bool) else Fraction(str(answer))


def _model(rng, strings, dense=False):
    kinds = rng.choice([LINEAR, LINEAR, EXTREMES, EXTREMES, MEANS, POINTERS, ANY])
    document = random_document(rng, outputs=2) if dense else random_model(rng, 3, kinds)
    for rule in document["position"]:
        if isinstance(rule, dict):  # long enough for a padded word
            rule["table"] *= 2
    embedding = {symbol: vector[: document["dimension"]] for symbol, vector in SYMBOLS.items()}
    return document | ({"alphabet": embedding} if strings else {})


def comparison(rng, strings=False):
    """A question, and the naive test for its counterexamples."""
    kind, dense = rng.choice(KINDS), rng.random() < 0.25
    first = _model(rng, strings, dense)
    second = _model(rng, strings, dense) if dense else rng.choice([first, mutated(rng, first), mutated(rng, first)])
    first, second = answering(rng, first, kind), answering(rng, second, kind)
    outputs = kind == "accept" or rng.random() < 0.2
    answer = naive_outputs if outputs else naive_answer
    question = pose(Relation.SAME_OUTPUTS if outputs else Relation.EQUIV, list(map(as_transformer, (first, second))))
    return question, lambda word: answer(first, word) != answer(second, word)


def specification(rng, strings=False):
    kind = rng.choice(KINDS)
    document = answering(rng, _model(rng, strings, rng.random() < 0.25), kind)
    model, own = as_transformer(document), {"accept": ["accepted"], "predict": ["answer"], "output": []}[kind]
    names = [rng.choice(model.alphabet or model.inputs), rng.choice(model.outputs), *own]
    tree = random_tree(rng, names, 2)
    tree = rng.choice([tree, ("|", tree, random_tree(rng, names[1:], 2)), ("unary", "G", (), tree)])
    if counts := rng.random() < 0.3:
        terms = [(rng.choice(COUNTS), random_tree(rng, [name], 1)) for name in rng.sample(names, 2)]
        tree = "unary", rng.choice("GFX"), (), ("compare", rng.choice(["<=", "=", "!="]), *terms)
    language = uhatsmt.formula(formula_text(tree))
    if not counts and rng.random() < 0.15:  # a transformer, which has a marker of its own
        language = uhatsmt.compile_formula(language, inputs=names)

    def refutes(word):
        rows = []
        for letter, outputs in zip(word, naive_outputs(document, word), strict=True):
            given = [letter == symbol for symbol in SYMBOLS] if strings else letter
            values = [*given, *outputs, *[naive_answer(document, word) for _ in own]]
            known = [*(model.alphabet or model.inputs), *model.outputs, *own]
            rows.append(dict(zip(known, map(Fraction, values), strict=True)))
        return not naive_formulas.holds(tree, rows)

    return pose(Relation.SATISFIES, [model, language]), refutes


def answer_agrees_with_naive(seed):
    """Also after a trip through each file format."""
    rng = Random(seed)
    document = answering(rng, _model(rng, False, rng.random() < 0.5), rng.choice(KINDS))
    model = as_transformer(document)
    text = read_model_text(write_model_text(model), "text")
    copies = [model, text, read_matrices(write_matrices(text), "matrices")]
    for length in (1, 2, 5):
        word = random_word(rng, document["dimension"], length)
        for copy in copies:
            assert _plain(uhatsmt.run(copy, word)) == naive_answer(document, word), f"{copy.source}, on {word}"
            assert _plain(uhatsmt.run(copy, word, outputs=True)) == naive_outputs(document, word)
            assert copy.outputs == model.outputs


def lowering_agrees_with_naive(seed):
    rng = Random(seed)
    check_on_words(rng, *rng.choice([comparison, specification])(rng))


def automaton_reads_outputs(seed):
    """Against the automaton run on its own, on the outputs."""
    rng = Random(seed)
    document = answering(rng, _model(rng, False), "output")
    automaton = random_automaton(rng, [random_formula(rng, ["y0"], rng.randint(0, 1)) for _ in range(3)])
    question = pose(Relation.SATISFIES, [as_transformer(document), automaton])
    check_on_words(rng, question, lambda word: not uhatsmt.run(automaton, naive_outputs(document, word), ["y0"]))


def pointed_letters_agree_with_naive(seed):
    """`at`, on a model's outputs."""
    rng = Random(seed)
    document = answering(rng, _model(rng, False), "output")
    model, (a, b, c, d) = as_transformer(document), (rng.choice([0, 0, 1, 1, -1, 2]) for _ in range(4))
    always, name = rng.random() < 0.5, model.inputs[0]
    text = f"{'G' if always else 'F'}(at(y0, {a}*i + {b}*n + {c}*{name} + {d}) >= y0)"

    def refutes(word):
        y = {i: row[0] for i, row in enumerate(naive_outputs(document, word), 1)}
        places = {i: a * i + b * len(word) + c * Fraction(word[i - 1][0]) + d for i in y}
        return not (all if always else any)(place in y and y[place] >= y[i] for i, place in places.items())

    check_on_words(rng, pose(Relation.SATISFIES, [model, text]), refutes)


def verdict_agrees_with_naive(seed):
    """All strategies together, or one prover alone. Returns whether there was a verdict."""
    rng = Random(seed)
    strings = rng.random() < 0.5
    question, refutes = rng.choice([comparison, specification])(rng, strings)
    provers = [strategy.name for strategy in STRATEGIES if strategy.reach is not Reach.NOTHING]
    settings = Settings(strategy=rng.choice([(), rng.choice(provers)]))
    verdict = ask(question, rng.choice(["1..4", "2..6", 3, None]), settings, work=1.5)
    if isinstance(verdict, uhatsmt.Refuted):
        word = verdict.witness.word
        assert refutes(word.symbols or [[Fraction(str(x)) for x in letter] for letter in word]), str(verdict)
    for length in range(1, 6) if verdict.lengths == "all" else verdict.lengths[:5]:
        if strings:
            words = list(product(SYMBOLS, repeat=length))[:: 1 + 4 * (length > 3)]
        else:
            words = [random_word(rng, len(question.signature.inputs), length) for _ in range(15)]
        assert not (found := next(filter(refutes, words), None)), f"{verdict} ({settings.strategy}), but see {found}"
    return not isinstance(verdict, uhatsmt.Unknown)


def unchanged_answers_do_not_change(seed):
    """`ties` and `robust`. Returns whether both gave a verdict."""
    rng = Random(seed)
    document = answering(rng, random_model(rng, 3, rng.choice([LINEAR, EXTREMES])), rng.choice(KINDS[1:]))
    model, dimension = as_transformer(document), document["dimension"]
    ties = uhatsmt.ties(model, "1..3", timeout=2)
    for length, rule in product(ties.lengths, [Tie.LEFTMOST, Tie.RIGHTMOST]):
        layers = tuple(replace(layer, tie=rule) if hasattr(layer, "tie") else layer for layer in model.layers)
        for word in [random_word(rng, dimension, length) for _ in range(8)]:
            assert _plain(uhatsmt.run(replace(model, layers=layers), word)) == naive_answer(document, word), str(ties)
    centre, radius = [list(map(mpq, letter)) for letter in random_word(rng, dimension, 3)], mpq(1, 4)
    robust, own = uhatsmt.robust(model, centre, radius, timeout=2), uhatsmt.run(model, centre)
    if isinstance(robust, uhatsmt.Refuted):
        assert own != uhatsmt.run(model, robust.witness.word) == robust.witness.answers[0]
    for _ in range(20 * isinstance(robust, uhatsmt.Holds)):
        assert uhatsmt.run(model, [[x + radius * rng.randint(-1, 1) for x in letter] for letter in centre]) == own
    return not isinstance(ties, uhatsmt.Unknown) and not isinstance(robust, uhatsmt.Unknown)
