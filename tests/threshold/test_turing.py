from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

from support.paths import ENCODINGS
from uhatsmt import threshold
from uhatsmt.errors import InputError
from uhatsmt.threshold.circuits.turing import Action

STORED = Path(__file__).with_name("stored") / "complement.toml"
INCREMENT = threshold.load_machine(ENCODINGS / "lecture" / "increment.toml")


def test_a_stored_file_opens():
    machine = threshold.load_machine(STORED)
    assert machine.run([0, 1, 1]) == threshold.simulate(machine, 3).run([0, 1, 1]) == "100"


def test_the_network_adds_one():
    simulation = threshold.simulate(INCREMENT, 4)
    for number in range(16):
        assert simulation.run(threshold.parse_bits(f"{number:04b}")) == f"{(number + 1) % 16:04b}"


@pytest.mark.slow
def test_random_machines_agree_with_their_networks():
    random = Random(0)
    for _ in range(25):
        states = "abcde"[: random.randint(1, 5)]
        rules = {(q, "$"): Action(random.choice(states), "$", random.choice([0, 1, 1, 1])) for q in states}
        for condition in [(q, s) for q in states for s in "01_" if random.random() < 0.9]:
            rules[condition] = Action(random.choice(states), random.choice("01_"), random.choice([-1, 0, 1, 1]))
        machine = replace(INCREMENT, start="a", rules=rules)
        assert threshold.simulate(machine, random.randrange(5), random.randrange(12)).verify().verdict == "holds"


def test_verification_sees_another_machine():
    simulation = replace(threshold.simulate(INCREMENT, 2), machine=threshold.load_machine(STORED))
    assert simulation.verify().evidence["witness"] == {"bits": "00", "outputs": ["11", "01"]}


def test_depth_is_linear_and_size_quadratic():
    for steps in (4, 8, 16):
        simulation = threshold.simulate(INCREMENT, 3, steps)
        assert simulation.network.depth == 2 * steps + 2
        assert simulation.network.size == simulation.unit.size * steps * (steps + 1) + 2 * steps + 16
    with pytest.raises(InputError, match="too large"):
        threshold.simulate(INCREMENT, 10**9)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("flip $ R", "flip $ L", "rule 1: there is no cell"),
        ("flip $ R", "flip 0 R", "rule 1: .* overwritten"),
        ("end _ S", "end _ up", "rule 4: unknown move"),
        ("flip _ ->", "flip 1 ->", "rule 4: an earlier rule"),
        ("flip _ ->", "flip 2 ->", "rule 4: .* is not STATE"),
        ('start = "flip"', 'start = "flop"', "start: "),
        ("n + 1", "k + 1", "unknown name k"),
        ('"n + 1"', "0x" + "f" * 4000, "too many digits"),
        ("steps", "step", "unknown key"),
        ("]", "", "not valid TOML"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "m.toml").write_text(STORED.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"m.toml: .*{message}"):
        threshold.load_machine(tmp_path / "m.toml")
