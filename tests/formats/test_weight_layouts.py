"""The ways in which people name and arrange the same network, and what a failed import tells them."""

import json
import re
from itertools import product

import numpy as np
import pytest
from safetensors.numpy import save_file

from support.networks import Network
from uhatsmt import Holds, InputError, Refuted, count, equivalent, import_weights, load, recheck, run, satisfies, save

WORDS = list(product(range(3), repeat=3))


def saved(folder, network, renames=(), dropped=(), **tensors):
    weights = network.weights
    weights["head.bias"] -= np.mean([network.outputs(word) for word in WORDS], 0)  # so that several classes occur
    for old, new in renames:
        weights = {re.sub(old, new, name): tensor for name, tensor in weights.items()}
    options = {name: value for name, value in network.options.items() if name not in dropped}
    save_file(weights | network.samples() | tensors, folder / "m.safetensors", options)
    return folder / "m.safetensors"


def assert_same_classes(model, network):
    classes = [network.outputs(word, np.float64).argmax() for word in WORDS]
    assert len(set(classes)) > 1
    assert [run(model, [f"t{k}" for k in word]) for word in WORDS] == classes


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    "renames",
    [
        [("^embed", "encoder"), ("^head", "decoder")],
        [("^ln_f", "mlp_head.0"), ("^head", "mlp_head.1")],
        [("ln1", "self_attn_layer_norm"), ("ln2", "ff_norm")],
        [("ln1", "input_layernorm"), ("ln2", "attention_output_norm")],
        [(r"mlp\.0", "up_proj"), (r"mlp\.2", "down_proj")],
        [(r"blocks\.(\d)\.(attn|mlp|ln1|ln2)", r"\2s.\1")],
    ],
    ids=str,
)
def test_other_names(tmp_path, renames):
    network = Network(layers=2, norm="before", classes=3, width=6)
    assert_same_classes(import_weights(saved(tmp_path, network, renames)).model, network)


@pytest.mark.parametrize(
    ("name", "mask"),
    [
        ("blocks.0.attn.bias", np.tri(6)[None, None]),
        ("src_mask", np.triu(np.full((6, 6), -np.inf), 1)),
        ("blocks.1.causal_mask", np.tri(6) == 0),
    ],
)
def test_a_buffer_shows_the_causal_mask(tmp_path, name, mask):
    network = Network(layers=2, mask="j<=i", classes=3, seed=3)
    path = saved(tmp_path, network, dropped=["mask"], **{name: mask})
    assert_same_classes(import_weights(path, unchecked=True).model, network)
    with pytest.raises(InputError):
        import_weights(saved(tmp_path, network, **{name: np.eye(6)}))


class EmbeddingNorm(Network):
    def attention(self, x, name):
        x[:] = self.normed(x, "embed_norm", "none")
        return super().attention(x.copy(), name)


class NormOfTheMean(Network):
    def linear(self, x, name, joint="."):
        return super().linear(self.normed(x, "norm", "none") if name == "head" else x, name, joint)


def with_norm(network, name):
    network.weights.update({f"{name}.weight": np.float32([1, 2, -1, 0.5]), f"{name}.bias": np.float32([0, 0.1, 0, 0])})
    return network


def test_a_layer_norm_of_the_embedding(tmp_path):
    network = with_norm(EmbeddingNorm(classes=3), "embed_norm")
    assert_same_classes(import_weights(saved(tmp_path, network)).model, network)


def test_a_layer_norm_of_the_mean(tmp_path):
    network = with_norm(NormOfTheMean(classes=3, read="mean"), "norm")
    with pytest.raises(InputError, match="reproduced with --final-norm mean"):
        import_weights(path := saved(tmp_path, network))
    assert_same_classes(import_weights(path, final_norm="mean").model, network)


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        (lambda y: 1 / (1 + np.exp(-y)), "through sigmoid"),
        (lambda y: np.exp(y) / np.exp(y).sum(1, keepdims=True), "through softmax"),
        (lambda y: y - np.log(np.exp(y).sum(1, keepdims=True)), "through log_softmax"),
        (lambda y: y + 1, "read as follows.*readout: +head, at the last letter.*register_buffer"),
    ],
)
def test_advice_on_other_outputs(tmp_path, change, advice):
    saved(tmp_path, network := Network(classes=3, rows=0))
    with pytest.raises(InputError, match=f"(?s){advice}"):
        import_weights(saved(tmp_path, network, sample_outputs=change(network.samples()["sample_outputs"])))


def test_advice_on_a_layer_that_was_only_copied(tmp_path):
    network = Network()
    copied = {name.replace("blocks.0", "layer"): t for name, t in network.weights.items() if "blocks" in name}
    with pytest.raises(InputError, match="give --ignore layer;"):
        import_weights(path := saved(tmp_path, network, **copied))
    assert import_weights(path, ignore=["layer"]).parts["layers"] == "blocks.0"


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["json", "uhat"])
def test_two_classes_both_accept_and_predict(tmp_path, cli, suffix):
    network = Network(classes=2, seed=2)
    save(import_weights(saved(tmp_path, network)).model, path := tmp_path / f"m.{suffix}")
    (spec := tmp_path / "spec.uhat").write_text("alphabet t0, t1, t2\npredict t1")
    classes = {word: network.outputs(word, np.float64).argmax() for word in WORDS}
    wrong = sum(k != (word[0] == 1) for word, k in classes.items())
    assert len(set(classes.values())) == 2
    assert count(path, "t1", 3).count == count(path, spec, 3).count == count(spec, path, 3).count == wrong
    assert count(path, spec, 3, strategy="listing").count == wrong
    verdict = equivalent(path, spec, lengths=3)
    assert isinstance(verdict, Refuted) and sorted(verdict.witness.answers) == [0, 1]
    assert isinstance(satisfies(path, "answer = accepted", lengths=2), Holds)
    assert run(load(path), ["t1"] * 3) is bool(k := classes[1, 1, 1])
    assert json.loads(cli("run", path, "t1 t1 t1", "--json").out) == {"accepted": k, "answer": str(k), "length": 3}
    with pytest.raises(InputError, match="accepts or rejects, but"):
        equivalent(import_weights(network.save(tmp_path), label=1).model, spec)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("order", [1, -1])
def test_a_certificate_for_a_predicted_verdict(tmp_path, order):
    texts = {"both": "accept x > 1\npredict accepted", "same": "predict argmax(1, x)", "other": "predict argmax(x, 1)"}
    for name, text in texts.items():
        (tmp_path / f"{name}.uhat").write_text(f"inputs x\n{text}")
    both, same, other = (tmp_path / f"{name}.uhat" for name in texts)
    verdict = equivalent(*(both, same)[::order], certificate=(proof := tmp_path / "proof.json"))
    assert isinstance(verdict, Holds) and recheck(proof, equivalent, *(both, same)[::order]).verdict == "holds"
    assert recheck(proof, equivalent, *(both, other)[::order]).verdict != "holds"
    assert isinstance(satisfies(both, "answer = 1 <-> x > 1", certify=True), Holds)
