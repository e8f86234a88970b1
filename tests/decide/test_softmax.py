"""Softmax, rotary positions and gates: the forward pass in doubles, against exact values and a network in NumPy."""

import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from gmpy2 import mpq
from safetensors.numpy import save_file

import uhatsmt
from support.networks import Network
from support.paths import ROOT
from support.token_models import small_model
from uhatsmt import Holds, InputError, Refuted, UndecidedError, count, equivalent, import_weights, load, save
from uhatsmt.decide.obstacles import with_cause
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.task import Task
from uhatsmt.decide.tokens import bounding, columns, comparing, curves, forward, running, sums
from uhatsmt.decide.tokens.batches import refutation
from uhatsmt.decide.tokens.bounding import Bounding
from uhatsmt.decide.tokens.linearising import Zone, least_leads
from uhatsmt.decide.tokens.model import TokenModel
from uhatsmt.decide.tokens.one_round import OneRound
from uhatsmt.decide.tokens.reading import Asked
from uhatsmt.decide.tokens.running import run
from uhatsmt.evidence.question import Relation
from uhatsmt.exact import enclosed
from uhatsmt.languages.alphabet import Embedding
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.language import signature_of
from uhatsmt.languages.transformer import Affine, Attention, Nonlinearity, Transformer
from uhatsmt.programs.nodes import Function
from uhatsmt.queries.compare import pose
from uhatsmt.queries.describing import describing

TRAINED = ROOT / "encodings/trained"
FUNCTIONS = [function for function in Function if function.is_enclosed]


def random_model(rng):
    """A small model in which some heads are soft or rotary, and any function may follow a layer."""
    model, layers = small_model(rng), []
    for layer in model.layers:
        if isinstance(layer, Attention):
            rotary = (mpq(2, 3),) * (len(layer.query.rows) == 2 and rng.random() < 0.5)
            layer = replace(layer, softmax=rng.choice([None, mpq(1, 2), mpq(1), mpq(30)]), rotary=rotary)
        function = rng.choice(FUNCTIONS)
        coordinates = tuple(rng.sample(range(3), 2 if function is Function.GATE else rng.randint(2, 3)))
        layers += [layer, Nonlinearity(function, coordinates, mpq(1, 100) * function.is_norm)][: rng.randint(1, 2)]
    return replace(model, layers=tuple(layers))


def at_length(model, length, asked=None):
    return TokenModel(asked or Asked(model), signature_of([model]), length)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(("blur", "in_singles"), [(0, False), (1e-5, False), (0, True)])
def test_the_exact_vectors_lie_within_the_bounds(monkeypatch, blur, in_singles):
    """With a blur, the inputs are moved by as much as their bound allows, so that a bound that is too small shows."""
    rng, rounded, checked = random.Random(0), columns.Columns.rounded, 0

    def blurred(middle):
        noise = np.random.default_rng(rng.randrange(99)).normal(size=middle.shape)
        return columns.Columns(middle + blur * noise / np.linalg.norm(noise, axis=0), rounded(middle).distance + blur)

    monkeypatch.setattr(columns.Columns, "rounded", blurred)
    monkeypatch.setattr(forward, "_SHARING", 2)
    words = np.array(list(product(range(2), repeat=4)))
    for _ in range(60):
        model, position = at_length(random_model(rng), 4), rng.randrange(4)
        with np.errstate(all="ignore"):
            found = model.forward.vectors(words, [position], in_singles)
        for row in rng.sample(range(len(words)), 3):
            if np.isfinite(found.distance[row]):
                exact = np.array(list(map(float, model.exactly(words[row].tolist(), [position])[0])))
                assert np.linalg.norm(exact - found.middle[row]) <= found.distance[row]
                checked += found.distance[row] < (0.1 if blur or in_singles else 1e-8)
    assert checked > 100


