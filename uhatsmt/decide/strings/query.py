"""A question over finitely many letters, as a circuit whose goal holds at the last step of just the counterexamples.

The logic of its programs is copied. Their numbers go through tables (numbers.py) and leave no trace.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias, assert_never, cast

from uhatsmt.decide.strings.circuit import OFF, ON, PAST_FIRST, Circuit, Kind, Wire, delay_of, negated, undelayed
from uhatsmt.decide.strings.drift import NotFiniteError
from uhatsmt.decide.strings.ends import Ends, never_again, with_guesses_checked
from uhatsmt.decide.strings.machine import BitMachine, WordMachine
from uhatsmt.decide.strings.numbers import Numbers
from uhatsmt.decide.strings.positions import Positions
from uhatsmt.decide.strings.registers import machine_for
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.languages.language import Signature
from uhatsmt.programs import nodes
from uhatsmt.programs.graph import Program
from uhatsmt.programs.nodes import And, Id, Lookup, Not, Shift, Until

if TYPE_CHECKING:
    from uhatsmt.rewriting.normal_form import NormalForm

Normalising: TypeAlias = "Callable[[], NormalForm] | None"  # gives the question's normal form, if it is needed

MAX_TABULATED = 256  # the longest length up to which any rule of positions is turned into a table


@dataclass(frozen=True)
class Translation:
    circuit: Circuit
    backwards: bool  # whether the circuit reads the word from its end
    has_marker: bool  # whether it reads an end marker too, as one more position
    answers: tuple[Wire, ...]  # of each program, the same at every position


def _translate(
    programs: Sequence[Program], signature: Signature, longest: int | None = None, backwards: bool | None = None
) -> Translation:
    """Raises `NotFiniteError` for a column with infinitely many values. Positions are finite if `longest` is given."""
    orders = [program.graph.cone([program.root]) for program in programs]
    if backwards is None:
        backwards = longest is None and sum(map(_lean, programs, orders)) > 0
    circuit = Circuit(len(signature.alphabet) if signature.alphabet else None)
    has_marker, answers = any(program.end_marker for program in programs), []
    for program, order in zip(programs, orders, strict=True):
        positions = Positions(circuit, backwards, has_marker, program.end_marker)
        answers.append(positions.at(_wires(program, order, positions, longest)[program.root], 0))
    return Translation(circuit, backwards, has_marker, tuple(answers))


def _lean(program: Program, order: Sequence[Id]) -> int:
    """How much more it looks ahead than back."""
    total = 0
    for node in map(program.graph.nodes.__getitem__, order):
        if type(node) is Shift:
            total += node.offset
        elif type(node) is Until:
            total += node.step
        elif type(node) is nodes.Head:
            total += 2 * node.mask.direction
        elif type(node) is nodes.Run:
            total -= len(node.transitions)
    return total


def _wires(program: Program, order: Sequence[Id], positions: Positions, longest: int | None) -> dict[Id, Wire]:
    graph, circuit = program.graph, positions.circuit
    wires: dict[Id, Wire] = {}
    numbers, get = Numbers(graph, positions, wires, longest), wires.__getitem__
    for id in order:
        node = graph.nodes[id]
        if isinstance(node, Not):
            wires[id] = negated(wires[node.operand])
        elif isinstance(node, And):
            wires[id] = circuit.all_of(map(get, node.parts))
        elif isinstance(node, Shift):
            if node.operand in wires:
                wires[id] = positions.shift(wires[node.operand], node.offset)
            else:
                numbers.add(id, node)
        elif isinstance(node, Until):
            wires[id] = positions.until(wires[node.hold], wires[node.goal], node.step)
        elif isinstance(node, nodes.Symbol):
            wire = circuit.symbols_from((node.index, node.index + 1))
            wires[id] = circuit.all_of((wire, negated(positions.marker))) if positions.marker else wire
        elif isinstance(node, nodes.Truth):
            wires[id] = ON if node.value else OFF
        elif isinstance(node, nodes.Positive):
            wires[id] = numbers.positive(id, node.operand)
        elif isinstance(node, nodes.Run):
            wires[id] = positions.run(node, [wires[guard] for _, guard, _ in node.transitions])
        elif isinstance(node, nodes.At) and node.operand in wires:
            wires[id] = positions.at(wires[node.operand], node.position)
        elif isinstance(node, nodes.Numeric | nodes.At):
            numbers.add(id, node)
        elif isinstance(node, nodes.Variable):
            raise TypeError("a program has no free variables")
        else:
            assert_never(node)
    return wires


# The goal of a question


def translation_of(
    question: Question, longest: int | None, backwards: bool | None = None, normal_form: Normalising = None
) -> Translation:
    """Of the programs as written or, if they use positions freely, of what their heads are proved to do.

    The last resort is to tabulate the positions up to `longest`, which is the first for a table of positions.
    """
    programs, signature = question.programs, question.signature
    try:
        return _translate(programs, signature, None, backwards)
    except NotFiniteError:
        if longest is not None and any(isinstance(node, Lookup) for p in programs for node in p.graph.nodes):
            return _translate(programs, signature, longest, backwards)
    from uhatsmt.rewriting.normal_form import normal_form as normalised

    normal = normalised(question, longest) if normal_form is None else normal_form()
    answers = normal.answers or [normal.root] * len(programs)  # all false, if fingerprints settled it
    try:
        return _translate([Program(normal.graph, answer) for answer in answers], signature, None, backwards)
    except NotFiniteError as error:
        if longest is None or longest > MAX_TABULATED:
            from uhatsmt.decide.obstacles import obstacle

            raise UndecidedError(obstacle(normal.graph, answers) or str(error)) from None
        return _translate(programs, signature, longest, backwards)


@dataclass(frozen=True)
class Query:
    signature: Signature
    translation: Translation
    goal: Wire
    lag: int  # a counterexample has this many more positions than steps, and they may hold anything

    @cached_property
    def machine(self) -> BitMachine:
        circuit = self.translation.circuit
        stop = never_again(circuit, self.goal)
        if self.translation.has_marker and not self.translation.backwards:
            stop = circuit.any_of((stop, circuit.last))
        return machine_for(circuit, self.goal, stop)

    @property
    def on_words(self) -> WordMachine:
        """All that the engines need, and so all that is sent to them."""
        translation = self.translation
        return WordMachine(self.machine, self.signature, translation.backwards, translation.has_marker, self.lag)


def query_for(
    question: Question, longest: int | None = None, backwards: bool | None = None, normal_form: Normalising = None
) -> Query:
    """Right up to length `longest`, if that is given. Raises `UndecidedError` if no circuit can do it."""
    translation = translation_of(question, longest, backwards, normal_form)
    circuit = translation.circuit
    refuted = question.refutation(cast(Any, _Connectives(circuit)), translation.answers)
    goal = Ends(circuit).at_last(refuted)
    if translation.has_marker:  # a run that reads only the marker is no word
        goal = circuit.all_of((goal, PAST_FIRST))
    if any(kind is Kind.NEXT for kind, _ in circuit.nodes):
        goal = with_guesses_checked(circuit, goal)
    goal = circuit.inside(goal)
    return Query(question.signature, translation, undelayed(goal), lag=delay_of(goal))


class _Connectives:
    def __init__(self, circuit: Circuit) -> None:
        self.conjunction, self.disjunction, self.negation = circuit.all_of, circuit.any_of, negated
