"""The weights of a file under their final names: tied ones restored, then some ignored and some renamed."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np

from uhatsmt.errors import InputError
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.weights.files import INPUTS, OUTPUTS, Stored, Tensor, Tensors, check_count, check_finite

_ATTENTION_MAPS = {
    role: rf"(w_?|to_)?({names})(_?proj|_linear)?"
    for role, names in {
        "q": "q|query",
        "k": "k|key",
        "v": "v|value",
        "qkv": "qkv|c_attn",
        "out": "o|out|c|proj",
    }.items()
}
_LIST_OF_PARTS = r"(?!head|out|class).*(ffn?|mlp|feed_?forward|norm|ln)(\d?s|s\d|_layers|_list)\d?"


def named_weights(
    stored: Stored, options: Collection[str], ignore: Sequence[str], rename: Mapping[str, str]
) -> Tensors:
    """`options` are the keys of the metadata that may name a tensor without being tied to it."""
    # safetensors' save_model keeps one of several tied tensors, and lists the others in the metadata.
    aliases = {alias: name for alias, name in stored.metadata.items() if alias not in options}
    tied = {alias: stored.tensors[name] for alias, name in aliases.items() if name in stored.tensors}
    tensors = {name: tensor for name, tensor in (tied | stored.tensors).items() if name not in (INPUTS, OUTPUTS)}
    check_count(sum(tensor.size for tensor in tensors.values()))
    for pattern in ignore:
        kept = {name: t for name, t in tensors.items() if not fnmatchcase(name, pattern) and not _under(name, pattern)}
        if len(kept) == len(tensors):
            raise InputError(f"--ignore: nothing is called {excerpt(pattern)}; there are {listing(tensors)}")
        tensors = kept
    for name, tensor in tensors.items():
        if not (is_causal_mask(name, tensor) or name.endswith(".attn.IGNORE")):  # TransformerLens masks with that
            check_finite(name, tensor)
    for old in rename:
        if not any(_under(name, old) for name in tensors):
            raise InputError(f"--rename: nothing is called {excerpt(old)}; there are {listing(tensors)}")
    renamed: Tensors = {}
    for name, tensor in tensors.items():
        old = max((old for old in rename if _under(name, old)), key=len, default="")
        if (new := rename.get(old, "") + name.removeprefix(old)) in renamed:
            raise InputError(f"--rename: two tensors would be called {excerpt(new)}")
        renamed[new] = tensor
    return _with_lists_as_blocks(_with_joint_attention(renamed))


def is_causal_mask(name: str, tensor: Tensor) -> bool:
    """A buffer with one value up to the diagonal and another above it, such as `attn.bias` in GPT-2."""
    square = tensor.squeeze()
    is_square = square.ndim == 2 and 0 < square.shape[0] == square.shape[1]
    if not (is_square and re.search(r"(mask|tril|causal|bias)[^.]*$", name, re.IGNORECASE)):
        return False
    seen, hidden = square[0, 0], square[0, -1]
    is_usual = (seen, hidden) in ((1, 0), (0, 1)) or (seen == 0 and hidden <= -1e4)
    return is_usual and np.array_equal(square, np.where(np.tri(len(square)), seen, hidden))


def _with_lists_as_blocks(tensors: Tensors) -> Tensors:
    """`attns.1` and `ffs.1` become parts of `layers.1`, if the model keeps one list for each part of a layer."""
    members: dict[str, set[str]] = defaultdict(set)
    found = {name: re.fullmatch(r"([^.]+)\.(\d+)\.(.+)", name) for name in tensors}
    for match in filter(None, found.values()):
        members[match[1]].add(match[2])
    bare = {match[1] for match in filter(None, found.values()) if match[3] == "in_proj_weight"}
    if len(bare) != 1:
        return tensors
    numbers = members[min(bare)]
    lists = bare | {name for name in members if members[name] == numbers and re.fullmatch(_LIST_OF_PARTS, name)}
    moved = {name: f"layers.{m[2]}.{m[1]}.{m[3]}" for name, m in found.items() if m and m[1] in lists}
    if lists == bare or not tensors.keys().isdisjoint(moved.values()):
        return tensors
    return {moved.get(name, name): tensor for name, tensor in tensors.items()}


def _with_joint_attention(tensors: Tensors) -> Tensors:
    """Attention that was written with linear maps gets the names of `nn.MultiheadAttention`."""
    modules: dict[str, dict[str, str]] = defaultdict(dict)
    for name in tensors:
        *path, leaf = name.removesuffix(".weight").split(".")
        parent = "".join(f"{part}." for part in path)
        for role, pattern in _ATTENTION_MAPS.items():
            if name.endswith(".weight") and tensors[name].ndim == 2 and re.fullmatch(pattern, leaf, re.IGNORECASE):
                modules[parent][role] = parent + leaf
    for parent, found in modules.items():
        inward = [found[role] for role in (["qkv"] if "qkv" in found else "qkv") if role in found]
        shapes = {tensors[f"{name}.weight"].shape for name in inward}
        if len(inward) != (1 if "qkv" in found else 3) or len(shapes) > 1:
            continue
        module, (rows, width) = parent if re.search("att|mha", parent) else f"{parent}self_attn.", shapes.pop()
        biases = [tensors.pop(f"{name}.bias", np.zeros(rows)).ravel() for name in inward]
        joint = {"in_proj_weight": np.vstack([tensors.pop(f"{name}.weight") for name in inward])}
        joint |= {"in_proj_bias": np.concatenate(biases), "out_proj.weight": np.eye(width)}
        mixes = "out" in found and len(tensors[f"{found['out']}.weight"]) == width  # or else it is the read-out
        for end in ("weight", "bias") if mixes else ():
            if f"{found['out']}.{end}" in tensors:
                joint[f"out_proj.{end}"] = tensors.pop(f"{found['out']}.{end}")
        if taken := [module + name for name in joint if module + name in tensors]:
            raise InputError(f"{listing(inward)} and {listing(taken)} are both attention; leave one out with --ignore")
        tensors |= {module + name: tensor for name, tensor in joint.items()}
    return tensors


def _under(name: str, module: str) -> bool:
    return name == module or name.startswith(f"{module}.")


def listing(names: Collection[str]) -> str:
    return ", ".join(map(excerpt, list(names)[:8])) + ", ..." * (len(names) > 8) or "no tensors"


def in_order(names: Iterable[str]) -> list[str]:
    """Sorted so that `layers.2` comes before `layers.10`."""
    return sorted(names, key=lambda name: [part.zfill(20) for part in re.split(r"(\d+)", name)])


def differ_only_in_numbers(names: Iterable[str]) -> bool:
    return len({re.sub(r"\d+", "", name) for name in names}) <= 1
