"""Deciding and counting at given lengths, by a sweep over the states of the counters."""

import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from math import log

import numpy as np
from gmpy2 import mpq

from uhatsmt.decide.counters.machine import CounterMachine
from uhatsmt.decide.counters.readings import best_reading
from uhatsmt.decide.counters.sweep import Sweep, serves_any_length
from uhatsmt.decide.findings import Counted, Finding, Progress, Proved
from uhatsmt.decide.letters import number_of_letters
from uhatsmt.decide.task import Task
from uhatsmt.invariants.arrays import Array
from uhatsmt.languages.language import Signature
from uhatsmt.languages.word import Word
from uhatsmt.programs.nodes import Letter, operands

_BETWEEN_REPORTS = 0.1
_SHORT = 64  # of a long range of lengths, a first sweep takes this many, and each next one eight times more


def _sweeps(task: Task) -> Iterator[tuple[Sweep, Sequence[int]]]:
    """Each with the lengths that it settles."""
    symbols, lengths = len(task.question.signature.alphabet or ()), task.lengths
    form = best_reading(task)
    is_shared = serves_any_length(CounterMachine(form, symbols))
    while lengths:
        count = bisect_left(lengths, max(_SHORT, 8 * lengths[0]) + 1) if is_shared else 1
        yield Sweep(form, symbols, lengths[count - 1], alone=count == 1), lengths[:count]
        lengths = lengths[count:]


def decide_by_states(task: Task) -> Iterator[Finding]:
    for sweep, lengths in _sweeps(task):
        wanted, history, report_at = set(lengths), list[Array](), 0.0
        for step in sweep.steps():
            if step.read in wanted and len(step.accepted):
                yield Proved(range(lengths[0], step.read))
                yield task.question.replay(_word(sweep, task.question.signature, history, int(step.accepted[0])))
                return
            history.append(step.kept[step.starts].astype(np.int32))
            if step.read in wanted and time.monotonic() > report_at:
                yield Proved(range(lengths[0], step.read + 1))
                report_at = time.monotonic() + _BETWEEN_REPORTS
        yield Proved(range(lengths[0], lengths[-1] + 1))


def _word(sweep: Sweep, signature: Signature, history: list[Array], row: int) -> Word:
    """`history` has, for each state of each step, a row that led to it."""
    moves = [row % sweep.moves]
    for rows in reversed(history):
        row = int(rows[row // sweep.moves])
        moves.append(row % sweep.moves)
    moves, graph = moves[:: -sweep.form.reading], sweep.form.graph
    found = [sweep.symbols[moves]] * len(signature.inputs)  # all zero, for propositions
    for column, variable in sweep.machine.propositions.items():
        letter = graph[operands(graph[column])[0]]
        assert isinstance(letter, Letter)
        found[letter.coordinate] = sweep.inputs[variable][moves]
    return Word(signature.inputs, tuple([mpq(int(value)) for value in column] for column in found), len(moves))


def count_by_states(task: Task) -> Iterator[Finding]:
    signature, report_at = task.question.signature, 0.0
    letters = number_of_letters(signature)
    for sweep, lengths in _sweeps(task):
        unread = 0 if signature.alphabet else len(signature.inputs) - len(sweep.machine.propositions)
        left, ways = dict.fromkeys(lengths), None  # for each state, the number of words that lead to it
        for step in sweep.steps():
            if ways is None:
                ways = np.ones(len(step.possible) // sweep.moves, np.int64)
            if step.read * log(max(2, letters * sweep.moves), 2) > 62:
                ways = ways.astype(object, copy=False)
            if step.read in left:
                yield Counted(step.read, int(_ways(sweep, ways, step.accepted).sum()) << unread * step.read)
                del left[step.read]
            ways = np.add.reduceat(_ways(sweep, ways, step.kept), step.starts) if len(step.kept) else ways
            if time.monotonic() > report_at:
                yield Progress(sweep.length, step.read / sweep.length)
                report_at = time.monotonic() + _BETWEEN_REPORTS
        yield from (Counted(length, 0) for length in left)


def _ways(sweep: Sweep, ways: Array, rows: Array) -> Array:
    found = ways[rows // sweep.moves]
    return (
        found * sweep.multiplicities[rows % sweep.moves].astype(ways.dtype) if sweep.multiplicities.max() > 1 else found
    )
