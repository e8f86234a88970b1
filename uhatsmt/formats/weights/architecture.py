"""A trained network as PyTorch holds it: the tensors in their roles, and the choices that only its code shows."""

from dataclasses import dataclass
from enum import StrEnum

from uhatsmt.formats.weights.files import Tensor
from uhatsmt.programs.nodes import Mask, Tie


@dataclass(frozen=True)
class Part:
    """A linear map, a table, or the gain of a layer norm."""

    name: str
    weight: Tensor
    bias: Tensor = None


@dataclass(frozen=True)
class Block:
    name: str
    attention: Part  # queries, keys and values, one below the other
    mixing: Part
    feed_forward: tuple[Part, ...]  # two maps, or none
    norms: tuple[Part, ...]  # one for the attention and one for the feed-forward block, or none
    gated: Part | None = None  # a third map, whose outputs multiply the activations of the first
    score_factor: float | None = None  # if it is not one over the root of a head's size

    @property
    def inner_width(self) -> int:
        """Of all heads together."""
        return len(self.attention.weight) // 3

    def factor(self, heads: int) -> float:
        return self.score_factor or float((self.inner_width // heads) ** -0.5)


@dataclass(frozen=True)
class Roles:
    width: int
    embedding: Part | None
    projection: Part | None
    position: Part | None
    class_token: Part | None
    blocks: tuple[Block, ...]
    final_norm: Part | None
    readout: tuple[Part, ...]
    first_norm: Part | None  # of what comes into the first block
    has_causal_mask: bool  # as a buffer
    heads: int | None = None  # if the tensors or their library tell
    rotary: tuple[float, ...] = ()  # an angle for each of the first pairs of a head's coordinates

    @property
    def dimension(self) -> int:
        """The numbers in a letter."""
        return self.width if self.projection is None else int(self.projection.weight.shape[1])

    @property
    def is_plain(self) -> bool:
        """Whether it is a network on one vector, which is a word of one letter."""
        return not (self.blocks or self.embedding or self.position or self.class_token)


class Pooling(StrEnum):
    FIRST = "first"
    LAST = "last"
    MEAN = "mean"
    EVERY = "every"


class Activation(StrEnum):
    RELU = "relu"
    GELU = "gelu"
    GELU_TANH = "gelu_tanh"
    SILU = "silu"
    LEAKY_RELU = "leaky_relu"


class Weighting(StrEnum):
    """What a head makes of its scores."""

    HARD = "hard"
    SOFTMAX = "softmax"


class NormKind(StrEnum):
    LAYER = "layer"
    RMS = "rms"


class NormPlace(StrEnum):
    NONE = "none"
    BEFORE = "before"
    AFTER = "after"


class ClassPosition(StrEnum):
    """The row of the position table that the class token gets."""

    FIRST = "first"
    NONE = "none"


class FinalNorm(StrEnum):
    """What the final layer norm is applied to. This matters only with mean pooling."""

    POSITIONS = "positions"
    MEAN = "mean"


@dataclass(frozen=True)
class Choices:
    """Each field is an option of the same name."""

    heads: int
    read: Pooling
    mask: Mask
    tie: Tie
    scale: float
    activation: Activation
    readout_activation: Activation
    norm: NormPlace
    epsilon: float
    class_position: ClassPosition
    final_norm: FinalNorm
    attention: Weighting
    norm_kind: NormKind
    slope: float  # of leaky ReLU, below 0


def longest_word(roles: Roles, choices: Choices) -> int | None:
    if roles.position is None:
        return None
    return len(roles.position.weight) - bool(roles.class_token and choices.class_position is ClassPosition.FIRST)
