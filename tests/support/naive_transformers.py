"""The meaning of a `uhat/1` document, straight from the definition. It shares no code with the package."""

from fractions import Fraction

RULES = {
    "i <= n": lambda i, n: i <= n,
    "i": lambda i, n: i,
    "n": lambda i, n: n,
    "n - i": lambda i, n: n - i,
    "i == 1": lambda i, n: i == 1,
    "i^2": lambda i, n: i**2,
    "i % 2": lambda i, n: i % 2,
    "(n - i) % 3": lambda i, n: (n - i) % 3,
    "1/i": lambda i, n: Fraction(1, i),
    "1/2^i": lambda i, n: Fraction(1, 2**i),
    "1/4^i": lambda i, n: Fraction(1, 4**i),
    "2^i": lambda i, n: 2**i,
    "4^i": lambda i, n: 4**i,
}
MASKS = {"none": (-1, 0, 1), "j>i": (1,), "j>=i": (0, 1), "j<i": (-1,), "j<=i": (-1, 0)}  # the signs of j - i


def document_outputs(document, letters, marker=None):
    """The last layer's vectors. `marker` is the letter at the end marker, if not zero."""
    n = len(letters)
    padded = letters + [marker or [0] * document["dimension"]] * document.get("end_marker", True)
    vectors = [
        [Fraction(p["table"][i - 1] if isinstance(p, dict) else RULES[p](i, n)) for p in document["position"]]
        + list(map(Fraction, x))
        for i, x in enumerate(padded, 1)
    ]
    for layer in document["layers"]:
        results = [_layer(layer, vectors, i) for i in range(len(vectors))]
        if layer.get("residual"):
            results = [[a + b for a, b in zip(*pair, strict=True)] for pair in zip(results, vectors, strict=True)]
        vectors = results
    return vectors


def document_accepts(document, letters, marker=None):
    vectors = document_outputs(document, letters, marker)
    margin = _dot(document["accept"], vectors[{"first": 0, "last": len(letters) - 1, "end": -1}[document["read"]]])
    return margin > 0 or (margin == 0 and document.get("acceptance") == ">=")


def _dot(weights, vector):
    return sum(Fraction(w) * x for w, x in zip(weights, vector, strict=True) if w)


def _apply(matrix, vector):
    bias = matrix.get("bias", [0] * len(matrix["weights"]))
    return [_dot(row, vector) + Fraction(b) for row, b in zip(matrix["weights"], bias, strict=True)]


def _layer(layer, vectors, i):
    own = vectors[i]
    match layer["kind"]:
        case "affine":
            return _apply(layer, own)
        case "relu":
            return [max(x, 0) if k in layer["coordinates"] else x for k, x in enumerate(own, 1)]
        case "attention":
            return _apply(layer["output"], own + _picked(layer, vectors, i))
        case "feedforward":
            return _apply(layer["output"], [max(x, 0) for x in _apply(layer["hidden"], own)])
    return _apply(layer["output"], [x for h in layer["heads"] for x in _apply(h["value"], _picked(h, vectors, i))])


def _picked(head, vectors, i):
    seen = [v for j, v in enumerate(vectors) if (j > i) - (j < i) in MASKS[head.get("mask", "none")]]
    if not seen:
        return [0] * len(vectors[i]) if head.get("empty") == "zero" else vectors[i]
    scores = [_dot(_apply(head["query"], vectors[i]), _apply(head["key"], v)) for v in seen]
    tied = [v for v, score in zip(seen, scores, strict=True) if score == max(scores)]
    if head.get("tie") == "average":
        return [Fraction(sum(column), len(tied)) for column in zip(*tied, strict=True)]
    return tied[-1 if head.get("tie") == "rightmost" else 0]
