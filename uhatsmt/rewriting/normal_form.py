"""A question as one graph of columns over the letters, whatever the length."""

from dataclasses import dataclass
from operator import call

from uhatsmt.evidence.question import Question
from uhatsmt.programs.graph import FALSE, Graph, Program
from uhatsmt.programs.nodes import Id, Variable
from uhatsmt.rewriting.attention.positional import Guard
from uhatsmt.rewriting.normaliser import Normaliser
from uhatsmt.rewriting.rewriter import Rewriter
from uhatsmt.rewriting.rules.tables import POINTWISE


@dataclass(frozen=True)
class NormalForm:
    """A language, in the shape that the provers rely on.

    There is no end marker. A sum names each atom once, an `At` reads the first or the last letter, and a `Pick` falls
    back on 0. No `Head` averages: that is a `Mean`. A head whose score could not be taken apart stays as it is.
    """

    graph: Graph
    root: Id
    answers: tuple[Id, ...] = ()  # of each program of the question

    @property
    def program(self) -> Program:
        return Program(self.graph, self.root)

    @classmethod
    def of(cls, rewriter: Rewriter, root: Id, *answers: Id) -> "NormalForm":
        """Free of the rewriter's tables, and so small enough to send."""
        graph = Graph()
        roots = graph.copy(rewriter, [root, *answers])
        return cls(graph, roots[0], tuple(roots[1:]))


def normal_form(question: Question, longest: int | None = None, guard: Guard = call) -> NormalForm:
    """Accepts just the counterexamples, up to length `longest` if that is given. It may call Z3, so use a worker."""
    normaliser = Normaliser(longest, guard)
    if _follows_from_fingerprints(question, normaliser):
        return NormalForm(Graph(), FALSE)
    answers = [normaliser.acceptance(program) for program in question.programs]
    return NormalForm.of(normaliser.graph, question.refutation(normaliser.graph, answers), *answers)


def _follows_from_fingerprints(question: Question, normaliser: Normaliser) -> bool:
    logic = Rewriter(POINTWISE)
    answers = [logic.add(Variable(str(normaliser.fingerprint(program)), "Bool")) for program in question.programs]
    return question.refutation(logic, answers) == FALSE
