"""Conditions, searches and the start marker, against a direct reading of the model's text."""

import random
from itertools import product

import pytest

import uhatsmt
from support.model_texts import MASKS, expression, outputs, read
from uhatsmt.formats.matrices.reader import read_matrices
from uhatsmt.formats.matrices.writer import write_matrices
from uhatsmt.formats.model_text.writer import write_model_text


def attention(rng, names, name):
    """The lines that define `name` by one head, and a function that computes its column."""
    mask, tie, source = rng.choice(list(MASKS)), rng.choice(["leftmost", "rightmost"]), rng.choice(names)
    (test, passes), (goal, score) = (expression(rng, names, rng.randint(0, 2), "ij") for _ in range(2))
    has_test, (default, fallback) = rng.random() < 0.6, expression(rng, names, rng.randint(0, 1))
    default = rng.choice([default, default, "self", "zero"])

    def value(columns, i):
        def at(j):
            return lambda name, index: columns[name][i if index == "i" else j]

        seen = [j for j in range(len(columns[source])) if MASKS[mask](j, i) and (not has_test or passes(at(j)) > 0)]
        if not seen:
            return {"self": columns[source][i], "zero": 0}.get(default, fallback(at(i)))
        return columns[source][max(seen[:: 1 if tie == "leftmost" else -1], key=lambda j: score(at(j)))]

    where = f"where {test}" * has_test
    return f"attend {tie} j {mask} {where} maximizing {goal} else {default}; {name} = {source}[j]", value


@pytest.mark.parametrize("seed", range(120))
def test_random_models_mean_what_they_say(seed):
    rng = random.Random(seed)
    marker = rng.choice(["start_marker on", "end_marker on", "end_marker off"])
    letters, embedding = rng.choice(
        [
            ("alphabet a, b, c", {"a": (1, 0), "b": (0, 1), "c": (0, 0)}),
            (
                "inputs a, b; symbol a = 1, 3; symbol b = -1, 0; symbol c = 2, 3",
                {"a": (1, 3), "b": (-1, 0), "c": (2, 3)},
            ),
        ]
    )
    lines, names, rules = [letters, marker, "position t = i % 3"], ["a", "b", "t"], {}
    for name in "uvw":
        if rng.random() < 0.6:
            line, rules[name] = attention(rng, names, name)
        else:
            text, value = expression(rng, names, 2)
            line, rules[name] = f"{name} = {text}", lambda columns, i, value=value: value(lambda x, _: columns[x][i])
        lines.append(line)
        names = [*names, name, name]
    model = read("; ".join([*lines, "output u, v, w; accept w > 0"]))
    if seed % 4 == 0:
        model = read(write_model_text(read_matrices(write_matrices(model), "m.json")))
    first = int(marker != "start_marker on")
    for word in (rng.choices("abc", k=rng.randint(1, 5)) for _ in range(6)):
        rows = [(0, 0)] * (1 - first) + [embedding[s] for s in word] + [(0, 0)] * (marker == "end_marker on")
        columns = dict(zip("ab", zip(*rows, strict=True), strict=True))
        columns["t"] = [(k + first) % 3 for k in range(len(rows))]
        for name, rule in rules.items():
            columns[name] = [rule(columns, i) for i in range(len(rows))]
        expected = [columns[name][1 - first :][: len(word)] for name in "uvw"]
        assert outputs(model, word) == expected, (lines, word)


