"""A language as a deterministic automaton whose states are made when they are first asked about.

What a program has found out about the letters so far may depend on those still to come. So a state holds, for each
register, a function of the guesses about the next position, as a decision diagram. Reading a letter puts in what was
guessed. For a formula about the future that is one function; for a program about the past, they are all constants.
"""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import repeat
from math import inf
from typing import Any

from uhatsmt.decide.strings.acceptors import MAX_PROPOSITIONS, Acceptor, Letters, Move, Numbering, Tests
from uhatsmt.decide.strings.diagrams import Diagram, at_least, in_halves, new_manager, within_limit
from uhatsmt.decide.strings.ends import Ends, never_again
from uhatsmt.decide.strings.machine import FALSE, TRUE
from uhatsmt.decide.strings.query import translation_of
from uhatsmt.decide.strings.registers import machine_for
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.languages.language import Language, Signature
from uhatsmt.programs.nodes import Letter

_IN_ORDER = 10  # up to so many propositions are tested in their own order, so that equal automata look the same
_START, _DEAD = "start", "dead"
_PORTION = 2048  # tests


class _PortionSpentError(Exception):
    pass


def letters_for(question: Question) -> Letters:
    """Propositions that are first mentioned together are tested together, which keeps the diagrams small."""
    signature = question.signature
    if signature.alphabet:
        return Letters.of_symbols(len(signature.alphabet))
    if (width := len(signature.inputs)) > MAX_PROPOSITIONS:
        raise UndecidedError(f"an automaton has at most {MAX_PROPOSITIONS} propositions, not {width}")
    nodes = [node for program in question.programs for node in program.graph.nodes if width > _IN_ORDER]
    mentioned = [node.coordinate for node in nodes if isinstance(node, Letter)]
    return Letters(tuple(dict.fromkeys([*mentioned, *range(width)])), 1 << width)


