from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from support.networks import Network
from uhatsmt import InputError, import_weights, load, run, save

VARIETIES = [
    {},
    {"tokens": 4},  # a square table
    {"tokens": 0, "layers": 2, "mask": "j<=i"},
    {"read": "mean", "scale": "sqrt", "width": 6},
    {"read": "mean", "layers": 0, "deep_readout": True},
    {"read": "first", "class_token": True},
    {"read": "first", "class_token": True, "rows": 0, "tokens": 0, "scale": "sqrt"},
    {"read": "last", "class_token": True, "class_position": "none", "mask": "j<i"},
    {"rows": 0, "tie": "average", "heads": 1, "deep_readout": True},
    {"norm": "after", "layers": 2},
    {"norm": "after", "rows": 0, "tie": "average", "activation": "gelu_tanh"},
    {"norm": "before", "activation": "gelu", "deep_readout": True, "read": "mean"},
]


def padded(network, long, short):
    filled = np.full_like(long[: len(short)], -1 if network.tokens else np.nan)
    filled[:, : short.shape[1]] = short
    outputs = [network.outputs(word) for word in (*long, *short)]
    return {"sample_inputs": np.concatenate([long, filled]), "sample_outputs": np.array(outputs)}


@pytest.mark.slow_after(4)
@pytest.mark.parametrize("variety", VARIETIES, ids=str)
def test_the_exact_model_has_the_networks_outputs(tmp_path, variety):
    network = Network(**variety)
    words, bias = network.words(12, 4), network.weights["head.2.bias" if network.deep_readout else "head.bias"]
    outputs = np.array([network.outputs(word)[0] for word in words])
    bias -= (middle := (outputs.min() + outputs.max()) / 2)
    imported = import_weights(network.save(tmp_path, **padded(network, network.words(), network.words(length=1))))
    assert imported.parts["samples"].startswith("all 48 reproduced")
    spelt = [[f"t{token}" for token in word] if network.tokens else word.tolist() for word in words]
    for path in (tmp_path / "m.json", tmp_path / "m.uhat"):
        save(imported.model, path)
        model = load(path)
        assert [run(model, word) for word in spelt] == list(outputs > middle)


@pytest.mark.parametrize(
    ("code", "stated", "advice"),
    [
        ({"read": "mean"}, {"read": "last"}, "--read mean"),
        ({"scale": "sqrt", "mask": "j<=i", "layers": 2}, {"scale": 1, "mask": "none"}, "--mask 'j<=i' --scale sqrt"),
        ({"heads": 1}, {"heads": 2}, "--heads 1"),
        ({"activation": "gelu"}, {"activation": "relu"}, "--activation gelu"),
    ],
)
def test_other_code_is_noticed(tmp_path, code, stated, advice):
    with pytest.raises(InputError, match=rf"(?s)not reproduced.*word: +t\d.*yours.*imported.*{advice}"):
        import_weights(Network(**code).save(tmp_path), **stated)


def test_the_first_word_that_differs_is_shown_and_nothing_is_written(tmp_path, cli):
    network = Network()
    outputs = network.samples()["sample_outputs"]
    outputs[[7, 20]] *= 1.001
    result = cli("import", network.save(tmp_path, sample_outputs=outputs), "-o", tmp_path / "m.json")
    assert result.status == 2 and not (tmp_path / "m.json").exists()
    assert "2 of the 24" in result.err and " ".join(f"t{k}" for k in network.words()[7]) in result.err


def test_samples_that_fit_another_model_are_too_weak(tmp_path):
    network = Network()
    with pytest.raises(InputError, match="too weak"):
        import_weights(network.save(tmp_path, network.words(length=1)))


def test_many_long_samples_that_leave_a_stated_choice_open_are_too_weak(tmp_path):
    network = Network(read="first", class_token=True, rows=0, tokens=0, scale="sqrt")
    with pytest.raises(InputError, match="also reproduced with --mask 'j>i'"):
        import_weights(network.save(tmp_path))


def test_samples_whose_ends_are_alike_do_not_show_which_is_read(tmp_path):
    network = Network(rows=0, read="first")
    words = network.words(32, 8)
    words[:, -1] = words[:, 0]
    with pytest.raises(InputError, match="also reproduced with --read first"):
        import_weights(network.save(tmp_path, words), read="last")


