"""The search for an invariant of a system with counters.

Spacer is good at the logic and at bounds, and poor at equations between counters. Those are guessed and proved first.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from uhatsmt.invariants.guessing import Detail, Guesser, Hints
from uhatsmt.invariants.invariant import Invariant, Steps
from uhatsmt.invariants.spacer import Reached, by_spacer
from uhatsmt.invariants.system import System, conjunction

_FIRST_SECONDS = 0.3
_GLANCE = 0.1
_GROWTH = 2


class Search:
    def __init__(self, system: System, hints: Hints, suggested: Callable[[], Sequence[str]] = tuple) -> None:
        """`suggested` gives clauses that may make an invariant. It is asked only if the simplest guess is not one."""
        self.system, self.hints, self._suggested = system, hints, suggested
        self.steps = Steps(system.with_predecessors(hints.started))
        # The guesses say nothing of the state before the first letter, so this does.
        self.steps.assume(system.term(system.graph.disjunction([hints.started, system.initial])))
        self.attempts = self.guessed = 0

    def attempt(self) -> Invariant | Reached | None:
        """Each attempt goes on from the last, and may take longer."""
        seconds = _FIRST_SECONDS * _GROWTH**self.attempts
        self.attempts += 1
        if self.attempts == 1 and (safe := self._safe(seconds)):
            return safe
        finest = Detail.ALL_FLAGS if self.attempts > 2 else Detail.EACH_FLAG  # a large lemma slows Spacer down
        while self.guessed <= finest:
            if (lemma := self._guesser.lemma(Detail(self.guessed), 3 * seconds)) is None:
                break
            self.steps.assume(lemma)
            self.guessed += 1
            if safe := self._safe(seconds):
                return safe
            if self.guessed == 1 and (found := self._by_suggestion(seconds) or self._by_spacer(_GLANCE, guided=True)):
                return found
        return self._by_spacer(seconds, guided=True) or self._by_spacer(seconds, guided=False)

    def _by_suggestion(self, seconds: float) -> Invariant | None:
        """Each clause that some step breaks is dropped, until the rest is inductive."""
        if not (clauses := list(self._suggested())):
            return None
        started = self.system.term(self.hints.started)
        try:
            kept = self.steps.inductive([f"(=> {started} {clause})" for clause in clauses], seconds)
        except TimeoutError:
            return None
        self.steps.assume(conjunction(kept))
        return self._safe(seconds)

    def _by_spacer(self, seconds: float, guided: bool) -> Invariant | Reached | None:
        """The inputs of a predecessor would only slow it down, but the lemmas may need them to be inductive."""
        found = by_spacer(self.system, guided, seconds, conjunction(self.steps.lemmas))
        return replace(found, system=self.steps.system) if isinstance(found, Invariant) else found

    @cached_property
    def _guesser(self) -> Guesser:
        return Guesser(self.steps, self.hints)

    def _safe(self, seconds: float) -> Invariant | None:
        """With the lemmas so far, not to accept may be inductive."""
        safe = self.system.term(self.system.graph.negation(self.system.final))
        try:
            is_kept = self.steps.breaking(safe, safe, seconds) is None
        except TimeoutError:
            return None
        return Invariant(self.steps.system, conjunction([*self.steps.lemmas, safe])) if is_kept else None
