"""GPT-2 and Llama, as the transformers library holds them. Only config.json and safetensors files are ever opened."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from uhatsmt.errors import InputError, located
from uhatsmt.files import PathLike, on_disk, read_text
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.json_text import parse_json
from uhatsmt.formats.matrices.values import MatrixEntry
from uhatsmt.formats.weights.architecture import Block, Part, Roles
from uhatsmt.formats.weights.choices import library_activation
from uhatsmt.formats.weights.files import Tensors, check_count, check_finite, read_tensors
from uhatsmt.formats.weights.known import Known, joint_attention, refuse_other_values, rotary_angles
from uhatsmt.formats.weights.roles import Unused

# These leave the logits of a whole word, in eval mode, as they are in exact arithmetic.
_WITHOUT_EFFECT = re.compile(
    r"""
    _name_or_path | _attn_implementation_autoset | transformers_version | model_type | (torch_)?dtype | use_bfloat16
    | \w+_token_id | \w+_pdrop | attention_dropout | initializer_range | summary_\w+ | n_ctx | n_special | is_decoder
    | use_cache | return_dict\w* | output_(attentions|hidden_states|scores|past) | torchscript | gradient_checkpointing
    | id2label | label2id | _num_labels | problem_type | finetuning_task | task_specific_params | tokenizer_class
    | chunk_size_feed_forward | reorder_and_upcast_attn | pretraining_tp | tf_legacy_loss | is_llama_config
    | prefix | (max|min)_length | do_sample | early_stopping | num_(beams|beam_groups|return_sequences) | temperature
    | top_[kp] | typical_p | \w+_penalty | \w*no_repeat_ngram_size | bad_words_ids | \w*suppress_tokens
    | remove_invalid_values
    """,
    re.VERBOSE,
).fullmatch
_SWITCHED_OFF: dict[str, tuple[Any, ...]] = {
    "add_cross_attention": (False,),
    "cross_attention_hidden_size": (None,),
    "is_encoder_decoder": (False,),
    "tie_encoder_decoder": (False,),
    "pruned_heads": ({},),
    "rope_scaling": (None,),
    "rope_interleaved": (False,),
    "is_causal": (True,),
}
_IGNORED_BUFFERS = re.compile(r".*\.(attn\.(masked_)?bias|rotary_emb\.inv_freq)").fullmatch  # as the library does


def read_folder(folder: PathLike) -> Known:
    path = on_disk(folder)
    if (path / "adapter_config.json").exists():
        raise InputError(f"{folder}: it has an adapter; merge that into the model, and save the result")
    text = read_text(path / "config.json")
    with located(path / "config.json"):
        settings = _Settings(given := MatrixEntry(parse_json(text), "", {}).of(dict))
        if str(given.get("transformers_version")).startswith("4."):
            with located("transformers 4 heeds this only with eager attention, so use from_model"):
                refuse_other_values(given, {"scale_attn_weights": (True,), "scale_attn_by_inverse_layer_idx": (False,)})
    tensors: Tensors = {}
    for file in _weight_files(path):
        shard = read_tensors(file).tensors
        with located(folder):
            if twice := tensors.keys() & shard.keys():
                raise InputError(f"{excerpt(min(twice))} is in two shards; remove those of the other model")
            tensors |= shard
            check_count(sum(tensor.size for tensor in tensors.values()))
    with located(folder):
        return settings.known(tensors)


def from_settings(settings: Mapping[str, Any], tensors: Tensors) -> Known:
    return _Settings(settings).known(tensors)


def _weight_files(folder: Path) -> list[Path]:
    if (whole := folder / "model.safetensors").exists():
        return [whole]
    if shards := sorted(folder.glob("model-*-of-*.safetensors")):
        return shards
    cause = "its weights are a pickle, which can run code and is never opened; " * any(folder.glob("*.bin"))
    raise InputError(f"{folder}: no model.safetensors; {cause}save the model with save_pretrained")


class _Settings:
    """It notes which keys were read, so that any other can be refused."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._entry, self._read = MatrixEntry(dict(given), "", {}), {"architectures", *_SWITCHED_OFF}
        if (kind := self._entry["model_type"].of(str)) not in _FAMILIES:
            raise InputError(f"model_type is {excerpt(kind)}; only {' and '.join(_FAMILIES)} are modelled")
        architecture, self._reader = _FAMILIES[kind]
        refuse_other_values(given, _SWITCHED_OFF | {"architectures": (None, [architecture])})

    def get(self, key: str, default: Any) -> MatrixEntry:
        self._read.add(key)
        entry = self._entry.get(key, None)
        return replace(entry, value=default) if entry.value is None else entry

    def size(self, key: str, default: int) -> int:
        if (value := self.get(key, default).whole()) < 1:
            raise InputError(f"{key}: expected a number above 0")
        return value

    def known(self, tensors: Tensors) -> Known:
        tensors = {name: tensor for name, tensor in tensors.items() if not _IGNORED_BUFFERS(name)}
        for name, tensor in tensors.items():
            check_finite(name, tensor)
        known = self._reader(self, unused := Unused(tensors, {}))
        for key in self._entry.value:
            if key not in self._read and not _WITHOUT_EFFECT(key):
                raise InputError(f"the setting {excerpt(key)} is not modelled; if it has no effect, remove it")
        unused.require_none_left()
        return replace(known, options=known.options | {"attention": "softmax", "norm": "before", "read": "last"})


def _positive(entry: MatrixEntry) -> float:
    value: Any = entry.value if isinstance(entry.value, float) else entry.number()
    if not 1e-300 < value < 1e300:
        raise entry.error("expected a number above 0")
    return float(value)


