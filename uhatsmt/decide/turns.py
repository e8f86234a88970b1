"""A strategy at work, and its claim on a core."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from uhatsmt.decide import net, shares
from uhatsmt.decide.findings import Finding, Proved
from uhatsmt.decide.strategy import Job, Reach, Strategy
from uhatsmt.decide.task import Task
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.processes.limits import leave_process_group
from uhatsmt.processes.workers import Child


@dataclass(eq=False)
class Turn:
    strategy: Strategy
    child: Child | None = None  # once it has started, and until it stops
    earlier_work: float = 0.0  # seconds of processor time, before it was started again
    latest_work: float = 0.0
    has_started: bool = False
    reached: int = 0  # the longest length that it has proved, if it goes length by length
    stride: tuple[int, float] = (0, 0.0)  # that length and its work, when the length last grew by a good part
    is_replaying: bool = False  # it is running a likely witness, which would end the query
    stopped: str | None = None  # why, in the words of `--stats`
    witnesses: list[Witness] = field(default_factory=list)
    failure: str | None = None  # why it gave up, if it did

    @property
    def work(self) -> float:
        return self.earlier_work + self.latest_work

    def reach(self, length: int) -> None:
        self.reached = max(self.reached, length)
        if self.reached > shares.STRIDE * self.stride[0]:
            self.stride = self.reached, self.work

    def has_stalled(self, scale: float) -> bool:
        """Whether each length costs it much more than the one before."""
        return self.reached > 0 and self.work > shares.STALL * (self.stride[1] + shares.START * scale)

    def counts(self, task: Task) -> bool:
        return task.counts and self.strategy.count is not None

    def share(self, task: Task, kind: shares.Kind, open_length: int, runner_up: int, has_prover: bool) -> float:
        """Its share in the table, cut for each reason to expect less. Strategies that the user named are equals.

        `runner_up` is the second longest length that a strategy has reached. One that is far ahead of it gets more.
        """
        if task.settings.strategy or task.settings.encoding == "plain":
            return 1.0
        strategy, row, scale = self.strategy, shares.TABLE[self.strategy.name], shares.scale_of(task)
        is_stepwise = strategy.reach is Reach.SOME_LENGTHS
        is_prover = strategy.reach is Reach.ALL_LENGTHS and strategy.makes is None
        reasons = (
            self.work > row.prime * scale,
            open_length > row.longest,
            is_stepwise and 0 < self.reached < open_length / shares.FAR_AHEAD and open_length > 2 * shares.SHORT,
            is_prover and self.has_stalled(scale),
            is_stepwise and task.endless and has_prover and self.work > shares.SEARCH_PRIME * scale,
            is_prover
            and task.lengths[-1] <= (shares.SHORT_WITH_COUNTS if kind is shares.Kind.COUNTS else shares.SHORT),
            strategy.restarts_with is not None and not self.has_started and scale > shares.LARGE,
            task.counts and strategy.count is None and strategy.makes is None,
        )
        leads = self.reached > shares.FAR_AHEAD * max(runner_up, 2 * shares.SHORT) and not self.has_stalled(scale)
        return row.shares[kind] * float(shares.CUT ** (-sum(reasons) if any(reasons) else leads))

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
