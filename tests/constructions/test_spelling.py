"""Transformers whose outputs are symbols, against a direct reading of their text."""

import json
import random
from itertools import product

import pytest

import uhatsmt
from support.model_texts import read
from uhatsmt.formats.matrices.reader import read_matrices
from uhatsmt.formats.matrices.writer import write_matrices
from uhatsmt.formats.model_text.writer import write_model_text

LETTERS = "abc"
COPY = "alphabet a, b; output y = argmax(b: b, a: a)"
DELAY = "alphabet a, b; attend rightmost j < i else zero; output y = argmax(z: 0, a: a[j], b: b[j])"


class Transducer:
    """One head, which looks for the letter with the highest key. A score adds a term for each of the two letters."""

    def __init__(self, rng, marker=None, symbols="abcz"):
        self.marker = marker or rng.choice(["start_marker on", "end_marker on", "end_marker off"])
        self.tie = rng.choice(["leftmost", "rightmost"])
        self.keys, listed = self._table(rng), rng.sample(symbols, rng.randint(2, 3))
        self.scores = {symbol: (self._table(rng), self._table(rng)) for symbol in listed}

    @staticmethod
    def _table(rng):
        return {letter: rng.randint(-1, 1) for letter in LETTERS}

    def model(self):
        def text(table, index):
            return " + ".join(f"({weight})*{letter}[{index}]" for letter, weight in table.items())

        scores = ", ".join(f"{s}: {text(own, 'i')} + {text(other, 'j')}" for s, (own, other) in self.scores.items())
        head = f"attend {self.tie} j maximizing {text(self.keys, 'j')}"
        return read(f"alphabet a, b, c; {self.marker}; {head}; output y = argmax({scores})")

    def __call__(self, word, tie=None):
        row = [None] * (self.marker == "start_marker on") + list(word) + [None] * (self.marker == "end_marker on")
        picked = max(row[:: 1 if (tie or self.tie) == "leftmost" else -1], key=lambda each: self.keys.get(each, 0))
        scores = self.scores
        return [max(scores, key=lambda s: scores[s][0][letter] + scores[s][1].get(picked, 0)) for letter in word]


def words(length):
    return list(product(LETTERS, repeat=length))


def spelling(model, word):
    return [symbol for (symbol,) in uhatsmt.run(model, list(word))]


def stored(model):
    return read_matrices(write_matrices(model), "m.json")


def holds(verdict):
    assert isinstance(verdict, uhatsmt.Holds | uhatsmt.Refuted), verdict
    return isinstance(verdict, uhatsmt.Holds)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("seed", range(20))
def test_runs_files_and_composition(seed):
    rng = random.Random(seed)
    first = Transducer(rng, symbols=LETTERS)
    second = Transducer(rng, first.marker if first.marker == "end_marker off" else "start_marker on")
    model, both = first.model(), uhatsmt.compose(first.model(), second.model())
    for word in (*words(1), *words(2), *rng.sample(words(5), 4)):
        for form in (model, stored(model), read(write_model_text(stored(model)))):
            assert spelling(form, word) == first(word)
        for form in (both, read(write_model_text(stored(both)))):
            assert spelling(form, word) == second(first(word))


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["tokens", "listing", "value tables", "plain encoding"])
@pytest.mark.parametrize("seed", range(6))
def test_questions_at_a_length(seed, strategy):
    rng = random.Random(seed)
    first, second = Transducer(rng), Transducer(rng)
    model, symbol, options = first.model(), rng.choice(list(first.scores)), {"strategy": strategy}
    differing = sum(first(word) != second(word) for word in words(3))
    failing = sum(first(word)[-1] != symbol for word in words(3))
    assert holds(uhatsmt.equivalent(model, second.model(), 3, **options)) == (not differing)
    assert holds(uhatsmt.satisfies(model, f"F(last & y = {symbol})", 3, **options)) == (not failing)
    if strategy in ("tokens", "listing"):
        assert uhatsmt.count(model, second.model(), 3, **options).count == differing
        assert uhatsmt.count(model, f"F(last & y = {symbol})", 3, **options).count == failing
    if strategy in ("tokens", "plain encoding"):
        is_alike = all(first(word, "leftmost") == first(word, "rightmost") for word in words(3))
        assert holds(uhatsmt.ties(model, 3, **options)) == is_alike


@pytest.mark.slow_after(2)
@pytest.mark.parametrize("strategy", [None, "tokens", "listing"])
def test_symbols_are_matched_by_name_and_not_by_place(strategy):
    options = {"strategy": strategy} if strategy else {}
    same = read("alphabet a, b; output y = argmax(_: -1, b: b, a: a)")
    shifted = read("alphabet a, b; output y = argmax(b: a, c: b)")
    assert holds(uhatsmt.equivalent(read(COPY), same, 3, **options))
    assert not holds(uhatsmt.equivalent(read(COPY), shifted, 3, **options))


