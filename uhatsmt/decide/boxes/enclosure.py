"""One case of a box: the tape run on affine forms, for the words that agree with some decisions.

A ReLU, comparison or head that the bounds settle disappears, so what remains is small even for a large network.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias, assert_never

import numpy as np

from uhatsmt.decide.boxes.forms import LARGEST, TOO_LARGE, Forms, between, raised, tangent
from uhatsmt.decide.boxes.heads import contenders, leads
from uhatsmt.decide.boxes.tape import Affine, Array, Attend, Operation, Pick, Pointwise, Tape
from uhatsmt.decide.boxes.variables import NO_SITE, Variables
from uhatsmt.decide.rounding import ROUNDING
from uhatsmt.errors import UndecidedError

_COEFFICIENTS = 1 << 24  # in memory at once; the entries alone may take twice this
_MAX_OPTIONS = 4  # among more candidates than this, an interval is tighter than switches


@dataclass(frozen=True)
class Case:
    decisions: Mapping[int, int] = field(default_factory=dict)  # by wire: 1 if positive and 0 if not, or the winner
    narrowed: Mapping[int, tuple[float, float]] = field(default_factory=dict)  # the middle and radius, within [-1, 1]


@dataclass(frozen=True, eq=False)
class Open:
    """A truth value that the bounds leave open, and forms that are at least 0 if it is true, and if it is false."""

    site: int  # of a comparison that it depends on
    if_true: tuple[Forms, ...] = ()
    if_false: tuple[Forms, ...] = ()
    # The site of a comparison that `if_true` leaves out, and the same for `if_false`.
    unstated: tuple[int | None, int | None] = (None, None)

    def negated(self) -> "Open":
        return Open(self.site, self.if_false, self.if_true, self.unstated[::-1])


Answer: TypeAlias = bool | Open


def _conjunction(parts: Sequence[Answer]) -> Answer:
    undecided = [part for part in parts if isinstance(part, Open)]
    if any(part is False for part in parts) or not undecided:
        return all(parts)
    if len(undecided) == 1:
        return undecided[0]
    facts, site = tuple(dict.fromkeys(fact for part in undecided for fact in part.if_true)), undecided[-1].site
    return Open(site, facts, (), (next(filter(None, (part.unstated[0] for part in undecided)), None), site))


class Enclosure:
    def __init__(self, tape: Tape, case: Case) -> None:
        self.tape = tape
        entries, slots = len(tape.limits), int(tape.slots.max(initial=0)) + 1
        tracked = entries if entries * slots <= 2 * _COEFFICIENTS else 0  # or else they are mere intervals
        self.variables = Variables(tracked, max(_COEFFICIENTS // slots, 1 + tracked + tracked // 4))
        self.variables.is_crowded = tracked < entries
        self.options: dict[int, Sequence[int]] = {}  # for each open site, decisions that cover it
        self.middle, self.radius = np.zeros(entries), np.ones(entries)
        for entry, part in case.narrowed.items():
            self.middle[entry], self.radius[entry] = part
        self._facts: list[Forms] = []
        self._truths: dict[int, Answer] = {}
        self._switches: dict[int, slice | None] = {}
        self._winners: dict[Attend, Array] = {}
        self._causes: dict[int, Array] = {}  # of the doubt about each open head
        self._decided = np.full(tape.wires, -1)
        self._decided[list(case.decisions)] = list(case.decisions.values())
        self._rows, self._errors = np.zeros((slots, len(self.variables))), np.zeros(slots)
        self._run()
        self.goal = tape.goal if isinstance(tape.goal, bool) else self._truths[tape.goal]

    @property
    def unstated(self) -> int | None:
        """A comparison that the goal depends on, and of which the facts say nothing."""
        return self.goal.unstated[0] if isinstance(self.goal, Open) else None

    def shares(self, point: Array) -> Array:
        """Those of the word at which the variables have these values."""
        entries = self.variables.entries
        return self.middle + self.radius * (point[1 : 1 + entries] if entries else 0)

    def facts(self) -> Array:
        """Rows that are at least 0 at every counterexample of this case."""
        found = [*(self.goal.if_true if isinstance(self.goal, Open) else ()), *self._facts]
        rows = np.zeros((len(found), len(self.variables)))
        for row, fact in zip(rows, found, strict=True):
            row[: len(fact.rows)] = fact.rows
            row[0] += raised(fact.error + ROUNDING * fact.size)
        return rows

    def _run(self) -> None:
        tape, count = self.tape, len(self.tape.limits)
        rows, radii = (tape.middles + tape.radii * self.middle)[:, None], tape.radii * self.radius
        error = 4 * ROUNDING * (np.abs(tape.middles) + tape.radii)
        if self.variables.entries:
            self._store(np.arange(count), Forms(np.hstack([rows, np.diag(radii)]), raised(error)))
        else:
            self._store(np.arange(count), Forms(rows, raised(error + radii)))
        if tape.constants:
            values, errors = np.array(list(tape.constants.values())).T
            self._store(np.array(list(tape.constants)), Forms(values[:, None], raised(errors)))
        for stage in tape.stages:
            match stage:
                case Affine():
                    self._store(stage.results, self._read(stage.operands).mapped(stage.weights, stage.bias))
                case Pointwise():
                    self._pointwise(stage)
                case Attend():
                    self._attend(stage)
                case Pick():
                    self._pick(stage)
                case _:
                    assert_never(stage)

    def _read(self, wires: Array) -> Forms:
        slots = self.tape.slots[wires]
        self._make_room()
        return Forms(self._rows[slots, : len(self.variables)], self._errors[slots])

    def _store(self, wires: Array, forms: Forms) -> None:
        if not np.all(forms.size < LARGEST):
            raise UndecidedError(TOO_LARGE)
        slots, width = self.tape.slots[wires], forms.rows.shape[-1]
        self._make_room()
        self._rows[slots, :width], self._errors[slots] = forms.rows, forms.error
        self._rows[slots, width : len(self.variables)] = 0

    def _make_room(self) -> None:
        if len(self.variables) > self._rows.shape[1]:
            self._rows = Forms(self._rows, self._errors).widened(min(4 * len(self.variables), self.variables.most))

    def _pointwise(self, stage: Pointwise) -> None:
        results, operands = stage.results, stage.operands
        match stage.operation:
            case Operation.RELU:
                self._rectify(results, self._read(operands[0]))
            case Operation.POSITIVE:
                self._compare(results, self._read(operands[0]))
            case Operation.PRODUCT:
                self._multiply(results, operands)
            case Operation.CHOICE:
                self._choose(results, operands)
            case Operation.NOT:
                for result, operand in zip(results.tolist(), operands[0].tolist(), strict=True):
                    truth = self._truths[operand]
                    self._truths[result] = not truth if isinstance(truth, bool) else truth.negated()
            case Operation.AND:
                for result, parts in zip(results.tolist(), operands.T.tolist(), strict=True):
                    self._truths[result] = _conjunction([self._truths[part] for part in parts])
            case _:
                assert_never(stage.operation)

    def _signs(self, wires: Array, forms: Forms, above: Array, below: Array) -> Array:
        """1 or 0 where the bounds or a decision say whether a form is positive, and -1 where it is open."""
        decided = self._decided[wires]
        self._facts += [forms[k] if decided[k] else -forms[k] for k in np.flatnonzero(decided >= 0)]
        signs = np.where(decided >= 0, decided, np.where(above, 1, np.where(below, 0, -1)))
        self.options |= dict.fromkeys(wires[signs < 0].tolist(), (0, 1))
        return signs

    def _rectify(self, results: Array, forms: Forms) -> None:
        """The ReLU of a row is within the row's error of the ReLU of the exact value."""
        low, high = self.variables.ends(forms)
        signs = self._signs(results, forms, low >= 0, high <= 0)
        error = np.where((signs == 0) & (high <= -forms.error), 0, forms.error)
        self._store(results, Forms(forms.rows * (signs == 1)[:, None], error))
        if (unsure := signs < 0).any():
            rectified = self.variables.rectified(forms[unsure], low[unsure], high[unsure], results[unsure])
            self._store(results[unsure], rectified)

    def _compare(self, results: Array, forms: Forms) -> None:
        low, high = self.variables.ends(forms)
        signs = self._signs(results, forms, low > forms.error, high <= -forms.error)
        for k, (wire, sign) in enumerate(zip(results.tolist(), signs.tolist(), strict=True)):
            self._truths[wire] = Open(wire, (forms[k],), (-forms[k],)) if sign < 0 else bool(sign)

    def _multiply(self, results: Array, operands: Array) -> None:
        left, right = (self._read(wires[:, None]) for wires in operands)
        self._store(results, self._curved(left, right))

    def _curved(self, left: Forms, right: Forms) -> Forms:
        plane, rest = tangent(left, right)
        causes = (right.radius[:, None] @ np.abs(left.rows) + left.radius[:, None] @ np.abs(right.rows))[:, 0]
        return self.variables.blurred(plane, rest, np.full(len(rest), NO_SITE), causes)

    def _choose(self, results: Array, operands: Array) -> None:
        tests = [self._truths[wire] for wire in operands[0].tolist()]
        self._store(results, self._read(np.where([test is False for test in tests], operands[2], operands[1])))
        for k, (wire, test) in enumerate(zip(operands[0].tolist(), tests, strict=True)):
            if isinstance(test, Open):
                self._mix(results[k : k + 1], operands[1:, k : k + 1], wire, test.site)

    def _attend(self, head: Attend) -> None:
        queries, keys = self._read(head.queries), self._read(head.keys)
        self._winners[head] = kept = contenders(queries, keys, head.allowed)
        for asker in np.flatnonzero(self._decided[head.results] >= 0):
            winner = self._decided[head.results[asker]]
            rivals = np.flatnonzero(kept[asker] & (np.arange(len(kept[asker])) != winner))
            gaps = self._curved(*leads(queries, keys, np.full_like(rivals, asker), winner, rivals))
            self._facts += [gaps[k] for k in range(len(rivals))]
            if not kept[asker, winner]:
                self._facts.append(Forms(np.array([-1.0]), np.array(0.0)))
            kept[asker], kept[asker, winner] = False, True
        for asker in np.flatnonzero(kept.sum(axis=1) > 1):
            wire, candidates = int(head.results[asker]), np.flatnonzero(kept[asker])
            if not head.tie.averages:  # a mean is not one of the candidates
                self.options[wire] = candidates.tolist()
            widths = np.abs(keys.centre[candidates] - keys.centre[candidates[0]]).mean(axis=0)
            of_keys = np.abs(queries.centre[asker]) @ np.abs(keys.rows[candidates])
            self._causes[wire] = widths @ np.abs(queries.rows[asker]) + of_keys.mean(axis=0)

    def _pick(self, stage: Pick) -> None:
        kept, head = self._winners[stage.head], stage.head
        self._store(stage.results, self._read(stage.operands[kept.argmax(axis=1)]))
        for asker in np.flatnonzero(kept.sum(axis=1) > 1):
            wire = int(head.results[asker])
            self._mix(
                stage.results[asker], stage.operands[kept[asker]], wire, wire if wire in self.options else NO_SITE
            )

    def _mix(self, results: Array, operands: Array, chooser: int, site: int) -> None:
        """Each result is a weighted mean of its column of operands. The wire `chooser` sets the weights."""
        options, cause = self._read(operands), self._causes.get(chooser, np.zeros(1))
        if chooser not in self._switches and 1 < (count := len(operands)) <= _MAX_OPTIONS:
            self._switches[chooser] = self.variables.fresh(np.full(count - 1, site), np.tile(cause, (count - 1, 1)))
        if (switches := self._switches.get(chooser)) is None:
            low, high = options.low.min(axis=0), options.high.max(axis=0)
            rows, rest = (low + high)[:, None] / 2, raised((high - low) / 2)
            error = ROUNDING * np.maximum(-low, high)
        else:
            middle, steps, rest = between(options)
            rows, error = middle.widened(len(self.variables)), middle.error
            rows[:, switches] += steps.T
            error = error + ROUNDING * (middle.size + np.abs(steps).sum(axis=0))
        causes = np.broadcast_to(cause, (len(rest), len(cause)))
        self._store(results, self.variables.blurred(Forms(rows, error), rest, np.full(len(rest), site), causes))