class LazyDfa:
    """States are numbers, and 0 is the start. It need not be minimal. Raises `UndecidedError` if there can be none."""

    start = 0

    def __init__(
        self,
        language: Language,
        signature: Signature,
        letters: Letters | None = None,
        backwards: bool = False,
        manager: Any = None,
    ) -> None:
        """With `backwards`, it reads words from their ends.

        A manager of diagrams reserves its whole table at once, so a caller that makes many automata gives them one.
        """
        question = Question(Relation.EMPTY, (language,), (), signature)
        self.letters, self.tests = letters or letters_for(question), Tests()
        translation = translation_of(question, None, backwards)
        circuit = translation.circuit
        goal = Ends(circuit, follows_start=False).at_last(translation.answers[0])
        self._machine = machine_for(circuit, goal, never_again(circuit, goal))
        self._marker_is_last = translation.has_marker and not backwards
        self._number = Numbering[Any](_START)
        self._steps: dict[int, tuple[Move, bool]] = {}
        self._bottom = len(self.letters.bits)  # the first level below those of the letter
        self._allowance = inf  # how many more tests may be made before a pause
        self._split = cache(self._by_letter)
        with within_limit():
            self._prepare(new_manager(0) if manager is None else manager)
            self._first = (self._values[FALSE],) * len(self._machine.registers)
            if translation.has_marker and backwards:
                self._first = self._evaluate(self._first)[2:]

    @property
    def states(self) -> int:
        """So far."""
        return len(self._number.states)

    @property
    def explored(self) -> int:
        """The number of states whose moves are known."""
        return len(self._steps)

    def row(self, state: int) -> list[int]:
        """The next state for each letter."""
        return self.tests.row(self._step(state)[0], self.letters)

    def accepts(self, state: int) -> bool:
        if isinstance(held := self._number.states[state], str):
            return False
        return self._step(state)[1] if self._marker_is_last else bool(held[0].valid())

    def completed(self) -> Iterator[Acceptor | None]:
        """The whole automaton, after a None for each unit of work, so that a caller can share its time fairly.

        One state can cost more than another whole automaton, so it is made in portions. The cache keeps what is done.
        """
        roots: list[Move] = []
        while len(roots) < self.states:
            self._allowance = _PORTION
            with suppress(_PortionSpentError):
                roots.append(self._step(len(roots))[0])
            spent, self._allowance = _PORTION - self._allowance, inf
            yield from repeat(None, 1 + int(spent))
        yield Acceptor(self.letters, self.tests, roots, list(map(self.accepts, range(len(roots)))))

    def _prepare(self, manager: Any) -> None:
        """Works out all that does not depend on the state. The bits of the letter are tested before the guesses."""
        machine, bits = self._machine, self.letters.bits
        self._levels = {guess: level for level, guess in enumerate(machine.guesses, len(bits))}
        manager.add_vars(max(0, len(bits) + len(self._levels) - manager.num_vars()))
        self._values = values = {TRUE: manager.true(), FALSE: manager.false()}
        given = {variable: manager.var(bits.index(number)) for variable, number in machine.propositions.items()}
        given |= {guess: manager.var(level) for guess, level in self._levels.items()}
        for cut, variable in machine.ladder.items():
            given[variable] = at_least(cut, [manager.var(bits.index(k)) for k in range(len(bits))], values[TRUE])
        self._varying = []
        for variable, operands in enumerate(machine.gates[2:], 2):
            if variable in machine.registers or not all(operand in values for operand in operands):
                self._varying.append(variable)
            else:
                value = in_halves([values[operand] for operand in operands]) if operands else given[variable]
                values[variable], values[-variable] = value, ~value
        self._substitution = type(values[TRUE]).make_substitution
        self._fixed = [(self._levels[g], values[target]) for g, target in machine.guesses.items() if target in values]
        self._late = sorted((abs(target), g) for g, target in machine.guesses.items() if target not in values)
        self._usual = self._substitution(self._fixed)
        self._at_end = self._substitution([(level, values[FALSE]) for level in self._levels.values()])

    def _evaluate(self, state: tuple[Diagram, ...]) -> tuple[Diagram, ...]:
        """As functions of the letter and new guesses: whether all is lost, whether it accepts, and the registers."""
        machine, values, late = self._machine, self._values, self._late
        held, substitution, known = dict(zip(machine.registers, state, strict=True)), self._usual, 0
        for variable in self._varying:
            if operands := machine.gates[variable]:
                value = values[operands[0]]
                for operand in operands[1:]:
                    value &= values[operand]
            elif (value := held[variable]).node_level() is not None:
                # A register comes after all that its guesses are about.
                if (ready := bisect_left(late, (variable, 0))) > known:
                    pairs = [(self._levels[guess], values[machine.guesses[guess]]) for _, guess in late[:ready]]
                    substitution, known = self._substitution(self._fixed + pairs), ready
                value = value.substitute(substitution)
            values[variable], values[-variable] = value, ~value
        accepts = values[machine.bad].substitute(self._at_end)
        return values[machine.stop], accepts, *[values[source] for source in machine.registers.values()]

    def _step(self, state: int) -> tuple[Move, bool]:
        """The move, and whether it accepts if an end marker comes next."""
        if state not in self._steps:
            if (held := self._number.states[state]) is _DEAD:
                return state, False
            with within_limit():
                stop, accepts, *registers = self._evaluate(self._first if held is _START else held[1:])
                flag = self._values[FALSE] if self._marker_is_last else accepts
                self._steps[state] = self._split(stop, flag, *registers), accepts.satisfiable()
        return self._steps[state]

    def _by_letter(self, stop: Diagram, *state: Diagram) -> Move:
        if stop.valid():
            return self._number(_DEAD)
        parts, top = (stop, *state), self._bottom
        levels = [part.node_level() for part in parts]
        for level in levels:
            if level is not None and level < top:
                top = level
        if top == self._bottom:
            return self._number(state)
        high, low = list(parts), list(parts)
        for k, level in enumerate(levels):
            if level == top:
                high[k], low[k] = parts[k].cofactors()
        if self._allowance <= 0:
            raise _PortionSpentError
        move = self.tests.test(top, self._split(*low), self._split(*high))
        self._allowance -= 1
        return move
