"""The minimal automaton, by splitting classes of states until no letter tells two in one class apart.

Only the states that lead to one that has changed its class are looked at again, and the largest part of a class keeps
its number. So a state changes class at most log n times, as in Hopcroft's algorithm, and a long cycle is cheap.
"""

from collections import defaultdict

from uhatsmt.decide.strings.acceptors import Acceptor, Move, Tests
from uhatsmt.walks import reached


def minimal(acceptor: Acceptor) -> Acceptor:
    """Of the same non-empty words. The start accepts only where that saves a state."""
    roots, accepting = [*acceptor.roots, acceptor.roots[0]], [*acceptor.accepting, False]
    classes = _classes(Acceptor(acceptor.letters, acceptor.tests, roots, accepting))
    members, tests = {number: state for state, number in enumerate(classes)}, Tests()
    copy, kept = tests.copier(acceptor.tests, classes.__getitem__), [members[k] for k in range(len(members))]
    merged = Acceptor(acceptor.letters, tests, [copy(roots[q]) for q in kept], [accepting[q] for q in kept])
    start = merged.roots[classes[-1]]
    options = [merged.from_state(state) for state, root in enumerate(merged.roots) if root == start]
    return min(options, key=lambda option: (len(option.roots), option.accepting[0]))


def _classes(acceptor: Acceptor) -> list[int]:
    roots, sources = acceptor.roots, _Sources(acceptor)
    classes = list(map(int, acceptor.accepting))  # the new start rejects, so class 0 is not empty
    blocks = [{state for state, own in enumerate(classes) if own == number} for number in range(1 + max(classes))]
    doubtful = set(range(len(roots)))
    while doubtful:
        signature = Tests().copier(acceptor.tests, classes.__getitem__)
        splits: dict[int, dict[int, set[int]]] = {}
        for state in doubtful:
            splits.setdefault(classes[state], {}).setdefault(signature(roots[state]), set()).add(state)
        moved: list[int] = []
        for number, groups in splits.items():
            rest = blocks[number]
            for group in groups.values():
                rest -= group
            *moving, blocks[number] = sorted(filter(None, [*groups.values(), rest]), key=len)
            for group in moving:
                for state in group:
                    classes[state] = len(blocks)
                moved += group
                blocks.append(group)
        # A class of one cannot split.
        doubtful = {state for state in sources.of(moved) if len(blocks[classes[state]]) > 1}
    return classes


class _Sources:
    """Follows the diagrams upwards. The edges are never listed, since they can far outnumber the tests."""

    def __init__(self, acceptor: Acceptor) -> None:
        self._tests_above: dict[Move, list[Move]] = defaultdict(list)
        self._states_with_root: dict[Move, list[int]] = defaultdict(list)
        for index, (_, low, high) in enumerate(acceptor.tests):
            self._tests_above[low].append(~index)
            self._tests_above[high].append(~index)
        for state, root in enumerate(acceptor.roots):
            self._states_with_root[root].append(state)

    def of(self, states: list[int]) -> list[int]:
        """The states with a move to one of these."""
        moves = reached(states, self._tests_above.__getitem__)
        return [state for move in moves for state in self._states_with_root.get(move, ())]
