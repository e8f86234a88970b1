"""Lists the strings near a given one. The time grows with their number, and hardly with the depth of a model.

They are run a batch at a time. A long string needs no list if the languages have automata.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import combinations, islice, product

import numpy as np

from uhatsmt.decide.findings import Finding, Proved
from uhatsmt.decide.letters import spelt
from uhatsmt.decide.strings.lazy_dfa import LazyDfa
from uhatsmt.decide.task import Task
from uhatsmt.decide.tokens.balls import Array
from uhatsmt.decide.tokens.batches import first_passing, refutation
from uhatsmt.decide.tokens.checking import compare_models
from uhatsmt.decide.tokens.cubes import LETTERS_AT_ONCE
from uhatsmt.decide.tokens.scope import has_trained_model
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Question
from uhatsmt.languages.nearby import Nearby
from uhatsmt.programs.exact import Exact

_WORTH_AUTOMATA = 100  # letters

_State = tuple[int, ...]
_Changes = tuple[tuple[int, str], ...]  # positions from 0, and their new symbols


def list_neighbours(task: Task) -> Iterator[Finding]:
    question, signature = task.question, task.question.signature
    (nearby,) = question.assumptions
    assert isinstance(nearby, Nearby)
    whole = range(len(nearby.word), len(nearby.word) + 1)
    if len(nearby.word) >= _WORTH_AUTOMATA and not has_trained_model(question):
        with suppress(UndecidedError):
            nearest = _nearest_counterexample(question, nearby)
            yield Proved(whole) if nearest is None else question.replay(signature.spell(nearest))
            return
    centre = np.array([signature.places[symbol] for symbol in nearby.word])
    anywhere = replace(question, assumptions=() if nearby.assumption is None else (nearby.assumption,))
    with np.errstate(all="ignore"):
        found = first_passing(refutation(anywhere, len(centre)), _near(centre, nearby.changes, len(signature.names)))
    if found is None:
        compare_models(anywhere, len(centre))
    yield Proved(whole) if found is None else question.replay(spelt(signature, found))


def _near(centre: Array, changes: int, symbols: int) -> Iterator[Array]:
    """The nearest come first."""
    for count in range(changes + 1):
        edits = (
            places + others
            for places in combinations(range(len(centre)), count)
            for others in product(range(symbols - 1), repeat=count)
        )
        while batch := list(islice(edits, 1 + LETTERS_AT_ONCE // len(centre))):
            places, others = np.hsplit(np.array(batch, np.intp), 2)
            words = np.tile(centre, (len(batch), 1))
            np.put_along_axis(words, places, others + (others >= centre[places]), 1)
            yield words


# The nearest counterexample to a string, in one pass that keeps the fewest changes to each state of the automata.


def _nearest_counterexample(question: Question, nearby: Nearby) -> list[str] | None:
    """`nearby` is the question's assumption. Raises `UndecidedError` if a language has no finite automaton."""
    languages = [*question.languages, *([] if nearby.assumption is None else [nearby.assumption])]
    automata = [LazyDfa(language, question.signature) for language in languages]

    @cache
    def moves(state: _State) -> dict[str, _State]:
        rows = [automaton.row(part) for automaton, part in zip(automata, state, strict=True)]
        return dict(zip(question.signature.alphabet or (), zip(*rows, strict=True), strict=True))

    @cache
    def targets(state: _State) -> dict[_State, str]:
        return {target: symbol for symbol, target in moves(state).items()}

    reached: dict[_State, _Changes] = {(LazyDfa.start,) * len(automata): ()}
    for position, own in enumerate(nearby.word):
        ways = [(moves(state)[own], changes) for state, changes in reached.items()]
        for state, changes in reached.items():
            if len(changes) < nearby.changes:
                ways += [(target, (*changes, (position, symbol))) for target, symbol in targets(state).items()]
        reached = dict(sorted(ways, key=lambda way: -len(way[1])))  # the last way to a state stays
    for state, changes in sorted(reached.items(), key=lambda way: len(way[1])):
        answers = [automaton.accepts(part) for automaton, part in zip(automata, state, strict=True)]
        if question.refutation(Exact(), answers):
            changed = dict(changes)
            return [changed.get(position, symbol) for position, symbol in enumerate(nearby.word)]
    return None