def test_tokens_that_no_sample_has(tmp_path):
    network = Network(tokens=5)
    words = network.words()
    for token in (0, 2, 4):
        with pytest.raises(InputError, match=f"no word has t{token}.*padding"):
            import_weights(network.save(tmp_path, np.where(words == token, 1, words)))
    few = np.where((words == 1) | (words == 2), words + 2, words)
    assert import_weights(network.save(tmp_path, few)).parts["samples"].endswith("has t1, t2")


class RmsNetwork(Network):
    def normed(self, x, name, place):
        if self.norm != place:
            return x
        x = x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]


def test_rms_norm_is_not_taken_for_layer_norm(tmp_path):
    network = RmsNetwork(norm="before")
    with pytest.raises(InputError, match="They are reproduced with --norm-kind rms"):
        import_weights(network.save(tmp_path))
    # Where the vectors are nearly centred, the difference is lost in the rounding of half precision.
    for name, tensor in network.weights.items():
        if name.startswith(("embed", "pos", "blocks.0.attn.out_proj", "blocks.0.mlp.2")):
            tensor -= 0.998 * tensor.mean(0 if name.startswith("blocks") else 1, keepdims=True)
    outputs = network.samples()["sample_outputs"].astype(np.float16)
    with pytest.raises(InputError, match="also reproduced with --norm-kind rms"):
        import_weights(network.save(tmp_path, sample_outputs=outputs))


@pytest.mark.parametrize("classes", [1, 3])
def test_a_cause_is_named_only_if_it_explains_every_sample(tmp_path, classes):
    network = Network(classes=classes)
    raw = network.samples()["sample_outputs"]
    outputs = raw - np.logaddexp.reduce(raw, 1, keepdims=True)

    def blames_log_softmax():
        with pytest.raises(InputError, match="not reproduced") as caught:
            import_weights(network.save(tmp_path, sample_outputs=outputs))
        return "log_softmax" in str(caught.value)

    assert blames_log_softmax() == (classes > 1)
    outputs[-1] -= 1
    assert not blames_log_softmax()


def test_a_vocabulary_is_ordered_by_its_numbers(tmp_path):
    path = Network().save(tmp_path)
    for vocabulary in ({"b": 1, "c": 2, "a": 0}, {2: "c", 0: "a", 1: "b"}):
        assert import_weights(path, alphabet=vocabulary).model.alphabet == ("a", "b", "c")
    for vocabulary in ({"a": 1, "b": 2, "c": 3}, {"a": 0, "b": 0, "c": 2}, set("abc"), {"b": 1, "c": 2, "a": 0}.keys()):
        with pytest.raises(InputError, match="number"):
            import_weights(path, alphabet=vocabulary)


def test_a_near_tie_may_go_either_way_but_a_clear_winner_may_not(tmp_path):
    def imported(gap):
        network = Network(heads=1, rows=0, seed=1)
        table, maps = network.weights["embed.weight"], network.weights["blocks.0.attn.in_proj_weight"]
        maps[4:8, 1:] = 0  # the keys read the first coordinate alone
        table[:, 0] = 1, 1 + gap, -3
        swapped = replace(network)
        swapped.weights.update(network.weights, **{"embed.weight": table.copy()})
        swapped.weights["embed.weight"][:2, 0] = 1 + gap, 1
        samples = network.samples()
        others = swapped.samples()["sample_outputs"]
        turned = np.abs(others - samples["sample_outputs"]).argmax()
        assert abs(others[turned] - samples["sample_outputs"][turned]) > 0.01
        samples["sample_outputs"][turned] = others[turned]
        return import_weights(network.save(tmp_path, **samples))

    assert "1 of them only if rounding turns a near tie" in imported(2**-23).parts["samples"]
    with pytest.raises(InputError, match="1 of the 24"):
        imported(2**-10)


def test_padded_samples_in_a_file_of_their_own(tmp_path):
    network = Network()
    words = network.words()
    words[:8, 2:] = -1
    np.savez(tmp_path / "s.npz", sample_inputs=words, sample_outputs=[network.outputs(w[w >= 0]) for w in words])
    save_file(network.weights, tmp_path / "m.safetensors", network.options)
    assert "2 to 5 letters" in import_weights(tmp_path / "m.safetensors", samples=tmp_path / "s.npz").parts["samples"]


