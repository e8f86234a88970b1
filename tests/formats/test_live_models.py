"""Each test runs where its library is installed."""

import re
from itertools import product

import pytest

from support.paths import ROOT
from uhatsmt import Holds, InputError, Refuted, equivalent, from_model, import_weights, load, run, satisfies, save

WORDS = [[0], [2, 1], [1, 1, 0], [0, 2, 1, 2], [2, 2, 0, 1, 0]]
OPTIONAL = "the libraries of models are optional"


def scrambled(model):
    """As it is made, a model has no biases and hardly attends."""
    import torch

    torch.manual_seed(0)
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return model


def assert_answers_alike(ours, logits):
    import torch

    for word in WORDS:
        assert run(ours, [f"t{k}" for k in word]) == int(logits(torch.tensor([word]))[0, -1].argmax())


def hugging_face(kind, **settings):
    transformers = pytest.importorskip("transformers", reason=OPTIONAL)
    if transformers.__version__.startswith("4.") and any(name.startswith("scale_attn") for name in settings):
        pytest.skip("by default, transformers 4 ignores these settings")
    shape = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 2, "max_position_embeddings": 6}
    shape |= {"intermediate_size": 6} if kind == "llama" else {}
    config = transformers.AutoConfig.for_model(kind, vocab_size=3, bos_token_id=0, eos_token_id=0, **shape, **settings)
    return scrambled(transformers.AutoModelForCausalLM.from_config(config))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("gpt2", {}),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True, "activation_function": "leaky_relu", "n_inner": 5}),
        ("gpt2", {"scale_attn_weights": False, "activation_function": "gelu", "tie_word_embeddings": False}),
        ("llama", {}),
        ("llama", {"num_key_value_heads": 1, "head_dim": 6, "attention_bias": True, "mlp_bias": True}),
        ("llama", {"tie_word_embeddings": True, "hidden_act": "leaky_relu", "rope_theta": 50.0}),
    ],
    ids=str,
)
def test_hugging_face_models_and_their_folders(tmp_path, kind, settings):
    ours = from_model(model := hugging_face(kind, **settings))
    assert model.training
    assert_answers_alike(ours, lambda words: model.eval()(words).logits)
    model.save_pretrained(tmp_path, max_shard_size=2000 if settings else 10**6)
    assert import_weights(tmp_path).model == ours


def test_a_hook_is_noticed():
    model = hugging_face("gpt2")
    model.transformer.h[0].mlp.register_forward_hook(lambda module, given, result: result * 1.01)
    with pytest.raises(InputError, match="Remove any hooks"):
        from_model(model)


def lens_model(**settings):
    lens = pytest.importorskip("transformer_lens", reason=OPTIONAL)
    settings = {"d_model": 8, "d_head": 4, "n_layers": 2, "n_ctx": 6, "d_vocab": 3, "act_fn": "relu"} | settings
    if "HookedTransformer" in vars(lens):
        return scrambled(lens.HookedTransformer(lens.HookedTransformerConfig(**settings, device="cpu")))
    from transformer_lens.config import TransformerBridgeConfig
    from transformer_lens.model_bridge import TransformerBridge

    return scrambled(TransformerBridge.boot_native(TransformerBridgeConfig(**settings, device="cpu")))


LENS_SETTINGS = [
    {},
    {"attn_only": True, "normalization_type": None, "n_heads": 3},
    {"positional_embedding_type": "rotary", "n_key_value_heads": 1, "normalization_type": "RMS", "gated_mlp": True},
    {"positional_embedding_type": "rotary", "rotary_adjacent_pairs": True},
    {"normalization_type": "LNPre", "attention_dir": "bidirectional", "act_fn": "gelu_new", "use_attn_scale": False},
    {"scale_attn_by_inverse_layer_idx": True, "attn_scale": 3.0, "act_fn": "silu", "normalization_type": "RMSPre"},
]


@pytest.mark.parametrize("settings", LENS_SETTINGS, ids=str)
def test_models_of_transformer_lens(settings):
    model = lens_model(**settings)
    assert_answers_alike(from_model(model), model)


