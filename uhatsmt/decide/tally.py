"""The ledger of a count: the number of counterexamples at each length, or bounds on it."""

from collections.abc import Sequence
from itertools import compress

from gmpy2 import mpz

from uhatsmt.decide.findings import Claim, Counted, CountedCase, Progress
from uhatsmt.decide.ledger import Clear, Ledger
from uhatsmt.errors import InternalError
from uhatsmt.evidence.counts import percent
from uhatsmt.evidence.verdicts import Witness

_BAR = 20  # characters


class Tally(Ledger):
    def __init__(self, lengths: Sequence[int], letters: int) -> None:
        super().__init__(lengths, endless=False)
        self.letters = letters

    def forget_claims(self) -> None:
        super().forget_claims()
        self._counts: dict[int, int] = {}
        self._counted_cases: dict[int, dict[int, CountedCase]] = {}
        self._progress: dict[int, dict[str, Progress]] = {}  # by length and strategy

    def _use(self, witness: Witness) -> None:
        """One counterexample does not end a count."""

    def _enter(self, claim: Claim, strategy: str) -> None:
        match claim:
            case Counted(length, count):
                here = range(length, length + 1)
                if not self._settle(here, [strategy]) and self._counts.get(length, 0) != count:
                    raise InternalError(f"two strategies disagree on the count at length {length}")
                self._counts[length] = count
                self._clear += [] if count else [Clear(here, strategy)]
            case CountedCase(length, number):
                cases = self._counted_cases.setdefault(length, {})
                cases[number] = claim
                found = sum(case.count for case in cases.values())
                share_left = claim.cases - len(cases)
                most = found + self.strings(length) // claim.cases * share_left
                self._enter(Progress(length, len(cases) / claim.cases, found, most), strategy)
                if not share_left:
                    self._enter(Counted(length, found), strategy)
            case Progress(length):
                self._progress.setdefault(length, {})[strategy] = claim
            case _:
                super()._enter(claim, strategy)

    def check_agreement(self) -> None:
        """A proof or a count must not override what another strategy has counted. Neither could then be trusted."""
        is_clear = bytearray(len(self.lengths))
        for lengths, _, _ in self._clear:
            places = range(self._place(lengths.start), self._place(lengths.stop))
            is_clear[places.start : places.stop] = b"\1" * len(places)
        for length in self._counts.keys() | self._progress.keys():
            reports = self._progress.get(length, {}).values()
            exact = [self._counts[length]] if length in self._counts else []
            exact += [0] if is_clear[self._place(length)] else []
            lower = [*exact, *(report.at_least for report in reports)]
            upper = [*exact, *(report.at_most for report in reports if report.at_most is not None)]
            if upper and max(lower) > min(upper):
                raise InternalError(f"two strategies disagree on the count at length {length}")

    def strings(self, length: int) -> int:
        return int(mpz(self.letters) ** length)

    @property
    def counts(self) -> dict[int, int]:
        """At the lengths that are settled. A proof that there is no counterexample counts zero."""
        return {length: self._counts.get(length, 0) for length in compress(self.lengths, self._settled)}

    def bounds(self, length: int) -> tuple[int, int]:
        if self._settled[self._place(length)]:
            return (self._counts.get(length, 0),) * 2
        reports = self._progress.get(length, {}).values()
        at_least = max([int(length in self.counterexamples), *(report.at_least for report in reports)])
        return at_least, min([self.strings(length), *(r.at_most for r in reports if r.at_most is not None)])

    def progress(self, strategies: str) -> str | None:
        if (length := self.first_open()) is None or not (reports := self._progress.get(length)):
            return super().progress(strategies)
        leader = max(reports, key=lambda strategy: reports[strategy].done)
        done, (low, high) = (
            reports[leader].done,
            (percent(bound, self.strings(length)) for bound in self.bounds(length)),
        )
        return f"[{'#' * int(_BAR * done):-<{_BAR}}] {done:4.0%} of length {length}, by {leader}: from {low} to {high}"
