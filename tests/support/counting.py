"""Random languages that count, each with a naive evaluator, and the checks of the counter engine against those."""

import operator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import product

from gmpy2 import mpq

import uhatsmt
from support import naive_formulas, naive_transformers, rasp_reference
from support.random_formulas import COMPARISONS, POSITIONS, formula_text
from support.random_models import as_transformer
from support.shrinking import Random
from uhatsmt.decide.counters import deciding
from uhatsmt.decide.counters.deciding import best_goal
from uhatsmt.decide.findings import Counted
from uhatsmt.decide.lemmas.deciding import prove_the_statement
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.task import Task
from uhatsmt.decide.values.deciding import count_by_diagrams
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.crasp.reader import read_crasp
from uhatsmt.formats.loading import as_language
from uhatsmt.languages.alphabet import Embedding
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.queries.compare import pose
from uhatsmt.rewriting.normal_form import normal_form

COUNTS = ["count", "count_past", "count_future"]
RULES = ["i <= n", "i", "i == 1", "i % 2", "1/i", "n - i"]


def crasp_text(rng, symbols):
    conditions, counts, lines = list(symbols), [], []

    def condition(depth):
        roll = rng.random()
        if depth == 0 or roll < 0.2:
            return f"%{rng.randint(2, 3)}={rng.randint(0, 2)}" if rng.random() < 0.1 else rng.choice(conditions)
        if roll < 0.3:
            return f"!{condition(depth - 1)}"
        if roll < 0.5:
            return f"({condition(depth - 1)} {rng.choice('&|')} {condition(depth - 1)})"
        return f"({count(depth - 1)} {rng.choice(['<', '<=', '='])} {count(depth - 1)})"

    def count(depth):
        roll, guards = rng.random(), conditions[len(symbols) :]
        if roll < 0.15:
            return str(rng.randint(-1, 3))
        if depth == 0 or roll < 0.55:
            window = f"<({rng.randint(0, 2)},{rng.randint(1, 3)})" if rng.random() < 0.25 else ""
            return rng.choice(counts) if counts and rng.random() < 0.3 else f"#{window}({condition(depth)})"
        if roll < 0.7 and guards:
            return f"({rng.choice(guards)} ? {count(depth - 1)} : {count(depth - 1)})"
        shape = rng.choice(["({} + {})", "({} - {})", "min({}, {})", "max({}, {})"])
        return shape.format(count(depth - 1), count(depth - 1))

    for number in range(rng.randint(0, 3)):
        names, body = (conditions, condition(2)) if rng.random() < 0.6 else (counts, f"0 + {count(2)}")
        lines.append(f"R{number} = {body}")
        names.append(f"R{number}")
    lines.append(f"Out = {count(1)} {rng.choice(['<', '<=', '='])} {count(2)}")
    rng.shuffle(lines)
    return "\n".join([f"ALPHABET: {' '.join(symbols)}", *lines])


def crasp_program(rng, symbols):
    text = crasp_text(rng, symbols)
    return text, read_crasp(text, "random"), rasp_reference.read(text, brasp=False).accepts


def counting_tree(rng, symbols, depth, counts=COUNTS):
    def term(kinds):
        if rng.random() < 0.3:
            return "times", rng.choice([1, 2]), ("number", rng.choice(["0", "1", "2", "0.5"]))
        counted = rng.choice(kinds), counting_tree(rng, symbols, depth - 1, counts)
        return (rng.choice(["+", "-", "min", "max"]), counted, term(kinds)) if rng.random() < 0.2 else counted

    roll = rng.random()
    if depth <= 0:
        return ("position", rng.choice(POSITIONS)) if roll < 0.1 else ("proposition", rng.choice(symbols))
    if roll < 0.5:
        kinds = [rng.choice(counts)] if rng.random() < 0.8 else counts
        return (
            "compare",
            rng.choice(COMPARISONS),
            (kinds[0], counting_tree(rng, symbols, depth - 1, counts)),
            term(kinds),
        )
    if roll < 0.8:
        return "unary", rng.choice(["!", "X", "Y", "F", "G", "O"]), (), counting_tree(rng, symbols, depth - 1, counts)
    return rng.choice("&|US"), *(counting_tree(rng, symbols, depth - 1, counts) for _ in range(2))


def counting_formula(rng, symbols):
    tree = counting_tree(rng, symbols, rng.randint(1, 3))

    def accepts(word):
        return naive_formulas.holds(tree, [{symbol: int(symbol == letter) for symbol in symbols} for letter in word])

    return formula_text(tree), as_language(formula_text(tree), symbols), accepts


