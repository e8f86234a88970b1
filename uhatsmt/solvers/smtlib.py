"""Formulas as standard SMT-LIB text, which also is the quickest way into Z3."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import TYPE_CHECKING, assert_never

from gmpy2 import mpq

from uhatsmt.programs import nodes
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Id, Node

if TYPE_CHECKING:
    from uhatsmt.exact.reals.real import Real

DEFAULT_PRECISION = 64
_ISOLATING_BITS = 4  # short bounds suit the solvers' root isolation


def rational(value: mpq) -> str:
    numerator = abs(value.numerator)
    magnitude = f"{numerator}.0" if value.denominator == 1 else f"(/ {numerator}.0 {value.denominator}.0)"
    return f"(- {magnitude})" if value < 0 else magnitude


def integer(value: mpq) -> str:
    return f"(- {-value})" if value < 0 else str(value)


def _application(node: Node, name: Callable[[Id], str], is_whole: bool) -> str:
    """A pointwise node, given the text of its operands. Its numbers are reals, or with `is_whole` integers."""
    numeral, zero = (integer, "0") if is_whole else (rational, "0.0")
    if is_whole and isinstance(node, nodes.Call) and node.function == "%":
        return f"(mod {' '.join(map(name, node.arguments))})"
    if not isinstance(node, nodes.Term):
        raise TypeError(f"{node} is not a term")
    match node:
        case nodes.And():
            return f"(and {' '.join(map(name, node.parts))})"
        case nodes.Not():
            return f"(not {name(node.operand)})"
        case nodes.Positive():
            return f"(> {name(node.operand)} {zero})"
        case nodes.Linear():
            parts = [name(id) if c == 1 else f"(* {numeral(c)} {name(id)})" for id, c in node.terms]
            parts += [numeral(node.constant)] if node.constant else []
            return f"(+ {' '.join(parts)})" if len(parts) > 1 else parts[0]
        case nodes.Choice():
            return f"(ite {name(node.test)} {name(node.then)} {name(node.otherwise)})"
        case nodes.Relu():
            return f"(ite (> {name(node.operand)} {zero}) {name(node.operand)} {zero})"
        case nodes.Product():
            return f"(* {name(node.left)} {name(node.right)})"
        case nodes.Truth():
            return "true" if node.value else "false"
        case nodes.Constant(value):
            if not isinstance(value, mpq):
                raise TypeError(f"{value} needs a name")
            return numeral(value)
        case nodes.Variable():
            return f"(to_real {node.name})" if node.sort == "Int" and not is_whole else node.name
    assert_never(node)


def within_lets(graph: Graph, cone: Iterable[Id], roots: Sequence[Id], body: str, whole: Container[Id] = ()) -> str:
    """`body`, in which each {} stands for one of the roots, inside a chain of lets for their cone.

    The `whole` nodes are written as integers. An irrational constant with id K is `real_K`, which the caller declares.
    """
    names: dict[Id, str] = {}
    lets = []
    for id in cone:
        node = graph[id]
        if isinstance(node, nodes.Constant) and not isinstance(node.value, mpq):
            names[id] = f"real_{id}"
        elif isinstance(node, nodes.Leaf | nodes.Not):
            names[id] = _application(node, names.__getitem__, id in whole)
        else:
            names[id] = f"t{id}"
            lets.append(f"(let ((t{id} {_application(node, names.__getitem__, id in whole)}))\n")
    return "".join(lets) + body.format(*(names[root] for root in roots)) + ")" * len(lets)


def logic(graph: Graph, cone: Sequence[Id]) -> str:
    found = [graph[id] for id in cone]
    nonlinear = any(
        isinstance(node, nodes.Product) or (isinstance(node, nodes.Constant) and not isinstance(node.value, mpq))
        for node in found
    )
    integers = any(isinstance(node, nodes.Variable) and node.sort == "Int" for node in found)
    return f"QF_{'N' if nonlinear else 'L'}{'I' * integers}RA"


def declarations(graph: Graph, ids: Iterable[Id], precision: int = DEFAULT_PRECISION) -> list[str]:
    """Those of the variables and irrational constants. A transcendental one is enclosed to `precision` bits."""
    lines = []
    for id in ids:
        node = graph[id]
        if isinstance(node, nodes.Variable):
            lines.append(f"(declare-const {node.name} {node.sort})")
        elif isinstance(node, nodes.Constant) and not isinstance(node.value, mpq):
            lines += irrational_definition(f"real_{id}", node.value, precision)
    return lines


def script(graph: Graph, goal: Id, declared: Iterable[Id] = (), precision: int = DEFAULT_PRECISION) -> str:
    """A whole script that is satisfiable when `goal` is. `declared` variables appear even if unused."""
    cone = graph.cone([goal])
    lines = [f"(set-logic {logic(graph, cone)})", *declarations(graph, sorted({*cone, *declared}), precision)]
    return "\n".join([*lines, f"(assert {within_lets(graph, cone, [goal], '{}')})", "(check-sat)", ""])


def irrational_definition(name: str, value: "Real", precision: int) -> list[str]:
    """Declares `name`: exactly if `value` has a minimal polynomial, and else as anything within 2^-precision of it.

    In the second case "unsat" still holds for the true value, but a model may rest on another one: replay it.
    """
    from uhatsmt.exact.reals.algebraic import isolates

    polynomial = value.minimal_polynomial()
    bits = precision if polynomial is None else _ISOLATING_BITS
    bounds = value.enclosure(bits)
    while polynomial is not None and not isolates(polynomial, *bounds):
        bounds = value.enclosure(bits := 2 * bits)
    lower, upper = map(rational, bounds)
    equation = [] if polynomial is None else [f"(assert (= {_horner(name, polynomial)} 0.0))"]
    return [f"(declare-const {name} Real)", *equation, f"(assert (and (< {lower} {name}) (< {name} {upper})))"]


def _horner(name: str, polynomial: Sequence[int]) -> str:
    text = rational(mpq(polynomial[-1]))
    for coefficient in reversed(polynomial[:-1]):
        text = f"(+ (* {name} {text}) {rational(mpq(coefficient))})" if coefficient else f"(* {name} {text})"
    return text
