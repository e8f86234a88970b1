"""A question as a program in normal form, and as a formula at one length."""

from collections.abc import Sequence
from dataclasses import dataclass

from uhatsmt.evidence.question import Question, Relation
from uhatsmt.programs.graph import FALSE, Graph, Program
from uhatsmt.programs.nodes import Id
from uhatsmt.programs.unroll import evaluate
from uhatsmt.terms.attention import Encoder
from uhatsmt.terms.normal import Normaliser
from uhatsmt.terms.plain import Plain

_SECONDS_PER_LEMMA = 1.0


def encode(question: Question, graph: Plain, letters: Sequence[Sequence[Id]], length: int) -> Id:
    """The condition that `letters` are a counterexample, from the original programs."""
    return question.refutation(graph, [evaluate(program, graph, letters, length) for program in question.programs])


@dataclass(frozen=True)
class Encoding:
    """`goal` holds just when `letters`, a column for each coordinate, are a counterexample."""

    graph: Plain
    goal: Id
    letters: Sequence[Sequence[Id]]


def plain_encoding(question: Question, length: int) -> Encoding:
    graph = Plain()
    letters = graph.letters(length, len(question.signature.inputs))
    return Encoding(graph, encode(question, graph, letters, length), letters)


def simplified_encoding(question: Question, length: int, normal: Program | None) -> Encoding:
    graph = Encoder()
    letters = graph.letters(length, len(question.signature.inputs))
    goal = encode(question, graph, letters, length) if normal is None else evaluate(normal, graph, letters, length)
    return Encoding(graph, graph.with_lemmas(goal), letters)


def normal_form(question: Question) -> Program:
    """One program, without an end marker, that accepts just the counterexamples. Runs in a worker.

    Raises `NoNormalFormError` if a head averages its ties.
    """
    normaliser = Normaliser(_is_refuted)
    programs = question.programs
    if question.relation is not Relation.EMPTY and len({normaliser.fingerprint(p) for p in programs[:2]}) == 1:
        return Program(Graph(), FALSE)
    goal = question.refutation(normaliser.graph, [normaliser.acceptance(program) for program in programs])
    graph = Graph()
    return Program(graph, *graph.copy(normaliser.graph, [goal]))


def _is_refuted(graph: Graph, goal: Id) -> bool:
    from uhatsmt.solvers.z3_solver import solve

    return solve(graph, goal, seconds=_SECONDS_PER_LEMMA).status == "unsat"
