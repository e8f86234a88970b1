"""The minimal automaton of a language, by whichever construction suits it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from uhatsmt.decide.letters import has_heads
from uhatsmt.decide.strings.acceptors import Acceptor, Letters
from uhatsmt.decide.strings.lazy_dfa import LazyDfa
from uhatsmt.decide.strings.minimising import minimal
from uhatsmt.decide.strings.subsets import by_subsets
from uhatsmt.errors import UndecidedError
from uhatsmt.languages.language import Language, Signature

_HEAD_START = 4096  # states, before reading backwards is tried as well
_LONGEST_HEAD_START = 1 << 17  # units of work, however few states they have made


def acceptor_of(language: Language, signature: Signature, letters: Letters | None = None) -> Acceptor:
    if signature.alphabet and (found := by_subsets(program := language.program(signature), signature)):
        return minimal(found)
    if signature.alphabet and has_heads(program):
        from uhatsmt.decide.strings.layers.determinising import determinise  # NumPy is slow to load

        with suppress(UndecidedError):
            return minimal(determinise(program, len(signature.alphabet)))
    return _by_states(language, signature, letters)


def _by_states(language: Language, signature: Signature, letters: Letters | None) -> Acceptor:
    """Read forwards, a window into the past has a state for each of its contents, however few of them matter.

    So if there are many states, the automaton of the reversed words is built alongside, to be reversed in turn.
    """

    def backwards() -> Iterator[Acceptor | None]:
        for reverse in LazyDfa(language, signature, None, letters, backwards=True).completed():
            yield from [None] if reverse is None else minimal(reverse).reversal()

    lazy = LazyDfa(language, signature, None, letters)
    forwards, other = lazy.completed(), backwards()
    for turn in count():
        if found := next(forwards):
            break
        if turn % 4 == 0 and (lazy.explored > _HEAD_START or turn > _LONGEST_HEAD_START):
            with suppress(UndecidedError):
                if found := next(other, None):
                    break
    assert found is not None
    return minimal(found)