def averaging_model(rng, symbols):
    """Heads that average, over everything or over a class of letters, with a ReLU or a unique head after them."""
    position = rng.sample(RULES, rng.randint(0, 1))
    width = len(position) + 2

    def row(size, zeros=3):
        return [rng.choice([0] * zeros + [1, 1, -1, 2]) for _ in range(size)]

    layers = []
    for _ in range(rng.randint(1, 2)):
        query = {"weights": [row(width, 12)], "bias": [rng.choice([0, 0, 1])]}
        own = [[int(j == k) for j in range(width)] + [0] * width for k in range(width)]
        head = {"kind": "attention", "query": query, "key": {"weights": [row(width)]}}
        head |= {"mask": rng.choice(list(naive_transformers.MASKS)), "empty": rng.choice(["zero", "self"])}
        head |= {"tie": rng.choice(["average"] * 4 + ["leftmost", "rightmost"])}
        layers.append(
            head
            | {
                "output": {
                    "weights": [*own, row(width, 8) + row(width, 1)],
                    "bias": [0] * width + [rng.choice([0, "-1/2"])],
                }
            }
        )
        width += 1
        layers += [{"kind": "relu", "coordinates": [width]}] * (rng.random() < 0.4)
    document = {"format": "uhat/1", "dimension": 2, "position": position, "layers": layers}
    document |= {"accept": [*row(width - 1, 8), rng.choice([1, -1])], "acceptance": rng.choice([">", ">="])}
    document |= {"read": rng.choice(["first", "last"]), "end_marker": rng.random() < 0.5}
    vectors = dict(zip(symbols, [[1, 0], [0, 1], [-1, 2]], strict=False))
    embedding = Embedding(tuple(symbols), tuple(tuple(map(mpq, vector)) for vector in vectors.values()))

    def accepts(word):
        return naive_transformers.document_accepts(document, [list(map(Fraction, vectors[letter])) for letter in word])

    return str(document), replace(as_transformer(document), embedding=embedding), accepts


MAKERS = [crasp_program, counting_formula, averaging_model]


def strings(symbols, longest):
    return [word for length in range(1, longest + 1) for word in product(symbols, repeat=length)]


def runs_agree_with_naive(seed):
    rng, symbols = Random(seed), ["a", "b", "c"]
    text, language, accepts = rng.choice(MAKERS)(rng, symbols)
    for _ in range(6):
        word = rng.choices(symbols, k=rng.randint(1, 9))
        assert uhatsmt.run(language, word) == accepts(word), f"{text} on {word}"


def counts_agree_with_naive(seed):
    """In both reading directions. Returns whether the counters could take the language."""
    rng = Random(seed)
    symbols, longest = rng.choice([(["a", "b"], 5), (["a", "b", "c"], 3)])
    (text, first, in_first), (other, second, in_second) = (rng.choice(MAKERS)(rng, symbols) for _ in range(2))
    if rng.random() < 0.7:
        question, counted = pose(Relation.EMPTY, [first]), in_first
    else:
        question, text = pose(Relation.EQUIV, [first, second]), f"{text} against {other}"
        counted = lambda word: operator.ne(in_first(word), in_second(word))  # noqa: E731
    lengths = rng.choice([range(1, longest + 1), [longest]])
    expected = {n: sum(map(counted, product(symbols, repeat=n))) for n in lengths}
    task = Task(question, lengths, Settings(), normal_form(question, lengths[-1]), counts=True)
    assert {r.length: r.count for r in count_by_diagrams(task) if isinstance(r, Counted)} == expected, text
    applied = False
    for side in (1, -1):
        deciding.best_goal = partial(best_goal, readings=[side])
        try:
            reports = list(deciding.count_by_states(task))
        except uhatsmt.UndecidedError:
            continue
        finally:
            deciding.best_goal = best_goal
        found = {report.length: report.count for report in reports if isinstance(report, Counted)}
        assert found == expected, f"{text}: counted {found}, not {expected}"
        applied = True
    return applied


def compiled_counts_agree_with_naive(seed):
    """Returns whether it could be compiled."""
    rng, symbols = Random(seed), ["a", "b"]
    text, language, accepts = rng.choice(MAKERS[:2])(rng, symbols)
    try:
        model = uhatsmt.compile_formula(language, masked=rng.random() < 0.5)
    except uhatsmt.InputError as error:
        assert "different denominators" in str(error), f"{text}: {error}"
        return False
    for word in (rng.choices(symbols, k=rng.randint(1, 8)) for _ in range(8)):
        assert uhatsmt.run(model, word) == accepts(word), f"{text}, compiled, on {word}"
    return True


def proofs_agree_with_sweeps(seed):
    """Returns whether a proof was found; None if there is a short counterexample, or the counters do not apply."""
    rng, symbols = Random(seed), ["a", "b"]
    (text, first, _), (other, second, _) = (rng.choice(MAKERS)(rng, symbols) for _ in range(2))
    question = pose(Relation.SUBSET, [first, second])
    task = Task(question, range(1, 13), Settings(), normal_form(question))
    try:
        is_refuted = isinstance(list(deciding.decide_by_states(task))[-1], uhatsmt.Witness)
    except uhatsmt.UndecidedError:
        return None
    try:
        is_proved = confined(lambda: bool(list(prove_the_statement(task))), Budget(0.5 if is_refuted else 5))
    except uhatsmt.UndecidedError:
        is_proved = False
    assert not (is_proved and is_refuted), f"{text} is proved to imply {other}"
    return None if is_refuted else is_proved
