"""One strategy alone against the naive evaluators, which share no code with the package."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from gmpy2 import mpq

import uhatsmt
from support import counting, naive_formulas, naive_transformers
from support.networks import Network
from support.random_formulas import formula_text, random_tree
from support.random_models import EXTREMES, LINEAR, as_transformer, mutated, random_model
from support.shrinking import Random
from support.string_cases import finite_case
from uhatsmt.decide.asking import answer
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.strategies import STRATEGIES
from uhatsmt.decide.strategy import Reach
from uhatsmt.decide.task import Task
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.languages.nearby import Nearby
from uhatsmt.processes.workers import Budget
from uhatsmt.queries.compare import pose

VALUES = (-1, 0, 1, 2)
_MAX_WORDS = 64


@dataclass
class Case:
    text: str
    question: Question
    refutes: Callable  # the naive answer to whether a list of letters is a counterexample
    letters: list  # those from which short words are listed
    length: int | None = None  # if it is about one alone


def _formula(tree, names):
    def accepts(word):
        return naive_formulas.holds(tree, [dict(zip(names, map(Fraction, letter), strict=True)) for letter in word])

    return formula_text(tree), accepts


def formula_case(rng, assume=None):
    """That one formula implies another. The second is often a part of the first, so that the claim is often true."""
    second = random_tree(rng, ["x"], 2)
    first = rng.choice([random_tree(rng, ["x"], 2), ("unary", rng.choice("GXFO"), (), second)])
    (a, in_a), (b, in_b) = _formula(first, ["x"]), _formula(second, ["x"])
    question = pose(Relation.SUBSET, [a, b], assume, ["x"])
    return Case(f"{a} implies {b}", question, lambda word: in_a(word) and not in_b(word), [[x] for x in VALUES])


def model_case(rng, assume=None):
    """That a model equals a copy with one change."""
    first = random_model(rng, layers=3, kinds=rng.choice([LINEAR, EXTREMES]))
    second, names = mutated(rng, first), as_transformer(first).inputs
    bounds = assume and " & ".join(assume.replace("x", name) for name in names)
    question = pose(Relation.EQUIV, [as_transformer(first), as_transformer(second)], bounds)

    def refutes(word):
        return naive_transformers.document_accepts(first, word) != naive_transformers.document_accepts(second, word)

    return Case(f"{first} equals {second}", question, refutes, list(map(list, product(VALUES, repeat=len(names)))))


def numeric_case(rng):
    return rng.choice([formula_case, model_case])(rng)


def boxed_case(rng):
    return rng.choice([formula_case, model_case])(rng, f"G({VALUES[0]} <= x <= {VALUES[-1]})")


def token_case(rng):
    """That a small network of two layers, as a user would save it, accepts only what a copy with a lower bar does."""
    variety = {"tokens": 2, "layers": 2, "seed": rng.randint(0, 99), "norm": rng.choice(["none", "after"])}
    first, second = Network(**variety, mask=rng.choice(["none", "j<=i"])), Network(**variety)
    middle = np.mean([first.outputs(word) for word in product(range(2), repeat=3)])
    first.weights["head.bias"] -= middle
    second.weights["head.bias"] -= middle - rng.choice([-0.1, 0.1, 1])
    with TemporaryDirectory() as folder:
        models = [uhatsmt.import_weights(net.save(Path(folder)), unchecked=True).model for net in (first, second)]

    def refutes(word):
        tokens = [int(token) for (token,) in word]
        return first.outputs(tokens, np.float64)[0] > 0 >= second.outputs(tokens, np.float64)[0]

    return Case(f"{first} implies {second}", pose(Relation.SUBSET, models), refutes, [[0], [1]])


def counting_case(rng):
    """That one language that counts or averages is inside another."""
    (a, first, in_a), (b, second, in_b) = (rng.choice(counting.MAKERS)(rng, ["a", "b"]) for _ in range(2))

    def refutes(word):
        string = ["ab"[int(code)] for (code,) in word]
        return in_a(string) and not in_b(string)

    return Case(f"{a} implies {b}", pose(Relation.SUBSET, [first, second]), refutes, [[0], [1]])


def nearby_case(rng):
    """The same, for the words that differ from one in a letter."""
    case, centre = token_case(rng), [rng.randint(0, 1) for _ in range(3)]
    names = case.question.signature.names
    question = replace(case.question, assumptions=(Nearby(tuple(names[k] for k in centre), 1, names),))

    def refutes(word):
        return sum(new != old for (new,), old in zip(word, centre, strict=True)) <= 1 and case.refutes(word)

    return Case(f"{case.text}, near {centre}", question, refutes, case.letters, len(centre))


# Any other strategy gets `numeric_case`.
CIRCUITS = ["circuits", "SAT unrolling", "state search", "signal merging", "IC3", "decision diagrams", "automata"]
CASES = dict.fromkeys(CIRCUITS, finite_case) | {
    "case splitting": boxed_case,
    "gradients": boxed_case,
    "neighbours": nearby_case,
    "tokens": token_case,
}
TABLES = ["value tables", "value diagrams", "listing"]
CASES |= dict.fromkeys(TABLES, counting_case) | {"counter states": counting_case}
CASES["lemmas"] = lambda rng: rng.choice([numeric_case, counting_case])(rng)


def naive_counterexample(rng, case, length):
    if len(case.letters) ** length <= _MAX_WORDS:
        words = map(list, product(case.letters, repeat=length))
    else:
        words = (rng.choices(case.letters, k=length) for _ in range(_MAX_WORDS))
    return next(filter(case.refutes, words), None)


def strategy_agrees_with_naive(name, seed):
    """Returns whether the strategy itself gave a verdict."""
    rng, (strategy,) = Random(seed), [row for row in STRATEGIES if row.name == name]
    case, length = CASES.get(name, numeric_case)(rng), rng.randint(2, 3)
    found = naive_counterexample(rng, case, length := case.length or length)
    if strategy.reach is Reach.NOTHING and found is None:  # it would only search until its time is up
        return False
    box = [[(mpq(VALUES[0]), mpq(VALUES[-1]))] * length] * len(case.letters[0]) if name == "gradients" else None
    budget = Budget(work=0.5 if name.startswith("lemmas") and found else 3)
    verdict = answer(Task(case.question, (length,), Settings(strategy=name), box=box), budget)
    assert not verdict.dropped, f"{name} proves that {case.text}, but {verdict.dropped}"
    if isinstance(verdict, uhatsmt.Refuted):
        word = [[Fraction(str(x)) for x in letter] for letter in verdict.witness.word]
        assert case.refutes(word), f"{name} refutes that {case.text} by {word}"
        return True
    assert not (verdict.lengths and found), f"{name} proves that {case.text}, but see {found}"
    return isinstance(verdict, uhatsmt.Holds) and set(verdict.methods) <= set(strategy.names)