@pytest.mark.slow_after(5)
@pytest.mark.parametrize(
    ("lines", "formula"),
    [
        ("attend j maximizing a[j] & !b[j]; accept a[j] | c", "F a | c"),
        ("attend j > i where a[j] == a[i] & live[j] else 7; accept b[j] == 7", "!(a & X F a) & !(!a & X F !a)"),
        ("start_marker on; attend rightmost j < i; read last; accept start[j] | a[j]", "last | F(a & X last)"),
        ("start_marker on; attend j > i; read start; accept a[j] & !live", "a"),
        ("start_marker on; position t = i; accept t == 1 & b", "b"),
        (
            "position t = i; position m = n; attend j maximizing -(m[i] - 1 - t[j])^2; accept a[j] & m > 1",
            "F(a & X last)",
        ),
        ("position t = i; attend j maximizing 6*t[j] - t[j]^2; accept b[j] & t[j] == 3", "X X b"),
        ("attend average j where !c[j] & live[j] else 1; accept a[j] >= 1", "G !b"),
        ("v = sqrt(2)*a + pi*b; attend j > i where v[j] > v[i] else zero; accept live[j]", "a & F b | c & F(a | b)"),
    ],
)
def test_meaning(lines, formula):
    model = read(f"alphabet a, b, c; {lines}")
    for word in (word for length in (1, 2, 3, 4) for word in product("abc", repeat=length)):
        assert uhatsmt.run(model, word) == uhatsmt.run(formula, word, alphabet=["a", "b", "c"]), word


def test_a_default_needs_no_bounds():
    model = read("inputs x, y; attend j < i else 2*y; z = x[j]; attend j > i else -3; read end; accept z[j] < x - 2")
    assert uhatsmt.run(model, [[100, 5]])
    assert isinstance(
        uhatsmt.equivalent(read("inputs x; attend j < i else 2*x; accept x[j] > 3"), "x > 1.5", 2), uhatsmt.Holds
    )


def test_a_condition_on_the_symbol_costs_no_relu():
    assert len(read("alphabet a, b, c; v = a + 2*b; accept (v == 1 | c) & !b").layers) == 1
    model = read("alphabet a, b, c; v = a + 2*b + 3*c; attend j < i maximizing v[i] == v[j]; accept a[j] > 0")
    assert [type(layer).__name__ for layer in model.layers] == ["Attention"]


def test_the_new_words_are_still_names():
    names = "inputs where, else, start, xor, start_marker"
    model = read(
        f"{names}; attend j maximizing else - where[j]*start + xor -\n   start_marker else zero; accept else[j] > 0"
    )
    assert model == read(f"{names}; attend j maximizing -('where'[j]*start) else zero; accept 'else'[j] > 0")


def test_the_builder_makes_the_same_model():
    net = uhatsmt.Builder(alphabet=["a", "b"], position={"t": "i"}, start_marker=True)
    a, b, t = net["a"], net["b"], net["t"]
    net["same"] = same = net.attend(mask="j<i", tie="rightmost", where=a.j == a.i, empty=2).pick(b)
    before = net.attend(-((t.i - 2 - t.j) ** 2)).pick(net["start"])
    model = net.accept((same != 2) & ~before | (t == 1), read="last")
    text = (
        "alphabet a, b; start_marker on; position t = i; attend rightmost j < i where a[j] == a[i] else 2; same = b[j]"
    )
    text += "; attend j maximizing -(t[i] - 2 - t[j])^2; read last; accept same != 2 & !start[j] | t == 1"
    answers = [(uhatsmt.run(model, w), uhatsmt.run(read(text), w)) for k in (1, 2, 3) for w in product("ab", repeat=k)]
    assert set(answers) == {(True, True), (False, False)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("inputs x; y = x == 1", "line 2, column 7: a layer cannot compute a condition on a value that is neither"),
        ("alphabet a, b; attend average j; y = a[j] > 1/2", "or an average"),
        ("inputs x; attend j maximizing x[i] == x[j]", "maximize -(q[i] - k[j])^2"),
        ("inputs x; attend j where live[j]; y = x[j]", "must have known bounds"),
        ("inputs x; attend j where live[j] maximizing x[j]", "line 2: with where, the score must have known bounds"),
        ("inputs x; attend j > i else x[j]", "line 2: a value at j can only be part of a score"),
        ("inputs x; attend j maximizing x[j] minimizing x[j]", "expected attend ["),
        ("inputs x; start_marker on; end_marker on", "line 3: a model has a start marker or an end marker"),
        ("inputs x; start_marker on; read end; accept x > 0", "replaces the end marker"),
        ("inputs x; read start; accept x > 0", "there is no start marker"),
    ],
)
def test_what_layers_cannot_compute_is_refused(text, message):
    with pytest.raises(uhatsmt.InputError) as error:
        read(text)
    assert message in str(error.value)
