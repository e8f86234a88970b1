"""Each step of rewriting is true, and every rule is reached."""

from random import Random

import pytest

from support.differential import as_word, random_pair
from support.fired_rules import counting_rules
from support.models import model as text_model
from support.random_formulas import random_formula
from support.random_models import ANY, CHAINS, FLAGS, MEANS, POINTERS, as_transformer, random_model, random_word
from support.steps import HEAD_RULES, Replay, recorded_steps
from uhatsmt import compile_formula
from uhatsmt.evidence.question import Relation
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.queries.compare import pose
from uhatsmt.rewriting.normaliser import Normaliser
from uhatsmt.rewriting.rules.tables import COLUMNS

RARE = [  # for the rules that few random models reach
    "G((i % 2) * x > y)",
    text_model(
        "inputs x, y; end_marker off; attend j maximizing x[j]; m = x[j]; attend j maximizing y[j]; accept y[j] > m"
    ),
    text_model(
        "inputs x; end_marker off; attend average j <= i; m = x[j]; attend rightmost j < i;"
        " d = min(x[j] - x, m); attend j maximizing d[j]; accept d[j] > 0"
    ),
    compile_formula("G(p & q -> r U s)", masked=True),
    text_model("inputs x; position odd = i % 2; attend j maximizing x[i]*odd[j] + x[j]; accept x[j] > 0"),
    "G(p -> F[0,9] (q | X r)) & O[2,12] p",
    text_model(
        "inputs x; attend average j <= i; a = x[j]; attend average j >= i; b = x[j]; attend average j; c = x[j];"
        " attend j maximizing b[j]; d = a[j] + b[j]; accept d > c"
    ),
    "G(x[1] > x) & F(relu(3 - i) > x)",
    "G((-1)^(i + n) * x > 0)",
    text_model("inputs x, y; attend j < i maximizing x[i]*x[j] + y[i]*y[j]; a = x[j]; attend j > i; accept a[j] > a"),
    text_model(
        "inputs x, y; end_marker off; position odd = i % 2; position early = i < 3;"
        " attend j maximizing x[i]*odd[j] + early[j]; accept y[j] > 0"
    ),
]


def rules_of_true_steps(seed):
    rng = Random(seed)
    model = as_transformer(random_model(rng, layers=5, kinds=rng.choice([ANY, CHAINS, FLAGS, MEANS, POINTERS])))
    single = random_formula(rng, ["x", "y"], 3) if seed % 4 == 0 else model
    question = random_pair(rng) if seed % 4 == 1 else pose(Relation.EMPTY, [single])
    question = pose(Relation.EMPTY, [RARE[seed]]) if seed < len(RARE) else question
    dimension = len(question.signature.inputs)
    with counting_rules() as fired, recorded_steps() as (steps, rules):
        normaliser = Normaliser(longest=None)
        question.refutation(normaliser.graph, list(map(normaliser.acceptance, question.programs)))
    for length in (1, rng.randint(2, 6)):
        replay = Replay(as_word(question, random_word(rng, dimension, length)))
        for step in steps:
            replay.check(step)
    return rules.union(+fired)


@pytest.mark.slow
def test_every_step_is_true_and_every_rule_is_reached():
    reached = set().union(*confined(lambda: list(map(rules_of_true_steps, range(120))), Budget(120)))
    rules = {rule.__name__ for rules in COLUMNS for rule in rules}
    assert (rules | {*HEAD_RULES, "compacted", "same fingerprint"}) - reached == set()
