"""Runs strategies side by side, each in a worker of its own, until their findings settle the question.

It knows no strategy by name: strategies.py says what runs, and shares.py how much of the work each gets. A strategy may
publish a product, such as the normal form, that others wait for. Those are forked later, and so inherit it.

The clock decides only when the timeout has come. Everything else is counted in work, which is processor time.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from heapq import nlargest
from importlib import import_module
from time import monotonic

from uhatsmt.decide import net, shares, strategies
from uhatsmt.decide.findings import Finding, Made, Piece, Proved, Replaying, Tried, Undecided
from uhatsmt.decide.ledger import Ledger
from uhatsmt.decide.spare_workers import SpareWorkers
from uhatsmt.decide.strategy import Reach, Strategy
from uhatsmt.decide.task import Product, Task
from uhatsmt.decide.turns import Standing, Turn
from uhatsmt.evidence.verdicts import Effort, Witness
from uhatsmt.processes.usage import cores
from uhatsmt.processes.workers import Budget, Ended, Workers, forks_for_a_caller

_REPORT = 0.25  # seconds between reports of progress
_POLL = 0.01  # spare workers cannot wake the scheduler
_NET = Strategy("trial words", net.try_words, Reach.NOTHING)


def load_strategies() -> None:
    """For a process that will ask several questions. Its workers inherit what it has loaded."""
    for module in strategies.USUAL_MODULES:
        import_module(module)
    import_module("uhatsmt.solvers.z3_solver").context()


@contextmanager
def scheduled(task: Task, ledger: Ledger, budget: Budget) -> Iterator["Scheduler"]:
    """Fills in the ledger. Inside the block, the scheduler tells what happened."""
    if forks_for_a_caller():  # once, and not in each worker of each call
        load_strategies()
    with Workers[Finding](budget) as workers, ExitStack() as cleanup:
        spare = SpareWorkers(task.settings.jobs, task.settings.executor, budget, cleanup)
        (scheduler := Scheduler(task, ledger, workers, spare)).run()
        yield scheduler


class Scheduler:
    def __init__(self, task: Task, ledger: Ledger, workers: Workers[Finding], spare: SpareWorkers) -> None:
        self.task, self.ledger = task, ledger
        self.posed = task  # without the products that are published later
        self.workers, self.spare, self.budget = workers, spare, workers.budget
        self.kind = shares.kind_of(task)
        self.turns = list(map(Turn, strategies.chosen_strategies(task)))
        self.net, self.has_tried = Turn(_NET), False
        self.began = self.measured = self.reported = monotonic()
        self.last_work = self.budget.work  # of all strategies together; a witness brings it forward

    def run(self) -> None:
        while self.budget.remaining:
            self._measure()
            self._stop_the_hopeless()
            is_finished = self._is_finished()
            awaits_net = self.ledger.claims_anything and not self.has_tried and self.net.stopped is None
            if is_finished and not awaits_net:
                break
            self._hand_out_cores([] if is_finished else self._ready())
            self.spare.hand_out(self.task, self.ledger)
            dropped = len(self.ledger.dropped)
            self._listen()
            if len(self.ledger.dropped) > dropped and any(map(self.task.has, Product)):
                self._start_again()
            self._report()
        if not self.has_tried:
            self.ledger.forget_claims()

    # Who gets the cores

    @property
    def _work(self) -> float:
        return sum(turn.work for turn in self.turns)

    @property
    def _turn_seconds(self) -> float:
        return min(max((self.measured - self.began) / shares.TURNS, shares.SHORTEST_TURN), shares.LONGEST_TURN)

    def _measure(self, now: bool = False) -> None:
        if now or monotonic() >= self.measured + self._turn_seconds:
            for turn in [*self.turns, self.net]:
                if turn.child is not None:
                    turn.latest_work = max(turn.latest_work, turn.child.work())
            self.measured = monotonic()

    def _alive(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.stopped is None]

    def _is_waiting(self, turn: Turn) -> bool:
        product = turn.strategy.needs
        if product is None or self.task.has(product):
            return False
        return any(other.strategy.makes is product for other in self._alive())

    def _ready(self) -> list[Turn]:
        return [turn for turn in self._alive() if not self._is_waiting(turn)]

    def _shares(self, turns: list[Turn]) -> dict[Turn, float]:
        has_witness = self.ledger.witness is not None
        _, runner_up = nlargest(2, [0, 0, *(turn.reached for turn in self.turns)])
        has_prover = self._may_prove_all() and not has_witness
        standing = Standing(self.ledger.first_open() or 1, runner_up, has_prover, has_witness)
        return {turn: turn.share(self.task, self.kind, standing) for turn in turns}

    def _free_cores(self) -> int:
        """Spare workers take theirs first. They leave one for a proof, and a part of one for a quicker count."""
        if (left := cores() - self.spare.cores_taken) > 0:
            return left
        if not self.task.counts or not self.has_tried:
            return 1
        owed = shares.BESIDE_PIECES * (monotonic() - self.began + 1)
        return 1 if self._work < owed else 0

    def _hand_out_cores(self, ready: list[Turn]) -> None:
        share, start = self._shares(ready), shares.START * shares.scale_of(self.task)
        queue = sorted(ready, key=lambda turn: max(turn.work, start) / share[turn])
        queue.sort(key=lambda turn: not turn.is_replaying)  # a likely witness comes first
        if self.net.stopped is None and (not self.has_tried or self.net.work < net.SHARE * self._work):
            queue.insert(0, self.net)
        chosen = queue[: self._free_cores()]
        for turn in [*self.turns, self.net]:
            if turn.child is not None:
                turn.child.set_paused(turn not in chosen)
        for turn in chosen:
            if turn.child is None:
                turn.child, turn.has_started = self.workers.start(turn.findings(self.task)), True

    # Stopping

    def _stop(self, turn: Turn, why: str | None, failure: str | None = None) -> None:
        """Without a reason, it will start again."""
        if turn.child is not None:
            self.workers.stop(turn.child)
        turn.earlier_work, turn.latest_work = turn.work, 0.0
        turn.child, turn.stopped, turn.failure, turn.is_replaying = None, why, failure, False

    def _start_again(self) -> None:
        """The fault of a dropped strategy may lie in a product that it made or used, and then others share it.

        So nothing is kept. Each product is made anew, and must also be right on the counterexamples known by now.
        """
        words = tuple(witness.word for witness in self.ledger.counterexamples.values())
        self.task = replace(self.posed, counterexamples=words)
        self.kind = shares.kind_of(self.task)
        self.ledger.forget_claims()
        self.spare.clear()
        for place, row in enumerate(strategies.chosen_strategies(self.task)):
            if row.name not in self.ledger.dropped:
                self._stop(turn := self.turns[place], None)
                self.turns[place] = Turn(row, earlier_work=turn.work, witnesses=turn.witnesses)

    def _stop_the_hopeless(self) -> None:
        for turn in self.turns:
            if turn.strategy.name in self.ledger.dropped:
                self._stop(turn, "was dropped", failure=f"{turn.strategy.name} was dropped")
        self._stop_the_useless()
        if self._is_winding_down():
            self._stop_those_past_their_grace()
            self._stop_the_useless()  # what they were making will never come

    def _stop_the_useless(self) -> None:
        """Stopping one can make another useless."""
        while useless := [(turn, why) for turn in self._alive() if (why := self._why_useless(turn))]:
            for turn, why in useless:
                self._stop(turn, why, failure=f"{turn.strategy.name} {why}" if turn.has_started else None)

    def _stop_those_past_their_grace(self) -> None:
        share = self._shares(self._ready())
        for turn, own in share.items():
            if turn.work >= max(shares.GRACE * own / max(share.values()), shares.LEAST_GRACE):
                self._stop(turn, "found no counterexample in its share of the work")

    def _why_useless(self, turn: Turn) -> str | None:
        strategy, task = turn.strategy, self.task
        if task.counts and strategy.count is None and (strategy.reach is Reach.NOTHING or self.ledger.counterexamples):
            is_needed = strategy.makes and any(other.strategy.needs is strategy.makes for other in self._alive())
            if not is_needed:
                return "cannot count"
        if not self._is_waiting(turn):
            # A product may change the kind of the question, and so take its share from one that has started.
            has_share = task.settings.picks_strategies or shares.TABLE[strategy.name].shares[self.kind] > 0
            if not has_share or not (turn.has_started or strategy.applies(task)):
                return "does not apply"
        if turn.has_started and not task.settings.strategy and turn.work >= strategy.limit(task):
            return "found no proof in its share of the work"
        return None

    def _is_winding_down(self) -> bool:
        """Whether only a counterexample can still come, and the user has not asked for a long search."""
        has_obstacle = self.ledger.obstacle is not None
        if self.task.endless and not self._may_prove_all() and (self.task.by_default or has_obstacle):
            return True
        return has_obstacle and any(turn.strategy.is_conclusive for turn in self._ended_in_silence())

    def _ended_in_silence(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.stopped and turn.has_started and turn.failure is None]

    def _may_prove_all(self) -> bool:
        """A prover that ends in silence has seen a counterexample, which the others should have time to find."""
        hopeful = [*self._alive(), *(turn for turn in self._ended_in_silence() if turn.strategy.makes is None)]
        return any(turn.strategy.reach is Reach.ALL_LENGTHS for turn in hopeful)

    def _is_finished(self) -> bool:
        ledger, task = self.ledger, self.task
        is_over = not (self._alive() or self.spare.strategies)
        if (is_over or self._work >= shares.TRIALS_ALONE) and not task.settings.strategy:
            ledger.use_trials()
        if is_over or self._work >= self.last_work or (task.endless and ledger.whole is not None):
            return True
        if (length := ledger.first_open()) is None:
            return not task.endless or ledger.witness is not None or not self._may_prove_all()
        is_futile = task.endless and ledger.witness is None and not self._may_prove_all()
        return is_futile and length > shares.SEARCHED_WITHOUT_A_PROVER

    # Listening

    def _listen(self) -> None:
        patience = max(0.0, self.measured + self._turn_seconds - monotonic())
        if self.spare.strategies:
            for strategy, finding in self.spare.collect(0.0 if self.workers.children else patience):
                self._record(strategy, finding)
                if isinstance(finding, Undecided) and self.task.counts:
                    self._turn_of(strategy).failure = finding.reason
            patience = min(patience, _POLL)
        if (received := self.workers.receive(patience)) is None:
            return
        child, message = received
        turn = next(turn for turn in [*self.turns, self.net] if turn.child is child)
        if isinstance(message, Witness):
            turn.witnesses.append(message)
        match message:
            case Ended():
                self._end(turn, message)
            case Made():
                self._publish(turn, message)
            case Replaying(length):
                turn.is_replaying = length is not None and length == self.ledger.first_open()
            case Tried():
                self.has_tried = True
            case Witness() if turn is self.net:
                self.ledger.record_trial(message)
            case _:
                if isinstance(message, Proved) and message.lengths:
                    turn.reach(message.lengths[-1])
                self._record(turn.strategy, message)

    def _turn_of(self, strategy: Strategy) -> Turn:
        return next(turn for turn in self.turns if turn.strategy.name == strategy.name)

    def _record(self, strategy: Strategy, finding: Finding) -> None:
        if isinstance(finding, Piece):
            self.spare.add(strategy, finding)
        elif not isinstance(finding, Made | Replaying | Tried):
            self.ledger.record(finding, strategy.name)
        if isinstance(finding, Witness) and not self.task.counts:
            self.last_work = min(self.last_work, self._work + max(strategy.patience, self._work / 2))

    def _publish(self, maker: Turn, made: Made) -> None:
        self.task = self.task.given(made.product, made.value)
        self.kind = shares.kind_of(self.task)
        for turn in self._alive():
            if turn.strategy.restarts_with is made.product and turn is not maker:
                self._stop(turn, None)

    def _end(self, turn: Turn, ended: Ended) -> None:
        turn.latest_work = max(turn.latest_work, ended.work)
        fallback = turn.strategy.fallback
        if ended.reason not in (None, self.budget.exhaustion) and fallback is not None:
            self._stop(turn, None)
            turn.strategy = fallback
        else:
            why = "finished" if ended.reason is None else f"gave up: {ended.reason}"
            self._stop(turn, why, ended.reason or turn.failure)  # one of its pieces may have failed already

    # What happened

    def _report(self) -> None:
        if self.task.settings.progress is not None and monotonic() >= self.reported + _REPORT:
            self.reported = monotonic()
            working = [turn.strategy for turn in self._alive() if turn.has_started] + self.spare.strategies
            if (line := self.ledger.progress(", ".join(dict.fromkeys(row.name for row in working)))) is not None:
                self.task.settings.progress(line)

    def efforts(self) -> tuple[Effort, ...]:
        """Of each strategy that ran, if the user asked."""
        if not self.task.settings.stats:
            return ()
        self._measure(now=True)
        unfinished = "no longer needed" if self.budget.remaining else self.budget.expiry
        answering = self.ledger.answering

        def effort(turn: Turn) -> Effort:
            if any(witness is self.ledger.witness for witness in turn.witnesses):
                why = "found the counterexample"
            elif turn.strategy.name in answering:
                why = "gave the answer"
            elif turn.strategy in self.spare.strategies:  # its own worker only offers the pieces
                why = unfinished
            elif turn.stopped == "finished" and turn.failure is not None:
                why = f"gave up: {turn.failure}"
            else:
                why = turn.stopped or unfinished
            return Effort(turn.strategy.name, turn.work + self.spare.work_of(turn.strategy), why)

        return tuple(effort(turn) for turn in [*self.turns, self.net] if turn.has_started)

    def reason(self) -> str:
        """Why nothing settled the question. The time is to blame if it ran out on something that might have."""
        task, budget = self.task, self.budget
        if not budget.remaining and (not task.endless or self._may_prove_all()):
            return budget.expiry
        if not self.has_tried and self.net.failure is not None:
            return f"no proof is shown untested, and the trial words gave up: {self.net.failure}"
        wanted = [Reach.ALL_LENGTHS] if task.endless else [Reach.SOME_LENGTHS, Reach.ALL_LENGTHS]
        # Provers with an invariant know best what stood in their way.
        tried = [turn for turn in self.turns if turn.has_started and (turn.counts(task) or not task.counts)]
        tried.sort(key=lambda turn: (not turn.strategy.gives_invariant, turn.strategy.makes is not None))
        failures = [turn.failure for reach in wanted for turn in tried if turn.strategy.reach is reach]
        if failure := next(filter(None, [*failures, *(turn.failure for turn in tried if turn.strategy.makes)]), None):
            return failure if budget.remaining else f"{failure}; the search then {budget.expiry}"
        if task.settings.encoding == "plain" and task.endless:
            return "the plain encoding is about one length at a time"
        named = [turn for turn in self.turns if turn.strategy.makes is None] or self.turns
        if not (names := ", ".join(turn.strategy.name for turn in named if turn.has_started)):
            return f"{' or '.join(turn.strategy.name for turn in named)} does not apply to this question"
        return f"{names} did not settle it" if budget.remaining else budget.expiry