def test_the_curves_are_as_close_as_they_claim():
    points = np.concatenate([np.random.default_rng(0).uniform(-41, 41, 150), [0, 1 / 2048, 1e-200, 1e9, -1e9]])
    exact = {Function.SILU: enclosed.silu, Function.GELU: lambda x: enclosed.gelu(x, False)}
    for function, exactly in (exact | {Function.GELU_TANH: lambda x: enclosed.gelu(x, True)}).items():
        for x, y in zip(points, curves.activated(function, points), strict=True):
            assert abs(float(exactly(mpq(x)) - mpq(y))) <= curves.CURVE_ERROR * (abs(x) + 1)
        singles = points.astype(np.float32)
        errors = np.abs(curves.activated(function, singles) - curves.activated(function, singles.astype(float)))
        assert (errors <= curves.SINGLE_CURVE_ERROR * (np.abs(points) + 1) / 2).all()
    singles = np.linspace(-40, 40, 100_003, dtype=np.float32)
    assert np.abs(curves.exp(singles.copy()) / np.exp(singles.astype(float)) - 1).max() < curves.SINGLE_EXP_ERROR
    inside = points[np.abs(points) <= curves.EXP_EDGE]
    assert np.abs(curves.exp(inside.copy()) / np.exp(inside) - 1).max() < curves.EXP_ERROR


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    "variety",
    [
        {"layers": 2, "mask": "j<=i", "norm": "before", "activation": "silu"},
        {"layers": 2, "norm": "after", "activation": "leaky_relu", "deep_readout": True},
        {"mask": "j>i", "read": "first", "rows": 0},
        {"class_token": True, "read": "mean", "activation": "gelu"},
        {"layers": 2, "mask": "j<i", "class_token": True, "read": "every"},
    ],
    ids=str,
)
@pytest.mark.parametrize("at_once", [7, 2048])
def test_answers_agree_with_the_network_in_any_order(tmp_path, monkeypatch, variety, at_once):
    monkeypatch.setattr(forward, "COLUMNS_AT_ONCE", at_once)
    monkeypatch.setattr(running, "_WORTH_SINGLES", at_once)
    network = Network(soft=True, classes=3, **variety)
    imported = import_weights(network.save(tmp_path)).model
    model = at_length(imported, 5, Asked(imported, imported.kind, (0,) * (imported.kind is Kind.OUTPUT)))
    words = np.array(list(product(range(3), repeat=5)))
    expected = np.array([np.atleast_1d(network.outputs(word, np.float64).argmax(-1)) for word in words])
    for rows in (np.arange(243), np.arange(27, 162), np.random.default_rng(0).permutation(243)[:20]):
        with np.errstate(all="ignore"):
            found = run(model, words[rows]).answers
        assert np.array_equal(np.array(model.reader.values, int)[found, 0], expected[rows])


@pytest.fixture
def soft(tmp_path):
    """A network that is not causal, its model's file, and a specification that has an end marker."""
    network = Network(soft=True, classes=3, seed=2)
    save(import_weights(network.save(tmp_path)).model, tmp_path / "m.json")
    (tmp_path / "s.uhat").write_text("alphabet t0, t1, t2\nv = t1 + 2*t2\nattend j maximizing v[j]\npredict v[j]")
    return network, str(tmp_path / "m.json"), str(tmp_path / "s.uhat")


@pytest.mark.slow
def test_queries(soft):
    network, model, largest = soft
    classes = {word: network.outputs(word, np.float64).argmax() for word in product(range(3), repeat=3)}
    wrong = sum(k != max(word) for word, k in classes.items())
    assert [count(model, largest, 3, strategy=name).count for name in ("tokens", "listing")] == [wrong] * 2
    assert count(model, "answer = 1", 3, assume="t0").count == sum(k != 1 and not w[0] for w, k in classes.items())
    assert uhatsmt.run(model, ["t2", "t0", "t1"]) == classes[2, 0, 1]
    assert isinstance(equivalent(model, largest, 3), Refuted)
    assert isinstance(uhatsmt.ties(model, 3), Holds)
    assert "softmax" in str(uhatsmt.explain(model, ["t2", "t0"]))


