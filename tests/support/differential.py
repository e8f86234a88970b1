"""Checks of one engine against another on a random model. Each takes a seed, and fails by an assertion."""

from fractions import Fraction

from gmpy2 import mpq

from support import naive_formulas, naive_transformers
from support.random_formulas import formula_text, random_formula, random_tree
from support.random_models import (
    ANY,
    CHAINS,
    EXTREMES,
    LINEAR,
    MEANS,
    POINTERS,
    as_transformer,
    mutated,
    random_model,
    random_word,
)
from support.shrinking import Random
from uhatsmt import Refuted, Unknown, Word, compile_formula, formula
from uhatsmt.certifying.valuation import Valuation
from uhatsmt.decide.asking import ask
from uhatsmt.decide.encoding.formulas import encode
from uhatsmt.decide.lemmas.columns import acceptance
from uhatsmt.decide.settings import Settings
from uhatsmt.evidence.question import Relation
from uhatsmt.exact.numbers import ONE
from uhatsmt.languages.language import accepts
from uhatsmt.programs.graph import FALSE, TRUE, Graph, Program
from uhatsmt.programs.nodes import At, Mean, Pick, Positive, Until
from uhatsmt.programs.plain import Plain
from uhatsmt.queries.compare import pose
from uhatsmt.rewriting.encoder import Encoder
from uhatsmt.rewriting.normal_form import NormalForm, normal_form
from uhatsmt.rewriting.padding import padded
from uhatsmt.rewriting.rewriter import Rewriter
from uhatsmt.solvers.z3_solver import solve


def at_least_for_greater(patch):
    def add(graph, node):
        if isinstance(node, Positive):
            return graph.negation(Graph.add(graph, Positive(graph.scaled(node.operand, -ONE))))
        return Graph.add(graph, node)

    patch.setattr(Rewriter, "add", add)


def as_word(question, letters):
    return Word.of(question.signature.inputs, [[mpq(x) for x in letter] for letter in letters])


def value_of(graph, goal, letters, word):
    """A term's truth on a word, by putting the numbers in and folding."""
    folded = Graph()
    numbers = {
        id: folded.constant(x)
        for ids, xs in zip(letters, word.columns, strict=True)
        for id, x in zip(ids, xs, strict=True)
    }
    (result,) = folded.copy(graph, [goal], numbers)
    assert result in (TRUE, FALSE)
    return result == TRUE


def check_on_words(rng, question, expected):
    """Exact evaluation, the normal form, padding, and the plain and simplified encodings, against `expected`."""
    normal, dimension = normal_form(question), len(question.signature.inputs)
    extended = padded(normal, dimension)
    for length in (1, 2, rng.randint(3, 4), rng.randint(5, 7)):
        encodings = []
        for graph, program in [(Plain(), None), (Encoder(), None), (Encoder(), normal)][2 * (length > 4) :]:
            letters = graph.letters(length, dimension)
            goal = encode(question, graph, letters, length, program)
            encodings.append((graph, graph.with_lemmas(goal) if program else goal, letters))
        for _ in range(4):
            letters = random_word(rng, dimension, length)
            word, answer = as_word(question, letters), expected(letters)
            assert (question.witness(word) is not None) == answer, f"exact evaluation, on {letters}"
            assert accepts(normal.program, word) == answer, f"normal form, on {letters}"
            assert all(value_of(*encoding, word) == answer for encoding in encodings), f"an encoding, on {letters}"
            if extended:
                longer = [[*x, 1] for x in letters] + [[*x, 0] for x in random_word(rng, dimension, rng.randint(0, 2))]
                assert accepts(extended, as_word(question, longer)) == answer, f"padding, on {longer}"


def model_agrees_with_naive(seed):
    rng = Random(seed)
    model = random_model(rng, layers=6, kinds=rng.choice([ANY, ANY, EXTREMES, MEANS, POINTERS]))
    check_on_words(
        rng,
        pose(Relation.EMPTY, [as_transformer(model)]),
        lambda word: naive_transformers.document_accepts(model, word),
    )


def irrational_model_agrees_with_run(seed):
    rng = Random(seed)
    model = random_model(rng)
    for layer in model["layers"]:
        for affine in [layer[name] for name in ("query", "key", "output") if name in layer] or [layer]:
            if "weights" in affine and rng.random() < 0.4:
                row = rng.choice([affine["weights"][-1], affine["bias"]])
                row[rng.choice([k for k, w in enumerate(row) if w] or [-1])] = rng.choice(["sqrt(2)", "1 - sqrt(2)"])
    question = pose(Relation.EMPTY, [as_transformer(model)])
    check_on_words(rng, question, lambda letters: question.witness(as_word(question, letters)) is not None)


