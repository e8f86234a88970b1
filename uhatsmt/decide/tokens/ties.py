"""`ties` for a model over tokens, at one length.

A head's rule matters only where different vectors share its best score, which in a trained model is seldom or never.
So the search begins with the model as it is, and changes only the rule of a head that has met such a tie. That misses
no combination of rules: if one agrees with a variant in all the heads that tie there, the two make the same picks, and
otherwise the search also has a variant that agrees with it in one head more.
"""

from collections.abc import Callable, Collection, Iterator

import numpy as np

from uhatsmt.decide.letters import spelt
from uhatsmt.decide.tie_rules import Changes, TieQuestion, against
from uhatsmt.decide.tokens.balls import Array
from uhatsmt.decide.tokens.batches import assuming, differing, first_passing
from uhatsmt.decide.tokens.comparing import Comparison
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.reading import own_answer
from uhatsmt.decide.tokens.running import run
from uhatsmt.decide.tokens.tabulating import Partition
from uhatsmt.languages.word import Word


def tie_by_cubes(question: TieQuestion, length: int) -> Word | None:
    def tied_layers(changes: Changes) -> set[int]:
        return Partition(_variant(question, changes, length), None).tied_layers()

    for changes in _variants(question, tied_layers):
        if (
            word := Comparison(against(question.original, question.variant(changes))).counterexample(length)
        ) is not None:
            return question.with_switches(word, changes)
    return None


def tie_by_listing(question: TieQuestion, length: int) -> Word | None:
    posed, own = question.original, _variant(question, {}, length)
    varying = [number for layers in question.others for number in layers]

    def changing(words: Array) -> Iterator[tuple[Changes, Array]]:
        """Each variant that matters to these words, and where it changes the answer."""

        def tied_layers(changes: Changes) -> list[int]:
            return list(run(_variant(question, changes, length), words).tied.any(0).nonzero()[0].tolist())

        for changes in _variants(question, tied_layers):
            yield changes, differing(own, _variant(question, changes, length), words)

    def seems_to_depend(words: Array) -> Array:
        """It stops at the first variant that changes an answer, so it marks some of the words that depend on a rule."""
        found = run(own, words).tied[:, varying].any(1)
        if found.any():
            found[found] = next((differs for _, differs in changing(words[found]) if differs.any()), False)
        return found

    test = assuming(posed.assumptions, posed.signature, length, seems_to_depend)
    if (word := first_passing(test, own.space.batches())) is None:
        return None
    changes = next(changes for changes, differs in changing(np.array([word])) if differs[0])
    return question.with_switches(spelt(posed.signature, word), changes)


def _variant(question: TieQuestion, changes: Changes, length: int) -> TokenModel:
    return TokenModel(own_answer(question.variant(changes)), question.original.signature, length)


def _variants(question: TieQuestion, tied_layers: Callable[[Changes], Collection[int]]) -> Iterator[Changes]:
    """Those with the fewest changes come first."""
    found: list[Changes] = [{}]
    seen = set[frozenset[object]]()
    for changes in found:
        tied = tied_layers(changes) if question.others else ()
        for layers, rules in question.others.items():
            if layers not in changes and any(number in tied for number in layers):
                for variant in (changes | {layers: rule} for rule in rules):
                    if (key := frozenset(variant.items())) not in seen:
                        seen.add(key)
                        found.append(variant)
                        yield variant
