"""The findings so far, and the verdict that they add up to.

A replayed counterexample outweighs any proof. So a strategy whose proof covers the length of one is dropped, with all
its findings, and the verdict says so.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from uhatsmt.certifying.arguments import Argument, Part
from uhatsmt.decide.findings import Claim, Proved, ProvedCase, Undecided, Unsound
from uhatsmt.errors import InternalError
from uhatsmt.evidence.verdicts import Holds, Refuted, Unknown, Verdict, Witness


class Clear(NamedTuple):
    """Lengths at which a strategy says that there is no counterexample."""

    lengths: range
    strategy: str
    argument: Argument | None = None


class Ledger:
    def __init__(self, lengths: Sequence[int], endless: bool) -> None:
        self.lengths, self.endless = lengths, endless
        self.witness: Witness | None = None
        self.counterexamples: dict[int, Witness] = {}  # by length, whether or not that was asked about
        self.dropped: dict[str, str] = {}  # strategies, with the cause
        self._undecided: dict[int, Undecided] = {}
        self.forget_claims()

    def forget_claims(self) -> None:
        self.whole: Proved | None = None  # the latest proof for every length that was asked about
        self._whole_part: Part | None = None
        self._claims: list[tuple[Claim, str]] = []
        self._clear: list[Clear] = []
        self._settled = bytearray(len(self.lengths))
        self._methods: dict[str, None] = {}
        self._settlers: set[str] = set()
        self._rationals_only = False
        self._cases: dict[int, dict[int, ProvedCase]] = {}

    @property
    def methods(self) -> tuple[str, ...]:
        """The strategies whose findings settled some length."""
        return tuple(self._methods)

    @property
    def answering(self) -> set[str]:
        """The strategies whose findings make up the answer, with the methods that they name."""
        if self.whole is not None and self._whole_part is not None:
            return {self._whole_part.strategy, *self.whole.methods}
        if self.first_open() is not None or self.witness is not None:
            return set()
        return {*self._methods, *self._settlers}

    @property
    def claims_anything(self) -> bool:
        return bool(self._claims)

    def record(self, finding: Claim | Undecided | Unsound | Witness, strategy: str) -> None:
        match finding:
            case Witness(word):
                if len(word) not in self.lengths:
                    raise InternalError(f"{strategy} found a counterexample of length {len(word)}, which was not asked")
                self.record_trial(finding)
                self._use(finding)
            case Undecided(length):
                if length not in self._undecided or finding.real_witness is not None:
                    self._undecided[length] = finding
            case Unsound(cause):
                self._drop(strategy, cause)
            case _ if strategy not in self.dropped:
                checked = len(self._clear)
                self._claims.append((finding, strategy))
                self._enter(finding, strategy)
                self._confront(self._clear[checked:])

    def record_trial(self, witness: Witness) -> None:
        """A counterexample that need not be the one to show, nor have a length that was asked about."""
        self.counterexamples.setdefault(len(witness.word), witness)
        self._confront(self._clear)

    def use_trials(self) -> None:
        for length, witness in self.counterexamples.items():
            if self._is_asked(length):
                self._use(witness)

    def _use(self, witness: Witness) -> None:
        if self.witness is None or len(witness.word) < len(self.witness.word):
            self.witness = witness

    def _confront(self, clear: list[Clear]) -> None:
        for length, witness in sorted(self.counterexamples.items()):
            for lengths, strategy, _ in clear:
                if length in lengths and strategy not in self.dropped:
                    self._drop(strategy, f"its proof covers length {length}, where {witness.word} is a counterexample")
                    self.use_trials()

    def _drop(self, strategy: str, cause: str) -> None:
        self.dropped[strategy] = cause
        kept = [claim for claim in self._claims if claim[1] != strategy]
        self.forget_claims()
        self._claims = kept
        for claim in kept:
            self._enter(*claim)

    def _enter(self, claim: Claim, strategy: str) -> None:
        if isinstance(claim, Proved):
            self._prove(claim if claim.methods else replace(claim, methods=(strategy,)), strategy)
        elif isinstance(claim, ProvedCase):
            cases = self._cases.setdefault(claim.length, {})
            cases[claim.number] = claim
            if len(cases) == claim.cases:
                rationals_only = any(case.rationals_only for case in cases.values())
                self._prove(Proved(range(claim.length, claim.length + 1), rationals_only, (strategy,)), strategy)

    def _prove(self, proved: Proved, strategy: str) -> None:
        lengths = range(1, self.lengths[-1] + 1) if proved.lengths is None else proved.lengths
        self._clear.append(Clear(lengths, strategy, proved.argument))
        if proved.lengths is None:
            self.whole, self._whole_part = proved, Part(None, proved.argument, strategy)
        if self._settle(lengths, proved.methods):
            self._settlers.add(strategy)
            self._rationals_only |= proved.rationals_only

    def _settle(self, lengths: range, methods: Sequence[str]) -> bool:
        """Whether any of them was open."""
        start, stop = self._place(lengths.start), self._place(lengths.stop)
        if self._settled.find(0, start, stop) < 0:
            return False
        self._settled[start:stop] = b"\1" * (stop - start)
        self._methods |= dict.fromkeys(methods)
        return True

    def _place(self, length: int) -> int:
        return bisect_left(self.lengths, length)

    def _is_asked(self, length: int) -> bool:
        return length <= self.lengths[-1] and self.lengths[self._place(length)] == length

    def first_open(self, shortest: int = 1) -> int | None:
        """The first length, from `shortest` on, that still matters to the verdict."""
        stop = len(self.lengths) if self.witness is None else self._place(len(self.witness.word))
        place = self._settled.find(0, self._place(shortest), stop)
        return None if place < 0 else self.lengths[place]

    @property
    def obstacle(self) -> Undecided | None:
        """The report on the first open length, if a strategy has tried it and failed."""
        return self._undecided.get(self.first_open() or 0)

    @property
    def faults(self) -> tuple[str, ...]:
        return tuple(f"{strategy}: {cause}" for strategy, cause in self.dropped.items())

    def parts(self) -> tuple[Part, ...]:
        """As few proofs as cover the lengths of a "holds", so a cumulative range replaces the earlier ones."""
        if self._whole_part is not None:
            return (self._whole_part,)
        waiting = sorted(self._clear, key=lambda clear: clear.lengths.start, reverse=True)
        parts, start = list[Part](), 0
        while start < len(self.lengths):
            begun = []
            while waiting and waiting[-1].lengths.start <= self.lengths[start]:
                begun.append(waiting.pop())
            best = max(begun, key=lambda clear: (self._place(clear.lengths.stop), clear.argument is not None))
            stop = self._place(best.lengths.stop)
            parts.append(Part(tuple(self.lengths[start:stop]), best.argument, best.strategy))
            start = stop
        return tuple(parts)

    def progress(self, strategies: str) -> str | None:
        return None if (length := self.first_open()) is None else f"length {length} is open; trying {strategies}"

    def verdict(self, reason: str) -> Verdict:
        """`reason` says why the work stopped, should a length be open that no strategy has reported on."""
        if self.endless and self.whole is not None:
            return Holds("all", self.whole.methods, rationals_only=self.whole.rationals_only)
        proved = tuple(compress(self.lengths, self._settled.rstrip(b"\0")))
        length, rationals_only = self.first_open(), self._rationals_only
        if self.witness is not None:
            return Refuted(self.witness, proved, shortest=length is None, rationals_only=rationals_only)
        if length is None and not self.endless:
            return Holds(proved, self.methods, rationals_only=rationals_only)
        if (report := self.obstacle) is not None:
            reason = f"{report.reason} (at length {length})"
        elif not self.endless:
            reason = f"{reason} (at length {length})"
        return Unknown(reason, proved, report.real_witness if report else None, rationals_only=rationals_only)