def test_the_hard_copy(soft):
    network, model, largest = soft
    hard = replace(network, soft=False)
    differing = [w for w in product(range(3), repeat=4) if network.outputs(w).argmax() != hard.outputs(w).argmax()]
    assert 0 < count(model, f"{model}:hard", 4).count == len(differing)
    assert equivalent(model, f"{model}:hard", 4).witness.word.symbols == tuple(f"t{k}" for k in differing[0])
    with pytest.raises(InputError, match="has no softmax attention"):
        save(load(largest), model) or load(f"{model}:hard")


@pytest.mark.parametrize("strategy", ["plain encoding", "simplified encoding", "lemmas", "sampling"])
def test_no_other_strategy_takes_softmax_for_something_else(soft, strategy):
    _, model, _ = soft
    assert isinstance(uhatsmt.satisfies(model, "answer < 3", 2, strategy=strategy), uhatsmt.Unknown)


def test_what_cannot_take_softmax_says_so(soft, tmp_path):
    model = load(soft[1])
    with pytest.raises(InputError, match="cannot hold softmax"):
        save(model, tmp_path / "m.uhat")
    with pytest.raises(InputError, match="softmax attention cannot be composed"):
        uhatsmt.compose(model, model)
    with pytest.raises(InputError, match="only hard attention is supported over numbers"):
        replace(model, embedding=None)
    assert "no axioms for softmax" in uhatsmt.satisfies(model, "answer < 3", 2, certify=True).reason
    task = Task(pose(Relation.SATISFIES, [model, "answer < 3"], None, None), range(1, 4), Settings(), endless=True)
    assert "only hard attention is supported for all lengths" in with_cause("timed out", task, has_timed_out=True)


def test_describe_names_softmax_as_the_cause(tmp_path, monkeypatch):
    def timing_out(_job, budget, _progress):
        raise UndecidedError(budget.expiry)

    monkeypatch.setattr(describing, "latest", timing_out)
    with pytest.raises(UndecidedError, match=r"timed out.* is softmax") as caught:
        uhatsmt.describe(import_weights(Network(soft=True, norm="after").save(tmp_path)).model)
    assert "shorter lengths" in caught.value.advice
    with pytest.raises(UndecidedError, match=r"no proof for all lengths: .* is softmax"):
        uhatsmt.describe(import_weights(TRAINED / "llama-max-8", label=1).model)


def test_a_tie_that_enclosures_cannot_settle_is_unknown(tmp_path):
    """The margin is the sum of two shares, less 1."""
    (path := tmp_path / "m.json").write_text(
        '{"format": "uhat/1", "dimension": 2, "alphabet": ["a", "b"], "position": [], "end_marker": false, "layers": ['
        '{"kind": "attention", "softmax": 1, "query": {"weights": [[0, 0]], "bias": [1]}, "key": {"weights": [[1, 0]]},'
        '"output": {"weights": [[0, 0, 1, 0], [0, 0, 0, 1]], "bias": [0, -1]}}], "accept": [1, 1]}'
    )
    assert count(path, 1).count == 0
    with pytest.raises(UndecidedError, match=r"a tie between values of softmax.* cannot be settled"):
        count(path, 2)


def test_the_new_layers_keep_their_meaning_in_files(tmp_path):
    rng = random.Random(1)
    for model in (random_model(rng) for _ in range(25)):
        save(model, tmp_path / "m.json")
        assert load(tmp_path / "m.json") == model
    (path := tmp_path / "m.uhat").write_text("alphabet a, b\npredict gate(silu(a + 1), rms_norm(2, 1, a, 3*a))")
    save(load(path), path)
    assert float(uhatsmt.run(path, "a")) == pytest.approx(2 / (1 + np.exp(-2)) * 3 / 6**0.5)


