"""Writing `uhat/1`. A key that holds its default is left out, and each map gets a line of its own."""

import json
from collections.abc import Iterable

from gmpy2 import mpq

from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import Number
from uhatsmt.files import MAX_FILE_BYTES
from uhatsmt.formats.matrices.reader import FORMAT
from uhatsmt.languages.answers import VERDICT, Kind
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.transformer import Affine, Attention, Layer, Nonlinearity, Rectifier, Transformer

_EXACT_IN_ANY_READER = 1 << 53
_DEFAULTS = {"mask": "none", "tie": "leftmost", "empty": "self", "read": "first", "end_marker": True, "acceptance": ">"}


def write_matrices(model: Transformer) -> str:
    shapes = list(zip(model.layers, model.widths, strict=False))
    if 3 * (count := sum(_weight_count(*shape) for shape in shapes)) > MAX_FILE_BYTES:
        raise InputError(f"{count} weights pass the limit of {MAX_FILE_BYTES >> 20} MiB for a file; write a .uhat file")
    rules = [_text(p.text) if isinstance(p, Expression) else f'{{"table": {_vector(p)}}}' for p in model.position]
    fields = _options(format=FORMAT, dimension=len(model.inputs), inputs=model.inputs)
    if embedding := model.embedding:
        letters = (f"{_text(s)}: {_vector(v)}" for s, v in zip(embedding.symbols, embedding.vectors, strict=True))
        fields.append(f'"alphabet": {{{", ".join(letters)}}}')
    fields += [f'"position": [{", ".join(rules)}]', *_options(end_marker=model.end_marker)]
    fields.append('"layers": [' + ",".join(f"\n    {_layer(*shape)}" for shape in shapes) + "\n  " * bool(shapes) + "]")
    fields += _options(outputs=model.outputs or None, symbols=model.output_symbols or None)
    if model.kind is not Kind.OUTPUT:
        fields.append(f'"{model.kind}": {_vector(model.accept)}')
    fields += _options(predict=VERDICT if model.predicts_verdict else None)
    fields += _options(acceptance=">" if model.strict else ">=", read=model.read)
    return "{\n  " + ",\n  ".join(fields) + "\n}\n"


def _weight_count(layer: Layer, width: int) -> int:
    if isinstance(layer, Attention):
        return 2 * width * (len(layer.query.rows) + len(layer.output.rows))
    return width * len(layer.rows) if isinstance(layer, Affine) else 0


def _layer(layer: Layer, width: int) -> str:
    if isinstance(layer, Rectifier):
        return _text({"kind": "relu", "coordinates": [k + 1 for k in sorted(layer.coordinates)]})
    if isinstance(layer, Nonlinearity):
        epsilon = {"epsilon": str(layer.epsilon)} if layer.epsilon else {}
        return _text({"kind": layer.function, "coordinates": [k + 1 for k in layer.coordinates]} | epsilon)
    if isinstance(layer, Affine):
        return f'{{"kind": "affine", {_matrix(layer, width)}}}'
    maps = {"query": (layer.query, width), "key": (layer.key, width), "output": (layer.output, 2 * width)}
    fixed = (layer.origin is not None and layer.origin.is_helper) or None
    fields = [", ".join(_options(kind="attention", mask=layer.mask, tie=layer.tie, empty=layer.empty, fixed=fixed))]
    fields += [f'"softmax": {_number(layer.softmax)}'] if layer.softmax is not None else []
    fields += [f'"rotary": {_vector(layer.rotary)}'] if layer.rotary else []
    fields += [f'"{name}": {{{_matrix(*shape)}}}' for name, shape in maps.items()]
    return "{" + ",\n     ".join(fields) + "}"


def _matrix(affine: Affine, width: int) -> str:
    rows = []
    for row in affine.rows:
        entries = ["0"] * width
        for column, weight in row:
            entries[column] = _number(weight)
        rows.append(f"[{', '.join(entries)}]")
    bias = f', "bias": {_vector(affine.bias)}' if any(value != 0 for value in affine.bias) else ""
    return f'"weights": [{", ".join(rows)}]{bias}'


def _options(**values: object) -> list[str]:
    return [f'"{key}": {_text(value)}' for key, value in values.items() if value != _DEFAULTS.get(key)]


def _vector(values: Iterable[Number]) -> str:
    return f"[{', '.join(map(_number, values))}]"


def _number(value: Number) -> str:
    whole = isinstance(value, mpq) and value.denominator == 1 and abs(value) <= _EXACT_IN_ANY_READER
    return str(value) if whole else f'"{value}"'


def _text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
