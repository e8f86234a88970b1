"""The largest radius within which every word gets the same answer, bracketed by a proof and a counterexample."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

from gmpy2 import mpq

from uhatsmt.certifying.arguments import FaultyArgumentError
from uhatsmt.decide.boxes.neighbourhood import Neighbourhood
from uhatsmt.decide.proofs import ProofOnDemand, certified_if_cheap
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import InputError, located
from uhatsmt.evidence.traces.numbers import exact_text
from uhatsmt.evidence.verdicts import (
    Effort,
    Holds,
    Refuted,
    Unknown,
    Verdict,
    Witness,
    dropped_text,
    remarks_json,
    summed_efforts,
)
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.formats.constants import constant
from uhatsmt.formats.loading import LanguageArgument
from uhatsmt.formats.words import WordArgument
from uhatsmt.processes.workers import Budget
from uhatsmt.queries.robustness.deciding import NO_STATEMENT, decide, has_statement, stated_question
from uhatsmt.queries.robustness.posing import Near, NearOptions, posed, settings_in

DEFAULT_TOLERANCE = "0.01"
_REACH = 10**9  # radii are tried from this much below the word's largest entry to this much above
_SHARE = 6  # a radius gets at most this part of the time, so that a hard one leaves room for others


@dataclass(frozen=True)
class Bracket:
    """Every word within `safe` gets the same answer. `witness`, within `unsafe`, does not."""

    length: int
    safe: mpq = ZERO
    unsafe: mpq | None = None
    witness: Witness | None = None
    reason: str | None = None  # why it is wider than was asked
    proof: Holds | None = field(default=None, compare=False, repr=False)  # the verdict at `safe`
    stats: tuple[Effort, ...] = field(default=(), compare=False, repr=False)  # over all radii, if they were asked for
    dropped: tuple[str, ...] = field(default=(), compare=False, repr=False)  # at any radius

    @property
    def verdict(self) -> Verdict:
        """Holds if a positive radius is safe, and is refuted if the smallest that is tried is not."""
        if self.reason is not None:
            return Unknown(self.reason)
        if self.witness and not self.safe:
            return Refuted(self.witness)
        return Holds((self.length,)) if self.proof is None else self.proof

    def to_json(self) -> dict[str, Any]:
        radii = {"safe_radius": str(self.safe), "unsafe_radius": None if self.unsafe is None else str(self.unsafe)}
        witness = {"witness": Refuted(self.witness).to_json()["witness"]} if self.witness else {}
        return self.verdict.to_json() | radii | witness | remarks_json(self.stats, self.dropped)

    @property
    def certification_line(self) -> str:
        return "" if self.proof is None else self.proof.certification_line

    def __str__(self) -> str:
        return self.summary + self.certification_line + dropped_text(self.dropped)

    @property
    def summary(self) -> str:
        safe = f"safe at radius {exact_text(self.safe)}" if self.safe else "no positive radius was proved safe"
        unsafe = "no unsafe radius was found" if self.unsafe is None else f"unsafe at {exact_text(self.unsafe)}"
        doubt = f"; unknown in between: {self.reason}\n  {self.verdict.advice}" if self.reason else ""
        return f"{safe}; {unsafe}{doubt}"


def safe_radius(
    language: LanguageArgument,
    word: WordArgument,
    *,
    tolerance: object = DEFAULT_TOLERANCE,
    **options: Unpack[NearOptions],
) -> Bracket:
    """Narrows the bracket until its ends differ by `tolerance` times the upper one, or the time is up."""
    settings = Settings(**settings_in(options))
    budget = settings.budget()
    subject, given = posed(language, word, 0, None, options, budget)
    return bracket(subject.near(given, budget), tolerance, settings, budget)


def bracket(around: Near, tolerance: object, settings: Settings, budget: Budget) -> Bracket:
    assert isinstance(around, Neighbourhood)
    if settings.insists:
        raise InputError("a certificate is about one radius; give it")
    if not around.centre.meets_assumption():
        raise InputError("the word does not meet the assumption, so small boxes may be empty; give a radius")
    with located("the tolerance"):
        if not 0 < (share := constant(tolerance)) < 1:
            raise InputError(f"expected a number between 0 and 1, not {share}")
    found = _narrowed(around, share, replace(settings, certify=False), budget)
    if found.proof is None or found.reason is not None or settings.certify is False:
        return found
    return _certified(found, found.proof, replace(around, radius=found.safe), budget)


def _certified(found: Bracket, verdict: Holds, safe: Neighbourhood, budget: Budget) -> Bracket:
    """Only the radius that is shown pays for a certificate."""
    if not has_statement(safe):
        return replace(found, proof=replace(verdict, why_uncertified=NO_STATEMENT))
    assert isinstance(verdict.proof, ProofOnDemand)
    stated = replace(verdict, proof=replace(verdict.proof, question=stated_question(safe)))
    try:
        return replace(found, proof=certified_if_cheap(stated, budget))
    except FaultyArgumentError as fault:
        dropped = (*found.dropped, f"{fault.strategy}: {fault}")
        return replace(found, safe=ZERO, proof=None, reason=f"{fault.strategy} was dropped", dropped=dropped)


def _narrowed(around: Neighbourhood, share: Any, settings: Settings, budget: Budget) -> Bracket:
    scale = _power_of_ten(max(map(abs, around.values), default=ONE) or ONE)
    found, undecided, efforts = Bracket(len(around.centre.word)), dict[mpq, str](), list[Effort]()
    while (radius := _next_radius(found, sorted(undecided), scale, share)) is not None:
        if not budget.remaining:
            return replace(found, reason=budget.expiry)
        if settings.progress is not None:
            settings.progress(f"{found.summary}; trying {exact_text(radius)}")
        turn = Budget(max(min(budget.remaining, budget.seconds / _SHARE), 0.001), budget.memory)
        verdict = decide(replace(around, radius=radius), settings, turn)
        efforts += verdict.stats
        dropped = tuple(dict.fromkeys([*found.dropped, *verdict.dropped]))
        found = replace(found, stats=summed_efforts(efforts), dropped=dropped)
        match verdict:
            case Holds():
                found = replace(found, safe=radius, proof=replace(verdict, stats=()))
            case Refuted(witness):
                distance = around.distance(witness.word)
                found = replace(found, unsafe=distance if isinstance(distance, mpq) else radius, witness=witness)
            case Unknown(reason):
                undecided[radius] = f"radius {exact_text(radius)}: {reason}"
        undecided = {r: why for r, why in undecided.items() if found.safe < r < (found.unsafe or r + 1)}
    is_narrow = found.unsafe is not None and found.unsafe - found.safe <= share * found.unsafe
    return replace(found, reason=undecided[min(undecided)]) if undecided and not is_narrow else found


def _next_radius(found: Bracket, undecided: Sequence[mpq], scale: mpq, share: Any) -> mpq | None:
    """Splits the wider of the gaps below and above the undecided radii."""
    gaps: list[tuple[mpq, mpq | None]] = [(found.safe, found.unsafe)]
    if undecided:
        gaps = [(found.safe, undecided[0]), (undecided[-1], found.unsafe)]
    for low, high in sorted(gaps, key=lambda gap: gap[0] / gap[1] if gap[1] else ZERO):
        if high is None and low < scale * _REACH:
            return scale / 1000 if not low else low * (10 if low < 10 * scale else 10**4)
        if high is not None and not low and high > scale / _REACH:
            return _power_of_ten(high) / (10 if high > scale / 10**4 else 1000)
        if high is not None and low and high - low > share * high:
            step = _power_of_ten((high - low) / 4)
            middle = low * 3 if high > 8 * low else (low + high) / 2
            return mpq(round(middle / step)) * step if middle > 2 * step else middle
    return None


def _power_of_ten(value: mpq) -> mpq:
    """The largest that is at most `value`."""
    power = mpq(10) ** (len(str(value.numerator)) - len(str(value.denominator)))
    return power if power <= value else power / 10
