"""Bounds in floats against exact numbers. Each threshold is the exact value at a word of the box, so a bound that is
too low by one rounding would prove something false."""

import random
from fractions import Fraction
from itertools import pairwise, product

import numpy as np
import pytest
from gmpy2 import mpq

from uhatsmt.decide.boxes import enclosure, forms, heads, recording, relaxation, relu_splitting, variables
from uhatsmt.decide.boxes.branching import CaseSearch
from uhatsmt.decide.boxes.gradients import Run
from uhatsmt.decide.boxes.neighbourhood import by_coordinate
from uhatsmt.decide.boxes.recording import Recorder
from uhatsmt.errors import UndecidedError
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import NOUGHT, TRUE, Graph, Program
from uhatsmt.programs.nodes import Head, Letter, Mask, Pick, Tie
from uhatsmt.programs.unroll import columns, evaluate

SCALES = {
    "ordinary": [0],
    "cancelling": [0, 0, 17],
    "huge": [0, 20, 45],
    "overflowing": [0, 0, 0, 0, 90, 200, 400],
    "tiny": [0, -20, -160],
    "denormal": [0, -155, -310, -323, -400],
}


def network(rng, exponents, layers, width=3, dimension=2):
    """A graph, and its output."""

    def number():
        return mpq(rng.randint(-9, 9), rng.choice([3, 7, 10])) * mpq(10) ** rng.choice(exponents)

    def mapped(vector, count):
        rows = [[(x, number()) for x in vector] for _ in range(count)]
        twin, large = graph.linear(rows[0], mpq(1, 3)), number()  # the two large terms cancel
        return [graph.linear([*row, (twin, large), (graph.linear(rows[0]), -large)], number()) for row in rows]

    graph = Graph()
    vector = [graph.add(Letter(k)) for k in range(dimension)]
    for layer in layers:
        values = mapped(vector, width)
        if layer == "relu":
            vector = list(map(graph.relu, values))
        elif layer == "product":
            vector = [graph.product(*pair) for pair in pairwise(values)]
        elif layer == "choice":
            vector = [graph.choice(graph.positive(values[0]), *pair) for pair in pairwise(values)]
        else:
            query, key = tuple(mapped(vector, 2)), tuple(mapped(vector, 2))
            head = graph.add(Head(query, key, TRUE, rng.choice([Mask.NONE, Mask.AFTER]), rng.choice(list(Tie))))
            vector = [graph.add(Pick(head, value, NOUGHT)) for value in values]
    return graph, mapped(vector, 1)[0]


def value_at(graph, output, point, length):
    return columns(Program(graph, TRUE), Exact(), by_coordinate(point, length), length, {output: range(1)})[output][0]


def tape_of(graph, goal, limits, length):
    recorder = Recorder(limits)
    return recorder.tape(evaluate(Program(graph, goal), recorder, by_coordinate(recorder.entries, length), length))


def is_proved(graph, goal, limits, length, patience=6):
    calls = iter(range(patience))

    def judge(shares):
        if next(calls, None) is None:
            raise UndecidedError

    try:
        with np.errstate(all="ignore"):
            return CaseSearch(tape_of(graph, goal, limits, length), judge).counterexample() is None
    except UndecidedError:
        return False


def check_thresholds(scale, count):
    """Returns how often a threshold that is well out of reach was proved to be so."""
    rng, proved = random.Random(scale), 0
    for _ in range(count):
        layers = rng.choices(["relu", "relu", "product", "choice", "head"], k=rng.randint(0, 2))
        graph, output = network(rng, SCALES[scale], layers)
        length, radius = (
            rng.choice([2, 3, 6]) if "head" in layers else 1,
            mpq(rng.choice(["1", "1/30", "1e-12", "1e-30"])),
        )
        limits = [(x - radius, x + radius) for x in (mpq(rng.randint(-9, 9), 7) for _ in range(2 * length))]
        points = [[rng.choice(ends) for ends in limits] for _ in range(10)]
        values = [value_at(graph, output, point, length) for point in points]
        reached = graph.at_least(output, graph.constant(max(values)))
        assert not is_proved(graph, reached, limits, length), "a threshold that a word reaches was proved out of reach"
        beyond = graph.constant(max(values) + 10 * max(map(abs, values)) + 1)
        proved += is_proved(graph, graph.at_least(output, beyond), limits, length)
    return proved


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("scale", SCALES)
def test_no_rounding_proves_a_threshold_that_a_word_reaches(scale):
    assert check_thresholds(scale, 40) >= (0 if scale == "overflowing" else 10)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("room", [1, 150, 400])
