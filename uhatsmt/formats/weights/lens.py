"""The models of TransformerLens: a `HookedTransformer`, or from version 4 on a native `TransformerBridge`.

A file has only the tensors, and its samples must show the rest. A live model also has its settings.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from uhatsmt.errors import InputError
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.matrices.values import MatrixEntry
from uhatsmt.formats.weights.architecture import Block, Part, Roles
from uhatsmt.formats.weights.choices import library_activation
from uhatsmt.formats.weights.files import Tensor, Tensors
from uhatsmt.formats.weights.known import Known, joint_attention, refuse_other_values, rotary_angles
from uhatsmt.formats.weights.names import is_causal_mask
from uhatsmt.formats.weights.roles import Unused

_OFF = (None, False)
_MODELLED: dict[str, tuple[Any, ...]] = {
    "positional_embedding_type": ("standard", "rotary"),
    "normalization_type": (None, "LN", "LNPre", "RMS", "RMSPre"),
    "attention_dir": ("causal", "bidirectional"),
    "attn_scores_soft_cap": (-1, 0),
    "output_logits_soft_cap": (-1, 0),
    **dict.fromkeys(["use_local_attn", "use_qk_norm", "parallel_attn_mlp", "post_embedding_ln", "num_experts"], _OFF),
    **dict.fromkeys(["use_normalization_before_and_after", "use_NTK_by_parts_rope", "rope_scaling"], _OFF),
    **dict.fromkeys(["load_in_4bit", "rmsnorm_uses_offset", "scale_embedding"], _OFF),
}


def has_lens_names(tensors: Tensors) -> bool:
    return "embed.W_E" in tensors


def from_tensors(tensors: Tensors, options: Mapping[str, str]) -> Known:
    """`options` are the user's. Norms without weights leave no tensors, so only `--norm before` tells of them."""
    heads = (tensors.get("blocks.0.attn.W_Q", np.zeros(1)).shape or (1,))[0]
    unused = Unused(_with_plain_names(tensors), {})
    angles, halves = _stored_rotation(unused)
    roles = _roles(unused, max(heads, 1), angles, halves, options.get("norm") == "before")
    is_rms = roles.final_norm is not None and roles.final_norm.bias is None and "ln_final.w" in tensors
    norms = {"norm": "before" if roles.final_norm else "none", "norm_kind": "rms" if is_rms else "layer"}
    return Known(roles, norms | {"read": "last", "attention": "softmax"})


def from_settings(settings: Mapping[str, Any], tensors: Tensors) -> Known:
    refuse_other_values(settings, _MODELLED)
    norm, size, is_hooked = settings["normalization_type"] or "", settings["d_head"], has_lens_names(tensors)
    if settings["final_rms"] and not norm.startswith("RMS"):
        raise InputError("final_rms is True beside another kind of norm, which is not modelled")
    pairs = (settings["rotary_dim"] or size) // 2 if settings["positional_embedding_type"] == "rotary" else 0
    halves = pairs if is_hooked and not settings["rotary_adjacent_pairs"] else 0
    plain = {name: tensor for name, tensor in _with_plain_names(tensors).items() if ".rotary_" not in name}
    angles = rotary_angles(settings["rotary_base"], pairs) if pairs else ()
    roles = _roles(Unused(plain, {}), settings["n_heads"], angles, halves, bool(norm))
    # A native bridge ignores the two switches that would take the root away, or divide by the depth.
    divisor = settings["attn_scale"] if settings["use_attn_scale"] and settings["attn_scale"] > 0 else size**0.5
    divisor = 1 if is_hooked and not settings["use_attn_scale"] else divisor
    by_depth = is_hooked and settings["scale_attn_by_inverse_layer_idx"]
    blocks = (replace(b, score_factor=1 / (divisor * (k if by_depth else 1))) for k, b in enumerate(roles.blocks, 1))
    options = {
        "attention": "softmax",
        "read": "last",
        "mask": "j<=i" if settings["attention_dir"] == "causal" else "none",
        "norm": "before" if norm else "none",
        "norm_kind": "rms" if norm.startswith("RMS") else "layer",
        "epsilon": str(settings["eps"]),
    }
    if not settings["attn_only"]:
        options["activation"] = library_activation(MatrixEntry(settings["act_fn"], "act_fn", {}))
    return Known(replace(roles, blocks=tuple(blocks)), options)


