"""Words that are likely to tell two networks apart. They are the same in every run.

An import looks among them for a word on which two models that fit its samples differ. `save_with_samples` adds them to
the samples, which then leave no such doubt.
"""

import math
from itertools import product

import numpy as np

from uhatsmt.formats.weights.architecture import Roles
from uhatsmt.formats.weights.files import Tensor

_LENGTHS = (1, 2, 3, 5, 8, 16, 32)
_WORDS = 16  # of each length
_MOST_LISTED = 32  # up to this many words of one length are all taken
_MOST_PAIRED = 256  # tokens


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
