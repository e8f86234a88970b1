"""Decides a question by a race of strategies, each in a process of its own.

The solver starts at once and settles small questions alone. The others join while the question stays open.
"""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from uhatsmt.errors import InputError
from uhatsmt.evidence.question import Question
from uhatsmt.evidence.verdicts import Holds, Unknown, Verdict
from uhatsmt.programs.definedness import check_position_rules
from uhatsmt.programs.graph import FALSE
from uhatsmt.queries.encoding import NormalForm, normal_form
from uhatsmt.queries.findings import Finding, Ledger, Proved
from uhatsmt.queries.lengths import MAX_LENGTH
from uhatsmt.queries.proving import prove_by_induction, prove_by_instantiation
from uhatsmt.queries.settings import Settings
from uhatsmt.queries.solving import solve_plain, solve_simplified
from uhatsmt.queries.stretching import search_along_lines, search_short_words
from uhatsmt.queries.task import Task
from uhatsmt.solvers.workers import Budget, Child, Ended, Workers
from uhatsmt.terms.normal import NoNormalFormError

_TICK = 0.25
_SHORT = 8  # up to this length the solver needs no help from shorter words
_LONG = 64  # beyond this the plain encoding is hopeless
_PATIENCE = 5.0  # seconds to wait for an invariant, once a proof without one is there
_SEARCHED = 128  # how far the search goes on when no proof for all lengths can come


@dataclass(frozen=True)
class _Prepared:
    normal: NormalForm | None
    obstacle: str = ""


@dataclass(frozen=True)
class _Strategy:
    name: str
    job: Callable[[], Iterable[Finding | _Prepared]]
    delay: float = 0.0  # seconds after the start of the race


def settle(question: Question, lengths: Sequence[int], settings: Settings, budget: Budget) -> Verdict:
    """The verdict for ascending `lengths`."""
    race = _Race(Task(question, lengths, settings), budget)
    race.run()
    return race.ledger.verdict(race.reason)


def settle_all(question: Question, settings: Settings, budget: Budget) -> Verdict:
    race = _EndlessRace(Task(question, range(1, MAX_LENGTH + 1), settings), budget)
    race.run()
    if race.proved is not None:
        return Holds("all", (race.proved.method,), race.proved.proof)
    verdict = race.ledger.verdict(race.reason)
    if isinstance(verdict, Holds | Unknown) and race.obstacle:
        return Unknown(f"no proof for all lengths: {race.obstacle}", tuple(map(int, verdict.lengths)))
    return verdict


