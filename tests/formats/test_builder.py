import pytest

import uhatsmt
from support.paths import ENCODINGS
from uhatsmt.formats.builder import Builder


def holds(model, other):
    return isinstance(uhatsmt.equivalent(model, other, "1..3"), uhatsmt.Holds)


def test_lemma_13_has_the_matrices_of_its_text_form():
    net = Builder("x")
    x, live = net["x"], net["live"]
    net["bad"] = bad = net.attend(2 * x.i * live.j - x.j, mask="j>i").pick(live)
    model = net.accept(1 - (bad + net.attend(bad.j, mask="j>i").pick(bad)))
    assert model == uhatsmt.load(ENCODINGS / "double.uhat")
    assert model.names[1] == ("bad",)


def test_arithmetic():
    net = Builder("x", "y")
    x, y = net["x"], net["y"]
    margin = net.max(x, -y, 0.1) - net.min(abs(x) / 3, "1/2") + 2 * net.relu(1 - y) - 1
    assert holds(net.accept(margin, strict=False), "max(x, -y, 1/10) - min(abs(x)/3, 1/2) + 2*max(0, 1 - y) >= 1")


def test_a_feed_forward_block_is_one_relu_layer():
    net = Builder("x", "y", position={})
    vector = [net["x"], net["y"]]
    hidden = [net.relu(unit) for unit in net.linear([[1, -1], [-1, 1], [0, 0]], vector, [0, 0, -1])]
    model = net.output(
        [a + b for a, b in zip(vector, net.linear([[1, 1, 1], [0, 0, 0]], hidden), strict=True)], [1, -1]
    )
    assert len(model.layers) == 3
    assert holds(model, "x + abs(x - y) > y")


def test_positions_alphabets_and_rules():
    net = Builder("v", alphabet={"a": [1], "b": ["-sqrt(2)"]}, position={"t": [3, 2, 1], "u": "i"}, end_marker=False)
    mean = net.attend(tie="average").pick(net["v"])
    model = net.accept(mean + net["t"] + net["u"] - 4, read="last")
    assert [uhatsmt.run(model, list(word)) for word in ("ab", "aab")] == [False, True]
    one_hot = Builder(alphabet=["a", "b"])
    assert holds(one_hot.accept(one_hot["b"]), "b")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda net, x: x * x, "two values at i"),
        (lambda net, x: (x.i - x.j) * x.j, "not bilinear"),
        (lambda net, x: abs(x.i - x.j), "not bilinear"),
        (lambda net, x: net.accept(x.j), "only be part of a score"),
        (lambda net, x: net.attend().pick(x.j), "only be part of a score"),
        (lambda net, x: x / x, "divide by a constant"),
        (lambda net, x: x / 0, "division by zero"),
        (lambda net, x: x + Builder("x")["x"], "another builder"),
        (lambda net, x: net.attend(tie="left"), "did you mean leftmost"),
        (lambda net, x: net["lvie"], "did you mean live"),
        (lambda net, x: net.linear([[1, 2]], [x]), "each row needs 1 weights"),
        (lambda net, x: Builder(["x"]), "a name of its own"),
        (lambda net, x: Builder("x", position={"t": "j"}), "position t: 'j'"),
    ],
)
def test_mistakes_are_refused_with_the_reason(mistake, message):
    net = Builder("x")
    with pytest.raises(uhatsmt.InputError, match=message):
        mistake(net, net["x"])
