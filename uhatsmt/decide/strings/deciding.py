"""The strategies over finitely many letters that work on a circuit: one makes it, and five engines then share it."""

from bisect import bisect_left
from collections.abc import Iterator

from uhatsmt.decide import net
from uhatsmt.decide.findings import Finding, Made, Proved
from uhatsmt.decide.search.stretching import stretched
from uhatsmt.decide.strings.argument import FiniteState
from uhatsmt.decide.strings.circuit import OFF
from uhatsmt.decide.strings.evaluation import answers_on
from uhatsmt.decide.strings.events import Clear, Engine, Merged, Safe, Trace
from uhatsmt.decide.strings.machine import BitMachine
from uhatsmt.decide.strings.query import query_for
from uhatsmt.decide.task import Product, Task
from uhatsmt.errors import UndecidedError
from uhatsmt.rewriting.normal_form import NormalForm

_WORTH_A_RESTART = 0.9  # other engines take the merged machine if less than this share of the gates is left


def make_circuit(task: Task) -> Iterator[Finding]:
    def normal_form() -> NormalForm:
        if task.normal is None:
            raise UndecidedError("a circuit needs the normal form of these heads")
        return task.normal

    query = query_for(task.question, None if task.endless else task.lengths[-1], normal_form=normal_form)
    if task.normal is None or task.normal.answers:
        net.compare(task, "the circuit", lambda word: answers_on(query, word))
    if query.goal == OFF:
        yield Proved(None, argument=FiniteState())
    yield Made(Product.CIRCUIT, query.on_words)


def by_unrolling(task: Task) -> Iterator[Finding]:
    """A proof for all lengths is mostly easier than one for some, so only this engine starts where it is asked to."""
    from uhatsmt.decide.strings.unrolling import unroll

    assert task.circuit is not None
    return _findings(task, unroll, start=max(1, task.lengths[0] - task.circuit.extra), is_bounded=True)


def by_state_search(task: Task) -> Iterator[Finding]:
    from uhatsmt.decide.strings.explicit import search_states

    return _findings(task, search_states)


def by_merging(task: Task) -> Iterator[Finding]:
    from uhatsmt.decide.strings.signal_merging import merge_signals

    return _findings(task, merge_signals, counts_steps=False)


def by_ic3(task: Task) -> Iterator[Finding]:
    from uhatsmt.decide.strings.ic3 import find_invariant

    return _findings(task, find_invariant, task.merged, counts_steps=False)


def by_diagrams(task: Task) -> Iterator[Finding]:
    from uhatsmt.decide.strings.reachability import reach_states

    return _findings(task, reach_states, task.merged)


def _findings(
    task: Task,
    engine: Engine,
    merged: BitMachine | None = None,
    start: int = 1,
    counts_steps: bool = True,
    is_bounded: bool = False,
) -> Iterator[Finding]:
    """An engine that `counts_steps` can leave out the runs that are too short, so it starts again if it finds one.

    The merged machine is the same only up to its first bad step, so it is of no use then.
    """
    assert task.circuit is not None
    circuit, lengths, extra = task.circuit, task.lengths, task.circuit.extra
    while start:
        first, restart = 1 if start == 1 else start + extra, 0
        for event in engine(merged or circuit.machine, start):
            match event:
                case Merged(smaller, proof):
                    if lengths[0] == 1 and len(smaller.gates) < _WORTH_A_RESTART * len(circuit.machine.gates):
                        proof.checked()
                        yield Made(Product.MERGED_CIRCUIT, smaller)
                case Safe(proof):
                    proof.checked()
                    yield Proved(None if start == 1 else range(first, lengths[-1] + 1), argument=FiniteState(engine))
                case Clear(steps):
                    if steps + extra >= first:
                        yield Proved(range(first, min(steps + extra, lengths[-1]) + 1))
                    if steps + extra >= lengths[-1] and (is_bounded or not task.endless):
                        return
                case Trace(inputs):
                    place = bisect_left(lengths, len(inputs) + extra)
                    if place < len(lengths) and lengths[place] == len(inputs) + extra:
                        yield task.question.replay(circuit.word(inputs))
                    elif place < len(lengths):
                        yield from stretched(task, circuit.word(inputs))
                        restart = lengths[place] - extra if counts_steps else 0
        start, merged = restart, None
