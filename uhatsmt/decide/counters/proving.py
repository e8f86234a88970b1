"""The search for a proof that counters never reach a counterexample.

Spacer is good at the logic and at bounds, and poor at equations between counters. Those are guessed and proved first.
"""

from collections.abc import Iterator
from functools import cached_property

from uhatsmt.decide.counters.guessing import Detail, Guesser
from uhatsmt.decide.counters.horn import horn_lemma
from uhatsmt.decide.counters.machine import Machine
from uhatsmt.decide.counters.oriented import Oriented
from uhatsmt.decide.counters.proof import CounterProof, Induction, Lemma, safety
from uhatsmt.decide.counters.readings import readings
from uhatsmt.decide.findings import Finding, Proved
from uhatsmt.decide.task import Task
from uhatsmt.errors import UndecidedError
from uhatsmt.programs.nodes import Sum
from uhatsmt.rewriting.affine import LENGTH
from uhatsmt.solvers.horn import Reached
from uhatsmt.solvers.z3_solver import solve_script

_FIRST_SECONDS = 0.3
_GLANCE = 0.1
_GROWTH = 2


def prove_by_counters(task: Task) -> Iterator[Finding]:
    signature = task.question.signature
    symbols = len(signature.alphabet or ())
    searches, joining = list[_Search](), _joining(task)
    while True:
        searches += [_Search(form, symbols) for form in next(joining, ())]
        for search in searches:
            if isinstance(found := search.attempt(), Reached):
                if search.machine.given:
                    raise UndecidedError("it multiplies counts, or tests the position in a way that has no period")
                return  # there is a counterexample, which a sweep will find
            if found:
                CounterProof(search.form, symbols, tuple(search.lemmas)).check()
                yield Proved(None)
                return


def _joining(task: Task) -> Iterator[list[Oriented]]:
    """The forms that join the search in each round: counters merged or apart, and at last the other direction."""
    merged = readings(task)
    yield merged[:1]
    apart = readings(task, merges=False)
    others = apart if apart[0].graph.nodes != merged[0].graph.nodes else []
    yield from (others[:1], [], merged[1:], others[1:])


class _Search:
    def __init__(self, form: Oriented, symbols: int) -> None:
        self.form, self.machine = form, Machine(form, symbols)
        self.induction, self.lemmas = Induction(self.machine), list[Lemma]()
        self.attempts = self.guessed = 0

    def attempt(self) -> bool | Reached:
        """Whether the lemmas now suffice. Each attempt goes on from the last, and may take longer."""
        seconds = _FIRST_SECONDS * _GROWTH**self.attempts
        self.attempts += 1
        if self.attempts == 1:
            self.lemmas += [lemma for lemma in self._about_totals() if self._holds(lemma, seconds)]
            if self._holds(safety(self.machine), seconds):
                return True
        finest = Detail.ALL_FLAGS if self.attempts > 2 else Detail.EACH_FLAG  # a large lemma slows Spacer down
        while self.guessed <= finest:
            if (lemma := self._guesser.lemma(self.lemmas, Detail(self.guessed), 3 * seconds)) is None:
                break
            self.lemmas.append(lemma)
            self.guessed += 1
            if self._holds(safety(self.machine), seconds):
                return True
            if self.guessed == 1 and (found := self._by_spacer(_GLANCE, guided=True)):
                return found
        return self._by_spacer(seconds, guided=True) or self._by_spacer(seconds, guided=False)

    def _by_spacer(self, seconds: float, guided: bool) -> bool | Reached:
        if isinstance(found := horn_lemma(self.machine, self.lemmas, seconds, guided), Lemma):
            self.lemmas.append(found)
            return True
        return found or False

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser(self.induction)

    def _holds(self, lemma: Lemma, seconds: float) -> bool:
        queries = self.induction.failures(lemma, self.lemmas)
        return all(solve_script(query, seconds=seconds).status == "unsat" for query in queries)

    def _about_totals(self) -> Iterator[Lemma]:
        """What is still to be counted is bounded by the letters that remain. No induction forwards can show that."""
        form, graph, totals = self.form, self.form.graph, self.machine.totals
        remaining = graph.difference(LENGTH, form.read)
        if LENGTH in totals:
            yield Lemma(graph.at_least(LENGTH, form.read), backwards=True)
        for total in totals:
            if total != LENGTH and isinstance(counter := graph[form.running(total)], Sum):
                rest = graph.difference(total, form.running(total))
                for gain, side in zip(form.extremes(counter.operand), (1, -1), strict=True):
                    if gain == 0 or (gain is not None and LENGTH in totals):
                        yield Lemma(graph.at_least(*(rest, graph.scaled(remaining, gain))[::side]), backwards=True)
