"""A model that Tracr has compiled. Its BOS token stands in front of each word, as a class token does."""

from collections.abc import Sequence
from itertools import pairwise
from numbers import Real
from typing import Any

import numpy as np
from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.formats.weights.architecture import Block, Part, Roles
from uhatsmt.formats.weights.building import Decision, argmax_layers, exact_map
from uhatsmt.formats.weights.files import Tensor
from uhatsmt.formats.weights.known import Known, joint_attention, refuse_other_values
from uhatsmt.formats.weights.roles import Unused
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.transformer import Affine, Layer, Rectifier


class Compiled:
    def __init__(self, model: Any) -> None:
        import haiku
        import jax

        self._model, encoder = model, model.input_encoder
        if encoder is None or encoder.bos_token is None or model.output_encoder is None:
            raise InputError("a Tracr model needs the encoders that compile_rasp_to_model gives it")
        refuse_other_values(vars(model.model_config), {"layer_norm": (False,), "activation_function": (jax.nn.relu,)})
        special = encoder.bos_token, encoder.pad_token
        self._codes = np.array([code for token, code in encoder.encoding_map.items() if token not in special])
        self.alphabet = [str(token) for token in encoder.encoding_map if token not in special]
        # The map to the outputs is no parameter, so it is read off its effect.
        unembed = haiku.transform(lambda x: model.get_compiled_model().unembed(x, use_unembed_argmax=False))
        width = len(model.residual_labels)
        self._readout = np.array(unembed.apply(model.params, None, np.eye(width)), float).reshape(width, -1).T
        self._forward = jax.jit(lambda words: model.forward(model.params, words).transformer_output.output)

    def known(self) -> Known:
        config, width = self._model.model_config, self._readout.shape[1]
        names = {"w": "weight", "b": "bias", "embeddings": "table"}
        tensors = {
            f"{module}.{names.get(name, name)}": np.array(value, float).T if name == "w" else np.array(value, float)
            for module, parameters in self._model.params.items()
            for name, value in parameters.items()
        }
        unused = Unused(tensors, {})

        def block(name: str) -> Block:
            query, key, value = (unused.dense(f"{name}/attn/{role}", None, width) for role in ("query", "key", "value"))
            attention = joint_attention(f"{name}/attn", query, key, value, config.num_heads)
            mlp = unused.dense(f"{name}/mlp/linear_1", None, width), unused.dense(f"{name}/mlp/linear_2", width, None)
            return Block(name, attention, unused.dense(f"{name}/attn/linear", width, None), mlp, ())

        blocks = tuple(block(f"transformer/layer_{number}") for number in range(config.num_layers))
        table, positions = (unused.take(f"{name}_embed.table", None, width) for name in ("token", "pos"))
        unused.require_none_left()
        first, readout = Part("BOS", table[[self._model.input_encoder.bos_encoding]]), Part("unembed", self._readout)
        inputs = Part("token_embed", table[self._codes]), None, Part("pos_embed", positions), first
        roles = Roles(width, *inputs, blocks, None, (readout,), None, config.causal, config.num_heads)
        # A selector takes the mean of all that it selects, and so must a hard copy.
        return Known(roles, {"attention": "softmax", "read": "every", "tie": "average"})

    def outputs(self, words: Tensor) -> Tensor:
        """Before they are decoded."""
        first = np.full((len(words), 1), self._model.input_encoder.bos_encoding)
        return np.array(self._forward(np.hstack([first, self._codes[words]])), float)[:, 1:] @ self._readout.T

    def decision(self, alphabet: Sequence[str]) -> Decision:
        """An output that is a token gets that token's name in `alphabet`."""
        logits, encoder = exact_map(Part("unembed", self._readout)), self._model.output_encoder
        if not hasattr(encoder, "encoding_map"):
            return Decision([logits], "y is its output", Kind.OUTPUT)
        values = encoder.decode(list(range(len(logits.rows))))
        layers, meaning = [logits, *argmax_layers(len(values))], "y is the value with the largest output"
        if all(isinstance(value, Real | np.bool_) and np.isfinite(float(value)) for value in values):
            return Decision([*layers, *_looking_up([mpq(str(float(value))) for value in values])], meaning, Kind.OUTPUT)
        names = dict(zip(self.alphabet, alphabet, strict=True)) if set(map(str, values)) <= set(self.alphabet) else {}
        return Decision(layers, meaning, Kind.OUTPUT, symbols=tuple(names.get(text, text) for text in map(str, values)))


def _looking_up(values: Sequence[mpq]) -> list[Layer]:
    """From a whole number k to value k, along a line that bends at each of them."""
    slopes = [ZERO, *(later - earlier for earlier, later in pairwise(values))]
    bends = {k: later - earlier for k, (earlier, later) in enumerate(pairwise(slopes)) if later != earlier}
    ramps = Affine.of([[ONE]] * len(bends), [mpq(-k) for k in bends])
    return [ramps, Rectifier(frozenset(range(len(bends)))), Affine.of([list(bends.values())], values[:1])]
