import math
import operator

import pytest
from gmpy2 import mpq

from uhatsmt import InputError, UndecidedError, load, run, save
from uhatsmt.exact.enclosed import gelu, layer_norm
from uhatsmt.exact.functions import apply

HEADER = "alphabet a, b\nend_marker off\nposition t = i\n"


def model(tmp_path, text):
    (tmp_path / "m.uhat").write_text(text)
    save(load(tmp_path / "m.uhat"), tmp_path / "m.json")
    return load(tmp_path / "m.json")


@pytest.mark.parametrize("x", [-12, -1, 0.25, 3])
def test_gelu_is_enclosed_tightly(x):
    exact = x * math.erfc(-x / 2**0.5) / 2
    approximate = x / (1 + math.exp(-2 * (2 / math.pi) ** 0.5 * (x + 0.044715 * x**3)))
    for tanh, expected in ((False, exact), (True, approximate)):
        lower, upper = gelu(mpq(x), tanh).enclosure()
        assert float(lower) == pytest.approx(expected, rel=1e-12) and 0 < upper - lower < mpq(1, 10**90)


def test_a_layer_norm_is_exact_where_it_can_be():
    assert layer_norm((mpq(0), mpq(6)), mpq(16)) == [mpq(-3, 5), mpq(3, 5)]
    low, high = layer_norm((mpq(0), mpq(2)), mpq(1))
    lower, upper = (high * high).enclosure()
    assert low < 0 < high and lower < mpq(1, 2) < upper


def test_equal_expressions_tie_exactly(tmp_path):
    text = HEADER + "g = gelu(a + 1)\nattend {} j maximizing g[j]\naccept t[j] > 1\n"
    assert not run(model(tmp_path, text.format("leftmost")), "aba")
    assert run(model(tmp_path, text.format("rightmost")), "aba")


def test_any_other_tie_is_undecided(tmp_path):
    with pytest.raises(UndecidedError, match="cannot be settled"):
        run(model(tmp_path, HEADER + "accept gelu(t) - gelu(-t) > t\n"), "a")


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "lt", "le", "gt", "ge", "eq", "ne"])
def test_an_enclosed_value_meets_every_kind_of_number_in_either_order(name):
    operation, enclosed = getattr(operator, name), gelu(mpq(1), False)
    for other in (2, mpq(-1, 3), apply("sqrt", mpq(2)), -apply("pi"), gelu(mpq(-2), True)):
        for left, right in ((enclosed, other), (other, enclosed)):
            assert float(operation(left, right)) == pytest.approx(float(operation(float(left), float(right))))


@pytest.mark.parametrize("name", ["lt", "le", "gt", "ge"])
def test_a_real_that_equals_an_enclosed_value_is_not_ordered(name):
    real = apply("sqrt", mpq(2))
    enclosed = gelu(real, False) - gelu(-real, False)
    for pair in ((real, enclosed), (enclosed, real)):
        with pytest.raises(UndecidedError, match="cannot be settled"):
            getattr(operator, name)(*pair)
    with pytest.raises(UndecidedError, match="cannot be settled"):
        real / (enclosed - real)


def test_a_head_ranks_enclosed_and_real_scores(tmp_path):
    mixed = model(tmp_path, "alphabet a, b\ng = gelu(a)\nattend j maximizing g[j] + sqrt(2)*b[j]\naccept a[j] > 0\n")
    assert [run(mixed, word) for word in ("ab", "ba", "aa")] == [False, False, True]


@pytest.mark.parametrize("score", ["t[i]*g[j]", "g[i]*t[j] - t[j]", "t[i]*g[j] + 2*g[j]", "t[i]*t[j] + g[j]"])
def test_a_head_ranks_many_enclosed_keys(tmp_path, score):
    text = HEADER + f"g = gelu(t/8 + 2)\nattend j maximizing {score}\nlast = t[j]\nattend j minimizing last[j]\n"
    assert run(model(tmp_path, text + "accept last[j] > 19\n"), "a" * 20)


def test_argmax_gives_a_tie_to_the_first(tmp_path):
    second = model(tmp_path, "inputs x, y, z\nk = argmax(x, y, z)\naccept abs(k - 1) <= 0\n")
    assert [run(second, [letter]) for letter in ([1, 2, 2], [2, 2, 1], [1, 2, 3])] == [True, False, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("inputs x\naccept gelu(x) > 0", "GELU .* not over numbers"),
        ("inputs x\naccept layer_norm(1, 0.1, x, 2*x) > 0", "layer norm .* not over numbers"),
        (HEADER + "accept layer_norm(3, 0.1, a, b) > 0", "expected layer_norm"),
        (HEADER + "accept layer_norm(1, 0, a, b) > 0", "expected layer_norm"),
        (HEADER + "accept gelu(a, b) > 0", "2 arguments"),
        (HEADER + "attend j maximizing gelu(a[j])\naccept a[j] > 0", "give its value a name"),
    ],
)
def test_refusals(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        model(tmp_path, text)