class _Race:
    def __init__(self, task: Task, budget: Budget) -> None:
        self.task, self.budget, self.ledger = task, budget, Ledger(task.lengths)
        self.started = time.monotonic()
        self.running: dict[Child, str] = {}
        self.reasons: dict[str, str] = {}  # why each strategy gave up
        plain = _Strategy("plain encoding", partial(solve_plain, task))
        self.waiting = [plain]
        if task.settings.encoding != "plain":
            late = [replace(plain, delay=1.0)] if task.lengths[0] <= _LONG else []
            self.waiting = [_Strategy("solver", self._simplify_and_solve), *late]

    @property
    def reason(self) -> str:
        failure = self.reasons.get("solver") or self.reasons.get("plain encoding")
        return failure if failure and self.budget.remaining else self.budget.expiry

    def run(self) -> None:
        with Workers[Finding | _Prepared](self.budget) as workers:
            while not self.finished() and self.budget.remaining and (self.running or self.waiting):
                self.waiting.sort(key=lambda strategy: strategy.delay)
                while self.waiting and (not self.running or self._until(self.waiting[0]) <= 0):
                    strategy = self.waiting.pop(0)
                    self.running[workers.start(strategy.job)] = strategy.name
                if (received := workers.receive(min([_TICK, *map(self._until, self.waiting)]))) is not None:
                    self._handle(*received)
                if self.task.settings.progress is not None and (length := self.ledger.first_open) is not None:
                    self.task.settings.progress(f"length {length} is open; trying {', '.join(self.running.values())}")

    def finished(self) -> bool:
        if self.ledger.first_open is None:
            return True
        # What the solver has looked at and left, such as a difference at irrational points, only sampling may add to.
        return "solver" in self.reasons and not self.reasons["solver"] and "sampling" in self.reasons

    def record(self, finding: Finding, strategy: str) -> None:
        self.ledger.record(finding)

    def _until(self, strategy: _Strategy) -> float:
        return self.started + strategy.delay - time.monotonic()

    def _handle(self, child: Child, message: Finding | _Prepared | Ended) -> None:
        match message:
            case Ended(reason):
                self.reasons[self.running.pop(child)] = reason or ""
            case _Prepared(normal, obstacle):
                self.task = replace(self.task, normal=normal)
                self.reasons["normal form"] = obstacle
                self.waiting += [replace(helper, job=partial(_optional, helper.job)) for helper in self.helpers()]
            case _:
                self.record(message, self.running[child])

    def _simplify_and_solve(self) -> Iterator[Finding | _Prepared]:
        task = self.task
        for program in task.question.programs:
            check_position_rules(program, task.lengths)
        try:
            task = replace(task, normal=normal_form(task.question))
            prepared = _Prepared(task.normal)
        except NoNormalFormError as error:
            prepared = _Prepared(None, str(error))
        if task.normal is not None and task.normal.root == FALSE:
            yield Proved(None, "normal form")
        yield prepared
        if task.lengths[0] > _LONG:  # there the others usually win, and should not wait for a core
            os.nice(15 if task.is_nonlinear else 4)
        yield from solve_simplified(task, task.normal)

    def helpers(self) -> list[_Strategy]:
        task = self.task
        now, long = time.monotonic() - self.started, task.lengths[0] > _SHORT
        found = [_Strategy("sampling", partial(_search_by_sampling, task), now + (0.05 if task.is_nonlinear else 0.3))]
        if task.dimension:
            found.append(_Strategy("pinned words", partial(search_along_lines, task), now + 0.7))
        if long:
            found.append(_Strategy("short words", partial(search_short_words, task), now + 0.1))
        if task.normal is not None:
            delay = 0.0 if task.lengths[-1] > _SHORT else 0.2
            found.append(_Strategy("instantiation", partial(prove_by_instantiation, task), now + delay))
            found += self.inductions(now + 0.6)
        return found

    def inductions(self, delay: float) -> list[_Strategy]:
        from uhatsmt.queries.all_lengths import provers

        task = self.task
        assert task.normal is not None
        return [
            _Strategy(f"induction {number}", partial(prove_by_induction, task, prover), delay + 0.5 * (number - 1))
            for number, prover in enumerate(provers(task.question, task.normal, task.settings), 1)
        ]


class _EndlessRace(_Race):
    """For all lengths. A proof by an invariant is preferred, as anyone can check it with quantifier-free queries."""

    def __init__(self, task: Task, budget: Budget) -> None:
        super().__init__(task, budget)
        self.proved: Proved | None = None
        self.content_at = float("inf")

    @property
    def obstacle(self) -> str:
        stages = [name for name in sorted(self.reasons) if name.startswith(("induction", "normal form"))]
        return next((self.reasons[name] for name in stages if self.reasons[name]), "")

    def finished(self) -> bool:
        names = [*self.running.values(), *(strategy.name for strategy in self.waiting)]
        prepared = "normal form" in self.reasons or self.task.settings.encoding == "plain"
        inducting = not prepared or any(name.startswith("induction") for name in names)
        if self.proved is not None:
            return not inducting or time.monotonic() >= self.content_at
        hopeless = not inducting and "instantiation" not in names and bool(self.obstacle)
        return super().finished() or (
            hopeless and (self.ledger.first_open or 0) > _SEARCHED and not self.ledger.witness
        )

    def record(self, finding: Finding, strategy: str) -> None:
        if isinstance(finding, Proved) and finding.lengths is None:
            self.proved = finding
            self.content_at = min(
                self.content_at, time.monotonic() + _PATIENCE * (not strategy.startswith("induction"))
            )
        super().record(finding, strategy)

    def inductions(self, delay: float) -> list[_Strategy]:
        return super().inductions(time.monotonic() - self.started)


def _optional(job: Callable[[], Iterable[Finding | _Prepared]]) -> Iterator[Finding | _Prepared]:
    with suppress(InputError):  # a position rule may be undefined at a length that only this strategy looks at
        yield from job()


def _search_by_sampling(task: Task) -> Iterator[Finding]:
    from uhatsmt.queries.sampling import search_by_sampling  # numpy takes longer to load than a small query to run

    return search_by_sampling(task)
