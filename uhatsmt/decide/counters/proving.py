"""The search for a proof that counters never reach a counterexample."""

from collections.abc import Iterator

from uhatsmt.decide.counters.argument import CounterInvariant
from uhatsmt.decide.counters.oriented import Oriented
from uhatsmt.decide.counters.readings import readings
from uhatsmt.decide.counters.systems import Counters
from uhatsmt.decide.findings import Finding, Proved
from uhatsmt.decide.task import Task
from uhatsmt.errors import UndecidedError
from uhatsmt.invariants.invariant import Invariant
from uhatsmt.invariants.search import Search
from uhatsmt.invariants.spacer import Reached
from uhatsmt.languages.language import Signature
from uhatsmt.programs.graph import Graph


def prove_by_counters(task: Task) -> Iterator[Finding]:
    symbols = len(task.question.signature.alphabet or ())
    searches, joining = dict[Counters, Search](), _joining(task)
    while True:
        for form in next(joining, ()):
            counters = Counters(form, symbols)
            searches[counters] = Search(counters.system, counters.hints)
        for counters, search in searches.items():
            if isinstance(found := search.attempt(), Reached):
                if counters.system.guesswork:
                    raise UndecidedError(*counters.system.guesswork)
                return  # there is a counterexample, which a sweep will find
            if found is not None:
                found.check("the counters")
                yield Proved(None, argument=_argument(counters, found, task.question.signature))
                return


def _argument(counters: Counters, invariant: Invariant, signature: Signature) -> CounterInvariant:
    graph, names = Graph(), [variable.name for variable in counters.system.state]
    held = graph.copy(counters.graph, list(counters.columns.values()))
    return CounterInvariant(
        invariant.formula, counters.form.reading, graph, dict(zip(names, held, strict=True)), signature
    )


def _joining(task: Task) -> Iterator[list[Oriented]]:
    """The forms that join the search in each round: counters merged or apart, and at last the other direction."""
    merged = readings(task)
    yield merged[:1]
    apart = readings(task, merges=False)
    others = apart if apart[0].graph.nodes != merged[0].graph.nodes else []
    yield from (others[:1], [], merged[1:], others[1:])