@pytest.mark.parametrize(
    ("tensors", "cause"),
    [
        ({"sample_outputs": np.zeros(24, int)}, "whole numbers"),
        ({"sample_outputs": np.zeros((23, 1))}, r"shape \[23, 1\]"),
        ({"sample_outputs": np.full(24, np.nan)}, "not a finite"),
        ({"sample_inputs": np.full((24, 5), 3)}, "from 0 to 2"),
        ({"sample_inputs": np.zeros((0, 5), int)}, "expected the shape"),
        ({"sample_inputs": np.zeros((24, 7), int)}, "table ends at 6"),
        ({"sample_inputs": np.tile([-1, 0], (24, 1))}, "padding"),
    ],
)
def test_bad_samples(tmp_path, tensors, cause):
    with pytest.raises(InputError, match=cause):
        import_weights(Network().save(tmp_path, **tensors))


def test_tied_layers_are_restored(tmp_path):
    network = Network(layers=3)
    aliases = {name: f"blocks.0{name[8:]}" for name in network.weights if name.startswith(("blocks.1", "blocks.2"))}
    network.weights.update({alias: network.weights[name] for alias, name in aliases.items()})
    kept = {name: tensor for name, tensor in network.weights.items() if name not in aliases} | network.samples()
    save_file(kept, tmp_path / "m.safetensors", network.options | aliases)
    assert import_weights(tmp_path / "m.safetensors").parts["layers"] == "blocks.0, blocks.1, blocks.2"
    save_file(kept, tmp_path / "m.safetensors", network.options)
    with pytest.raises(InputError, match="not reproduced"):
        import_weights(tmp_path / "m.safetensors")


def test_a_square_table_is_not_guessed_without_samples(tmp_path):
    network = Network(tokens=4)
    save_file(network.weights, path := tmp_path / "m.safetensors", network.options)
    with pytest.raises(InputError, match="--embedding NAME or --projection NAME"):
        import_weights(path, unchecked=True)
    assert import_weights(path, unchecked=True, alphabet="abcd").model.alphabet == tuple("abcd")


def test_tensors_are_renamed_and_ignored(tmp_path, cli):
    network = Network()
    tensors = {name.replace("blocks.0.mlp", "net"): tensor for name, tensor in network.weights.items()}
    tensors |= {"causal": np.full((6, 6), -np.inf), "ids": np.arange(6)} | network.samples()
    save_file(tensors, path := tmp_path / "m.safetensors", network.options)
    command = ["import", path, "-o", tmp_path / "m.json", "--ignore", "causal", "--ignore", "i*"]
    assert cli(*command).status == 2
    assert cli(*command, "--rename", "net=blocks.0.mlp").status == 0


@pytest.mark.parametrize("names", [("attn.query", "attn.key", "attn.value", "attn.proj"), ("qkv", "o_proj")])
def test_attention_from_linear_maps(tmp_path, names):
    network = Network()
    tensors, (*inward, out) = network.weights | network.samples(), names
    for end in ("weight", "bias"):
        parts = np.split(tensors.pop(f"blocks.0.attn.in_proj_{end}"), len(inward))
        tensors |= {f"blocks.0.{name}.{end}": part for name, part in zip(inward, parts, strict=True)}
        tensors[f"blocks.0.{out}.{end}"] = tensors.pop(f"blocks.0.attn.out_proj.{end}")
    save_file(tensors, tmp_path / "m.safetensors", network.options)
    assert import_weights(tmp_path / "m.safetensors").parts["layers"] == "blocks.0"


def test_a_plain_network_reads_one_letter(tmp_path):
    rng = np.random.default_rng(0)
    first, second, third, points = (rng.normal(size=shape) for shape in [(5, 3), (4, 5), (1, 4), (20, 3)])
    outputs = np.maximum(np.maximum(points @ first.T, 0) @ second.T, 0) @ third.T - 0.1
    tensors = {"input.weight": first, "hidden.weight": second, "out.weight": third, "out.bias": [-0.1]}
    np.savez(tmp_path / "m.npz", **tensors, sample_inputs=points, sample_outputs=outputs)
    model = import_weights(tmp_path / "m.npz").model
    assert [run(model, [point]) for point in points.tolist()] == list(outputs[:, 0] > 0)
