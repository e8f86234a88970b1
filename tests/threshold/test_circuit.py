from itertools import product
from pathlib import Path
from random import Random

import pytest

from support.circuits import naive_outputs, random_circuit
from uhatsmt import threshold
from uhatsmt.errors import InputError
from uhatsmt.threshold import Circuit, Gate, Table

STORED = Path(__file__).with_name("stored")


def test_a_stored_file_opens():
    circuit = threshold.load_circuit(STORED / "half_adder.json")
    expected = [(0, 0, 1, 0), (0, 1, 1, 0), (0, 1, 1, 1), (1, 0, 1, 1)]
    assert [circuit.evaluate(bits) for bits in product((0, 1), repeat=2)] == expected
    assert (circuit.size, circuit.depth, circuit.connections, circuit.largest_weight) == (3, 2, 6, 1)


@pytest.mark.parametrize("scale", [3, 10**4, 10**17, 10**40])
def test_both_evaluators_follow_the_definition(scale, tmp_path):
    random = Random(scale)
    for _ in range(20):
        circuit = random_circuit(random, 4, 12, scale)
        rows = list(product((0, 1), repeat=4))
        expected = [naive_outputs(circuit, row) for row in rows]
        assert list(map(circuit.evaluate, rows)) == expected
        assert list(map(tuple, threshold.evaluate_all(circuit, rows).tolist())) == expected
    threshold.save_circuit(circuit, tmp_path / "c.json")
    assert threshold.load_circuit(tmp_path / "c.json") == circuit


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("threshold/1", "uhat/1", 'expected "threshold/1"'),
        ('"threshold": 2', '"threshold": 2.5', r"gates\[0\]: threshold: expected an integer"),
        ('"threshold": 2', '"threshold": true', "expected an integer"),
        ('"threshold": 2', '"bias": 2', "unknown key 'bias'"),
        ("[0, 1, 2, 2]", "[0, 1, 2, 3]", r"gates\[1\]: is wire 3"),
        ("[0, 1, 2, 2]", "[0, 1, 2, -1]", r"gates\[1\]: is wire 3"),
        ("[0, 1, 2, 2]", "[0, 1]", "2 inputs but 4 weights"),
        ("[2, 3, 4, 0]", "[5]", "only 5 wires"),
        ("[2, 3, 4, 0]", "[-1]", "only 5 wires"),
        ('"inputs": 2,', '"inputs": 99999999999,', "must be from 0"),
        ("0]}", "0]", "cut off"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, old, new, message):
    (tmp_path / "bad.json").write_text((STORED / "half_adder.json").read_text().replace(old, new))
    with pytest.raises(InputError, match=f"bad.json: .*{message}"):
        threshold.load_circuit(tmp_path / "bad.json")


@pytest.mark.parametrize("scale", [1, 5, 10**12])
def test_the_majority_rewriting_is_equal_and_has_only_those_gates(scale):
    random = Random(scale)
    for _ in range(12):
        circuit = random_circuit(random, 4, 6, scale)
        rewritten = threshold.with_majority_gates(circuit)
        for inputs, weights, bar in rewritten.gates:
            assert (weights, bar) in [((-1,), 0), ((1,) * len(inputs), len(inputs) // 2 + 1)]
        rows = threshold.all_inputs(4)
        assert (threshold.evaluate_all(rewritten, rows) == threshold.evaluate_all(circuit, rows)).all()
        assert scale > 5 or rewritten.depth <= 2 * circuit.depth + 2


def test_a_gate_that_cannot_be_rewritten_within_the_limit_is_refused():
    heavy = Circuit.of(400, Gate(tuple(range(400)), tuple(range(10**5, 10**5 + 400)), 10**7))
    with pytest.raises(InputError, match="too large"):
        threshold.with_majority_gates(heavy)


def test_every_table_on_three_inputs_is_built_through_the_smaller_form():
    for inputs in range(4):
        for values in product((0, 1), repeat=1 << inputs):
            circuit = threshold.build(values)
            assert tuple(naive_outputs(circuit, bits)[0] for bits in product((0, 1), repeat=inputs)) == values
            assert circuit.depth <= 3
            assert len(circuit.gates[-1].inputs) == min(values.count(0), values.count(1))


@pytest.mark.parametrize(("text", "message"), [("011", "power of two"), ("", "power of two"), ("01x0", "character 3")])
def test_a_bad_table_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        Table.of(text)
