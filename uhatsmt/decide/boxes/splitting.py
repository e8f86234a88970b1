"""The two strategies for a question whose assumption bounds every input on both sides: gradients, and case splitting.

They are for trained networks, on which the solver makes no progress. They leave to it a small linear formula, a
box whose edge just touches another answer, an exact tie between scores, and numbers above 10¹⁰⁰.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from gmpy2 import mpq

from uhatsmt.decide.boxes.branching import CaseSearch
from uhatsmt.decide.boxes.gradients import Run, climb
from uhatsmt.decide.boxes.neighbourhood import by_coordinate
from uhatsmt.decide.boxes.recording import Recorder
from uhatsmt.decide.boxes.tape import Array
from uhatsmt.decide.encoding.boxed import Limits, implied_box
from uhatsmt.decide.findings import Finding, Proved, Undecided
from uhatsmt.decide.task import Task
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.languages.word import Word
from uhatsmt.programs.unroll import evaluate

_ROUNDS = 8
_GRIDS = (1, 2, 10, 100, 10**4, 10**6, 10**9, 2**52)  # of the shares
_NEARLY = -1e-9  # a margin that rounding may have spoilt
_MAX_MISLED = 20  # words that floats suggested and replay refused


class Box:
    """A task at one length, as a tape."""

    def __init__(self, task: Task, length: int) -> None:
        self.task, self.length = task, length
        question = task.question if task.box is None else replace(task.question, assumptions=())
        self.limits = [ends for column in task.box or _implied_limits(task, length) for ends in column]
        recorder = Recorder(self.limits)
        letters = by_coordinate(recorder.entries, length)
        programs = task.question.programs[: len(question.languages) + len(question.assumptions)]
        answers = [evaluate(program, recorder, letters, length) for program in programs]
        self.tape = recorder.tape(question.refutation(recorder, answers))
        self.misled = 0

    def witness(self, shares: Array) -> Witness | None:
        """Replays the roundest word near these shares that seems to be a counterexample."""
        rounded = np.column_stack([np.round(shares * grid) / grid for grid in _GRIDS])
        margins = Run(self.tape, rounded).margins
        for k in dict.fromkeys(int(seems.argmax()) for seems in (margins > 0, margins > _NEARLY) if seems.any()):
            steps = iter(np.clip(np.round(shares * _GRIDS[k]), -_GRIDS[k], _GRIDS[k]).tolist())
            values = [
                low + (high - low) * (1 + mpq(next(steps)) / _GRIDS[k]) / 2 if low < high else low
                for low, high in self.limits
            ]
            word = Word(self.task.question.signature.inputs, by_coordinate(values, self.length), self.length)
            if self.task.is_in_domain(word) and (witness := self.task.question.witness(word)):
                return witness if self.task.box else self.task.witness(word)
            self.misled += 1
        return None


def search_by_gradients(task: Task) -> Iterator[Witness]:
    for length in task.lengths:
        box = Box(task, length)
        with np.errstate(all="ignore"):
            for shares in climb(box.tape, _ROUNDS) if box.tape.goal is not False else ():
                if witness := box.witness(shares):
                    yield witness
                    return
                if box.misled > _MAX_MISLED:
                    break


def search_by_cases(task: Task) -> Iterator[Finding]:
    for length in task.lengths:
        box = Box(task, length)
        try:
            with np.errstate(all="ignore"):
                witness = CaseSearch(box.tape, box.witness).counterexample()
        except UndecidedError as error:
            yield Undecided(length, str(error))
            continue
        if witness is not None:
            yield witness
            return
        yield Proved(range(length, length + 1))


def _implied_limits(task: Task, length: int) -> Limits:
    question = task.question
    box = implied_box(question.programs[len(question.languages)], length, task.dimension) or []
    limits = [[(low, high) for low, high in column if low is not None and high is not None] for column in box]
    if not limits or any(len(column) < length for column in limits):
        raise UndecidedError("this needs an assumption that bounds every input on both sides")
    return limits
