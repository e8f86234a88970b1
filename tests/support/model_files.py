"""Random `uhat/1` documents with every key, and their meaning, worked out without the package."""

from fractions import Fraction

POSITIONS = {"i <= n": lambda i, n: int(i <= n), "i": lambda i, n: i, "(n - i) % 3": lambda i, n: (n - i) % 3}
MASKS = {"none": (-1, 0, 1), "j>i": (1,), "j>=i": (0, 1), "j<i": (-1,), "j<=i": (-1, 0)}  # the signs of j - i


def random_document(rng, dimension=2, outputs=None, end_marker=None):
    def numbers(count):
        return [rng.choice([0, 0, 0, 1, 1, -1, 2, "1/2"]) for _ in range(count)]

    def matrix(rows, columns):
        bias = {"bias": numbers(rows)} if rng.random() < 0.6 else {}
        return {"weights": [numbers(columns) for _ in range(rows)]} | bias

    def head():
        rank = rng.randint(1, 2)
        rules = {"mask": list(MASKS), "tie": ["leftmost", "rightmost", "average"], "empty": ["self", "zero"]}
        chosen = {key: rng.choice(options) for key, options in rules.items() if rng.random() < 0.8}
        return {"query": matrix(rank, width), "key": matrix(rank, width)} | chosen

    position = rng.sample([*POSITIONS, {"table": numbers(8)}], rng.randint(0, 2))
    width, layers = len(position) + dimension, []
    for kind in rng.choices(
        ["attention", "attention", "affine", "relu", "multihead", "feedforward"], k=rng.randint(0, 4)
    ):
        residual = kind != "relu" and rng.random() < 0.3
        after = width if residual or kind == "relu" else rng.randint(1, 3)
        layer = {
            "attention": head() | {"output": matrix(after, 2 * width)},
            "affine": matrix(after, width),
            "relu": {"coordinates": rng.sample(range(1, width + 1), rng.randint(1, width))},
            "multihead": {"heads": [head() | {"value": matrix(k, width)} for k in (1, 2)], "output": matrix(after, 3)},
            "feedforward": {"hidden": matrix(3, width), "output": matrix(after, 3)},
        }[kind]
        layers.append({"kind": kind} | layer | ({"residual": True} if residual else {}))
        width = after
    if outputs:
        layers.append({"kind": "affine"} | matrix(outputs, width))
    marker = rng.random() < 0.7 if end_marker is None else end_marker
    return {
        "format": "uhat/1",
        "dimension": dimension,
        "position": position,
        "end_marker": marker,
        "layers": layers,
        "accept": [rng.choice([1, -1, 2]) for _ in range(outputs or width)],
        "acceptance": rng.choice([">", ">="]),
        "read": rng.choice(["first", "last", "end"][: 2 + marker]),
    }


def random_letters(rng, dimension):
    return [[rng.choice([-1, 0, 0, 1, 1, 2]) for _ in range(dimension)] for _ in range(rng.randint(1, 5))]


def document_outputs(document, letters, marker=None):
    """The last layer's vectors. `marker` is the letter at the end marker, if not zero."""
    n = len(letters)
    padded = letters + [marker or [0] * document["dimension"]] * document["end_marker"]
    vectors = [
        [Fraction(p["table"][i - 1] if isinstance(p, dict) else POSITIONS[p](i, n)) for p in document["position"]] + x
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
    return margin > 0 or (margin == 0 and document["acceptance"] == ">=")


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
