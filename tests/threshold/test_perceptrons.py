from collections import Counter
from itertools import product
from random import Random

import pytest

from uhatsmt import threshold
from uhatsmt.errors import InputError, InternalError
from uhatsmt.threshold import Circuit, Gate, Obstruction, Table
from uhatsmt.threshold.perceptrons.orders import Order, search_order
from uhatsmt.threshold.perceptrons.sign_polynomials import SignPolynomial, SymmetricObstruction
from uhatsmt.threshold.perceptrons.single_gate import lightest_gate
from uhatsmt.threshold.statements.cases import all_functions

XOR = Table.of("0110")


def test_there_are_104_threshold_functions_of_three_inputs():
    gates = {table: gate for table in all_functions(3) if isinstance(gate := lightest_gate(table), Gate)}
    assert len(gates) == 104
    for table, gate in gates.items():
        assert Table.of(Circuit.of(3, gate)) == table
        assert max(map(abs, gate.weights)) <= 2


def test_weights_are_recovered_on_many_inputs():
    gate = Gate(tuple(range(12)), (-11, -22, 2, -2, 7, -22, 5, 19, -20, -14, 10, -30), 3)
    assert threshold.perceptron(Circuit.of(12, gate)) == gate


def test_the_checks_reject_wrong_evidence():
    proof = threshold.perceptron(XOR)
    assert proof == Obstruction(1, {0: -1, 1: 1, 2: 1, 3: -1})
    for wrong in (Obstruction(2, proof.rows), Obstruction(1, {}), Obstruction(1, {0: -1, 1: 1})):
        assert not wrong.refutes(XOR)
    assert not proof.refutes(Table.of("0111"))
    assert not SymmetricObstruction(1, [-1, 1, -1]).refutes([0, 1, 0])
    with pytest.raises(InternalError):
        Order(XOR, SignPolynomial({0: -1, 1: 1, 2: 1, 3: -2}), None)
    with pytest.raises(InternalError):
        Order(XOR, SignPolynomial({0: -1, 1: 1, 2: 1}), None)


def test_orders_of_all_functions_of_three_inputs():
    assert Counter(search_order(table).order for table in all_functions(3)) == {0: 2, 1: 102, 2: 150, 3: 2}


@pytest.mark.parametrize("inputs", [4, 5, 7])
def test_the_printed_evidence_checks_by_its_definition(inputs):
    random = Random(inputs)
    table = Table(tuple(random.randrange(2) for _ in range(1 << inputs)))
    data = threshold.order(table).to_json()
    for point, value in zip(table.points(), table.values, strict=True):
        total = sum(int(t["weight"]) for t in data["polynomial"] if all(point[k - 1] for k in t["inputs"]))
        assert (total >= 0) == value
    rows = data["certificate"]["rows"]
    assert rows and all((int(weight) > 0) == table.values[int(row, 2)] for row, weight in rows.items())
    for members in product("01", repeat=inputs):
        if members.count("1") < data["order"]:
            assert not sum(int(w) for row, w in rows.items() if all(map(str.__ge__, row, members)))


def test_parity_has_full_order():
    assert threshold.general_order(Table.by_count(threshold.parity_spectrum(10))).order == 10
    assert threshold.symmetric_order(threshold.parity_spectrum(100)).order == 100


def test_the_smallest_networks_for_parity():
    layered = threshold.smallest_network("01101001")
    assert (layered.shape, layered.excluded) == ((3, 1), ((1,), (2, 1)))
    assert threshold.smallest_network("01101001", shortcuts=True).network.size == 2
    assert threshold.smallest_network("0110", most=2).network is None
    for table in ("1", "10", "1001", "0001011101111110"):
        assert str(Table.of(threshold.smallest_network(table).network)) == table


@pytest.mark.slow_after(14)
@pytest.mark.parametrize("name", threshold.STATEMENTS)
def test_each_statement_on_two_inputs(name):
    false = name.endswith("as-printed") or name == "tanh-kernel"
    assert threshold.verify(name, 2).verdict == ("refuted" if false else "holds")


def test_a_statement_that_does_not_apply_is_not_a_proof():
    with pytest.raises(InputError, match="says nothing"):
        threshold.verify("symmetric-lemma", function="0010")
