"""The search for an invariant of a system with counters.

Spacer is good at the logic and at bounds, and poor at equations between counters. Those are guessed and proved first.
"""

from functools import cached_property

from uhatsmt.invariants.guessing import Detail, Guesser, Hints
from uhatsmt.invariants.invariant import Invariant, Steps
from uhatsmt.invariants.spacer import Reached, by_spacer
from uhatsmt.invariants.system import System, conjunction

_GLANCE = 0.1


class Search:
    def __init__(self, system: System, hints: Hints) -> None:
        self.system, self.hints = system, hints
        self.steps = Steps(system.with_predecessors(hints.started))
        # The guesses say nothing of the state before the first letter, so this does.
        self.steps.assume(system.term(system.graph.disjunction([hints.started, system.initial])))
        self.attempts = self.guessed = 0

    def attempt(self, seconds: float) -> Invariant | Reached | None:
        """Each attempt goes on from the last. Each of its few steps may take these seconds."""
        self.attempts += 1
        if self.attempts == 1 and (safe := self._safe(seconds)):
            return safe
        finest = Detail.ALL_FLAGS if self.attempts > 2 else Detail.EACH_FLAG  # a large lemma slows Spacer down
        while self.guessed <= finest:
            if (lemma := self._guesser.lemma(Detail(self.guessed), seconds)) is None:
                return None if self.attempts <= 2 else self._by_spacer(seconds / 2, guided=True)
            self.steps.assume(lemma)
            self.guessed += 1
            if safe := self._safe(seconds):
                return safe
            if self.guessed == 1 and (found := self._by_spacer(_GLANCE, guided=True)):
                return found
        return self._by_spacer(seconds, guided=True) or self._by_spacer(seconds, guided=False)

    def _by_spacer(self, seconds: float, guided: bool) -> Invariant | Reached | None:
        """The inputs of a predecessor would only slow it down, but the lemmas may need them to be inductive."""
        found = by_spacer(self.system, guided, seconds, conjunction(self.steps.lemmas))
        return found._replace(system=self.steps.system) if isinstance(found, Invariant) else found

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