@pytest.mark.slow
@pytest.mark.parametrize(("soft", "strategy"), [(True, "listing"), (False, "tokens"), (False, "value diagrams")])
def test_accuracy_for_each_token(tmp_path, soft, strategy):
    networks = [Network(read="every", classes=3, soft=soft, seed=seed, width=2, heads=1) for seed in (0, 1)]
    first, second = (import_weights(n.save(tmp_path), unchecked=not soft).model for n in networks)
    ours, theirs = (np.array([n.outputs(w).argmax(1) for w in product(range(3), repeat=3)]) for n in networks)
    found = count(first, second, 3, per_token=True, strategy=strategy)
    assert (found.count, list(found.by_position)) == ((ours != theirs).any(1).sum(), list((ours != theirs).sum(0)))
    assert float(found.token_accuracy) == pytest.approx((ours == theirs).mean())


@pytest.mark.slow
def test_an_answer_to_a_whole_word_is_counted_after_each_prefix():
    found = count("F a", "G a", 3, alphabet="ab", per_token=True)
    assert (found.by_position, found.to_json()["token_accuracy"]) == ((0, 4, 6), "7/12")
    with pytest.raises(InputError, match="at one length"):
        count("F a", "G a", "1..3", alphabet="ab", per_token=True)


ONE_ROUND = [
    {"norm": "before", "activation": "silu", "classes": 3},
    {"norm": "after", "activation": "gelu", "classes": 2, "rows": 0},
    {"class_token": True, "read": "first", "deep_readout": True, "classes": 3, "rows": 7},
    {"mask": "j<i", "heads": 1},
]


@pytest.mark.parametrize("variety", ONE_ROUND, ids=str)
def test_cubes_that_bounds_settle_have_that_answer(tmp_path, monkeypatch, variety):
    monkeypatch.setattr(bounding, "_LISTED", 1)
    imported = import_weights(Network(soft=True, **variety).save(tmp_path)).model
    model, settled = at_length(imported, 6, Asked(imported, imported.kind)), 0
    with np.errstate(all="ignore"):
        parts = list(Bounding(OneRound.of(model), None).parts(model.space.everything()))
    for cubes, _, answers in parts:
        for words, origins in model.space.words(cubes, None) if answers is not None else ():
            assert np.array_equal(run(model, words).answers[:, 0], answers[origins])
            settled += len(words)
    assert settled and sum(model.space.size(cubes) for cubes, _, _ in parts) == 3**6


@pytest.mark.parametrize("name", ["llama-max-8", *map(str, range(len(ONE_ROUND)))])
def test_no_point_of_a_box_has_less_than_the_least_lead(tmp_path, name):
    path = Network(soft=True, **ONE_ROUND[int(name)]).save(tmp_path) if name.isdigit() else TRAINED / name
    imported, rng, boxes = import_weights(path).model, np.random.default_rng(0), 300
    round = OneRound.of(at_length(imported, 3, Asked(imported, imported.kind)))
    zones = {}
    for head in round.heads:
        middle = round.items(head, 0).values.middle[:, rng.integers(6, size=boxes)]
        slopes = rng.normal(size=(len(middle), 1, boxes)) * np.abs(middle).mean() * rng.uniform(0, 0.7, boxes) ** 2
        slopes = slopes * (np.arange(len(round.heads)) == len(zones))[:, None]
        zones[head] = Zone(middle, slopes, 0 * middle, 0 * middle)
    with np.errstate(all="ignore"):
        winners, least, _ = least_leads(round, np.zeros(boxes, int), zones)
    slack = np.inf
    for corner in product([-1, -0.4, 0.4, 1], repeat=len(zones)):
        means = {h: columns.Columns(z.middle + np.dot(corner, z.slopes), np.zeros(boxes)) for h, z in zones.items()}
        scores = round.scores(0, means).middle
        leads = np.where(np.arange(len(scores))[:, None] == winners, np.inf, scores[winners, range(boxes)] - scores)
        slack = np.fmin(slack, leads.min(0) - least)
    assert slack.min() > 0 and np.median(slack) < 1


