"""Appendix C: no symbolic automaton recognises Double, the words in which each value is more than double the last.

An automaton with k states either rejects 1, 3, 9, ..., 3^(k-1), or meets a state twice on it, and then also accepts
the word with that loop repeated. The values must be positive: -1, -1, -1 is in Double, and stays so when pumped.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.evidence.base_verdict import BaseVerdict
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.evidence.verdicts import Refuted, Witness
from uhatsmt.formats.loading import LanguageArgument, as_language, formula
from uhatsmt.languages.automaton import Automaton
from uhatsmt.languages.language import Signature
from uhatsmt.languages.word import Word
from uhatsmt.programs import nodes
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.unroll import columns


@dataclass(frozen=True)
class Loop:
    """An accepted word of Double, whose run is in `state` before letter `first` and after letter `last` (from 1)."""

    word: Word
    state: str
    first: int
    last: int


@dataclass(frozen=True)
class Pumping(BaseVerdict):
    """A replayed word on which the automaton and Double differ. Without a loop, it is a rejected word of Double."""

    witness: Witness
    loop: Loop | None = None
    verdict = "refuted"

    def to_json(self) -> dict[str, Any]:
        data = Refuted(self.witness, shortest=False).to_json()
        return data if self.loop is None else data | {"loop": vars(self.loop) | {"word": self.loop.word.to_json()}}

    def __str__(self) -> str:
        if (loop := self.loop) is None:
            return f"refuted: the automaton rejects {self.witness.word}, which is in Double"
        letters = f"letter {loop.first}" if loop.first == loop.last else f"letters {loop.first} to {loop.last}"
        return (
            f"refuted: the automaton accepts {self.witness.word}, which is not in Double\n"
            f"its run on {loop.word} goes from {loop.state} back to {loop.state} on {letters}, so that can be repeated"
        )


def _pumped(machine: Automaton) -> Pumping:
    if machine.alphabet or len(machine.inputs) > 1:
        raise InputError(f"{machine.source}: a letter of Double is one number, but this automaton reads other letters")
    signature = Signature(machine.inputs or ("x",))
    (name,) = signature.inputs
    question = Question(Relation.EQUIV, (machine, formula(f"G(wnext({name}) > 2*{name})")), (), signature)

    def word(values: Sequence[mpq]) -> Word:
        return Word(signature.inputs, (tuple(values),), len(values))

    values = [mpq(3) ** power for power in range(len(machine.states))]
    run, steps = _reachable(machine, signature, values)
    if not (final := run.accepting & set(steps[-1])):
        length = next(k for k, reached in enumerate(steps, 1) if not run.accepting & set(reached))
        return Pumping(question.replay(word(values[:length])))
    states = [min(final)]
    for reached in reversed(steps):
        states.append(reached[states[-1]])
    states.reverse()
    start, stop = _first_loop(states)
    witness = question.replay(word(values[:stop] + values[start:]))
    return Pumping(witness, Loop(word(values), machine.states[states[start]], start + 1, stop))


def _reachable(
    machine: Automaton, signature: Signature, values: Sequence[mpq]
) -> tuple[nodes.Run, list[dict[int, int]]]:
    """After each letter, the states that are reached, each with a state that it is reached from."""
    graph = Graph()
    run = machine.run(graph, signature)
    guards = {guard for _, guard, _ in run.transitions}
    if any(isinstance(graph[id], nodes.Sequential | nodes.Index | nodes.Length) for id in graph.cone(guards)):
        cause = "a guard looks at other letters or at the position, and such an automaton may well recognise Double"
        raise InputError(f"{machine.source}: cannot be pumped: {cause}")
    wanted = dict.fromkeys(guards, range(len(values)))
    holds = columns(Program(graph, graph.add(run)), Exact(), [values], len(values), wanted)
    steps, reached = [], dict.fromkeys(run.initial, 0)
    for position in range(len(values)):
        reached = {to: origin for origin, guard, to in run.transitions if origin in reached and holds[guard][position]}
        steps.append(reached)
    return run, steps


def _first_loop(states: Sequence[int]) -> tuple[int, int]:
    seen: dict[int, int] = {}
    return next((seen[state], k) for k, state in enumerate(states) if seen.setdefault(state, k) != k)


def pump(automaton: LanguageArgument) -> Pumping:
    """Refutes the claim that the automaton recognises Double."""
    machine = as_language(automaton)
    if not isinstance(machine, Automaton):
        raise InputError(f"{machine.source}: only an automaton, from a .sfa file, can be pumped")
    return _pumped(machine)
