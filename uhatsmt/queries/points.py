"""From a formula over the letters to a word that satisfies it."""

from collections.abc import Sequence

from gmpy2 import mpq

from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.exact.numbers import ZERO
from uhatsmt.languages.word import Word
from uhatsmt.programs.graph import Graph
from uhatsmt.programs.nodes import Id, Variable
from uhatsmt.queries.settings import Settings
from uhatsmt.solvers.z3_solver import solve


class OnlyOverRealsError(UndecidedError):
    """There is a counterexample with irrational letters, and no rational one was found or ruled out."""

    def __init__(self, word: Word) -> None:
        super().__init__(f"differs over the reals, at {word}; no rational counterexample was found")
        self.word = word


def find_word(
    graph: Graph,
    goal: Id,
    letters: Sequence[Sequence[Id]],
    length: int,
    question: Question,
    settings: Settings,
    seconds: float | None = None,
) -> Word | None:
    """A word in the domain of `settings` that satisfies `goal`, or None if there is none. Runs in a worker.

    `letters` has a column for each coordinate, of variables (which may repeat) and constants.
    """
    solution = solve(graph, goal, seconds=seconds)
    if solution.status == "unsat":
        return None
    if solution.status == "unknown":
        raise UndecidedError(f"Z3 gave up: {solution.reason}")

    def value(id: Id) -> mpq:
        node = graph[id]
        found = solution.values.get(node.name, ZERO) if isinstance(node, Variable) else graph.number(id)
        if not isinstance(found, mpq):
            raise UndecidedError("differs over the reals; no rational counterexample was found")
        return found

    return Word(question.signature.inputs, tuple(tuple(map(value, column)) for column in letters), length)
