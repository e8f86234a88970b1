"""For training in PyTorch: a hard-attention layer, and a call that saves a model with its samples.

Nothing else in the package imports this module, or PyTorch.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import safetensors.torch
import torch
from torch import nn

from uhatsmt.errors import InputError
from uhatsmt.files import PathLike, write_file
from uhatsmt.formats.weights.files import INPUTS, OUTPUTS, Stored
from uhatsmt.formats.weights.folding import without_rescalings
from uhatsmt.formats.weights.importing import ROLES, Names, names_in_order
from uhatsmt.formats.weights.names import named_weights
from uhatsmt.formats.weights.roles import assign_roles, is_position
from uhatsmt.formats.weights.samples import probe_words, probes_for

Run: TypeAlias = tuple[torch.Tensor, torch.Tensor]  # words of one length, and the outputs for them

# The modules of PyTorch that an import has a meaning for, or that do nothing of their own in eval mode.
_MODELLED = (
    *(nn.Linear, nn.Embedding, nn.LayerNorm, nn.ReLU, nn.GELU, nn.MultiheadAttention, nn.AdaptiveAvgPool1d),
    *(nn.SiLU, nn.LeakyReLU, nn.BatchNorm1d),
    *(nn.Sequential, nn.ModuleList, nn.ModuleDict, nn.ParameterList, nn.ParameterDict),
    *(nn.TransformerEncoder, nn.TransformerEncoderLayer, nn.Identity, nn.Dropout, nn.Flatten, nn.Unflatten),
)
_ACTIVATIONS: dict[str, Any] = {"relu": nn.ReLU, "gelu": nn.GELU, "gelu_tanh": lambda: nn.GELU("tanh")}


class HardAttentionLayer(nn.Module):  # type: ignore[misc]
    """An encoder layer, on [words, letters, width], in which each head picks its best position; the first wins a tie.

    Gradients flow as if through softmax. Training goes better if it starts with `soft` set, which makes the layer use
    softmax in training mode. `norm` is "none", "before" or "after".
    """

    def __init__(
        self, width: int, heads: int, hidden: int, *, norm: str = "none", activation: str = "relu", causal: bool = False
    ) -> None:
        super().__init__()
        if norm not in ("none", "before", "after") or activation not in _ACTIVATIONS:
            raise InputError(f"norm is none, before or after, and activation is one of {', '.join(_ACTIVATIONS)}")
        self.soft = False
        self.options = {"heads": heads, "norm": norm, "activation": activation, "mask": "j<=i" if causal else "none"}
        self.self_attn = nn.MultiheadAttention(width, heads, batch_first=True)
        self.linear1, self.linear2 = nn.Linear(width, hidden), nn.Linear(hidden, width)
        self.norm1, self.norm2 = (nn.Identity() if norm == "none" else nn.LayerNorm(width) for _ in range(2))
        self.activation = _ACTIVATIONS[activation]()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for part, norm in ((self._attend, self.norm1), (self._feed_forward, self.norm2)):
            x = x + part(norm(x)) if self.options["norm"] == "before" else norm(x + part(x))
        return x

    def _feed_forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.linear2(self.activation(self.linear1(x)))

    def _attend(self, x: torch.Tensor) -> torch.Tensor:
        attention = self.self_attn
        parts = nn.functional.linear(x, attention.in_proj_weight, attention.in_proj_bias).chunk(3, -1)
        query, key, value = (part.unflatten(-1, (attention.num_heads, -1)).transpose(-3, -2) for part in parts)
        scores = query @ key.transpose(-1, -2) / query.shape[-1] ** 0.5
        if self.options["mask"] != "none":
            scores = scores + torch.full(scores.shape[-2:], -torch.inf, device=x.device, dtype=x.dtype).triu(1)
        shares = torch.zeros_like(scores).scatter_(-1, scores.argmax(-1, keepdim=True), 1)
        if self.training:
            softmax = scores.softmax(-1)
            shares = softmax if self.soft else shares + (softmax - softmax.detach())
        return attention.out_proj((shares @ value).transpose(-3, -2).flatten(-2))


def save_with_samples(
    model: nn.Module, path: PathLike, words: torch.Tensor, *, read: str, alphabet: Names = (), **options: Any
) -> None:
    """Writes a safetensors file for `uhatsmt import`, with the model's outputs in eval mode as the samples.

    To `words` it adds short and long ones, with every token. `read`, `alphabet` and `options` are those of the import.
    Each `HardAttentionLayer` and layer norm supplies its own.
    """
    for name, module in model.named_modules():
        for cause in _unmodelled(module):
            raise InputError(f"{name or 'the model'} cannot be imported: {cause}")
    given = {"read": read} | ({"alphabet": alphabet} if alphabet else {}) | options
    metadata = {name: _text(name, value) for name, value in _with_own_options(model, given).items()}
    tables = {name: buffer for name, buffer in model.named_buffers() if is_position(name)}  # even if not persistent
    weights = {name: t.detach().cpu().contiguous().clone() for name, t in (tables | model.state_dict()).items()}
    modes = {module: module.training for module in model.modules()}
    try:
        with torch.no_grad():
            model.eval()
            runs = [(batch, model(batch)) for batch in _unpadded(words)]
            runs += _where_defined(model, _probes(weights, metadata, words))
    finally:
        for module, mode in modes.items():
            module.training = mode
    write_file(path, safetensors.torch.save(weights | _samples(runs, read == "every"), metadata))


def _unmodelled(module: nn.Module) -> Iterator[str]:
    """What an import would get wrong, perhaps on so few words that no sample shows it."""
    kind = next(kind for kind in type(module).__mro__ if kind.__module__.startswith("torch."))
    is_loss = kind.__module__ == nn.MSELoss.__module__  # a model may keep one for its training
    if not (kind is nn.Module or issubclass(kind, _MODELLED) or is_loss or kind.__name__ == "RMSNorm"):
        yield f"it is a {kind.__name__}, which is not among the parts of an import"
    if module._forward_hooks or module._forward_pre_hooks:
        yield "it has a forward hook, which may change what it computes; remove the hook"
    if isinstance(module, nn.MultiheadAttention) and module.add_zero_attn:
        yield "add_zero_attn adds a key that belongs to no position"
    if isinstance(module, nn.Embedding) and module.max_norm is not None:
        yield "max_norm rescales the rows of a table as they are used"
    if len(getattr(module, "normalized_shape", ())) > 1:
        yield "this norm is over more than one position's vector"
    if isinstance(module, nn.BatchNorm1d) and not module.track_running_stats:
        yield "without running statistics, batch norm depends on the other words of a batch"


def _with_own_options(model: nn.Module, given: dict[str, Any]) -> dict[str, Any]:
    layers = [module.options for module in model.modules() if isinstance(module, HardAttentionLayer)]
    if any(layer != layers[0] for layer in layers):
        raise InputError("all layers must have the same heads, norm, activation and mask")
    # Samples seldom show the epsilon.
    norms = [module for module in model.modules() if isinstance(module, nn.LayerNorm | nn.BatchNorm1d)]
    rms_norms = [module for module in model.modules() if type(module).__name__ == "RMSNorm" and hasattr(module, "eps")]
    single = torch.finfo(torch.float32).eps  # nn.RMSNorm takes it by default
    epsilons = {single if module.eps is None else module.eps for module in norms + rms_norms}
    slopes = {module.negative_slope for module in model.modules() if isinstance(module, nn.LeakyReLU)}
    if len(slopes) > 1:
        raise InputError("an import has one slope for all leaky ReLUs")
    given = ({"norm_kind": "rms"} if rms_norms else {}) | ({"slope": slopes.pop()} if slopes else {}) | given
    if "epsilon" in given:
        epsilons.add(float(given["epsilon"]))
    if len(epsilons) > 1:
        raise InputError(f"an import has one epsilon for all layer norms, not {' and '.join(map(str, epsilons))}")
    return (layers[0] if layers else {}) | ({"epsilon": epsilons.pop()} if epsilons else {}) | given


def _text(option: str, value: Any) -> str:
    if option not in ("alphabet", "inputs"):
        return str(value)
    names = names_in_order(value)
    for name in names:
        if "," in name or name != name.strip():
            raise InputError(f"{option}: {name!r} cannot be stored, as it has a comma or begins or ends with a blank")
    return ",".join(names)


def _unpadded(words: torch.Tensor) -> list[torch.Tensor]:
    """Batches in the order of the words. The model must not see the padding, which the import takes off."""
    if words.ndim < 2 or not words.numel():
        raise InputError("the words need the shape [words, letters] or [words, letters, inputs], and at least one")
    padding = words.isnan() if words.is_floating_point() else words == -1
    if not padding.any():
        return [words]
    return [word[None, ~absent.reshape(len(word), -1).all(1)] for word, absent in zip(words, padding, strict=True)]


def _probes(weights: dict[str, torch.Tensor], metadata: dict[str, str], words: torch.Tensor) -> list[torch.Tensor]:
    """The words on which the import compares the models that fit the samples."""
    like = max(_unpadded(words), key=torch.numel).detach().cpu().double().numpy()
    reads_tokens = not words.is_floating_point()
    stored = Stored({name: tensor.double().numpy() for name, tensor in weights.items()}, {}, {})
    try:
        named = {role: metadata[role] for role in ROLES if role in metadata}
        roles = assign_roles(without_rescalings(named_weights(stored, (), (), {}))[0], named, reads_tokens)
    except InputError:  # the import may yet be told to rename or ignore tensors
        tokens = len(metadata["alphabet"].split(",")) if "alphabet" in metadata else int(words.max().nan_to_num()) + 1
        batches = probe_words(tokens if reads_tokens else None, words.shape[1], like)
    else:
        if roles.is_plain and like.ndim == 2:  # each row is one letter
            batches = [batch[:, 0] for batch in probes_for(roles, like[:, None])]
        else:
            batches = probes_for(roles, like)
    return [torch.as_tensor(batch).to(words) for batch in batches]


def _where_defined(model: nn.Module, batches: list[torch.Tensor]) -> list[Run]:
    """A model may take only one length. Then it fails on two letters, and passes on one only by broadcasting."""
    runs, failed = [], set()
    for batch in batches:
        try:
            runs.append((batch, model(batch)))
        except (RuntimeError, IndexError, ValueError, AssertionError):
            failed.add(batch.shape[1])
    return [(batch, outputs) for batch, outputs in runs if batch.shape[1] > 1 or 2 not in failed]


def _samples(runs: list[Run], at_every_letter: bool) -> dict[str, torch.Tensor]:
    """Shorter words, and their outputs at every letter, are padded at the end."""
    words: list[torch.Tensor] = []
    outputs: list[torch.Tensor] = []
    for batch, result in runs:
        words += batch.cpu() if batch.is_floating_point() else batch.cpu().long()
        outputs += result.cpu().reshape(*batch.shape[: 1 + at_every_letter], -1)
    if not at_every_letter and len({len(output) for output in outputs}) > 1:
        raise InputError(
            'the model has more outputs on longer words; for a read-out at every letter, give read="every"'
        )
    padding = torch.nan if words[0].is_floating_point() else -1
    return {
        INPUTS: nn.utils.rnn.pad_sequence(words, batch_first=True, padding_value=padding),
        OUTPUTS: nn.utils.rnn.pad_sequence(outputs, batch_first=True),
    }
