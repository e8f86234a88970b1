"""Models that are objects in Python. Each is compared with its own forward pass, on words that are drawn here.

A library is recognised by the classes of the model, and is never imported unless the model is its own.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from uhatsmt.errors import InputError, located
from uhatsmt.formats.weights import hugging_face, lens
from uhatsmt.formats.weights.architecture import Pooling, longest_word
from uhatsmt.formats.weights.checking import SINGLE_PRECISION, SampleCheck
from uhatsmt.formats.weights.choices import read_choices, with_attention
from uhatsmt.formats.weights.files import Tensor, Tensors, check_count
from uhatsmt.formats.weights.importing import Names, alphabet_of, built, names_in_order
from uhatsmt.formats.weights.known import Known
from uhatsmt.formats.weights.samples import SampleBatch
from uhatsmt.formats.weights.tracr import Compiled
from uhatsmt.languages.transformer import Transformer

_SHORT, _LONG = 2, 128  # letters, in the words that are drawn
_WORDS = 16  # of each length
_LIBRARIES = ("transformers", "transformer_lens", "tracr")


def from_model(
    model: Any,
    *,
    alphabet: Names | None = None,
    attention: str = "softmax",
    read: str | None = None,
    label: int | None = None,
) -> Transformer:
    """A GPT-2 or Llama of Hugging Face, a model of TransformerLens, or one that Tracr has compiled.

    The first two read the last letter and predict the number of a token; with `read="every"` they output it as `y` at
    each letter. A Tracr model outputs `y`, decoded, over its own vocabulary.
    """
    source = type(model).__name__
    packages = [kind.__module__.partition(".")[0] for kind in type(model).__mro__]
    library = next((package for package in packages if package in _LIBRARIES), None)
    if library is None:
        advice = "for another PyTorch model, use uhatsmt.pytorch.save_with_samples and import_weights"
        raise InputError(f"{source} is no model of Hugging Face, TransformerLens or Tracr; {advice}")
    with located(source):
        names, decision, bits = None if alphabet is None else names_in_order(alphabet), None, SINGLE_PRECISION
        forward: Callable[[Tensor], Tensor]
        if library == "tracr":
            if read is not None or label is not None:
                raise InputError("a Tracr model is read at every letter, so it takes neither read nor label")
            compiled = Compiled(model)
            known, forward, names = compiled.known(), compiled.outputs, names or compiled.alphabet
            decision = compiled.decision(alphabet_of(names, known.roles) or ())
        else:
            known, forward, bits = _known(model, library), _logits(model), _precision(model)
        roles, options = known.roles, known.options | ({} if read is None else {"read": read})
        choices, symbols = read_choices(options, roles), alphabet_of(names, roles)
        assert symbols is not None
        everywhere = read_choices(known.options | {"read": Pooling.EVERY}, roles)
        longest = min(longest_word(roles, choices) or _context(model), _LONG)
        batches, drawn = list[SampleBatch](), 0
        for words in _words(len(symbols), longest):
            batches.append(SampleBatch(drawn + np.arange(len(words)), words, forward(words).reshape(len(words), -1)))
            drawn += len(words)
        SampleCheck(roles, bits, symbols, "").require_reproduced(everywhere, batches, _is_changed)
        return built(roles, with_attention(choices, attention), None, symbols, label, source, decision).model


def _words(tokens: int, longest: int) -> Iterator[Tensor]:
    """A batch for each of a few lengths, since JAX compiles anew for each. The longest has every token."""
    random = np.random.default_rng(0)
    if longest > _SHORT:
        yield random.integers(tokens, size=(_WORDS, _SHORT))
    count = max(_WORDS, -(-tokens // longest))
    yield random.permutation(np.resize(np.arange(tokens), count * longest)).reshape(count, longest)


def _is_changed() -> str:
    return "The model does not compute what its settings say. Remove any hooks, and code that changes its forward pass."


def _known(model: Any, library: str) -> Known:
    if library == "transformers" and hasattr(model, "state_dict"):
        own = next(kind for kind in type(model).__mro__ if kind.__module__.startswith("transformers."))
        return hugging_face.from_settings(model.config.to_dict() | {"architectures": [own.__name__]}, _tensors(model))
    if not hasattr(model, "cfg"):
        raise InputError("expected the model itself")
    if getattr(model.cfg, "architecture", None) not in (None, "TransformerLensNative"):
        raise InputError("this bridge wraps a model of Hugging Face; pass that model, as transformers loads it")
    return lens.from_settings(vars(model.cfg), _tensors(model))


def _tensors(model: Any) -> Tensors:
    check_count(sum(parameter.numel() for parameter in model.parameters()))
    return {name: tensor.detach().cpu().double().numpy() for name, tensor in model.state_dict().items()}


def _context(model: Any) -> int:
    """For a model without a position table."""
    return int(model.cfg.n_ctx if hasattr(model, "cfg") else model.config.max_position_embeddings)


def _precision(model: Any) -> int:
    import torch

    spacing = max(torch.finfo(parameter.dtype).eps for parameter in model.parameters())
    return min(SINGLE_PRECISION, 1 - round(np.log2(spacing)))


def _logits(model: Any) -> Callable[[Tensor], Tensor]:
    import torch

    def forward(words: Tensor) -> Tensor:
        modes = {module: module.training for module in model.modules()}
        try:
            with torch.no_grad():
                result = model.eval()(torch.as_tensor(words, device=next(model.parameters()).device))
        finally:
            for module, mode in modes.items():
                module.training = mode
        logits = result[0] if isinstance(result, tuple) else getattr(result, "logits", result)
        return logits.cpu().double().numpy()

    return forward
