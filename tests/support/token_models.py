"""Random models over two tokens."""

from gmpy2 import mpq

from uhatsmt.languages.alphabet import Embedding
from uhatsmt.languages.transformer import Affine, Attention, Empty, Read, Rectifier, Transformer
from uhatsmt.programs.nodes import Mask, Tie


def small_model(rng):
    """Small whole weights, so that scores tie and margins are 0."""

    def affine(rows, columns):
        weights = [[mpq(rng.choice([-1, 0, 0, 1, 2])) for _ in range(columns)] for _ in range(rows)]
        return Affine.of(weights, [mpq(rng.randint(-1, 1)) for _ in range(rows)])

    layers = []
    for _ in range(rng.randint(0, 3)):
        rank, rules = rng.choice([0, 1, 2]), [rng.choice(list(kind)) for kind in (Mask, Tie, Empty)]
        layers.append(Attention(affine(rank, 3), affine(rank, 3), affine(3, 6), *rules))
        layers += rng.choice([[], [affine(3, 3)], [Rectifier(frozenset({0, 2}))]])
    marker, table = rng.random() < 0.5, tuple(mpq(rng.randint(0, 2), 3) for _ in range(5))
    letters = Embedding(("t0", "t1"), ((mpq(1), mpq(0)), (mpq(-1), mpq(1, 10))))
    accept, read = tuple(mpq(rng.randint(-1, 1)) for _ in range(3)), rng.choice(list(Read)[: 2 + marker])
    return Transformer(("x", "y"), (table,), tuple(layers), accept, read, marker, rng.random() < 0.5, letters)
