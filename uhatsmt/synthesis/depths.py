"""A lower bound on the depth of any formula that fits some labelled words.

Give each position a type: at depth 0, its letter. One level up, a type also has the types of both neighbours, and the
order in which types first occur from here on, and from here back. These settle `X`, `Y`, `U` and `S` of any sets of
types, and so all the other operators. If two words with different labels start with the same type, then no formula of
that depth tells them apart.
"""

from collections.abc import Iterator, Mapping, Sequence

from uhatsmt.decide.strings.acceptors import Numbering
from uhatsmt.synthesis.samples import Codes

_LONGEST = 32  # letters of a word that is used, as its types take the square of that


def least_depth(labels: Mapping[Codes, bool]) -> int:
    depth, words = 0, [(word, label) for word, label in labels.items() if len(word) <= _LONGEST]
    while True:
        starts = {(types[0], label) for types, label in words}
        doubtful = [(types, label) for types, label in words if (types[0], not label) in starts]
        if not doubtful:
            return depth
        number = Numbering[object]()
        depth, words = depth + 1, [(tuple(map(number, _deeper(types))), label) for types, label in doubtful]


def _deeper(types: Codes) -> Iterator[object]:
    padded = (None, *types, None)
    return zip(padded[:-2], padded[2:], _latest_first(types), _latest_first(types[::-1])[::-1], strict=True)


def _latest_first(types: Sequence[int]) -> list[Codes]:
    orders: list[Codes] = [()]
    for own in types:
        orders.append((own, *(other for other in orders[-1] if other != own)))
    return orders[1:]
