"""The workers of `--jobs` or of an executor. They take the pieces that strategies offer, shortest lengths first."""

from collections import defaultdict
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from time import process_time
from typing import TYPE_CHECKING

from uhatsmt.decide.findings import Finding, Piece, Undecided
from uhatsmt.decide.ledger import Ledger
from uhatsmt.decide.strategy import Strategy
from uhatsmt.decide.task import Task
from uhatsmt.processes.workers import Budget, Child, Ended

if TYPE_CHECKING:
    from uhatsmt.processes.executors import Tasks


class SpareWorkers:
    def __init__(self, jobs: int, executor: Executor | None, budget: Budget, cleanup: ExitStack) -> None:
        self._opening, self._cleanup = (jobs, executor, budget), cleanup
        self._tasks: Tasks | None = None
        self._pieces: dict[Piece, Strategy] = {}  # those waiting or running
        self._work: dict[str, float] = defaultdict(float)  # by strategy, of the pieces that have ended

    @property
    def strategies(self) -> list[Strategy]:
        """Those that have a piece waiting or running."""
        return list(dict.fromkeys(self._pieces.values()))

    @property
    def cores_taken(self) -> int:
        """Of this machine."""
        return len(self._tasks.running) if self._tasks is not None and self._opening[1] is None else 0

    def work_of(self, strategy: Strategy) -> float:
        """Seconds of processor time. An executor tells that of a piece only if the piece comes to its end."""
        pieces = (piece for piece, owner in self._pieces.items() if owner.name == strategy.name)
        return self._work[strategy.name] + sum(map(self._work_so_far, pieces))

    def _work_so_far(self, piece: Piece) -> float:
        child = None if self._tasks is None else self._tasks.running.get(piece)
        return child.work() if isinstance(child, Child) else 0.0

    def add(self, strategy: Strategy, piece: Piece) -> None:
        from uhatsmt.processes.executors import open_tasks

        self._tasks = self._tasks or self._cleanup.enter_context(open_tasks(*self._opening))
        self._pieces[piece] = strategy

    def clear(self) -> None:
        for piece in list(self._pieces):
            self._drop(piece)

    def _drop(self, piece: Piece) -> None:
        self._work[self._pieces.pop(piece).name] += self._work_so_far(piece)
        if self._tasks is not None and piece in self._tasks.running:
            self._tasks.stop(piece)

    def hand_out(self, task: Task, ledger: Ledger) -> None:
        """Drops the pieces that no longer matter, and starts others on the idle workers."""
        if (tasks := self._tasks) is None:
            return
        for piece in list(self._pieces):
            if (length := ledger.first_open(piece.lengths[0])) is None or length > piece.lengths[-1]:
                self._drop(piece)
        waiting = sorted((piece for piece in self._pieces if piece not in tasks.running), key=lambda s: s.lengths[0])
        for piece in waiting[: tasks.idle]:
            tasks.start(piece, partial(_run, piece, replace(task, lengths=piece.lengths, endless=False)))

    def collect(self, patience: float) -> list[tuple[Strategy, Finding]]:
        """The findings of the next piece to end. One that was killed leaves its lengths to the others."""
        if self._tasks is None or (ended := self._tasks.wait(patience)) is None:
            return []
        piece, result = ended
        strategy = self._pieces.pop(piece)
        if isinstance(result, Ended):
            result = [Undecided(piece.lengths[0], str(result.reason))], result.work
        findings, work = result
        self._work[strategy.name] += work
        return [(strategy, finding) for finding in findings]


def _run(piece: Piece, task: Task) -> tuple[list[Finding], float]:
    """With the work that it took. Each piece has a process to itself."""
    began = process_time()
    return list(piece.run(task)), process_time() - began
