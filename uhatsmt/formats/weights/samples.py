"""Words, and the outputs that the user's own code gave for them."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from uhatsmt.errors import InputError
from uhatsmt.formats.weights.architecture import Choices, Pooling, Roles, longest_word
from uhatsmt.formats.weights.files import INPUTS, OUTPUTS, Stored, Tensor, check_finite

MAX_SCORES = 1 << 24  # pairs of positions, in all samples together

_LENGTHS = (1, 2, 3, 5, 8, 16, 32)
_WORDS = 16  # of each length
_MOST_LISTED = 32  # up to this many words of one length are all taken
_MOST_PAIRED = 256  # tokens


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


# Words that are likely to tell two networks apart. They are the same in every run.
#
# An import looks among them for a word on which two models that fit its samples differ. `save_with_samples` adds them
# to the samples, which then leave no such doubt.


def probes_for(roles: Roles, like: Tensor) -> list[Tensor]:
    longest = len(roles.position.weight) - bool(roles.class_token) if roles.position else _LENGTHS[-1]
    return probe_words(len(roles.embedding.weight) if roles.embedding else None, 1 if roles.is_plain else longest, like)


def probe_words(tokens: int | None, longest: int, like: Tensor) -> list[Tensor]:
    """Batches, each of one length. Without tokens, letters are spread as in `like`, of shape [words, letters, ...]."""
    random = np.random.default_rng(0)
    lengths = sorted({min(length, max(longest, 1)) for length in _LENGTHS})
    if tokens is None:
        middle, spread = like.mean((0, 1)), like.std((0, 1))
        noise = [random.normal(size=(_WORDS, length, *like.shape[2:])) for length in lengths]
        return [middle + np.where(spread > 0, spread, 1) * batch for batch in noise]
    batches = [
        np.array(list(product(range(tokens), repeat=length)))
        if tokens**length <= _MOST_LISTED
        else random.integers(tokens, size=(_WORDS, length))
        for length in lengths
    ]
    # Every token occurs in a long word. Hard attention overlooks most of those letters, so it also stands in pairs.
    long = max(lengths[-1], min(like.shape[1], longest))
    batches.append(np.resize(random.permutation(tokens), (math.ceil(tokens / long), long)))
    if tokens <= _MOST_PAIRED and long > 1:
        batches.append(np.stack([np.arange(tokens), random.permutation(tokens)], axis=1))
    return batches
