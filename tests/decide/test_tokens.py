"""The engine for token models, against running every word."""

import math
import random
from functools import reduce
from itertools import permutations, product

import numpy as np
import pytest
from gmpy2 import mpq

from support.networks import Network
from support.token_models import small_model
from uhatsmt import Holds, Refuted, Unknown, count, equivalent, formula, import_weights, load, minimal_dfa, run
from uhatsmt.decide.tokens import balls, comparing, layered_dfa, running, tabulating, trees
from uhatsmt.decide.tokens.balls import Balls, LinearMap
from uhatsmt.decide.tokens.comparing import Comparison
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.reading import Asked
from uhatsmt.decide.tokens.rounds import Application
from uhatsmt.decide.tokens.specification import Specification
from uhatsmt.decide.tokens.vectors import ExactMap
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.exact import enclosed
from uhatsmt.languages.alphabet import Embedding
from uhatsmt.languages.language import signature_of
from uhatsmt.languages.transformer import Affine, Attention, Transformer
from uhatsmt.programs.nodes import Function

FACTOR = formula("F(t0 & X t1)")


def has_factor(word):
    return (0, 1) in zip(word, word[1:], strict=False)  # noqa: RUF007


class Counter(Comparison):
    def count(self, length):
        with np.errstate(all="ignore"):
            return list(self.counts(length))[-1].at_least


def comparison(relation, *languages, assume=()):
    return Counter(Question(relation, languages, tuple(assume), signature_of([*languages, *assume])))


