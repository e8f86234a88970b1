"""Words, and the outputs that the user's own code gave for them."""

from dataclasses import dataclass

import numpy as np

from uhatsmt.errors import InputError
from uhatsmt.formats.weights.architecture import Choices, Pooling, Roles, longest_word
from uhatsmt.formats.weights.files import INPUTS, OUTPUTS, Stored, Tensor, check_finite

MAX_SCORES = 1 << 24  # pairs of positions, in all samples together


@dataclass(frozen=True)
class SampleBatch:
    """The samples of one length."""

    numbers: Tensor  # their places among all samples, from 0
    words: Tensor
    outputs: Tensor  # a row for each word

    def __getitem__(self, part: slice | Tensor) -> "SampleBatch":
        return SampleBatch(self.numbers[part], self.words[part], self.outputs[part])


def has_samples(stored: Stored) -> bool:
    if (INPUTS in stored.tensors) != (OUTPUTS in stored.tensors):
        raise InputError(f"the tensors {INPUTS} and {OUTPUTS} belong together, and one is missing")
    return INPUTS in stored.tensors


def may_be_tokens(stored: Stored) -> bool:
    words = stored.tensors[INPUTS]
    return words.ndim == 2 and bool((words == np.rint(words)).all())


def read_samples(stored: Stored, roles: Roles, choices: Choices) -> list[SampleBatch]:
    """A shorter word is padded at its end: with -1 among tokens, and with NaN among numbers."""
    words, outputs = stored.tensors[INPUTS], stored.tensors[OUTPUTS]
    words, present = _tokens(words, len(roles.embedding.weight)) if roles.embedding else _letters(words, roles)
    lengths, limit = present.sum(1), longest_word(roles, choices)
    if (bad := (lengths == 0) | (present != (np.arange(words.shape[1]) < lengths[:, None])).any(1)).any():
        raise InputError(f"{INPUTS}: word {bad.argmax() + 1} is empty, or has padding before a letter")
    if limit is not None and lengths.max() > limit:
        raise InputError(f"{INPUTS}: a word has {lengths.max()} letters, but the position table ends at {limit}")
    if roles.blocks and (lengths**2).sum() * choices.heads > MAX_SCORES:
        raise InputError(f"{INPUTS}: the samples need more than the limit of {MAX_SCORES:,} scores; give fewer words")
    if OUTPUTS not in stored.bits:
        raise InputError(f"{OUTPUTS} holds whole numbers; it needs the read-out's floats, not the classes")
    classes, every = len(roles.readout[-1].weight), choices.read is Pooling.EVERY
    shape = (*words.shape[: 1 + every], classes)
    if [size for size in outputs.shape if size != 1] != [size for size in shape if size != 1]:
        advice = "; for a read-out at every letter, give --read every" * (outputs.ndim == 3 and not every)
        raise InputError(f"{OUTPUTS} has the shape {list(outputs.shape)}, not {list(shape)}{advice}")
    outputs, batches = outputs.reshape(len(words), -1), []
    for length in np.unique(lengths):
        numbers = np.flatnonzero(lengths == length)
        batches.append(
            SampleBatch(numbers, words[numbers, :length], outputs[numbers, : classes * (length if every else 1)])
        )
        check_finite(OUTPUTS, batches[-1].outputs)
    return batches


def _tokens(words: Tensor, count: int) -> tuple[Tensor, Tensor]:
    if words.ndim != 2 or not words.size or not np.isin(words, np.arange(-1, count)).all():
        raise InputError(f"{INPUTS}: expected the shape [words, letters], and token numbers from 0 to {count - 1}")
    return words, words >= 0


def _letters(words: Tensor, roles: Roles) -> tuple[Tensor, Tensor]:
    shape = list(words.shape)
    if words.ndim == 2:
        words = words[:, None] if roles.is_plain and shape[1] == roles.dimension else words[..., None]
    if words.ndim != 3 or not words.size or words.shape[2] != roles.dimension:
        advice = "; if they are tokens, name their table with --embedding" * (len(shape) == 2)
        raise InputError(f"{INPUTS} has the shape {shape}, not [words, letters, {roles.dimension}]{advice}")
    present = ~np.isnan(words).all(2)
    check_finite(INPUTS, np.where(present[..., None], words, 0))
    return words, present
