"""Files as Hugging Face and TransformerLens save them, and affine preprocessing. None of this needs a library."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from support.networks import Network
from support.paths import ROOT
from uhatsmt import InputError, count, import_weights, run

TRAINED = ROOT / "encodings/trained"


@pytest.mark.slow
@pytest.mark.parametrize(("name", "length", "errors"), [("gpt2-max-6", 5, 8), ("lens-max-64.safetensors", 4, 930)])
def test_the_errors_are_those_that_pytorch_counts(name, length, errors):
    model = import_weights(TRAINED / name).model
    assert count(model, (TRAINED / name).with_suffix(".uhat"), length).count == errors


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(TRAINED / "llama-max-8", tmp_path / "llama")


def configured(folder, **settings):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))
    return folder


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rope_scaling": {"rope_type": "linear", "factor": 2}}, "rope_scaling is set, which is not modelled"),
        ({"rope_parameters": {"rope_type": "yarn"}}, "rope_type is 'yarn'"),
        ({"rope_parameters": {"partial_rotary_factor": 0.5}}, "partial_rotary_factor"),
        ({"scale_attn_weights": False}, "only with eager attention.* scale_attn_weights"),
        ({"sliding_window": 4}, "'sliding_window' is not modelled"),
        ({"auto_map": {"AutoModel": "mine.Model"}}, "'auto_map' is not modelled"),
        ({"hidden_act": "mish"}, "hidden_act: 'mish' is not modelled"),
        ({"hidden_act": "relu2"}, "'relu2' is not modelled$"),
        ({"rope_theta": 1e-60}, "base of the rotary positions is 1e-60"),
        ({"rope_theta": 1e100}, "base of the rotary positions"),
        ({"model_type": "bert"}, "model_type is 'bert'"),
        ({"architectures": ["LlamaForTokenClassification"]}, "architectures is"),
        ({"tie_word_embeddings": True}, "lm_head differs"),
        ({"num_hidden_layers": 10**9}, "layers.1.* is missing"),
        ({"num_key_value_heads": 1}, "k_proj.weight' has the shape"),
        ({"num_attention_heads": 0}, "num_attention_heads: expected a number above 0"),
        ({"rms_norm_eps": 0}, "rms_norm_eps: expected a number above 0"),
    ],
    ids=str,
)
def test_a_setting_that_is_not_modelled_is_refused_by_name(folder, settings, message):
    with pytest.raises(InputError, match=message):
        import_weights(configured(folder, **settings))


def test_both_spellings_of_the_rotary_base_are_read(folder):
    usual, older = import_weights(folder).model, import_weights(configured(folder, rope_theta=50)).model
    newer = configured(folder, rope_theta=None, rope_parameters={"rope_type": "default", "rope_theta": 50})
    assert usual != older == import_weights(newer).model
    assert import_weights(folder, attention="hard").model == older.hard_copy()


def test_shards_are_joined_unless_they_overlap(folder):
    whole, tensors = import_weights(folder).model, list(load_file(folder / "model.safetensors").items())
    (folder / "model.safetensors").unlink()
    for number in (1, 2):
        save_file(dict(tensors[number - 1 :: 2]), folder / f"model-0000{number}-of-00002.safetensors")
    assert import_weights(folder).model == whole
    save_file({name: -tensor for name, tensor in tensors[:3]}, folder / "model-00003-of-00003.safetensors")
    with pytest.raises(InputError, match="is in two shards"):
        import_weights(folder)


def test_weights_in_the_place_of_a_model_point_to_import(folder):
    for path in (folder, folder / "model.safetensors"):
        with pytest.raises(InputError, match="first turn it into a model with import"):
            count(str(path), 2)


def test_no_pickle_is_opened(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="a pickle, which can run code"):
        import_weights(folder)


def test_a_folder_takes_no_option_that_its_settings_fix(folder):
    with pytest.raises(InputError, match="--heads is not for a folder"):
        import_weights(folder, heads=4)


@pytest.mark.parametrize("soft", [False, True])
def test_the_samples_show_the_attention(tmp_path, soft):
    path = Network(soft=soft).save(tmp_path)
    assert import_weights(path).model.has_softmax == soft
    other = import_weights(path, attention="hard" if soft else "softmax")
    assert other.model.has_softmax != soft and "another model's" in other.parts["samples"]


def test_softmax_over_numbers_is_refused(tmp_path):
    with pytest.raises(InputError, match="the samples show softmax attention: only hard attention is supported"):
        import_weights(Network(soft=True, tokens=0).save(tmp_path))


def test_a_tensor_of_transformer_lens_without_a_role_is_refused(tmp_path):
    tensors = load_file(TRAINED / "lens-max-64.safetensors") | {"blocks.0.attn.q_norm.w": np.ones(32)}
    save_file(tensors, tmp_path / "m.safetensors")
    with pytest.raises(InputError, match="q_norm"):
        import_weights(tmp_path / "m.safetensors")


@pytest.mark.parametrize(
    ("first", "norm", "second", "place"),
    [("net.0", "net.1", "net.3", 1), ("net.0", "net.2", "net.3", 2), ("fc1", "bn1", "fc2", 1), ("1", "0", "3", 0)],
)
def test_standardised_inputs_and_batch_norm_are_folded_in(tmp_path, first, norm, second, place):
    """`place` counts the steps before the batch norm: the first map, and then ReLU."""
    rng, size = np.random.default_rng(0), 4 if place else 2
    shapes = {f"{first}.weight": (4, 2), f"{first}.bias": 4, f"{second}.weight": (1, 4), f"{second}.bias": 1, "mean": 2}
    shapes |= {f"{norm}.{name}": size for name in ("weight", "bias", "running_mean")}
    w = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    w |= {"std": np.array([2.0, 0.3]), f"{norm}.running_var": rng.uniform(1, 3, size)}

    def normed(x):
        x = (x - w[f"{norm}.running_mean"]) / np.sqrt(w[f"{norm}.running_var"] + 1e-5)
        return x * w[f"{norm}.weight"] + w[f"{norm}.bias"]

    steps = [lambda x: x @ w[f"{first}.weight"].T + w[f"{first}.bias"], lambda x: np.maximum(x, 0)]
    steps.insert(place, normed)
    inputs = rng.integers(-9, 10, (40, 2)).astype(float)
    hidden = steps[2](steps[1](steps[0]((inputs - w["mean"]) / w["std"])))
    outputs = hidden @ w[f"{second}.weight"].T + w[f"{second}.bias"]
    save_file(w | {"sample_inputs": inputs, "sample_outputs": outputs}, tmp_path / "m.safetensors")
    imported = import_weights(tmp_path / "m.safetensors")
    assert f"mean and std before {first}" in imported.parts["folded"]
    assert [run(imported.model, [list(map(int, x))]) for x in inputs[:9]] == list(outputs[:9, 0] > 0)
