"""The workers of `--jobs` or of an executor. They take the pieces that strategies offer, shortest lengths first."""

from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from uhatsmt.decide.findings import Finding, Piece, Undecided
from uhatsmt.decide.ledger import Ledger
from uhatsmt.decide.strategy import Strategy
from uhatsmt.decide.task import Task
from uhatsmt.processes.workers import Budget, Ended

if TYPE_CHECKING:
    from uhatsmt.processes.executors import Tasks


class SpareWorkers:
    def __init__(self, jobs: int, executor: Executor | None, budget: Budget, cleanup: ExitStack) -> None:
        self._opening, self._cleanup = (jobs, executor, budget), cleanup
        self._tasks: Tasks | None = None
        self._pieces: dict[Piece, Strategy] = {}  # those waiting or running

    @property
    def strategies(self) -> list[Strategy]:
        """Those that have a piece waiting or running."""
        return list(dict.fromkeys(self._pieces.values()))

    @property
    def cores_taken(self) -> int:
        """Of this machine."""
        return len(self._tasks.running) if self._tasks is not None and self._opening[1] is None else 0

    def add(self, strategy: Strategy, piece: Piece) -> None:
        from uhatsmt.processes.executors import open_tasks

        self._tasks = self._tasks or self._cleanup.enter_context(open_tasks(*self._opening))
        self._pieces[piece] = strategy

    def clear(self) -> None:
        for piece in list(self._pieces):
            self._drop(piece)

    def _drop(self, piece: Piece) -> None:
        del self._pieces[piece]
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
        findings = [Undecided(piece.lengths[0], str(result.reason))] if isinstance(result, Ended) else result
        return [(strategy, finding) for finding in findings]


def _run(piece: Piece, task: Task) -> list[Finding]:
    return list(piece.run(task))