@pytest.mark.parametrize("seed", range(4))
def test_sums_over_positions_count_as_listing_does(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(sums, "_WORTH_A_BOUND", 0)
    monkeypatch.setattr(sums, "_CELLS_AT_ONCE", 30)
    network = Network(soft=True, heads=1, seed=seed, classes=1 + 2 * (seed % 2), class_token=seed > 1)
    for name in [name for name in network.weights if ".mlp." in name]:
        del network.weights[name]
    save_file(network.weights, path := tmp_path / "m.safetensors", network.options)
    model = import_weights(path, attention="softmax", unchecked=True).model
    (path := tmp_path / "s.uhat").write_text(
        "alphabet t0, t1, t2\nv = t1 + 2*t2\nattend j maximizing v[j]\npredict v[j]"
    )
    question = pose(Relation.EQUIV, [model, path if seed % 2 else "F(t0 & X t1)"], "F t1" if seed > 1 else None, None)
    with np.errstate(all="ignore"):
        wrong = refutation(question, 5)(words := np.array(list(product(range(3), repeat=5))))
        comparison = comparing.Comparison(question)
        assert comparing._Search(comparison, 5).sums() is not None
        reports = list(comparison.counts(5))
        assert list(comparison.counts(5, prefix=(2,)))[-1].at_least == wrong[words[:, 0] == 2].sum()
        assert question.witness(comparison.counterexample(5)) is not None
    assert all(report.at_least <= wrong.sum() <= report.at_most for report in reports)
    assert reports[-1].at_least == reports[-1].at_most > 0


@pytest.mark.slow
def test_chernoffs_bound_is_above_the_losses_and_of_use():
    model = import_weights(TRAINED / "lens-max-64.safetensors").model
    question = pose(Relation.EQUIV, [model, TRAINED / "lens-max-64.uhat"], None, None)
    with np.errstate(all="ignore"):
        search = comparing._Search(comparing.Comparison(question), 4).sums()
        search.symbols = search.symbols[::8]
        found = [(max([0, *(lost for lost, _, _ in case.losses())]), case.bound()) for case in search._cases()]
    assert all(lost <= bound for lost, bound in found) and sum(lost for lost, _ in found) > 0
    assert sum(bound for _, bound in found) < 8 * 64**3 / 1000


@pytest.mark.slow
def test_outputs_are_listed_only_on_the_words_of_an_assumption(tmp_path):
    network = Network(soft=True, read="every", classes=3, rows=0)
    model, ending = import_weights(network.save(tmp_path)).model, "G(i < 29 -> t2)"
    words = [(2,) * 28 + rest for rest in product(range(3), repeat=2)]
    outputs = [network.outputs(word, np.float64).argmax(1) for word in words]
    found = count(model, f"G(last -> y = {outputs[0][-1]})", 30, assume=ending)
    assert (found.count, found.total) == (sum(y[-1] != outputs[0][-1] for y in outputs), 9)


def test_the_checker_refuses_rotary_positions():
    turned = Affine.of([[mpq(1), mpq(0)], [mpq(0), mpq(1)]])
    head = Attention(turned, turned, Affine.of([[mpq(0), mpq(0), mpq(1), mpq(0)]]), rotary=(mpq(1),))
    model = Transformer(("a", "b"), (), (head,), (mpq(1),), embedding=Embedding.one_hot("ab"))
    assert "no axioms for softmax or rotary positions" in equivalent(model, model, 2, certify=True).reason


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("softmax", [None, mpq(5)])
@pytest.mark.parametrize(
    "key", [Affine(((), ()), (mpq(0), mpq(1))), Affine(((), ((0, mpq(1)),)), (mpq(0), mpq(0)))], ids=["bias", "row"]
)
def test_a_rotation_gives_a_score_to_rows_that_would_have_none(key, softmax):
    query, output = Affine(((), ()), (mpq(-1), mpq(0))), Affine((((2, mpq(1)),),), (mpq(-3, 5),))
    head = Attention(query, key, output, softmax=softmax, rotary=(mpq(1),))
    model = Transformer(("a", "b"), (), (head,), (mpq(1),), embedding=Embedding.one_hot("ab"))
    words = np.array(list(product(range(2), repeat=4)))
    accepted = [uhatsmt.run(model, ["ab"[k] for k in word]) for word in words]
    with np.errstate(all="ignore"):
        assert run(at_length(model, 4), words).answers[:, 0].tolist() == accepted
    assert count(model, 4).count == sum(accepted)


def test_a_gate_passes_on_an_error_by_its_largest_coordinate():
    factor, errors = -np.linspace(1, 2, 100)[:, None], np.eye(100)[:, -1:] / 1000
    found = columns._gated(*[columns.Columns(factor, np.full(1, 1 / 1000))] * 2)
    moved = np.linalg.norm((factor - errors) ** 2 - found.middle)
    assert moved <= found.distance[0] < 1.01 * moved


def test_no_activation_is_steeper_than_its_bound():
    points = np.linspace(-12, 12, 24_001)
    for function in (Function.SILU, Function.GELU, Function.GELU_TANH):
        assert np.abs(np.gradient(curves.activated(function, points), points)).max() < curves.SLOPE - 1e-4


def test_classes_with_the_same_weights_need_no_enclosures(tmp_path, monkeypatch):
    network = Network(soft=True, classes=3, seed=2)
    words = np.array(list(product(range(3), repeat=4)))
    winner = np.bincount([network.outputs(word).argmax() for word in words]).argmax()
    for tensor in (tensor for name, tensor in network.weights.items() if name.startswith("head.")):
        tensor[(winner + 1) % 3] = tensor[winner]
    save_file(network.weights, path := tmp_path / "m.safetensors", network.options)
    imported = import_weights(path, attention="softmax", unchecked=True).model
    model = at_length(imported, 4, Asked(imported, imported.kind))
    monkeypatch.delattr(TokenModel, "exactly")
    found = run(model, words).answers[:, 0]
    expected = [uhatsmt.run(imported, [f"t{k}" for k in word]) for word in words[::9]]
    assert [model.reader.values[k][0] for k in found[::9]] == expected
    assert min(winner, (winner + 1) % 3) in expected


@pytest.mark.parametrize("classes", [3, 4, 6])
def test_the_words_of_one_label_need_no_enclosures(tmp_path, monkeypatch, classes):
    network, words = Network(soft=True, classes=classes, seed=2), np.array(list(product(range(3), repeat=4)))
    winners, path = np.array([network.outputs(word, np.float64).argmax() for word in words]), network.save(tmp_path)
    monkeypatch.delattr(TokenModel, "exactly")
    for label in range(classes):
        model = at_length(import_weights(path, label=label, attention="softmax", unchecked=True).model, 4)
        assert np.array_equal(run(model, words).answers[:, 0], winners == label)


def test_a_box_holds_means_whose_terms_underflow():
    """Without `a`, all the weights are near the least double, and the values are so small that each product is 0."""
    query, key = Affine(((),), (mpq(620),)), Affine.of([[mpq(1), mpq(0), mpq(0)]])
    output = Affine.of([[mpq(0)] * 4 + [mpq(9, 10**57), mpq(-7, 10**57)]])
    head = Attention(query, key, output, softmax=mpq(1))
    source = Transformer(tuple("abc"), (), (head,), (mpq(1),), end_marker=False, embedding=Embedding.one_hot("abc"))
    model = at_length(source, 8)
    cubes = model.space.everything() & ~model.space.bits[0]
    with np.errstate(all="ignore"):
        parts = list(Bounding(OneRound.of(model), None).parts(cubes))
    for cubes, _, answers in parts:
        for words, origins in model.space.words(cubes, None) if answers is not None else ():
            assert np.array_equal(np.array([0, 9, -7])[words].sum(1) > 0, answers[origins])
    assert sum(model.space.size(cubes) for cubes, _, _ in parts) == 2**8
