"""Labelled words packed into bits, so that one operation of NumPy evaluates many formulas on all of them.

An array of columns has three axes: the position, a block of 64 words, and the formula. Bit w says whether the formula
holds at that position of word w, and it is 0 past the word's end. `X` is then a slice, and `U` one pass over the rows.
"""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from uhatsmt.synthesis.terms import FALSE, LAST, TRUE, Counting, Term, Vocabulary, subterms

Codes: TypeAlias = tuple[int, ...]  # a word, by the numbers of its letters
Bits: TypeAlias = NDArray[np.uint64]
Indices: TypeAlias = NDArray[np.intp]

_RELATIONS = {">": operator.gt, ">=": operator.ge, "<=": operator.le, "=": operator.eq}
_CALL = 6000  # what it costs to start an operation, in cells
_NARROW = 128  # cells in a row, below which a few passes over all rows beat a call for each row


@dataclass
class Meter:
    """Counts work, in cells of arrays, so that the result of a search does not depend on the machine or its load."""

    spent: float = 0


class Sample:
    def __init__(self, labels: Mapping[Codes, bool], vocabulary: Vocabulary, meter: Meter) -> None:
        self.words, self.meter = list(labels), meter
        codes = np.full((max(map(len, labels)), -(-len(labels) // 64) * 64), -1, np.int16)
        for place, word in enumerate(labels):
            codes[: len(word), place] = word
        self.inside = _packed(codes >= 0)
        self.wanted = _packed(np.array([[*labels.values(), *[False] * (-len(labels) % 64)]]))[0]
        self._known = {TRUE: self.inside, FALSE: np.zeros_like(self.inside)}
        self._known[LAST] = self.apply("wX", self._known[FALSE])
        for place, atom in enumerate(vocabulary.atoms):
            holds = codes >> place & 1 == 1 if vocabulary.propositional else codes == place
            self._known[atom] = _packed(holds) & self.inside
        meter.spent += 50 * codes.size

    def columns(self, root: Term) -> dict[Term, Bits]:
        """Of each subterm, operands first."""
        found: dict[Term, Bits] = {}
        for part in subterms(root):
            if part in self._known:
                found[part] = self._known[part]
            elif isinstance(part.payload, Counting):
                found[part] = self._known[part] = self._compared(part.payload, [found[p] for p in part.operands])
            else:
                found[part] = self.apply(part.operator, *(found[operand] for operand in part.operands))
        return found

    def column(self, root: Term) -> Bits:
        return self.columns(root)[root]

    def mistakes(self, root: Term) -> list[Codes]:
        """The words that it labels wrongly."""
        wrong = _unpacked(self.column(root)[:1] ^ self.wanted)[0]
        return [self.words[place] for place in np.flatnonzero(wrong)]

    def errors(self, verdicts: Bits) -> Indices:
        """For each formula, from its row for position 1."""
        self.meter.spent += _CALL + 8 * verdicts.size
        return np.asarray(_ones(verdicts ^ self.wanted).sum(axis=0), np.intp)

    def fitting(self, verdicts: Bits) -> Indices:
        return np.flatnonzero((verdicts == self.wanted).all(axis=0))

    def apply(self, name: str, *operands: Bits) -> Bits:
        """An operand with one formula serves for all. A connective may be given the first row alone."""
        result = self._applied(name, operands[0], operands[-1], self.inside[: len(operands[0])])
        self.meter.spent += _CALL + result.size
        return result

    def _applied(self, name: str, first: Bits, last: Bits, inside: Bits) -> Bits:
        match name:
            case "!":
                return first ^ inside
            case "&":
                return first & last
            case "|":
                return first | last
            case "->":
                return (first ^ inside) | last
            case "xor":
                return first ^ last
            case "<->":
                return first ^ inside ^ last
            case "X":
                return np.concatenate([first[1:], np.zeros_like(first[:1])])
            case "Y":
                return np.concatenate([np.zeros_like(first[:1]), first[:-1]]) & inside
            case "U":
                return self._since(first[::-1], last[::-1])[::-1]
            case "S":
                return self._since(first, last)
            case "F" | "O":
                return self._applied("U" if name == "F" else "S", inside, first, inside)
            case "W":
                return self._applied("R", last, first | last, inside)
        dual = {"wX": "X", "Z": "Y", "G": "F", "H": "O", "R": "U"}[name]
        negated = first ^ inside
        return self.apply(dual, negated, negated if last is first else last ^ inside) ^ inside

    def _since(self, hold: Bits, goal: Bits) -> Bits:
        result = np.empty(np.broadcast_shapes(hold.shape, goal.shape), np.uint64)
        result[:] = goal
        if result[0].size > _NARROW:
            for row in range(1, len(result)):
                result[row] |= hold[row] & result[row - 1]
            self.meter.spent += result.size + _CALL * len(result) // 2
            return result
        hold, reach = hold.copy(), 1
        while reach < len(result):
            result[reach:] |= hold[reach:] & result[:-reach]
            hold[reach:] &= hold[:-reach]
            reach *= 2
            self.meter.spent += 2 * result.size + _CALL
        return result

    def _compared(self, counting: Counting, operands: Sequence[Bits]) -> Bits:
        left, *others = (_counts(_unpacked(operand), counting.function) for operand in operands)
        left = left % counting.modulus if counting.modulus else left
        self.meter.spent += 5 * _CALL + 3 * 64 * operands[0].size
        return _packed(_RELATIONS[counting.relation](left, sum(others) + counting.constant)) & self.inside


def _counts(truths: NDArray[np.uint8], function: str) -> NDArray[np.int32]:
    """At each position, or in one row if they are the same at all."""
    if function == "count":
        return np.asarray(truths.sum(axis=0, dtype=np.int32, keepdims=True))
    counts = truths.astype(np.int32)
    for row in range(1, len(counts)):  # on long words, `cumsum` down the rows is several times slower
        counts[row] += counts[row - 1]
    return counts


def _packed(truths: NDArray[np.bool_]) -> Bits:
    return np.packbits(truths, axis=1).view(np.uint64)[:, :, None]


def _unpacked(column: Bits) -> NDArray[np.uint8]:
    return np.unpackbits(np.ascontiguousarray(column[:, :, 0]).view(np.uint8), axis=1)


def _ones(bits: Bits) -> Bits:
    """The number of bits that are set in each cell. NumPy has this only from version 2."""
    pairs, nibbles, octets, every = (np.uint64(0x0101010101010101 * byte) for byte in (0x55, 0x33, 0x0F, 0x01))
    bits = bits - (bits >> np.uint64(1) & pairs)
    bits = (bits & nibbles) + (bits >> np.uint64(2) & nibbles)
    bits = (bits + (bits >> np.uint64(4))) & octets
    return np.asarray(bits * every >> np.uint64(56))


def fingerprints(columns: Bits) -> Bits:
    """A hash for each formula."""
    result = np.zeros(columns.shape[-1], np.uint64)
    for row in columns.reshape(-1, columns.shape[-1]) if columns.size else ():
        result ^= row
        result *= np.uint64(0x9E3779B97F4A7C15)
        result ^= result >> np.uint64(29)
    return result