@pytest.mark.slow
@pytest.mark.certifies
def test_proofs_for_all_lengths_are_certified(tmp_path):
    delay = read(DELAY)
    marked = read(DELAY.replace("attend", "start_marker on; attend").replace("z: 0", "z: 0, _: -1"))
    (program := tmp_path / "delay.rasp").write_text('y = aggregate(select(indices + 1, indices, ==), tokens, "z");')
    assert holds(uhatsmt.satisfies(delay, "y = z & G(a -> wX(y = a))", certify=True))
    assert holds(uhatsmt.equivalent(delay, marked, certify=True))
    assert holds(uhatsmt.equivalent(uhatsmt.compose(read(COPY), delay), delay, certify=True))
    assert holds(uhatsmt.equivalent(marked, program, alphabet=["a", "b"], certify=True))
    assert not holds(uhatsmt.equivalent(read(COPY), program, alphabet=["a", "b"]))


@pytest.mark.slow
def test_robustness():
    sign = read("inputs x; output y = argmax(up: x, down: -x)")
    assert holds(uhatsmt.robust(sign, [[2], [-3]], radius=1))
    assert not holds(uhatsmt.robust(sign, [[2], [-3]], radius="5/2"))
    assert holds(uhatsmt.monotone(sign, "x", 2))
    any_b = read("alphabet a, b; attend j maximizing b[j]; output y = argmax(yes: b[j], no: 1/2)")
    assert holds(uhatsmt.robust(any_b, "abb", changes=1))
    assert not holds(uhatsmt.robust(any_b, "abb", changes=2))


def test_a_trace_shows_the_symbols(cli, tmp_path):
    uhatsmt.save(read(DELAY), path := tmp_path / "delay.uhat")
    assert ["output", "y", "z", "a", "b"] in map(str.split, cli("run", path, "abb", "--trace").out.splitlines())
    assert cli("run", path, "abb", "--json").json["outputs"] == [["z"], ["a"], ["b"]]


def test_the_builder_and_outputs_of_both_sorts():
    net = uhatsmt.Builder(alphabet=["a", "b"])
    a, b = net["a"], net["b"]
    model = net.output({"k": net.count(a.j), "y": net.symbol({"(": a, "!": b}), "m": net.argmax(a, b)})
    text = 'alphabet a, b; k = count j where a[j]; y = argmax("(": a, "!": b); m = argmax(a, b); output k, y, m'
    for form in (model, read(text), read(write_model_text(stored(model)))):
        assert [tuple(letter) for letter in uhatsmt.run(form, "aab")] == [(2, "(", 0), (2, "(", 0), (2, "!", 1)]
    with pytest.raises(uhatsmt.InputError, match="cannot also output symbols"):
        net.predict(a, outputs=[net.symbol({"a": a})])


ARGMAX = [{"kind": "argmax", "coordinates": [1, 2]}, {"kind": "affine", "weights": [[1, 0]]}]


def matrices(layers, symbols, **more):
    keys = {"format": "uhat/1", "dimension": 2, "position": [], "layers": layers, "outputs": ["y"], "symbols": symbols}
    return read_matrices(json.dumps(keys | more), "m.json")


def test_matrices_list_their_symbols_in_the_order_of_the_scores():
    assert spelling(matrices(ARGMAX, {"y": ["up", "down"]}), [[1, 0], [0, 1], [1, 1]]) == ["up", "down", "up"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: matrices(ARGMAX, {"y": ["a", "b", "c"]}), "symbols.y: this output must be the result of an argmax"),
        (lambda: matrices(ARGMAX[1:], {"y": ["a", "b"]}), "must be the result of an argmax"),
        (lambda: matrices(ARGMAX[1:], {"y": []}), "symbols.y"),
        (lambda: matrices([ARGMAX[0], {"kind": "affine", "weights": [[2, 0]]}], {"y": ["a", "b"]}), "an argmax"),
        (lambda: matrices(ARGMAX, {"x": ["a", "b"]}), "unknown key"),
        (lambda: matrices(ARGMAX, {"y": ["a", "b"]}, accept=[1]), "cannot also output symbols"),
        (lambda: read("inputs x; y = argmax(a: x, a: 0)"), "line 2"),
        (lambda: read("inputs x; y = argmax(a: x, 0)"), "line 2: expected a symbol before each score"),
        (lambda: read("inputs x; y = argmax(a: x, b: 0); z = y + 1"), "y is a symbol, so it can only be output"),
        (lambda: read(f"{COPY}; accept y > 0"), "line 3: a model that accepts or predicts cannot also output"),
        (lambda: uhatsmt.Builder("x").symbol({1: 0, 2: 1}), "which is a string"),
        (lambda: uhatsmt.Builder("x").symbol(["a", "b"]), "a score for each symbol"),
        (lambda: (net := uhatsmt.Builder("x")).accept(net.symbol({"a": 0})), "a symbol can only be output"),
        (lambda: uhatsmt.compose(read(DELAY), read(COPY)), "may output z"),
        (lambda: uhatsmt.compose(read(COPY), read(COPY), keep_marker=True), "end marker cannot hold a symbol"),
        (lambda: uhatsmt.compose(read(COPY), read("inputs x; accept x > 0")), "outputs symbols, but"),
        (lambda: uhatsmt.equivalent(read(COPY), read("alphabet a, b; output y = b")), "outputs numbers"),
        (lambda: uhatsmt.satisfies(read(COPY), "G(y + 1 > 0)"), "y is a symbol"),
    ],
)
def test_what_might_not_be_a_symbol_is_refused(make, message):
    with pytest.raises(uhatsmt.InputError) as error:
        make()
    assert message in str(error.value)
