"""Propositions 11 and 12: a language at one length as a threshold circuit, and a·b > c through a transformer."""

from collections.abc import Sequence

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE
from uhatsmt.formats.loading import LanguageArgument
from uhatsmt.languages.language import Language, Signature
from uhatsmt.languages.transformer import Transformer
from uhatsmt.processes.workers import DEFAULT_MEMORY, DEFAULT_SECONDS, Budget, confined, load_within
from uhatsmt.queries.constraints import at_one_length
from uhatsmt.semialgebraic.constraints.building import build_constraint
from uhatsmt.semialgebraic.rationalizing.constraint import rational_constraint
from uhatsmt.threshold.circuits.circuit import Circuit, check_size
from uhatsmt.threshold.circuits.constraint_circuits import constraint_circuit, estimated_size, forecast_size
from uhatsmt.threshold.circuits.products import after_reduction
from uhatsmt.threshold.circuits.wiring import Wiring


def circuit(
    language: LanguageArgument,
    length: int | str | None,
    bits: int,
    *,
    inputs: Sequence[str] | None = None,
    timeout: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
) -> Circuit:
    """It accepts the words of this length. `Wiring` lays out each entry as a fraction of two numbers of `bits` bits."""
    budget = Budget(timeout, memory)
    return _circuit(*load_within(budget, lambda: at_one_length(language, length, inputs), language), bits, budget)


def product_circuit(bits: int, as_printed: bool = False, budget: Budget | None = None) -> Circuit:
    """Decides a·b > c: the reduction, followed by the circuit of a transformer that accepts when r > s."""
    greater = Transformer(inputs=("r", "s"), position=(), layers=(), accept=(ONE, -ONE))
    return after_reduction(_circuit(greater, Signature(greater.inputs), 1, bits, budget or Budget()), bits, as_printed)


def _circuit(language: Language, signature: Signature, length: int, bits: int, budget: Budget) -> Circuit:
    if signature.alphabet:
        raise InputError(f"{language.source} reads strings, but a circuit's inputs are the bits of rational letters")
    wiring = Wiring(signature.inputs, length, bits)

    def build() -> Circuit:
        if language.only_length is None:
            check_size(forecast_size(language, signature, length, bits))
        constraint = build_constraint(language, signature, length)
        if not constraint.is_rational:
            check_size(estimated_size(constraint, bits))
            constraint = rational_constraint(constraint, wiring.width)  # no value on these wires has a larger size
        return constraint_circuit(constraint, bits)

    return confined(build, budget)