def formula_agrees_with_naive(seed):
    rng = Random(seed)
    tree = random_tree(rng, ["x", "y"], 4)
    language = formula(formula_text(tree))
    language = rng.choice([language, compile_formula(language, inputs=["x", "y"], masked=rng.random() < 0.5)])

    def expected(word):
        return naive_formulas.holds(tree, [dict(zip("xy", map(Fraction, letter), strict=True)) for letter in word])

    check_on_words(rng, pose(Relation.EMPTY, [language], inputs=["x", "y"]), expected)


def simplified_equals_plain(seed):
    """By solver, so for every word of the length. Returns whether the solver finished."""
    rng = Random(seed)
    question, length = (
        pose(Relation.EMPTY, [as_transformer(random_model(rng, kinds=rng.choice([LINEAR, EXTREMES])))]),
        rng.randint(1, 3),
    )
    encoder, plain, dimension = Encoder(), Plain(), len(question.signature.inputs)
    goal = encode(question, encoder, encoder.letters(length, dimension), length, normal_form(question))
    (simplified,) = plain.copy(encoder, [encoder.with_lemmas(goal)])
    solution = solve(
        plain, plain.differ(simplified, encode(question, plain, plain.letters(length, dimension), length)), seconds=1
    )
    assert solution.status != "sat", f"the encodings differ at {solution.values}"
    return solution.status == "unsat"


def random_pair(rng):
    if rng.random() < 0.3:
        return pose(Relation.SUBSET, [random_formula(rng, ["x"], 3) for _ in range(2)], inputs=["x"])
    model = random_model(rng, kinds=rng.choice([LINEAR, EXTREMES] * 2 + [MEANS, POINTERS]))
    return pose(
        rng.choice([Relation.EQUIV, Relation.SUBSET]), [as_transformer(model), as_transformer(mutated(rng, model))]
    )


def claim_about(rng, graph, id, word):
    """A test of one column at one position."""
    test = id if graph.is_truth(id) else graph.greater(id, graph.constant(rng.choice(word.columns[0])))
    return graph.add(At(test, rng.randrange(len(word))))


def random_window(rng, depth):
    if not depth:
        return rng.choice(["p", "p", "!q", "(p | q)", "(p & X q)", "(p | Y q)"])
    low = rng.choice([0, 0, 1, 3])
    windows = [f"{rng.choice('FGOH')}[{low},{low + rng.randint(3, 11)}] {random_window(rng, depth - 1)}" for _ in "ab"]
    return f"({rng.choice([windows[0], ' & '.join(windows), ' | '.join(windows)])})"


def terms_agree_with_the_normal_form(seed):
    """On the whole answer, and on each search at one position."""
    rng = Random(seed)
    model = as_transformer(random_model(rng, kinds=rng.choice([ANY, CHAINS, EXTREMES, MEANS, POINTERS])))
    question = pose(Relation.EMPTY, [rng.choice([model, model, random_formula(rng, ["x"], 3), random_window(rng, 2)])])
    normal, signature = normal_form(question), question.signature
    searches = [id for id in normal.graph.cone([normal.root]) if isinstance(normal.graph[id], Pick | Until | Mean)]
    for length in (1, 2, rng.randint(3, 6)):
        word = as_word(question, random_word(rng, len(signature.inputs), length))
        for root in (normal.root, *(claim_about(rng, normal.graph, id, word) for id in searches)):
            term = acceptance(NormalForm(normal.graph, root), signature)
            assert Valuation(signature, word)(term) == accepts(Program(normal.graph, root), word), f"a term, on {word}"


def verdicts_agree(seed):
    """The whole race against the plain encoding alone. Returns whether both gave an answer."""
    rng = Random(seed)
    question, lengths = random_pair(rng), rng.choice(["1..4", "2..5", "1..11", 10, "all"])
    ours = ask(question, lengths, Settings(), work=3)
    plain = ask(question, "1..5" if lengths == "all" else lengths, Settings(encoding="plain"), work=1)
    for first, second in ((ours, plain), (plain, ours)):
        if isinstance(first, Refuted):
            assert second.lengths != "all" and len(first.witness.word) not in second.lengths, f"{first}, but {second}"
    if isinstance(ours, Refuted) and isinstance(plain, Refuted) and ours.shortest and plain.shortest:
        assert len(ours.witness.word) == len(plain.witness.word)
    return not isinstance(ours, Unknown) and not isinstance(plain, Unknown)
