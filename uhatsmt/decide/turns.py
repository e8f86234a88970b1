"""A strategy at work, and its claim on a core."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from uhatsmt.decide import net, shares
from uhatsmt.decide.findings import Finding, Proved
from uhatsmt.decide.strategy import Job, Reach, Strategy
from uhatsmt.decide.task import Task
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.processes.limits import leave_process_group
from uhatsmt.processes.workers import Child


class Standing(NamedTuple):
    """How far all the strategies have got."""

    open_length: int  # the shortest that is not settled
    runner_up: int = 0  # the second longest length that a strategy has reached
    has_prover: bool = True  # a proof for all lengths may still come
    has_witness: bool = False  # so all that is left is to settle the shorter lengths


@dataclass(eq=False)
class Turn:
    strategy: Strategy
    child: Child | None = None  # once it has started, and until it stops
    earlier_work: float = 0.0  # seconds of processor time, before it was started again
    latest_work: float = 0.0
    has_started: bool = False
    reached: int = 0  # the longest length that it has proved, if it goes length by length
    milestone: int = 0  # what it had reached when that last grew by a good part
    work_at_milestone: float = 0.0
    is_replaying: bool = False  # it is running a likely witness, which would end the query
    stopped: str | None = None  # why, in the words of `--stats`
    witnesses: list[Witness] = field(default_factory=list)
    failure: str | None = None  # why it gave up, if it did

    @property
    def work(self) -> float:
        return self.earlier_work + self.latest_work

    def reach(self, length: int) -> None:
        self.reached = max(self.reached, length)
        if self.reached > shares.STRIDE * self.milestone:
            self.milestone, self.work_at_milestone = self.reached, self.work

    def has_stalled(self, scale: float) -> bool:
        """Whether each length costs it much more than the one before."""
        return self.reached > 0 and self.work > shares.STALL * (self.work_at_milestone + shares.START * scale)

    def counts(self, task: Task) -> bool:
        return task.counts and self.strategy.count is not None

    def share(self, task: Task, kind: shares.Kind, standing: Standing) -> float:
        """Its share in the table, cut for each reason to expect less. Strategies that the user named are equals.

        One that has reached a far longer length than any other gets more.
        """
        if task.settings.picks_strategies:
            return 1.0
        share = shares.TABLE[self.strategy.name].shares[kind]
        if reasons := sum(self._reasons_to_expect_less(task, kind, standing)):
            return share / float(shares.CUT**reasons)
        is_far_ahead = self.reached > shares.FAR_AHEAD * max(standing.runner_up, shares.TELLING)
        if is_far_ahead and not self.has_stalled(shares.scale_of(task)):
            return share * shares.CUT
        return share

    def _reasons_to_expect_less(self, task: Task, kind: shares.Kind, standing: Standing) -> list[bool]:
        """Whether each of them holds."""
        strategy, row, scale = self.strategy, shares.TABLE[self.strategy.name], shares.scale_of(task)
        open_length = standing.open_length
        is_past_its_prime = self.work > row.prime * scale
        is_past_its_lengths = open_length > row.longest
        may_start_in_vain = strategy.restarts_with is not None and not self.has_started and scale > shares.LARGE
        cannot_count = task.counts and strategy.count is None and strategy.makes is None
        is_for_circuits = task.endless and task.circuit is not None and scale > shares.SIZEABLE
        ignores_the_circuit = is_for_circuits and "circuits" not in strategy.names
        reasons = [is_past_its_prime, is_past_its_lengths, may_start_in_vain, cannot_count, ignores_the_circuit]
        if strategy.reach is Reach.SOME_LENGTHS:
            is_behind = open_length > shares.TELLING and 0 < self.reached < open_length / shares.FAR_AHEAD
            is_late_to_refute = task.endless and standing.has_prover and self.work > shares.SEARCH_PRIME * scale
            reasons += [is_behind, is_late_to_refute]
        elif strategy.reach is Reach.ALL_LENGTHS and strategy.makes is None:
            short = shares.SHORT_WITH_COUNTS if kind is shares.Kind.COUNTS else shares.SHORT
            proves_more_than_asked = task.lengths[-1] <= short
            reasons += [self.has_stalled(scale), proves_more_than_asked]
            if standing.has_witness and self.has_started and not self.reached:
                reasons += [True, True]  # it can prove nothing now, and seldom finds a shorter witness
        return reasons

    def findings(self, task: Task) -> "Work":
        return Work(self.strategy.decide, self.strategy.count, self.strategy.reach, task)


@dataclass(frozen=True)
class Work:
    """What a strategy's worker runs."""

    decide: Job
    count: Job | None
    reach: Reach
    task: Task

    def __call__(self) -> Iterator[Finding]:
        leave_process_group()
        try:
            if self.task.counts and self.count is not None:
                yield from net.rehearsed(self.count, self.task)
                return
            for finding in self.decide(self.task):
                if self.reach is not Reach.NOTHING or not isinstance(finding, Proved):
                    yield finding
        except InputError as error:
            if self.reach is Reach.SOME_LENGTHS:
                raise
            raise UndecidedError(str(error)) from None  # a position rule may be undefined at a length nobody asked for
        except ImportError as error:  # its libraries do not fit under a small memory cap
            raise UndecidedError(str(error)) from None
        except net.UnsoundError as error:
            yield error.finding
