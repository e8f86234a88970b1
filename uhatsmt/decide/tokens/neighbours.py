"""Lists the strings near a given one. The time grows with their number, and hardly with the depth of a model.

They are run a batch at a time. A long string needs no list if the languages have automata.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, product

import numpy as np

from uhatsmt.decide.findings import Finding, Proved
from uhatsmt.decide.letters import spelt
from uhatsmt.decide.strings.fewest_changes import nearest_counterexample
from uhatsmt.decide.task import Task
from uhatsmt.decide.tokens.balls import Array
from uhatsmt.decide.tokens.batches import first_passing, refutation
from uhatsmt.decide.tokens.checking import compare_models
from uhatsmt.decide.tokens.cubes import LETTERS_AT_ONCE
from uhatsmt.decide.tokens.scope import has_trained_model
from uhatsmt.errors import UndecidedError
from uhatsmt.languages.nearby import Nearby

_WORTH_AUTOMATA = 100  # letters


def list_neighbours(task: Task) -> Iterator[Finding]:
    question, signature = task.question, task.question.signature
    (nearby,) = question.assumptions
    assert isinstance(nearby, Nearby)
    whole = range(len(nearby.word), len(nearby.word) + 1)
    if len(nearby.word) >= _WORTH_AUTOMATA and not has_trained_model(question):
        with suppress(UndecidedError):
            nearest = nearest_counterexample(question, nearby)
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
