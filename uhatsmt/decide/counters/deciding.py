"""Deciding and counting at given lengths, by a sweep over the states of the counters."""

import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from math import log, prod

import numpy as np
from gmpy2 import mpq

from uhatsmt.certifying.diagrams import TooLargeError
from uhatsmt.certifying.writing import proving
from uhatsmt.checker.terms import RejectedError
from uhatsmt.decide import net
from uhatsmt.decide.counters.goal import Goal, goal_of, readings_of
from uhatsmt.decide.counters.machine import CounterMachine
from uhatsmt.decide.counters.sweep import Step, Sweep
from uhatsmt.decide.findings import Counted, Finding, Progress, Proved
from uhatsmt.decide.lemmas.deciding import confirm
from uhatsmt.decide.letters import letter_codes, number_of_letters
from uhatsmt.decide.task import Task
from uhatsmt.errors import UndecidedError
from uhatsmt.invariants.arrays import Array
from uhatsmt.languages.word import Word

_BETWEEN_REPORTS = 0.1
_SHORT = 64  # of a long range of lengths, a first sweep takes this many, and each next one eight times more
_TRIED_LENGTHS, _LONGEST_TRIAL = (1, 2, 3, 6), 10


def best_goal(task: Task, readings: Sequence[int] = ()) -> Goal:
    """For the direction that takes fewer moves on short words. If the first need not guess, that is taken."""
    assert task.normal is not None
    goals, refusals = list[tuple[int, Goal]](), dict[int, UndecidedError]()
    for reading in readings or readings_of(task.normal):
        try:
            with proving("no machine"):
                goal = goal_of(task.normal, task.question.signature, reading)
            sweep = _sweep(goal, min(task.lengths[-1], _LONGEST_TRIAL))
            if all(register.outcome is None for register in sweep.registers):
                goals = [(0, goal)]
                break
            goals.append((sweep.moves * sum(len(step.starts) for step in sweep.steps()), goal))
        except UndecidedError as error:
            refusals[reading] = error
    if not goals:
        raise refusals[max(refusals)]
    _, best = min(goals, key=lambda pair: pair[0])
    confirm(best.lemma)
    # These are made first, as the net has time only for the words.
    tried = {*_TRIED_LENGTHS, *(len(word) for word in task.counterexamples)}
    sweeps = {length: _sweep(best, length) for length in tried if length <= min(task.lengths[-1], _LONGEST_TRIAL)}
    net.compare(task, "the machine with counters", partial(_answers, task, sweeps))
    return best


def _sweep(goal: Goal, length: int, alone: bool = True) -> Sweep:
    try:
        machine = CounterMachine(goal, length, alone)
    except (TooLargeError, RecursionError, RejectedError):
        raise UndecidedError("its terms are too large or too deep to be written out") from None
    return Sweep(machine, machine.accepts)


def _answers(task: Task, sweeps: dict[int, Sweep], word: Word) -> list[bool | None]:
    """It keeps only whether the word is a counterexample."""
    if len(word) not in sweeps:
        raise UndecidedError("there is no machine for this length")
    signature, sweep = task.question.signature, sweeps[len(word)]
    codes = letter_codes(signature, word)[:: sweep.machine.goal.reading]
    letters = [[code] if signature.alphabet else [code >> k & 1 for k in range(task.dimension)] for code in codes]
    accepts = any(step.read == len(word) and sweep.at_the_end(step)[0].any() for step in sweep.steps(letters))
    return [*[None] * len(task.question.programs), accepts]


def _sweeps(task: Task) -> Iterator[tuple[Sweep, Sequence[int]]]:
    """Each with the lengths that it settles."""
    goal, lengths, is_shared = best_goal(task), task.lengths, True
    while lengths:
        count = bisect_left(lengths, max(_SHORT, 8 * lengths[0]) + 1) if is_shared else 1
        sweep = _sweep(goal, lengths[count - 1], alone=count == 1)
        if count > 1 and not sweep.serves_shorter:
            is_shared = False
        else:
            yield sweep, lengths[:count]
            lengths = lengths[count:]


def decide_by_states(task: Task) -> Iterator[Finding]:
    for sweep, lengths in _sweeps(task):
        wanted, history, report_at = set(lengths), list[Array](), 0.0
        for step in sweep.steps():
            history.append(step.kept[step.starts].astype(np.int32))
            if step.read not in wanted:
                continue
            if len(accepting := np.flatnonzero(sweep.at_the_end(step)[0])):
                yield Proved(range(lengths[0], step.read))
                yield task.question.replay(_word(sweep, history, int(accepting[0])))
                return
            if time.monotonic() > report_at:
                yield Proved(range(lengths[0], step.read + 1))
                report_at = time.monotonic() + _BETWEEN_REPORTS
        yield Proved(range(lengths[0], lengths[-1] + 1))


def _word(sweep: Sweep, history: list[Array], state: int) -> Word:
    """`history` has, for each state of each step, a row that led to it."""
    goal, moves = sweep.machine.goal, []
    for rows in reversed(history):
        state, move = divmod(int(rows[state]), sweep.moves)
        moves.append(move)
    columns = [sweep.inputs[id][moves[:: -goal.reading]] for id in sweep.machine.letters.values()]
    return Word(goal.signature.inputs, tuple([mpq(int(value)) for value in column] for column in columns), len(moves))


def count_by_states(task: Task) -> Iterator[Finding]:
    letters, report_at = number_of_letters(task.question.signature), 0.0
    for sweep, lengths in _sweeps(task):
        left, ways = dict.fromkeys(lengths), None  # for each state, the number of words that lead to it
        letters_of_move = prod(sweep.sizes.values(), start=np.ones(sweep.moves, np.int64))
        for step in sweep.steps():
            if ways is None:
                ways = np.ones(step.earlier_states, np.int64)
            if step.read * log(max(2, letters * sweep.moves), 2) > 62:
                ways = ways.astype(object, copy=False)
            ways = _ways(sweep, step, ways, letters_of_move)
            if step.read in left:
                yield Counted(step.read, sum(ways[sweep.at_the_end(step)[0]].tolist()))
                del left[step.read]
            if time.monotonic() > report_at:
                yield Progress(lengths[-1], step.read / lengths[-1])
                report_at = time.monotonic() + _BETWEEN_REPORTS
        yield from (Counted(length, 0) for length in left)


def _ways(sweep: Sweep, step: Step, ways: Array, letters_of_move: Array) -> Array:
    found = ways[step.kept // sweep.moves]
    if letters_of_move.max() > 1:
        found = found * letters_of_move[step.kept % sweep.moves].astype(ways.dtype)
    return np.add.reduceat(found, step.starts)
