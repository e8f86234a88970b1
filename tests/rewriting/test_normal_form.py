"""What the normal form recognises. Speed at long lengths rests on these."""

import pytest

from support.models import model
from uhatsmt import compile_formula
from uhatsmt.evidence.question import Relation
from uhatsmt.processes.workers import Budget, confined
from uhatsmt.programs.graph import FALSE
from uhatsmt.programs.nodes import Head, Product
from uhatsmt.queries.compare import pose
from uhatsmt.rewriting.normal_form import normal_form


def normal(relation, *languages):
    return confined(lambda: normal_form(pose(relation, languages)), Budget())


def products(program):
    found = [program.graph[id] for id in program.graph.cone([program.root])]
    queries = [query for node in found if isinstance(node, Head) for query in node.query]
    return sum(isinstance(node, Product) for node in found) + sum(program.graph.number(q) is None for q in queries)


@pytest.mark.slow_after(2)
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("text", ["G(x[-2] < x[1])", "G(p -> F[1,5] q)", "G(i % 3 == 0 -> X p)", "G(p -> q U r)"])
def test_a_compiled_formula_becomes_the_formula(text, masked):
    program = normal(Relation.EQUIV, text, compile_formula(text, masked))
    assert not any(isinstance(program.graph[id], Head) for id in program.graph.cone([program.root]))


@pytest.mark.parametrize(
    "score",
    [
        "2*(t[i] + 1)*t[j] - s[j]",
        "(6*t[i] + 7)*t[j] - 3*s[j] + 5*s[i]",
        "(t[i] + 1)*(t[j] + 4) - s[j]/2",
    ],
)
def test_the_next_position_is_recognised_however_it_is_spelt(score):
    spelt = f"inputs x; position t = i; position s = i^2; attend j maximizing {score}; y = x[j]"
    tail = "; attend j maximizing y[j] - x[j]; accept y[j] - x[j] > 1"
    assert normal(Relation.EQUIV, model(spelt + tail), model("inputs x; attend j > i; y = x[j]" + tail)).root == FALSE


def test_a_score_that_only_looks_like_the_next_position_is_left_alone():
    drifting = "inputs x; position t = i; position s = i^2; attend j maximizing (2.002*t[i] + 2)*t[j] - s[j]; y = x[j]"
    assert products(normal(Relation.EMPTY, model(drifting + "; attend j maximizing y[j]; accept y[j] > 1"))) > 0


@pytest.mark.parametrize(
    "score", ["x[i]*y[j]", "(x[i] + y[i])*(2*y[j] - 1) + x[i]", "x[i]*live[j] - y[j]", "live[i]*x[j] + y[j]"]
)
def test_these_scores_stay_linear(score):
    text = f"inputs x, y; attend j maximizing {score}; z = x[j]; attend j maximizing z[j]; accept z[j] > 0"
    assert products(normal(Relation.EMPTY, model(text))) == 0


def test_a_change_of_basis_and_scale_is_seen_without_a_solver():
    first = "inputs x, y; attend j maximizing x[i]*x[j] + y[i]*y[j]; a = x[j]; b = y[j]; accept relu(a - x) + b > 1"
    second = """inputs x, y; attend j maximizing (x[i] + y[i])*(x[j] + y[j]) + (x[i] - y[i])*(x[j] - y[j] + 3);
        p = x[j] + y[j]; m = x[j] - y[j]; accept relu(2*x - p - m) + 2*p - 2*x > 2"""
    assert normal(Relation.EQUIV, model(first), model(" ".join(second.split()))).root == FALSE


def test_irrational_weights_meet_whatever_their_sign_and_scale():
    text = "G(x[1] > sqrt(2)*x | last)"
    assert normal(Relation.EQUIV, "G(sqrt(8)*x - 2*x[1] < 0 | last)", compile_formula(text)).root == FALSE
