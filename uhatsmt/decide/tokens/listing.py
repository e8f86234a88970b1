"""The last resort for a cube: runs all its words, a batch at a time. It serves any language."""

from collections.abc import Iterator
from typing import TypeAlias

from uhatsmt.decide.tokens.balls import Array
from uhatsmt.decide.tokens.batches import Test
from uhatsmt.decide.tokens.cubes import Keep, Space

Answers: TypeAlias = Iterator[tuple[Array, Array, Array]]  # parts of cubes, the cube of each, and the answer on each


class Listing:
    values = (False, True)

    def __init__(self, answer: Test, space: Space, keep: Keep) -> None:
        self.answer, self.space, self.keep = answer, space, keep

    def answers(self, cubes: Array, position: int | None = None) -> Answers:
        for words, origins in self.space.words(cubes, self.keep):
            yield self.space.bits[words], origins, self.answer(words).astype(int)