def _readout(settings: _Settings, unused: Unused, embedding: Part, is_tied: bool) -> Part:
    is_tied = settings.get("tie_word_embeddings", is_tied).of(bool)
    if is_tied and "lm_head.weight" not in unused.tensors:
        return embedding
    readout = Part("lm_head", unused.take("lm_head.weight", *embedding.weight.shape))
    if is_tied and not np.array_equal(readout.weight, embedding.weight):
        raise InputError("tie_word_embeddings is true, but lm_head differs from the embedding")
    return readout


def _gpt2(settings: _Settings, unused: Unused) -> Known:
    width, heads = settings.size("n_embd", 768), settings.size("n_head", 12)
    hidden, root = settings.size("n_inner", 4 * width), "transformer." * ("wte.weight" not in unused.tensors)
    scale = (width / heads) ** -0.5 if settings.get("scale_attn_weights", True).of(bool) else 1.0
    by_depth = settings.get("scale_attn_by_inverse_layer_idx", False).of(bool)

    def linear(name: str, inputs: int, outputs: int) -> Part:
        """GPT-2 stores its maps transposed."""
        return Part(name, unused.take(f"{name}.weight", inputs, outputs).T, unused.take(f"{name}.bias", outputs))

    def norm(name: str) -> Part:
        return Part(name, unused.take(f"{name}.weight", width), unused.take(f"{name}.bias", width))

    def block(number: int) -> Block:
        name = f"{root}h.{number}"
        attention = linear(f"{name}.attn.c_attn", width, 3 * width), linear(f"{name}.attn.c_proj", width, width)
        mlp = linear(f"{name}.mlp.c_fc", width, hidden), linear(f"{name}.mlp.c_proj", hidden, width)
        norms = norm(f"{name}.ln_1"), norm(f"{name}.ln_2")
        return Block(name, *attention, mlp, norms, score_factor=scale / (number + 1 if by_depth else 1))

    tokens = Part(f"{root}wte", unused.take(f"{root}wte.weight", settings.size("vocab_size", 50257), width))
    position = Part(f"{root}wpe", unused.take(f"{root}wpe.weight", settings.size("n_positions", 1024), width))
    blocks, readout = tuple(map(block, range(settings.size("n_layer", 12)))), _readout(settings, unused, tokens, True)
    roles = Roles(width, tokens, None, position, None, blocks, norm(f"{root}ln_f"), (readout,), None, True, heads)
    activation = library_activation(settings.get("activation_function", "gelu_new"))
    return Known(roles, {"activation": activation, "epsilon": str(_positive(settings.get("layer_norm_epsilon", 1e-5)))})


def _llama(settings: _Settings, unused: Unused) -> Known:
    width, heads = settings.size("hidden_size", 4096), settings.size("num_attention_heads", 32)
    size, groups = settings.size("head_dim", width // heads), settings.size("num_key_value_heads", heads)
    hidden = settings.size("intermediate_size", 11008)
    has_bias = {
        "self_attn": settings.get("attention_bias", False).of(bool),
        "mlp": settings.get("mlp_bias", False).of(bool),
    }
    settings.get("max_position_embeddings", None)  # rotary positions go on beyond it
    rope = settings.get("rope_parameters", {})
    refuse_other_values(rope.of(dict), {"rope_type": ("default",)})
    rope.allow("rope_type", "rope_theta")
    base = _positive(rope.get("rope_theta", _positive(settings.get("rope_theta", 10000))))
    if size % 2:
        raise InputError(f"head_dim is {size}, but rotary positions turn pairs of coordinates")

    def norm(name: str) -> Part:
        return Part(name, unused.take(f"{name}.weight", width))

    def block(number: int) -> Block:
        name = f"model.layers.{number}"

        def linear(part: str, role: str, outputs: int, inputs: int = width) -> Part:
            own = f"{name}.{part}.{role}_proj"
            weight = unused.take(f"{own}.weight", outputs, inputs)
            return Part(own, weight, unused.take(f"{own}.bias", outputs) if has_bias[part] else None)

        query, key, value = (linear("self_attn", role, size * (heads if role == "q" else groups)) for role in "qkv")
        attention = joint_attention(f"{name}.self_attn", query, key, value, heads, halves=size // 2)
        mlp = linear("mlp", "gate", hidden), linear("mlp", "down", width, hidden)
        norms = norm(f"{name}.input_layernorm"), norm(f"{name}.post_attention_layernorm")
        mixing = linear("self_attn", "o", width, size * heads)
        return Block(name, attention, mixing, mlp, norms, gated=linear("mlp", "up", hidden))

    table = unused.take("model.embed_tokens.weight", settings.size("vocab_size", 32000), width)
    tokens, blocks = Part("model.embed_tokens", table), tuple(map(block, range(settings.size("num_hidden_layers", 32))))
    ending = norm("model.norm"), (_readout(settings, unused, tokens, False),)
    roles = Roles(width, tokens, None, None, None, blocks, *ending, None, True, heads, rotary_angles(base, size // 2))
    activation, epsilon = library_activation(settings.get("hidden_act", "silu")), settings.get("rms_norm_eps", 1e-6)
    return Known(roles, {"activation": activation, "epsilon": str(_positive(epsilon)), "norm_kind": "rms"})


_FAMILIES: dict[str, tuple[str, Callable[[_Settings, Unused], Known]]] = {
    "gpt2": ("GPT2LMHeadModel", _gpt2),
    "llama": ("LlamaForCausalLM", _llama),
}
