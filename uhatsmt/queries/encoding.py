"""A question as a formula at one length."""

from collections.abc import Sequence

from uhatsmt.evidence.question import Question
from uhatsmt.programs.nodes import Id
from uhatsmt.programs.unroll import evaluate
from uhatsmt.terms.plain import Plain


def encode(question: Question, graph: Plain, letters: Sequence[Sequence[Id]], length: int) -> Id:
    """The condition that `letters` are a counterexample, from the original programs."""
    return question.refutation(graph, [evaluate(program, graph, letters, length) for program in question.programs])
