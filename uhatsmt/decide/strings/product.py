"""Runs the minimal automata side by side, so a comparison or a count costs little more than building them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any, cast

from gmpy2 import mpz

from uhatsmt.decide import net
from uhatsmt.decide.findings import Counted, Finding, Proved
from uhatsmt.decide.letters import letter_codes, spelt
from uhatsmt.decide.strings.acceptors import Acceptor, Move, Numbering, product_of
from uhatsmt.decide.strings.argument import FiniteState
from uhatsmt.decide.strings.automata import acceptor_of
from uhatsmt.decide.strings.lazy_dfa import letters_for
from uhatsmt.decide.strings.machine import FALSE, TRUE, BitMachine, Literal, Logic
from uhatsmt.decide.strings.proof import Reached
from uhatsmt.decide.task import Task
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.languages.word import Word
from uhatsmt.programs.exact import Exact

_MAX_VISITS = 1 << 24


def prove_by_automata(task: Task) -> Iterator[Finding]:
    question, acceptors = task.question, automata_of(task)
    product, states = side_by_side(question, acceptors)
    if not any(product.accepting):
        _invariant(question, acceptors, states).checked()
        yield Proved(None, argument=FiniteState())
        return
    word = _shortest(product, task.lengths)
    yield Proved(range(task.lengths[0], len(word) if word else task.lengths[-1] + 1))
    if word:
        yield question.replay(spelt(question.signature, word))


def automata_of(task: Task) -> list[Acceptor]:
    question = task.question
    languages, letters = [*question.languages, *question.assumptions], letters_for(question)
    acceptors = [acceptor_of(language, question.signature, letters) for language in languages]

    def answers(word: Word) -> list[bool | None]:
        codes = letter_codes(question.signature, word)
        return [*(acceptor.accepts(codes) for acceptor in acceptors), None]

    net.compare(task, "an automaton", answers)
    return acceptors


def side_by_side(question: Question, acceptors: Sequence[Acceptor]) -> tuple[Acceptor, list[tuple[int, ...]]]:
    """The automaton of the counterexamples, and the tuple of states that each of its own stands for, but the start."""
    number = Numbering[tuple[int, ...]](())
    product = next(filter(None, product_of(acceptors, cache(partial(question.refutation, Exact())), number)))
    return product, number.states[1:]


def _shortest(product: Acceptor, lengths: Sequence[int]) -> list[int]:
    """The letters of a shortest word that has one of the lengths, or nothing if there is none."""
    targets, layers, visits = product.tests.target_lister(product.letters), [{0: (0, 0)}], 0
    has_gaps, seen = lengths[-1] - lengths[0] >= len(lengths), set[int]()
    for length in range(1, lengths[-1] + 1):
        layer: dict[int, tuple[int, int]] = {}
        for state in layers[-1]:
            for target, letter in targets(product.roots[state]).items():
                if target not in seen:
                    layer.setdefault(target, (state, letter))
        layers.append(layer)
        if (visits := visits + len(layer)) > _MAX_VISITS:
            raise UndecidedError(f"the search of the automaton passed its limit of {_MAX_VISITS} steps")
        if length >= lengths[0] and not has_gaps:
            seen.update(layer)
        if not layer:
            break
        if (state := next((q for q in layer if product.accepting[q]), -1)) >= 0 and length in lengths:
            word = []
            for layer in layers[:0:-1]:
                state, letter = layer[state]
                word.append(letter)
            return word[::-1]
    return []


def _invariant(question: Question, acceptors: Sequence[Acceptor], states: Sequence[tuple[int, ...]]) -> Reached:
    """The states as a proof, about a machine that holds each automaton's state in binary and reads a letter's bits."""
    machine = BitMachine()
    logic, answers, offsets = Logic(machine.add), [], []
    machine.free = [machine.add() for _ in acceptors[0].letters.bits]

    def selected(bits: Sequence[int], entries: Sequence[Literal]) -> Literal:
        for bit in bits:
            pairs = zip(entries[::2], [*entries[1::2], entries[-1]], strict=False)
            entries = [logic.choice(bit, high, low) for low, high in pairs]
        return entries[0]

    def outcomes(acceptor: Acceptor, flags: Sequence[object]) -> list[Literal]:
        """For each state, whether the next one has its flag."""
        found: list[Literal] = []

        def literal(move: Move) -> Literal:
            return found[~move] if move < 0 else TRUE if flags[move] else FALSE

        for level, low, high in acceptor.tests:
            found.append(logic.choice(machine.free[level], literal(high), literal(low)))
        return list(map(literal, acceptor.roots))

    for acceptor in acceptors:
        offsets.append(len(machine.registers))
        bits = [machine.add() for _ in range((len(acceptor.roots) - 1).bit_length())]
        for place, bit in enumerate(bits):
            flags = [state >> place & 1 for state in range(len(acceptor.roots))]
            machine.registers[bit] = selected(bits, outcomes(acceptor, flags))
        answers.append(selected(bits, outcomes(acceptor, acceptor.accepting)))
    machine.bad = question.refutation(cast(Any, logic), answers)
    codes = {0, *(sum(state << offset for state, offset in zip(row, offsets, strict=True)) for row in states)}
    width = len(machine.registers) + 7 >> 3
    return Reached(machine, list(machine.registers), [code.to_bytes(width, "little") for code in sorted(codes)])


def count_by_automata(task: Task) -> Iterator[Finding]:
    """Counts the paths to accepting states. The letters are never listed, so they may be many."""
    product, _ = side_by_side(task.question, automata_of(task))
    codes, lengths = 1 << len(product.letters.bits), set(task.lengths)

    @cache
    def shares(move: Move) -> Counter[int]:
        """How many values of the letter's bits lead to each state."""
        if move >= 0:
            return Counter({move: codes})
        _, low, high = product.tests[~move]
        return Counter({state: count // 2 for state, count in (shares(low) + shares(high)).items()})

    # The values beyond the alphabet go where the last symbol does.
    spare = codes - product.letters.number
    edges = [
        shares(root) - Counter({product.tests.target(root, codes - 1, product.letters): spare})
        for root in product.roots
    ]
    paths = {0: mpz(1)}
    for length in range(1, task.lengths[-1] + 1):
        before, paths = paths, {}
        for state, count in before.items():
            for target, letters in edges[state].items():
                paths[target] = paths.get(target, 0) + count * letters
        if length in lengths:
            yield Counted(length, int(sum(count for state, count in paths.items() if product.accepting[state])))