def test_it_is_sound_without_room_for_every_variable(room, monkeypatch):
    monkeypatch.setattr(enclosure, "_COEFFICIENTS", room)
    assert check_thresholds("ordinary", 30) >= 10


def test_without_the_rounding_errors_a_wrong_proof_is_caught(monkeypatch):
    for module in (enclosure, forms, heads, recording, relaxation, relu_splitting, variables):
        monkeypatch.setattr(module, "ROUNDING", 0.0)
    with pytest.raises(AssertionError, match="out of reach"):
        check_thresholds("cancelling", 40)


def test_an_underflow_is_covered():
    """The first product is 0 in doubles, and the later ones would bring it back."""
    graph = Graph()
    value = graph.linear([(graph.add(Letter(k)), mpq(1, 10**330)) for k in range(3)])
    for _ in range(4):
        value = graph.scaled(value, mpq(10**90))
    assert not is_proved(graph, graph.greater(value, graph.constant(mpq(1))), [(mpq(1), mpq(2))] * 3, 1)


def test_the_bound_holds_exactly_for_any_multipliers():
    rng = np.random.default_rng(0)
    for _ in range(60):
        known = variables.Variables(2, 99)
        for _ in range(2):
            rows = rng.normal(size=(2, len(known))) * 10.0 ** rng.integers(-9, 9, (2, 1))
            rows[:, 0] *= 0.01
            arguments = forms.Forms(rows, np.zeros(2))
            known.rectified(arguments, arguments.low, arguments.high, np.arange(2))
        relaxed, size = known.relaxation(), 10.0 ** rng.choice([-320, 0, 300])
        objective, multipliers = rng.normal(size=(1, len(known))), rng.normal(size=(1, 4)) * size
        with np.errstate(all="ignore"):
            least = min(
                relaxed.bound(objective, multipliers, relaxed.whole()), relaxed.upper(objective, relaxed.whole())
            )
        for corner in product([-1, 0, 1], repeat=2):
            point = [Fraction(1), *map(Fraction, corner)]
            for row, slope, scale in zip(relaxed.rows, relaxed.slope, relaxed.scale, strict=True):
                h = sum(Fraction(weight) * x for weight, x in zip(row, point, strict=False))
                point.append((max(h, 0) - Fraction(slope) * h) / Fraction(scale) - 1)
            assert max(map(abs, point)) == 1
            assert sum(Fraction(weight) * x for weight, x in zip(objective[0], point, strict=True)) <= Fraction(
                least[0]
            )


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("dimension", [2, 8])
def test_splitting_relus_finds_the_maximum(dimension):
    """Just above the largest value that it finds there is a proof, and at that value there is none."""
    rng, splits = random.Random(dimension), 0
    for _ in range(4):
        graph, output = network(rng, [0], ["relu", "relu"], 7, dimension)
        limits = [(mpq(-2), mpq(2))] * dimension
        best = value_at(graph, output, [mpq(0)] * dimension, 1)
        while True:
            bar = best + abs(best) / 50 + mpq(1, 100)

            def judge(shares, bar=bar, graph=graph, output=output):
                found = value_at(graph, output, [2 * mpq(share) for share in shares], 1)
                return (found,) if found >= bar else None

            tape = tape_of(graph, graph.at_least(output, graph.constant(bar)), limits, 1)
            if (better := (search := CaseSearch(tape, judge)).counterexample()) is None:
                break
            (best,) = better
        splits += search.cases > 1 or search.regions > 2
        samples = np.clip(np.random.default_rng(0).uniform(-2, 2, (dimension, 3000)), -1, 1)
        assert Run(tape, samples).margins.max() < 0
        assert not is_proved(graph, graph.at_least(output, graph.constant(best)), limits, 1)
    assert splits


def test_the_tape_and_its_gradient_agree_with_the_exact_interpreter():
    rng, moved = random.Random(5), 0
    for _ in range(40):
        graph, output = network(rng, [0], rng.choices(["relu", "product", "head"], k=2))
        tape = tape_of(graph, graph.positive(output), [(mpq(-1), mpq(1))] * 6, 3)
        point, step = [mpq(rng.uniform(-1, 1)) for _ in range(6)], mpq(1, 10**20)
        if not isinstance(tape.goal, bool):
            run, value = Run(tape, np.array(point, dtype=float)[:, None]), value_at(graph, output, point, 3)
            nudged = ([x + step * (j == k) for j, x in enumerate(point)] for k in range(6))
            slopes = [float((value_at(graph, output, near, 3) - value) / step) for near in nudged]
            assert run.margins[0] == pytest.approx(float(value), abs=1e-7)
            assert run.gradient(np.zeros(1))[:, 0] == pytest.approx(slopes, abs=1e-7)
            moved += any(slopes)
    assert moved > 20
