"""The position and the length, and their remainders, as registers. A remainder is counted in bits."""

from functools import cached_property

from gmpy2 import mpq

from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.machines.wiring import Wiring
from uhatsmt.programs.nodes import Id

MAX_PERIOD = 512


class Counters:
    """All are counted in the reading direction: the position is i, or n + 1 - i when reading from the right."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring, self.graph = wiring, wiring.graph
        self._bits: dict[int, tuple[list[Id], list[Id]]] = {}

    @cached_property
    def _read(self) -> Id:
        return self.wiring.recurrence(
            -self.wiring.reading, False, "the number of letters read", lambda k: self.graph.linear([(k, ONE)], ONE)
        )

    @cached_property
    def length(self) -> Id:
        graph, wiring = self.graph, self.wiring
        unread = wiring.recurrence(
            wiring.reading, False, "the number of letters to read", lambda k: graph.linear([(k, ONE)], ONE)
        )
        wiring.constraints.append(graph.at_least(unread, graph.constant(ONE)))
        return graph.linear([(self._read, ONE), (unread, ONE)], -ONE)

    @cached_property
    def index(self) -> Id:
        if self.wiring.reading > 0:
            return self._read
        return self.graph.linear([(self.length, ONE), (self._read, -ONE)], ONE)

    def remainder(self, a: mpq, b: mpq, c: mpq, modulus: mpq) -> Id | None:
        """(a*i + b*n + c) % modulus, for a positive modulus; None if its period is too long."""
        graph = self.graph
        if self.wiring.reading < 0:
            a, b, c = -a, a + b, a + c
        if max((a / modulus).denominator, (b / modulus).denominator) > MAX_PERIOD:
            return None
        total = graph.total([self._periodic(a, c, modulus, whole=False), self._periodic(b, ZERO, modulus, whole=True)])
        return graph.linear([(total, ONE), (graph.indicator(graph.at_least(total, graph.constant(modulus))), -modulus)])

    def _periodic(self, slope: mpq, offset: mpq, modulus: mpq, whole: bool) -> Id:
        """(slope*k + offset) % modulus, where k counts the letters read, or with `whole` all of them."""
        period = int((slope / modulus).denominator)
        bits = self._counter(period)[whole]
        return self.graph.from_cases([((slope * k + offset) % modulus, self._is(bits, k)) for k in range(period)])

    def _is(self, bits: list[Id], value: int) -> Id:
        graph = self.graph
        return graph.conjunction([bit if value >> k & 1 else graph.negation(bit) for k, bit in enumerate(bits)])

    def _counter(self, period: int) -> tuple[list[Id], list[Id]]:
        if period not in self._bits:
            graph, wiring, places = self.graph, self.wiring, range((period - 1).bit_length())
            before = [
                wiring.open(-wiring.reading, True, f"bit {k} of the letters read, modulo {period}") for k in places
            ]
            goes_on = graph.negation(self._is(before, period - 1))
            now = [
                wiring.close(bit, graph.conjunction([goes_on, graph.differ(bit, graph.conjunction(before[:k]))]))
                for k, bit in enumerate(before)
            ]
            whole = [wiring.at_end(now[k], wiring.reading, f"bit {k} of n % {period}") for k in places]
            self._bits[period] = now, whole
        return self._bits[period]
