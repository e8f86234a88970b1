"""A transition system that reads a word one letter at a time, as formulas over its state and the inputs of a step."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from gmpy2 import mpq

from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import And, Constant, Id, Linear, Node, Not, Positive, Variable, operands
from uhatsmt.rewriting.affine import AffineForms
from uhatsmt.solvers import smtlib

# Formulas about a state that enclose a value in the last state. For a truth value: whether it must hold, and may.
Enclosure: TypeAlias = tuple[Id, Id]


@dataclass(frozen=True)
class Register:
    variable: Id
    update: Id  # its value after a step


@dataclass(frozen=True)
class System:
    """A run starts where `initial` holds, takes steps that `allowed` permits, and accepts where `final` holds.

    Every counterexample has an accepting run. Other words may have one too, where a value is left arbitrary.
    """

    graph: AffineForms
    registers: tuple[Register, ...]
    inputs: tuple[Id, ...]
    initial: Id
    allowed: Id
    final: Id

    @cached_property
    def state(self) -> list[Variable]:
        return [self.variable(register.variable) for register in self.registers]

    @cached_property
    def given(self) -> list[Variable]:
        """The state and the inputs."""
        return [*self.state, *(self.variable(id) for id in self.inputs)]

    @property
    def step_variables(self) -> list[Variable]:
        return [*self.given, *renamed(self.state, "next")]

    def variable(self, id: Id) -> Variable:
        node = self.graph[id]
        assert isinstance(node, Variable)
        return node

    @cached_property
    def has_integers(self) -> bool:
        return any(variable.sort == "Int" for variable in self.given)

    def term(self, id: Id) -> str:
        return self._within_lets([id], "{}")

    def _within_lets(self, roots: Sequence[Id], body: str) -> str:
        """Z3 converts an integer that stands among reals."""
        cone, whole, not_real = self.graph.cone(roots), set[Id](), set[Id]()
        for id in cone if self.has_integers else ():
            if _keeps_integers(node := self.graph[id]) and not_real.issuperset(operands(node)):
                whole.add(id)
            if id in whole or self.graph.is_truth(id):
                not_real.add(id)
        return smtlib.within_lets(self.graph, cone, roots, body, whole)

    @cached_property
    def definitions(self) -> str:
        """In SMT-LIB: `initial`, `allowed`, `update`, which has one solution for the next state, and `final`."""
        equations = " ".join(f"(= {variable.name} {{}})" for variable in renamed(self.state, "next"))
        update = self._within_lets([register.update for register in self.registers], f"(and true {equations})")
        return (
            predicate("initial", self.state, self.term(self.initial))
            + predicate("allowed", self.given, self.term(self.allowed))
            + predicate("update", self.step_variables, update)
            + predicate("final", self.state, self.term(self.final))
        )

    def with_predecessors(self, started: Id) -> "System":
        """With the same runs. A step also says that its state, if `started` holds there, came from some step.

        That ties the registers to each other at no cost, so more formulas are inductive.
        """
        graph = self.graph
        moving = [register.variable for register in self.registers if register.update != register.variable]
        earlier = {id: graph.add(*renamed([self.variable(id)], "earlier")) for id in (*moving, *self.inputs)}
        allowed, *values = graph.copy(graph, [self.allowed, *(each.update for each in self.registers)], earlier)
        reached = [same(graph, each.variable, value) for each, value in zip(self.registers, values, strict=True)]
        known = graph.implication(started, graph.conjunction([allowed, *reached]))
        return replace(self, inputs=(*self.inputs, *earlier.values()), allowed=graph.conjunction([self.allowed, known]))


def _keeps_integers(node: Node) -> bool:
    match node:
        case Variable():
            return node.sort != "Real"
        case Constant(value):
            return isinstance(value, mpq) and value.denominator == 1
        case Linear():
            return all(number.denominator == 1 for number in (node.constant, *(weight for _, weight in node.terms)))
    return True


def may_hold(
    graph: Graph, goal: Id, leaf: Callable[[Id], Enclosure], opened: tuple[type, ...] = (And, Not, Positive, Linear)
) -> Id:
    """It holds of each state that may lead to the goal. `leaf` encloses each node that is not of an `opened` kind."""
    found = dict[Id, Enclosure]()
    for id in graph.cone([goal], stop=lambda id: not isinstance(graph[id], opened)):
        if not isinstance(graph[id], opened):
            found[id] = leaf(id)
            continue
        node, given = graph[id], [found[operand] for operand in operands(graph[id])]
        if isinstance(node, Linear):
            given = [ends if weight > 0 else ends[::-1] for ends, (_, weight) in zip(given, node.terms, strict=True)]
        low, high = (graph.rebuild(node, side) for side in zip(*given, strict=True))
        found[id] = (high, low) if isinstance(node, Not) else (low, high)
    return found[goal][1]


def same(graph: Graph, left: Id, right: Id) -> Id:
    return graph.negation(graph.differ(left, right)) if graph.is_truth(left) else graph.equal(left, right)


def conjunction(formulas: Iterable[str]) -> str:
    return f"(and true {' '.join(formulas)})"


def renamed(variables: list[Variable], suffix: object) -> list[Variable]:
    return [Variable(f"{variable.name}_{suffix}", variable.sort) for variable in variables]


def _parameters(variables: list[Variable]) -> str:
    return " ".join(f"({variable.name} {variable.sort})" for variable in variables)


def predicate(name: str, variables: list[Variable], body: str) -> str:
    return f"(define-fun {name} ({_parameters(variables)}) Bool\n{body})\n"


def applied(name: str, variables: list[Variable]) -> str:
    return f"({name} {' '.join(variable.name for variable in variables)})"
