from itertools import product
from random import Random

import pytest

from support.circuits import naive_outputs, random_circuit
from support.paths import ENCODINGS
from uhatsmt import threshold
from uhatsmt.errors import InputError, UndecidedError
from uhatsmt.programs.graph import TRUE, Graph
from uhatsmt.threshold import Circuit, Gate, at_least
from uhatsmt.threshold.circuits import encoding, equivalence


@pytest.mark.parametrize("diagrams", [False, True])
def test_the_encoding_means_the_circuit(diagrams):
    random = Random(1)
    for _ in range(60):
        circuit, graph = random_circuit(random, 4, 8), Graph()
        inputs = encoding.input_variables(graph, 4)
        outputs = encoding.output_truths(graph, circuit, inputs, diagrams)
        for bits in product((0, 1), repeat=4):
            values = Graph().copy(graph, outputs, dict(zip(inputs, map(graph.truth, bits), strict=True)))
            assert tuple(value == TRUE for value in values) == naive_outputs(circuit, bits)


def test_a_wide_circuit_equals_its_majority_form():
    circuit = random_circuit(Random(2), 60, 300, outputs=20)
    finding = threshold.equivalent(circuit, threshold.with_majority_gates(circuit))
    assert finding.to_json() == {"verdict": "holds", "method": "symbolic"}
    with pytest.raises(TypeError):
        bool(finding)


def test_the_solver_finds_the_one_input_in_a_trillion_that_differs():
    pattern = [k % 3 % 2 for k in range(40)]
    needle = Gate(tuple(range(40)), tuple(2 * bit - 1 for bit in pattern), sum(pattern))
    finding = threshold.equivalent(Circuit.of(40, needle), Circuit.of(40, at_least(1, [])))
    assert finding.evidence["witness"] == {"bits": "".join(map(str, pattern)), "outputs": ["1", "0"]}


@pytest.mark.slow
def test_parity_by_counting_and_by_a_chain():
    n = 24
    rungs = [at_least(k, range(n)) for k in range(1, n + 1)]
    counting = Circuit.of(n, *rungs, Gate(tuple(range(n, 2 * n)), (1, -1) * (n // 2), 1))
    gates, last = [], 0
    for wire in range(1, n):
        gates += [at_least(2, [last, wire]), Gate((last, wire, n + len(gates)), (1, 1, -2), 1)]
        last = n + len(gates) - 1
    assert threshold.equivalent(counting, Circuit.of(n, *gates)).verdict == "holds"


def test_shapes_must_match():
    with pytest.raises(InputError, match="inputs: 2 and 3"):
        threshold.equivalent(threshold.build("0110"), threshold.build("01101001"))
    with pytest.raises(InputError, match="takes 2, at 2 for each letter"):
        threshold.recognises(threshold.build("01101001"), "p & q")


@pytest.mark.parametrize("length", [3, 30])
def test_a_circuit_against_a_formula_on_bits(length):
    assert threshold.recognises(Circuit.of(length, at_least(1, range(length))), "F x").verdict == "holds"
    finding = threshold.recognises(Circuit.of(length, at_least(1, range(length))), "F(x & X true) | G x | x[1]")
    assert finding.evidence["witness"]["word"] == [["0"]] * (length - 1) + [["1"]]


def test_a_circuit_against_a_transformer_on_bits():
    assert threshold.recognises(threshold.build("0100"), ENCODINGS / "double.uhat").verdict == "holds"
    assert threshold.recognises(threshold.build("0101"), ENCODINGS / "double.uhat").evidence["witness"]["bits"] == "11"


@pytest.mark.slow
def test_the_solver_reads_fractions_as_the_wiring_does(monkeypatch):
    monkeypatch.setattr(equivalence, "_LANGUAGE_WIRES", 0)
    positive = Circuit.of(21, Gate(tuple(range(11)), (-10, *[1] * 10), 1))
    assert threshold.recognises(positive, "x > 0", bits=10).verdict == "holds"
    finding = threshold.recognises(positive, "x > 0 | x = -601/1001", bits=10)
    assert finding.evidence["witness"]["word"] == [["-601/1001"]]


def test_a_constant_that_the_solver_only_encloses_gives_no_false_witness():
    with pytest.raises(UndecidedError, match="too roughly"):
        threshold.recognises(Circuit.of(20, at_least(1, [])), "x*pi > exp(log(pi) + 2^-200)")