@pytest.mark.parametrize("settings", LENS_SETTINGS[:4], ids=str)
def test_the_tensors_of_a_hooked_transformer(tmp_path, settings):
    if "embed.W_E" not in (model := lens_model(**settings)).state_dict():
        pytest.skip("TransformerLens has had no HookedTransformer since version 4")
    import torch
    from safetensors.torch import save_file

    words = torch.randint(3, (32, 6))
    tensors = model.state_dict() | {"sample_inputs": words, "sample_outputs": model(words)[:, -1].detach()}
    save_file({name: tensor.contiguous().clone() for name, tensor in tensors.items()}, tmp_path / "m.safetensors")
    assert_answers_alike(import_weights(tmp_path / "m.safetensors").model, model)


def test_a_setting_of_transformer_lens_is_refused_by_name():
    with pytest.raises(InputError, match="attn_scores_soft_cap is '30"):
        from_model(lens_model(attn_scores_soft_cap=30.0))


def compiled(program, vocabulary, longest):
    compiling = pytest.importorskip("tracr.compiler.compiling", reason=OPTIONAL)
    from tracr.compiler import lib
    from tracr.rasp import rasp

    return compiling.compile_rasp_to_model(program(lib, rasp), set(vocabulary), longest, compiler_bos="BOS")


@pytest.mark.parametrize("vocabulary", ["abc", [1, 5, 2]], ids=str)
def test_tracr_outputs_are_decoded(tmp_path, vocabulary):
    model = compiled(lambda lib, rasp: lib.make_reverse(rasp.tokens), vocabulary, 3)
    save(from_model(model), tmp_path / "m.json")
    ours = load(tmp_path / "m.json")
    assert set(ours.alphabet) == set(map(str, vocabulary))
    for word in list(product(vocabulary, repeat=3))[::5]:
        assert [y for (y,) in run(ours, list(map(str, word)))] == model.apply(["BOS", *word]).decoded[1:]


def test_tracr_against_rasp(tmp_path):
    ours = from_model(compiled(lambda lib, rasp: lib.make_reverse(rasp.tokens), "abc", 4))
    (path := tmp_path / "p.rasp").write_text(
        "same = tokens_str; back = aggregate(select(indices, length - indices - 1, ==), tokens_str);"
    )
    assert isinstance(equivalent(ours, f"{path}:back"), Holds)
    assert isinstance(equivalent(ours, f"{path}:same"), Refuted)


def test_tracr_tokens_are_renamed_in_the_outputs_too_and_a_hard_copy_averages():
    ours = from_model(compiled(lambda lib, rasp: lib.make_reverse(rasp.tokens), "zyx", 3), alphabet="pqr")
    assert run(ours, "pqq") == run(ours.hard_copy(), "pqq") == (("q",), ("q",), ("p",))
    assert isinstance(equivalent(ours, ours.hard_copy()), Holds)


def test_tracr_gives_its_bos_token_a_share_of_a_mean():
    model = compiled(lambda lib, rasp: lib.make_frac_prevs(rasp.tokens == "x"), "wx", 64)
    ((y,),) = satisfies(from_model(model), "G(x) -> G(y > 0.999)").witness.answers[0]
    assert float(y) == pytest.approx(model.apply(["BOS", "x"]).decoded[1], abs=1e-6) and round(float(y), 3) == 0.998


def test_another_object_is_refused():
    with pytest.raises(InputError, match="dict is no model of Hugging Face"):
        from_model({})


@pytest.mark.parametrize("library", ["transformers", "transformer_lens", "tracr"])
def test_the_manual_has_a_walk_through(monkeypatch, library):
    if "HookedTransformer" in vars(pytest.importorskip(library, reason=OPTIONAL)):
        pytest.skip("the walk-through is for TransformerLens 4")
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs/trained-models.md").read_text()
    exec(re.search(rf'title="with_{library}.py"\n(.*?)```', page, re.DOTALL)[1], names := {})
    assert "model" in names or "verdict" in names
