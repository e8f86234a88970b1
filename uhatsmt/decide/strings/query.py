"""A question over finitely many letters, as a circuit whose goal holds at the last step of just the counterexamples."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from uhatsmt.decide.strings.circuit import PAST_FIRST, Circuit, Kind, Wire, delay_of, negated, undelayed
from uhatsmt.decide.strings.drift import NotFiniteError
from uhatsmt.decide.strings.ends import Ends, never_again, with_guesses_checked
from uhatsmt.decide.strings.machine import BitMachine, WordMachine
from uhatsmt.decide.strings.registers import machine_for
from uhatsmt.decide.strings.translation import Translation, translate
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.languages.language import Signature
from uhatsmt.programs.graph import Program
from uhatsmt.programs.nodes import Lookup

if TYPE_CHECKING:
    from uhatsmt.rewriting.normal_form import NormalForm

Normalising: TypeAlias = "Callable[[], NormalForm] | None"  # gives the question's normal form, if it is needed

MAX_TABULATED = 256  # the longest length up to which any rule of positions is turned into a table


def translation_of(
    question: Question, longest: int | None, backwards: bool | None = None, normal_form: Normalising = None
) -> Translation:
    """Of the programs as written or, if they use positions freely, of what their heads are proved to do.

    The last resort is to tabulate the positions up to `longest`, which is the first for a table of positions.
    """
    programs, signature = question.programs, question.signature
    try:
        return translate(programs, signature, None, backwards)
    except NotFiniteError:
        if longest is not None and any(isinstance(node, Lookup) for p in programs for node in p.graph.nodes):
            return translate(programs, signature, longest, backwards)
    from uhatsmt.rewriting.normal_form import normal_form as normalised

    normal = normalised(question, longest) if normal_form is None else normal_form()
    answers = normal.answers or [normal.root] * len(programs)  # all false, if fingerprints settled it
    try:
        found = translate([Program(normal.graph, answer) for answer in answers], signature, None, backwards)
    except NotFiniteError as error:
        if longest is None or longest > MAX_TABULATED:
            from uhatsmt.decide.obstacles import obstacle

            raise UndecidedError(obstacle(normal.graph, answers) or str(error)) from None
        return translate(programs, signature, longest, backwards)
    return replace(found, longest=longest)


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
