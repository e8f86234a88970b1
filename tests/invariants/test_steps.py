"""What the searches ask of one step, on a counter and its double."""

from gmpy2 import mpq

from uhatsmt.invariants.invariant import Invariant, Steps
from uhatsmt.invariants.spacer import Reached, by_spacer
from uhatsmt.invariants.system import Register, System
from uhatsmt.programs.graph import NOUGHT, TRUE, UNIT
from uhatsmt.programs.nodes import Variable
from uhatsmt.rewriting.affine import AffineForms


def doubling(last):
    """`count` rises by 1 and `half` by 1/2, and `double` is set to twice the count. It accepts where that is `last`."""
    graph, sorts = AffineForms(), {"started": "Bool", "count": "Int", "double": "Int", "half": "Real"}
    started, count, double, half = (graph.add(Variable(*pair)) for pair in sorts.items())
    more = graph.total([count, UNIT])
    updates = TRUE, more, graph.scaled(more, mpq(2)), graph.linear([(half, mpq(1))], mpq(1, 2))
    initial = graph.conjunction([graph.negation(started), *(graph.equal(id, NOUGHT) for id in (count, double, half))])
    final = graph.conjunction([started, graph.equal(double, graph.constant(mpq(last)))])
    registers = tuple(map(Register, (started, count, double, half), updates))
    return System(graph, registers, (), initial, TRUE, final), started


def test_integers_stay_integers_beside_reals():
    found = by_spacer(doubling(5)[0], False, 60)
    assert isinstance(found, Invariant)
    assert Steps(found.system).breaking(found.formula, found.formula, 60) is None


def test_predecessors_keep_the_runs():
    system, started = doubling(6)
    assert isinstance(by_spacer(system.with_predecessors(started), False, 60), Reached)


def test_predecessors_tie_the_registers_together():
    system, started = doubling(6)
    premise, conclusion = "(and started (>= double 4))", "(>= count 3)"
    assert Steps(system).breaking(premise, conclusion, 60) is not None
    assert Steps(system.with_predecessors(started)).breaking(premise, conclusion, 60) is None


def test_only_the_clauses_that_are_needed_are_kept():
    assert Steps(doubling(-2)[0]).needed(["(>= half 0)", "(>= count 0)", "(>= double 0)"]) == [1, 2]
