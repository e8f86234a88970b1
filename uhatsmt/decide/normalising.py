"""The stage that most strategies wait for, and the proof that it sometimes is."""

from collections.abc import Callable, Iterator
from functools import partial

from uhatsmt.decide import net
from uhatsmt.decide.findings import Finding, Made, Proved
from uhatsmt.decide.task import Product, Task
from uhatsmt.languages.word import Word
from uhatsmt.processes.limits import dying_after_work
from uhatsmt.processes.workers import MAX_SECONDS, Budget, attempted
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import FALSE
from uhatsmt.programs.unroll import columns
from uhatsmt.rewriting.normal_form import NormalForm, normal_form
from uhatsmt.rewriting.rankings import Stage
from uhatsmt.solvers import z3_solver

_SCORE_SECONDS = 0.8  # of processor time for one positional score; a useful one takes a twentieth of that
_SCORE_SECONDS_AFTERWARDS = 0.3


def normalise(task: Task, warily: bool = False) -> Iterator[Finding]:
    """A score that takes too long ends this worker. The next works `warily`, with a child for each score.

    Such a score then stays an opaque head. A child costs as much as a proof, which is why the first worker has none.
    """
    normal = normal_form(task.question, None if task.endless else task.lengths[-1], guard=_apart if warily else _or_die)
    if normal.answers:
        net.compare(task, "the normal form", partial(_answers, normal))
    if normal.root == FALSE:
        yield Proved(None)
    yield Made(Product.NORMAL_FORM, normal)


def _answers(normal: NormalForm, word: Word) -> list[bool]:
    roots = [*normal.answers, normal.root]
    found = columns(normal.program, Exact(), word.columns, word.length, dict.fromkeys(roots, range(1)))
    return [found[root][0] for root in roots]


def _or_die(search: Callable[[], list[Stage] | None]) -> list[Stage] | None:
    with dying_after_work(_SCORE_SECONDS):
        return search()


def _apart(search: Callable[[], list[Stage] | None]) -> list[Stage] | None:
    z3_solver.context()  # once, and not in each child
    return attempted(search, _SCORE_SECONDS_AFTERWARDS, Budget(MAX_SECONDS))
