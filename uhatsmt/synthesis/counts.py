"""Comparisons of counts, as further leaves for the search. There are too many to take all, so the words choose."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, permutations, product

import numpy as np

from uhatsmt.synthesis.samples import Codes, Meter, Sample
from uhatsmt.synthesis.terms import TRUE, Counting, Term, Vocabulary, term

_TRIED, _KEPT = 2500, 24
_WORDS = 512
_MARGINS = [("=", 0), (">", 0), (">=", 0), *product(("=", ">", "<="), (1, 2, 3))]
_GREATEST_BOUND, _GREATEST_MODULUS = 12, 6


def telling_counts(vocabulary: Vocabulary, labels: Mapping[Codes, bool]) -> list[Term]:
    """Those that go with the labels most, at the first position or at all."""
    chosen = [
        sorted((word for word in labels if labels[word] == own), key=hash)[: _WORDS // 2] for own in (False, True)
    ]
    sample = Sample({word: labels[word] for words in chosen for word in words}, vocabulary, Meter())
    leaves = list(islice(_comparisons(vocabulary.atoms), _TRIED))
    columns = np.concatenate([sample.column(leaf) for leaf in leaves], axis=2)
    negatives, positives = map(len, chosen)
    scores = np.zeros(len(leaves))
    for verdicts in (sample.apply(operator, columns)[0] for operator in ("F", "G")):
        missed, let_in = sample.errors(verdicts & sample.wanted), sample.errors(verdicts | sample.wanted)
        scores = np.maximum(scores, abs(1 - missed / max(positives, 1) - let_in / max(negatives, 1)))
    # A longer comparison must be clearly better.
    order = np.argsort([leaf.size / 16 for leaf in leaves] - scores, kind="stable")
    return [leaves[place] for place in order[:_KEPT]]


def _comparisons(atoms: Sequence[Term]) -> Iterator[Term]:
    """The simplest first."""
    yield from _of_two(atoms)
    yield from _of_one([*atoms, TRUE])
    yield from _of_one([term("|", *pair) for pair in combinations(atoms, 2) if len(atoms) > 3])
    yield from _of_one(others := [term("!", atom) for atom in atoms if len(atoms) > 2])
    yield from (leaf for pair in zip(atoms, others, strict=False) for leaf in _of_two(pair))
    yield from _of_one(factors := [term("&", left, term("X", right)) for left, right in product(atoms, repeat=2)])
    yield from _of_two(factors)


def _of_one(operands: Sequence[Term]) -> Iterator[Term]:
    for operand in operands:
        for function, modulus in product(("count", "count_past"), range(2, _GREATEST_MODULUS + 1)):
            for remainder in range(modulus):
                yield term("counting", operand, payload=Counting(function, "=", remainder, modulus))
        for relation, bound in product(("=", ">=", "<="), range(1, _GREATEST_BOUND + 1)):
            yield term("counting", operand, payload=Counting("count", relation, bound))


def _of_two(operands: Sequence[Term]) -> Iterator[Term]:
    for (relation, constant), function in product(_MARGINS, ("count", "count_past")):
        pairs = combinations(operands, 2) if (relation, constant) == ("=", 0) else permutations(operands, 2)
        yield from (term("counting", *pair, payload=Counting(function, relation, constant)) for pair in pairs)
