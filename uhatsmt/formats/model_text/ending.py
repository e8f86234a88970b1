"""The lines that say what a model answers: `accept`, `predict` and `output`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from uhatsmt.constructions.network import START
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.formats.matrices.values import suggestion
from uhatsmt.formats.model_text.clauses import Clause
from uhatsmt.formats.model_text.values import ValueReader, acceptance_vector
from uhatsmt.languages.answers import VERDICT, Kind
from uhatsmt.languages.transformer import Read, Transformer


def finished(values: ValueReader, given: Mapping[str, Sequence[Clause]], where: str, source: str) -> Transformer:
    """`where` is the position that is read."""
    model, hints = _answering(values, given, where, source), list(values.hints)
    if (predicts_verdict := bool(given["accept"] and given["predict"])) and VERDICT in values.defined:
        hints.append(f"predict {VERDICT} predicts the verdict, and not the value of that name")
    return replace(model, predicts_verdict=predicts_verdict, hints=tuple(f"{source}: {hint}" for hint in hints[:3]))


def _answering(values: ValueReader, given: Mapping[str, Sequence[Clause]], where: str, source: str) -> Transformer:
    net, kind, read = values.net, _kind(given), Read.FIRST if where == START else Read(where)
    names = _output_names(values, given["output"][0], where) if given["output"] else []
    outputs = [values.defined[name] for name in names]
    if kind is Kind.OUTPUT:
        return net.transformer(outputs, (), source=source, kind=kind, declared=names)
    expression = given[kind][0].expression()
    if kind is Kind.ACCEPT and names:
        vector, strict = acceptance_vector(names, expression)
        return net.transformer(outputs, vector, read, strict, source, declared=names)
    value, strict = values.margin(expression) if kind is Kind.ACCEPT else (values.number(expression), True)
    outputs.append(net.at_start(value) if where == START else value)
    return net.transformer(outputs, [ZERO] * len(names) + [ONE], read, strict, source, kind, names)


def _kind(given: Mapping[str, Sequence[Clause]]) -> Kind:
    kinds = [kind for kind in Kind if given[kind]]
    if not kinds:
        raise InputError("there is no accept line, such as: accept y > 0; a model may also end with predict or output")
    if given["accept"] and given["predict"] and given["predict"][0].text.strip() != VERDICT:
        cause = f"a model accepts or predicts, not both, unless this line is: predict {VERDICT}"
        raise InputError(f"line {given['predict'][0].statement.line}: {cause}")
    if kinds == [Kind.OUTPUT] and given["read"]:
        cause = "outputs are read at every letter, so read needs an accept or predict line"
        raise InputError(f"line {given['read'][0].statement.line}: {cause}")
    return kinds[0]


def _output_names(values: ValueReader, clause: Clause, where: str) -> list[str]:
    names = clause.names()
    with clause.here():
        if where == START:
            raise InputError("outputs belong to the letters, so a model that has them cannot read start")
        if unknown := [name for name in names if name not in values.defined]:
            raise InputError(f"unknown name {unknown[0]}; {suggestion(unknown[0], values.defined)}")
    return names