def balanced(folder, length, **variety):
    """A model that accepts about half of the words, and its answer to each word by the network in doubles."""
    network = Network(**variety)
    words = list(product(range(network.tokens), repeat=length))
    outputs = np.array([network.outputs(word, np.float64)[0] for word in words])
    levels = np.unique(outputs.round(6))
    middle = levels[len(levels) // 2 - 1 :][:2].mean()
    network.weights["head.2.bias" if network.deep_readout else "head.bias"][0] -= middle
    model = import_weights(network.save(folder), unchecked=True).model
    return model, dict(zip(words, outputs > middle, strict=True))


VARIETIES = [
    {"heads": 4},
    {"layers": 2},
    {"layers": 2, "mask": "j<=i", "norm": "after"},
    {"layers": 2, "mask": "j>i", "read": "first", "norm": "before", "activation": "gelu"},
    {"layers": 2, "rows": 0, "tie": "rightmost", "norm": "after"},
    {"layers": 2, "rows": 0, "tie": "average", "activation": "gelu_tanh"},
    {"layers": 3, "mask": "j<i"},
    {"layers": 2, "class_token": True, "read": "first"},
    {"layers": 0, "read": "mean"},
    {"layers": 2, "read": "mean", "class_token": True},
    {"read": "mean", "deep_readout": True},
]


@pytest.mark.slow_after(4)
@pytest.mark.parametrize("variety", VARIETIES, ids=str)
def test_counts_agree_with_the_network(tmp_path, variety):
    model, answers = balanced(tmp_path, 5, **variety)
    assert len(set(answers.values())) == 2
    assert comparison(Relation.EMPTY, model).count(5) == sum(answers.values())
    assert comparison(Relation.EQUIV, model, FACTOR).count(5) == sum(a != has_factor(w) for w, a in answers.items())
    assumed = comparison(Relation.SUBSET, model, FACTOR, assume=[formula("F t2")])
    assert assumed.count(5) == sum(a and 2 in w and not has_factor(w) for w, a in answers.items())


def test_two_models(tmp_path):
    first, these = balanced(tmp_path, 5, layers=2)
    second, those = balanced(tmp_path, 5, layers=2, seed=1, norm="after")
    assert comparison(Relation.EQUIV, first, second).count(5) == sum(these[word] != those[word] for word in these)
    assert comparison(Relation.EQUIV, first, first).count(5) == 0


def text_model(folder, text):
    (folder / "spec.uhat").write_text("alphabet t0, t1, t2\nend_marker off\nv = t1 + 2*t2\n" + text)
    return load(folder / "spec.uhat")


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("variety", [{"norm": "after"}, {"layers": 2, "seed": 3}, {"read": "mean"}], ids=str)
def test_classes(tmp_path, variety):
    network = Network(classes=3, **variety)
    model, largest = (
        import_weights(network.save(tmp_path)).model,
        text_model(tmp_path, "attend j maximizing v[j]\npredict v[j]"),
    )
    classes = {word: network.outputs(word, np.float64).argmax() for word in product(range(3), repeat=4)}
    assert len(set(classes.values())) > 1
    found = count(model, largest, 4, strategy="tokens")
    assert (found.count, found.methods) == (sum(k != max(word) for word, k in classes.items()), ("tokens",))
    assert isinstance(equivalent(model, largest), Refuted)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("variety", [{"classes": 3, "class_token": True}, {"layers": 2, "norm": "after"}], ids=str)
def test_outputs(tmp_path, variety):
    first, second = (Network(read="every", mask=mask, **variety) for mask in ("none", "j<=i"))
    models = [import_weights(network.save(tmp_path)).model for network in (first, second)]

    def classes(network, word):
        outputs = network.outputs(word, np.float64)
        return list(outputs.argmax(1) if network.classes > 1 else outputs[:, 0] > 0)

    words = list(product(range(3), repeat=4))
    assert [y for (y,) in run(models[0], ["t2", "t0", "t1", "t1"])] == classes(first, (2, 0, 1, 1))
    assert 0 < count(*models, 4).count == sum(classes(first, word) != classes(second, word) for word in words) < 81
    assert isinstance(equivalent(*models, lengths=4), Refuted)
    assert count(models[0], models[0], 4).count == 0


@pytest.mark.parametrize("states", [0, 1 << 15])
def test_outputs_are_counted_under_an_assumption(tmp_path, monkeypatch, states):
    monkeypatch.setattr(comparing, "_STATES_AT_ONCE", states)
    first, second = (Network(read="every", classes=3, mask=mask) for mask in ("none", "j<=i"))
    models = tuple(import_weights(network.save(tmp_path)).model for network in (first, second))
    words = filter(has_factor, product(range(3), repeat=5))
    differing = [any(first.outputs(w, np.float64).argmax(1) != second.outputs(w, np.float64).argmax(1)) for w in words]
    against = Counter(Question.posed(Relation.EQUIV, models, (FACTOR,), signature_of(models)))
    assert 0 < against.count(5) == sum(differing) < len(differing)


def test_outputs_are_counted_on_long_words(tmp_path):
    table = f"position p = table({', '.join(['0'] * 40)})\n"
    model = text_model(tmp_path, table + "attend j <= i maximizing v[j] + p[j]\ny = v[j]\noutput y")
    assert count(model, text_model(tmp_path, "output v"), 40).count == 3**40 - math.comb(42, 2)  # all but the sorted


@pytest.mark.parametrize("seed", range(12))
def test_classes_of_a_mean(tmp_path, seed):
    """Every other seed has whole weights and no layer, so that classes tie."""
    network = Network(seed, read="mean", classes=3 + seed % 3, layers=seed % 2, rows=6 * (seed % 2))
    if not seed % 2:
        network.weights.update({name: np.round(weights * 2) for name, weights in network.weights.items()})
    words = list(product(range(3), repeat=4))
    network.weights["head.bias"] -= np.mean([network.outputs(word) for word in words], 0).round()
    model = import_weights(network.save(tmp_path), unchecked=True).model
    classes = [network.outputs(word, np.float64).argmax() for word in words]
    for k in range(network.classes):
        question = Question.posed(
            Relation.EQUIV, (model, text_model(tmp_path, f"predict {k}")), (), signature_of([model])
        )
        assert Counter(question).count(4) == len(words) - classes.count(k)


def test_predicted_fractions_are_compared_exactly(tmp_path):
    table = text_model(tmp_path, "position p = table(1/3, 1/3, 1/3 + 10^-30)\nattend j maximizing v[j]\npredict p[j]")
    assert count(table, text_model(tmp_path, "predict 1/3"), 3).count == 5  # the last letter alone is the largest


@pytest.mark.slow
def test_small_tables_and_batches_give_the_same_count(tmp_path, monkeypatch):
    model, answers = balanced(tmp_path, 5, layers=2, tokens=4)
    monkeypatch.setattr(tabulating, "MOST_STATES", 60)
    monkeypatch.setattr(trees, "NODES_AT_ONCE", 2)
    monkeypatch.setattr(layered_dfa, "_WIDE", 1)
    assert comparison(Relation.EQUIV, model, FACTOR).count(5) == sum(a != has_factor(w) for w, a in answers.items())
    monkeypatch.setattr(layered_dfa, "_MANY", 2)
    monkeypatch.setattr(layered_dfa, "_DENSE", 0)
    assert comparison(Relation.EQUIV, model, FACTOR).count(5) == sum(a != has_factor(w) for w, a in answers.items())


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(("tokens", "layers", "length"), [(70, 1, 2), (9, 2, 3)])
def test_large_alphabets(tmp_path, tokens, layers, length):
    model, answers = balanced(tmp_path, length, tokens=tokens, layers=layers)
    assert comparison(Relation.EMPTY, model).count(length) == sum(answers.values())


def test_counts_beyond_doubles_are_exact(tmp_path):
    text = f"alphabet t0, t1, t2\nend_marker off\nposition p = table({', '.join(['0'] * 70)})\n"
    (tmp_path / "m.uhat").write_text(text + "attend j maximizing t0[j] + p[j]\naccept t0[j] > 0")
    assert comparison(Relation.EQUIV, load(tmp_path / "m.uhat"), formula("t0")).count(70) == 2 * 3**69 - 2**70


@pytest.mark.parametrize("seed", range(80))
def test_ties_agree_with_the_interpreter(seed):
    model, length = small_model(random.Random(seed)), 1 + seed % 4
    words = product(range(2), repeat=length)
    wrong = [word for word in words if run(model, [f"t{k}" for k in word]) != has_factor(word)]
    against = comparison(Relation.EQUIV, model, FACTOR)
    assert against.count(length) == len(wrong)
    taken, specified = Specification([Asked(model)], against.question.signature).at_length(length)
    for word in product(range(2), repeat=length) if taken else ():
        state = reduce(lambda state, move: move[0][state, move[1]], zip(specified.steps, word, strict=True), 0)
        assert specified.answers[state] == (has_factor(word) != (word in wrong),)
    found = against.counterexample(length)
    assert tuple(map(int, found.columns[0])) in wrong if wrong else found is None


def test_a_gap_below_doubles_is_settled_exactly(tmp_path):
    text = "alphabet t0, t1\nend_marker off\nposition p = table(1, 1 + 10^-30, 1)\nposition t = i\n"
    (tmp_path / "m.uhat").write_text(
        text + "attend j maximizing p[j]\naccept t1[j] + 10^-30*t0[j] - 1 + p[j] > 10^-30*2"
    )
    assert comparison(Relation.EQUIV, load(tmp_path / "m.uhat"), formula("X t1")).count(3) == 0


def test_balls_hold_the_exact_values():
    rng = np.random.default_rng(0)
    points = [
        tuple(mpq(x) / 3 for x in row) for row in (rng.normal(size=(30, 4)) * 10.0 ** rng.integers(-3, 3, (30, 1)))
    ]
    affine = Affine.of([[mpq(w) / 7 for w in row] for row in rng.normal(size=(4, 4))], [mpq(1, 3)] * 4)
    for blur in (0, 1e-6):
        x = Balls.around(points)
        x = Balls(x.middle + blur * rng.uniform(-0.99, 0.99, x.middle.shape), x.radius + blur)
        cases = [
            (LinearMap.of(affine, 4)(x), ExactMap(affine)),
            (balls.layer_norm(x, 1e-5), lambda v: enclosed.layer_norm(v, mpq(1, 10**5))),
            (balls.activated(Function.GELU, x), lambda v: [enclosed.gelu(c, False) for c in v]),
            (balls.activated(Function.GELU_TANH, x), lambda v: [enclosed.gelu(c, True) for c in v]),
            (balls.activated(Function.SILU, x), lambda v: list(map(enclosed.silu, v))),
            (balls.layer_norm(x, 1e-5, centres=False), lambda v: enclosed.rms_norm(v, mpq(1, 10**5))),
            (balls.product(x, x), lambda v: [c * c for c in v]),
        ]
        for found, exactly in cases:
            assert found.radius.max() < 1e-11 + 1e4 * blur
            for point, middles, radii in zip(points, found.middle, found.radius, strict=True):
                for value, middle, radius in zip(exactly(point), middles, radii, strict=True):
                    assert mpq(middle) - mpq(radius) < value < mpq(middle) + mpq(radius)
            assert_within_distance(found, map(exactly, points))


@pytest.mark.parametrize("seed", range(10))
def test_a_weighted_sum_holds_every_value_of_its_terms(seed):
    rng = random.Random(seed)
    weights, lows = ([mpq(rng.randint(-(10**9), 10**9), rng.randint(1, 999)) for _ in range(5)] for _ in range(2))
    ends = [(low, low + mpq(rng.randint(0, 1), 2**200)) for low in lows]
    lower, upper = enclosed.WeightedSum(weights)([enclosed.Enclosed.between(*pair) for pair in ends]).enclosure()
    assert upper - lower < 2**-150
    assert all(lower <= sum(w * x for w, x in zip(weights, xs, strict=True)) <= upper for xs in product(*ends))


def assert_within_distance(found, vectors):
    for vector, middles, distance in zip(vectors, found.middle, found.distance, strict=True):
        gaps = [value - mpq(middle) for value, middle in zip(vector, middles, strict=True)]
        assert sum(gap * gap for gap in gaps) < mpq(distance) ** 2


@pytest.mark.parametrize("seed", range(20))
def test_the_bound_on_a_spectral_norm_is_close(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=rng.integers(1, 40, 2)) * 10.0 ** rng.integers(-40, 40)
    assert 1 < balls.spectral_bound(matrix) / np.linalg.norm(matrix, 2) < 1.03


@pytest.mark.parametrize("variety", [{}, {"norm": "after"}, {"norm": "before", "activation": "gelu"}], ids=str)
@pytest.mark.parametrize("blur", [0, 1e-9])
def test_the_bounds_hold_through_a_deep_model(tmp_path, monkeypatch, variety, blur):
    """With a blur, the letters start near the edge of their balls, so that the bounds have little to spare."""
    rng, seen = np.random.default_rng(0), []

    def blurred(vectors, around=Balls.around):
        x = around(vectors)
        return Balls(x.middle + blur * rng.choice([-0.99, 0.99], x.middle.shape), x.radius + blur)

    def recorded(application, tables, results=Application.results):
        seen.append((found := results(application, tables))[0])
        return found

    monkeypatch.setattr(Balls, "around", blurred)
    monkeypatch.setattr(Application, "results", recorded)
    model = import_weights(Network(layers=4, read="mean", **variety).save(tmp_path), unchecked=True).model
    with np.errstate(all="ignore"):
        running.run(TokenModel(Asked(model), signature_of([model]), 3), np.array([[0, 1, 2], [2, 2, 0]]))
    for vectors in seen:
        assert_within_distance(vectors.balls, map(vectors.exact, range(len(vectors))))
        assert blur or vectors.balls.radius.max() < 1e-4


def test_the_query_covers_the_table_and_replays_its_witness(tmp_path):
    model, _ = balanced(tmp_path, 4, layers=2, norm="after")
    verdict = equivalent(model, FACTOR)
    assert isinstance(verdict, Refuted) and run(model, verdict.witness.word.symbols) != run(
        FACTOR, verdict.witness.word.symbols, alphabet=model.alphabet
    )
    verdict = equivalent(model, model)
    assert isinstance(verdict, Holds) and verdict.lengths == tuple(range(1, 7))


def test_an_unsettled_tie_is_unknown(tmp_path):
    (tmp_path / "m.uhat").write_text("alphabet t0, t1\nend_marker off\naccept gelu(t0 + 1) - gelu(-t0 - 1) > t0 + 1")
    verdict = equivalent(tmp_path / "m.uhat", "false", lengths=2)
    assert isinstance(verdict, Unknown) and "cannot be settled" in verdict.reason


def test_the_automaton_covers_the_table(tmp_path):
    model, _ = balanced(tmp_path, 4, layers=2, tokens=2, rows=5)
    dfa, residuals = minimal_dfa(model), set()
    for word in (word for length in range(1, 7) for word in product(range(2), repeat=length)):
        state = 0
        for letter in word:
            state = dfa.transitions[state][letter]
        assert (state in dfa.accepting) == (len(word) <= 5 and run(model, [f"t{k}" for k in word]))
        residuals.add(state)
    assert len(residuals | {0}) == dfa.states < 2 * math.comb(5, 2)


@pytest.mark.parametrize(
    "text",
    [
        "position p = table(10^400, 2*10^400, 10^400)\nattend j maximizing p[j]\naccept t1[j] > 0",
        "position p = table(0, 10^200, 0)\nh = relu(10^200*p)\nattend j maximizing h[j]\naccept t1[j] > 0",
        "position p = table(1, sqrt(2), 1)\nattend j maximizing p[j]\naccept sqrt(3)*t1[j] > 1",
    ],
)
def test_huge_and_irrational_weights(tmp_path, text):
    assert comparison(Relation.EQUIV, text_model(tmp_path, text), formula("X t1")).count(3) == 0


def test_a_margin_that_overflows_is_computed_exactly():
    """Two terms overflow, and the other three outweigh them. The bound on the rounding stays finite."""
    letters = Embedding(("t0", "t1"), ((mpq(2**600),) * 5, (mpq(0),) * 5))
    for weights in set(permutations([2, 2, -1, -1, -3])):
        model = Transformer(tuple("abcde"), (), (), tuple(mpq(w << 422) for w in weights), embedding=letters)
        assert comparison(Relation.EMPTY, model).count(1) == 0


def test_a_score_that_overflows_is_computed_exactly():
    letters = Embedding(("t0", "t1"), ((*[mpq(2**600)] * 5, mpq(0)), (*[mpq(0)] * 5, mpq(1))))
    key, output = Affine.of(np.eye(5, 6, dtype=int).astype(object) * mpq(1)), Affine((((11, mpq(1)),),), (mpq(0),))
    for weights in set(permutations([2, 2, -1, -1, -3])):
        head = Attention(Affine(((),) * 5, tuple(mpq(w << 422) for w in weights)), key, output)
        model = Transformer(tuple("abcdef"), (), (head,), (mpq(1),), end_marker=False, embedding=letters)
        with np.errstate(all="ignore"):
            found = running.run(TokenModel(Asked(model), signature_of([model]), 2), np.array([[0, 1], [0, 0]]))
        assert found.answers.tolist() == [[1], [0]]


def test_a_table_that_is_short_only_where_it_is_not_read(tmp_path):
    model = text_model(tmp_path, "position p = table(1)\naccept p + t1 > 1")
    assert isinstance(equivalent(model, "t1", lengths=3, strategy="tokens"), Unknown)


def test_picks_by_a_table_are_those_by_scores(monkeypatch):
    rng, words = random.Random(5), np.array(list(product(range(2), repeat=4)))
    for model in (small_model(rng) for _ in range(60)):
        found = []
        for cost in (0, 10**9):
            monkeypatch.setattr(running, "_TABLE_COST", cost)
            found.append(running.run(TokenModel(Asked(model), signature_of([model]), 4), words))
        assert all(map(np.array_equal, *found))