def _with_plain_names(tensors: Tensors) -> Tensors:
    """A `HookedTransformer` gets the names and shapes of a bridge, which are those of `nn.Linear`."""
    renamed: Tensors = {}
    for name, tensor in tensors.items():
        module, _, leaf = name.rpartition(".")
        if leaf == "mask" and not is_causal_mask(name, tensor) and tensor.size > 1:
            raise InputError(f"{excerpt(name)} is not the causal mask; local attention is not modelled")
        if leaf in ("mask", "IGNORE"):
            continue
        if leaf in ("w", "b", "W_E", "W_pos"):
            name = f"{module}.{'bias' if leaf == 'b' else 'weight'}"
        elif match := re.fullmatch(r"_?([Wb])_(Q|K|V|O|U|in|out|gate)", leaf):
            role = "" if match[2] == "U" else f".{match[2].lower()}"
            name = f"{module}{role}.{'weight' if match[1] == 'W' else 'bias'}"
            tensor = tensor.ravel() if match[1] == "b" else _as_linear(tensor, joins_heads=match[2] == "O")
        renamed[name] = tensor
    return renamed


def _as_linear(tensor: Tensor, joins_heads: bool) -> Tensor:
    """From [inputs, outputs], perhaps for each head, to [outputs, inputs]."""
    if tensor.ndim != 3 or not tensor.size:
        return tensor.T
    return np.vstack(tensor).T if joins_heads else np.hstack(tensor).T


def _stored_rotation(unused: Unused) -> tuple[tuple[float, ...], int]:
    """The angles, from the second row of the tables; and how far apart the coordinates of a pair stand, or else 0."""
    if "blocks.0.attn.rotary_sin" not in unused.tensors:
        return (), 0
    tables = {name: unused.tensors.pop(name) for name in list(unused.tensors) if ".rotary_" in name}
    sines, cosines = (tables.get(f"blocks.0.attn.rotary_{name}", np.zeros(0)) for name in ("sin", "cos"))
    are_alike = all(np.array_equal(t, sines if name.endswith("sin") else cosines) for name, t in tables.items())
    if not (are_alike and sines.ndim == 2 and sines.shape == cosines.shape and min(sines.shape) > 1):
        raise InputError("the tables rotary_sin and rotary_cos must have one shape, and be the same in every layer")
    angles = np.arctan2(sines[1], cosines[1]).astype(np.float32)
    halves = 0 if angles[0] == angles[1] else len(angles) // 2
    if not (angles > 0).all():
        raise InputError("rotary_sin: expected angles above 0")
    return tuple((angles[:halves] if halves else angles[:-1:2]).tolist()), halves


def _roles(unused: Unused, heads: int, angles: tuple[float, ...], halves: int, has_norms: bool) -> Roles:
    def has(name: str) -> bool:
        return f"{name}.weight" in unused.tensors

    tokens = Part("embed", unused.take("embed.weight", None, None))
    width = tokens.weight.shape[1]

    def block(name: str) -> Block:
        query, key = (unused.dense(f"{name}.attn.{role}", None, width) for role in "qk")
        value = unused.dense(f"{name}.attn.v", len(key.weight), width)
        if 2 * len(angles) * heads > len(query.weight):
            raise InputError(f"{excerpt(name)}: its heads have too few coordinates for the rotary positions")
        attention = joint_attention(f"{name}.attn", query, key, value, heads, halves)
        mixing = unused.dense(f"{name}.attn.o", width, len(query.weight))
        mlp, gated = feed_forward(f"{name}.mlp") if has(f"{name}.mlp.in") else ((), None)
        norms = [unused.dense(f"{name}.ln{k + 1}", width) for k in range(1 + bool(mlp))] if has(f"{name}.ln1") else []
        return Block(name, attention, mixing, mlp, tuple(norms), gated=gated)

    def feed_forward(name: str) -> tuple[tuple[Part, ...], Part | None]:
        inward = unused.dense(f"{name}.in", None, width)
        outward = unused.dense(f"{name}.out", width, len(inward.weight))
        if not has(f"{name}.gate"):
            return (inward, outward), None
        if inward.bias is not None:  # it is added after the product
            bias = outward.weight @ inward.bias + (0 if outward.bias is None else outward.bias)
            inward, outward = replace(inward, bias=None), replace(outward, bias=bias)
        return (unused.dense(f"{name}.gate", len(inward.weight), width), outward), inward

    blocks: list[Block] = []
    while has(f"blocks.{len(blocks)}.attn.q"):
        blocks.append(block(f"blocks.{len(blocks)}"))
    position = Part("pos_embed", unused.take("pos_embed.weight", None, width)) if has("pos_embed") else None
    final = unused.dense("ln_final", width) if has("ln_final") else None
    final = final or (Part("ln_final", np.ones(width)) if has_norms else None)
    readout = unused.dense("unembed", None, width)
    unused.require_none_left()
    return Roles(width, tokens, None, position, None, tuple(blocks), final, (readout,), None, True, heads, angles)
