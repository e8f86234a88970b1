"""Equal irrationals need not be `==`, and different ones may print alike. Neither may change an answer."""

import threading

import numpy as np
import pytest
from flint import ctx
from gmpy2 import mpq

import uhatsmt
from uhatsmt.decide.tokens import curves
from uhatsmt.exact import enclosed
from uhatsmt.exact.functions import apply
from uhatsmt.exact.numbers import ONE, ranks
from uhatsmt.exact.precision import working_at
from uhatsmt.formats.constants import constant
from uhatsmt.formats.loading import read_language
from uhatsmt.programs.graph import NOUGHT, TRUE, UNIT
from uhatsmt.programs.nodes import Mask, Tie
from uhatsmt.programs.unroll import Scoring
from uhatsmt.rewriting.encoder import Encoder

PLAIN, DISGUISED = "2^70", "(2^70*sin(2) + 2^70)/(sin(1) + cos(1))^2"  # (sin 1 + cos 1)^2 = 1 + sin 2


def model(*lines):
    return read_language("\n".join(lines), "model.uhat")


def test_equal_numbers_share_a_rank():
    values = [constant(text) for text in (DISGUISED, "2^71", PLAIN, "pi", DISGUISED)]
    assert values[0] != values[2]
    assert ranks(values) == [1, 2, 1, 0, 1]


@pytest.mark.slow_after(3)
@pytest.mark.parametrize("strategy", [(), "decision-diagrams", "listing"])
@pytest.mark.parametrize("tie", ["average", "leftmost", "rightmost"])
def test_a_count_sees_a_hidden_tie(tie, strategy):
    tied = model(
        *("inputs k, v", f"symbol a = {PLAIN}, 1", f"symbol b = {DISGUISED}, 0", "position none", "end_marker off"),
        *(f"attend {tie} j maximizing k[j]", "accept v[j] > sqrt(1/3)"),
    )
    assert uhatsmt.count(tied, lengths=3, strategy=strategy).count == 4


@pytest.mark.parametrize("last", [(PLAIN, DISGUISED), (DISGUISED, PLAIN)])
@pytest.mark.parametrize("heights", [(0, 5), (5, 0)])
def test_a_hull_keeps_the_higher_of_two_points_above_one_place(last, heights):
    head = model("inputs x, y", "end_marker off", "attend j maximizing x[i]*x[j] + y[j]", "h = y[j]", "output h")
    word = [*([k, 0] for k in range(1, 18)), *map(list, zip(last, heights, strict=True))]
    assert list(uhatsmt.run(head, word)) == [(5,)] * 19


@pytest.mark.parametrize("pair", [(PLAIN, DISGUISED), (DISGUISED, PLAIN)])
@pytest.mark.parametrize(("tie", "winner"), [("leftmost", 1), ("rightmost", 19)])
def test_hulls_break_a_hidden_tie_by_position(pair, tie, winner):
    head = model("inputs x, y", "end_marker off", f"attend {tie} j <= i maximizing x[i]*x[j]", "h = y[j]", "output h")
    word = [[x, position] for position, x in enumerate([pair[0], *range(1, 18), pair[1]], 1)]
    assert uhatsmt.run(head, word)[-1] == (winner,)


def test_numbers_that_print_alike_are_not_enclosed_as_one():
    deep = apply("sin", ONE)
    for _ in range(17):
        deep = apply("sin", deep) + apply("cos", deep)
    above = deep + mpq(1, 10**60)
    assert str(deep) == str(above)
    assert enclosed.gelu(above, tanh=False) > enclosed.gelu(deep, tanh=False)


def test_the_bound_on_gelu_does_not_depend_on_the_callers_series(monkeypatch):
    coefficients = curves._gelu_table()
    monkeypatch.setattr(ctx, "cap", 2)
    assert np.array_equal(curves._gelu_table.__wrapped__(), coefficients)
    assert ctx.cap == 2


def test_gelu_waits_while_another_thread_has_set_the_precision():
    thread = threading.Thread(target=enclosed.gelu, args=(ONE, False))
    with working_at(20):
        thread.start()
        thread.join(0.2)
        assert thread.is_alive() and ctx.prec == 20
    thread.join()


@pytest.mark.parametrize("scores", [(PLAIN, DISGUISED), (DISGUISED, PLAIN)])
@pytest.mark.parametrize(("tie", "first_wins"), [("leftmost", True), ("rightmost", False)])
def test_the_encoder_breaks_a_hidden_tie_by_position(scores, tie, first_wins):
    encoder = Encoder()
    query = tuple(encoder.constant(constant(text)) for text in scores)
    scoring = Scoring(range(1), [query], [(UNIT, NOUGHT), (NOUGHT, UNIT)], [TRUE, TRUE], Mask.NONE, Tie(tie))
    picked = encoder._by_priority(scoring)([UNIT, NOUGHT], [NOUGHT])
    assert list(picked) == [UNIT if first_wins else NOUGHT]
