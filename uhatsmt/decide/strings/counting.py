"""Counts the paths through the automaton of the counterexamples. Its letters are never listed, so they may be many."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from gmpy2 import mpz

from uhatsmt.decide.findings import Counted, Finding
from uhatsmt.decide.strings.acceptors import Move
from uhatsmt.decide.strings.product import automata_of, side_by_side
from uhatsmt.decide.task import Task


def count_by_automata(task: Task) -> Iterator[Finding]:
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
