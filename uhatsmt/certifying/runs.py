"""The values of terms on many random words at once, in floating point. They only ever suggest a lemma."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from gmpy2 import mpq

from uhatsmt.certifying.lemmas import generic
from uhatsmt.certifying.valuation import operation
from uhatsmt.checker.columns import (
    Best,
    Call,
    Column,
    Defined,
    I,
    Irrational,
    J,
    Length,
    Letter,
    Power,
    State,
    Symbol,
    System,
)
from uhatsmt.checker.terms import Application, If, Term, linear, subterms
from uhatsmt.invariants.arrays import Array

_NOISE, _MAX_DENOMINATOR = 1e-6, 1000
_SHORT_LENGTHS = (1, 2, 5, 20)


class Runs:
    """A value has three axes: I, J and the word. The first two run from 0 to n + 1, and have one entry if unused."""

    def __init__(self, length: int, words: int = 96) -> None:
        self.length, self.words, self._random = length, words, np.random.default_rng(length)
        places = np.arange(length + 2.0)
        self._values: dict[Term, Array] = {I: places[:, None, None], J: places[None, :, None]}
        self._inputs: dict[str | None, Array] = {}
        self._states: dict[System, list[Array]] = {}

    def along(self, term: Term) -> Array:
        """A row for each I, and a column for each word."""
        with np.errstate(all="ignore"):
            return np.broadcast_to(self._of(term, self._values)[:, 0], (self.length + 2, self.words))

    def _of(self, term: Term, known: dict[Term, Array]) -> Array:
        """`known` has the values that depend on the variables of a recursion."""
        for part in subterms([term], lambda part: () if part in known or part in self._values else part.args):
            if part not in known and part not in self._values:
                given = [known[arg] if arg in known else self._values[arg] for arg in part.args]
                table = self._values if part.free <= {I, J} else known
                table[part] = np.array(self._value(part, given), ndmin=3)
        return known[term] if term in known else self._values[term]

    def _value(self, term: Term, given: list[Array]) -> Array:
        match term:
            case If():
                return np.where(*given)
            case Length():
                return float(self.length)
            case Call("/"):
                return np.nan_to_num(given[0] / given[1], posinf=0, neginf=0)
            case Power():
                return float(term.base) ** given[0]
            case Irrational():
                return float(term.low)
            case Defined() | Letter() | Symbol():
                return self._table(term) if generic(term) is term else self._applied(generic(term), given)
            case Application():
                return 0.0  # the provers know next to nothing of it
        return operation(term, given, float)

    def _applied(self, function: Term, given: list[Array]) -> Array:
        table, arguments = self._of(function, self._values), dict(zip(function.args, given, strict=True))
        places = [
            np.clip(np.nan_to_num(arguments.get(name, 0)), 0, size - 1).astype(int)
            for name, size in zip((I, J), table.shape, strict=False)
        ]
        return table[*places, np.arange(table.shape[2])[None, None]]

    def _table(self, function: Term) -> Array:
        match function:
            case Column():
                return self._of(function.body, self._values)
            case Best():
                return self._winners(function)
            case State():
                if function.system not in self._states:
                    self._states[function.system] = self._recursion(function.system)
                return self._states[function.system][function.index]
            case Symbol():
                return self._inputs.setdefault(None, self._letters(function.count))
        assert isinstance(function, Letter)
        return self._inputs.setdefault(function.name, self._letters(4) - 1)

    def _letters(self, count: int) -> Array:
        """Many languages want runs of one letter, or letters in order, so the words differ in how often they change."""
        letters = self._random.integers(count, size=(self.length + 2, self.words))
        stays = self._random.random(letters.shape) < self._random.random(self.words) - 0.2
        for position in range(1, len(letters)):
            letters[position] = np.where(stays[position], letters[position - 1], letters[position])
        letters[:, ::4].sort(axis=0)
        return letters[:, None].astype(float)

    def _winners(self, search: Best) -> Array:
        among = (search.low <= J) & (search.high >= J) & search.among
        scores = np.where(self._of(among, self._values), self._of(search.score, self._values), -np.inf)
        # If nothing is eligible the winner is anywhere, so what it picks must not seem to follow a law.
        noise = self._random.random((len(scores), self.length + 2, self.words))
        scores = np.where(np.isneginf(scores).all(axis=1, keepdims=True), noise, scores)
        if search.leftmost:
            return scores.argmax(axis=1, keepdims=True).astype(float)
        return self.length + 1.0 - scores[:, ::-1].argmax(axis=1, keepdims=True)

    def _recursion(self, system: System) -> list[Array]:
        rows = [[self._of(start, self._values) for start in system.starts]]
        for position in range(1, self.length + 2):
            known = dict(zip(system.names, rows[-1], strict=True))
            values = [self._of(step, known) for step in system.steps]
            rows.append([value[:, [min(position, value.shape[1] - 1)]] for value in values])
        return [np.concatenate(np.broadcast_arrays(*values), axis=1) for values in zip(*rows, strict=True)]


class Samples:
    """Words of a few short lengths."""

    def __init__(self, has_marker: bool) -> None:
        self._runs, self._has_marker = list(map(Runs, _SHORT_LENGTHS)), has_marker

    def of(self, term: Term, first: int) -> Array:
        """Its values for I from `first` to the last position of each word."""
        return np.concatenate(
            [run.along(term)[first : run.length + 1 + self._has_marker] for run in self._runs]
        ).ravel()

    def fitted(self, wanted: Term, features: Sequence[Term], first: int) -> Term | None:
        """A linear combination of the features that has the wanted values. It uses none that earlier ones add up to."""
        table = np.stack([self.of(term, first) for term in (*features, wanted)], axis=1).astype(float)
        rest, used = table, []
        for k in range(len(features) + 1):
            if (size := np.linalg.norm(rest[:, k])) > _NOISE:
                used.append(k)
                rest = rest - np.outer(rest[:, k], rest[:, k] @ rest) / size**2
        if len(features) in used or not np.isfinite(table).all():
            return None
        weights = np.linalg.lstsq(table[:, used], table[:, -1], rcond=None)[0]
        return linear((features[k], fraction(weight)) for k, weight in zip(used, weights, strict=True))


def fraction(value: float) -> mpq:
    if not np.isfinite(value):
        raise OverflowError
    return mpq(Fraction(value).limit_denominator(_MAX_DENOMINATOR))


def states(reading: int) -> slice:
    """The values of I at which a machine has just read each letter."""
    return slice(2, None) if reading > 0 else slice(1, -1)
