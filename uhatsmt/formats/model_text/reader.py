"""Reading `.uhat`, a transformer as text. Each statement is a keyword or `name =`, and then expressions."""

import re
from collections import defaultdict
from collections.abc import Iterator

from uhatsmt.constructions.network import ONE_MARKER, START, Network
from uhatsmt.errors import InputError, located
from uhatsmt.formats.constants import constant_of
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.ltl import statements
from uhatsmt.formats.matrices.reader import position_rule
from uhatsmt.formats.matrices.values import suggestion
from uhatsmt.formats.model_text.attending import read_attend
from uhatsmt.formats.model_text.clauses import NAME, VALUE_LINE, Clause
from uhatsmt.formats.model_text.ending import finished
from uhatsmt.formats.model_text.values import ValueReader
from uhatsmt.languages.alphabet import Embedding
from uhatsmt.languages.lowering import lower_position
from uhatsmt.languages.names import named
from uhatsmt.languages.transformer import Read, Transformer
from uhatsmt.programs.graph import Graph

_ONCE = ("inputs", "alphabet", "end_marker", "start_marker", "read", "output", "accept", "predict")
_KEYWORDS = (*_ONCE, "symbol", "position", "attend")
_KEYWORD = re.compile(r"\s*(\w*)")
# In an indented line that goes on with a score, a keyword that is followed by `else` is a name.
_OPENING = re.compile(rf"{VALUE_LINE.pattern}|\s*(accept\b|({'|'.join(_KEYWORDS)})\s+(?!else\s+\w)({NAME}))")
_TABLE = re.compile(r"\s*table\s*\((.*)\)\s*", re.DOTALL)


def read_model_text(text: str, source: str) -> Transformer:
    with located(source):
        clauses = list(_clauses(text))
        given: dict[str, list[Clause]] = defaultdict(list)
        for keyword, clause in clauses:
            if keyword in _ONCE and given[keyword]:
                raise InputError(f"line {clause.statement.line}: there is already one {keyword} line")
            given[keyword].append(clause)
        values = ValueReader(Network(*_letters(given), *_markers(given)))
        _positions(values, given["position"], source)
        if values.net.start_marker and not any(_defines(clause, "start") for _, clause in clauses):
            values.defined.setdefault("start", values.operations.here.negation(values.operations.here.live()))
        _layers(values, clauses, source)
        return finished(values, given, _setting(given["read"], *Read, START), source)


def _clauses(text: str) -> Iterator[tuple[str, Clause]]:
    for statement in statements(text, _OPENING):
        whole = Clause(statement, 0)
        if VALUE_LINE.match(statement.text):
            yield "=", whole
        elif (match := _KEYWORD.match(statement.text)) and match[1] in _KEYWORDS:
            yield match[1], whole.after(match.end())
        else:
            first = statement.text.split()[0]
            cause = f"a line starts with a keyword or with name =, not {excerpt(first)}; {suggestion(first, _KEYWORDS)}"
            raise InputError(f"line {statement.line}: {cause}")


def _defines(clause: Clause, name: str) -> bool:
    return bool(VALUE_LINE.match(clause.text)) and clause.definition()[0] == name


def _setting(clauses: list[Clause], *options: str) -> str:
    return clauses[0].word(clauses[0].text.strip(), *options) if clauses else options[0]


def _markers(given: dict[str, list[Clause]]) -> tuple[bool, bool]:
    end = _setting(given["end_marker"], "on", "off") == "on"
    start = _setting(given["start_marker"], "off", "on") == "on"
    if start and end and given["end_marker"]:
        raise InputError(f"line {given['end_marker'][0].statement.line}: {ONE_MARKER}")
    return end, start


def _letters(given: dict[str, list[Clause]]) -> tuple[list[str], Embedding | None]:
    for clause in given["alphabet"]:
        symbols = clause.names()
        with clause.here():
            if given["inputs"] or given["symbol"]:
                raise InputError("alphabet gives each symbol its own input; for other embeddings use inputs and symbol")
            return symbols, Embedding.one_hot(symbols)
    if not given["inputs"]:
        raise InputError("there is no inputs line, such as: inputs x")
    inputs, symbols, vectors = given["inputs"][0].names(), [], []
    for clause in given["symbol"]:
        symbol, rest = clause.definition()
        symbols.append(symbol)
        vectors.append(tuple(map(constant_of, rest.expressions())))
        if len(vectors[-1]) != len(inputs):
            cause = f"expected one number for each input, so {len(inputs)}, not {len(vectors[-1])}"
            raise InputError(f"line {clause.statement.line}: {cause}")
    return inputs, Embedding(tuple(symbols), tuple(vectors)) if symbols else None


def _place(source: str, clause: Clause, name: str = "") -> str:
    return named(f"{source}: line {clause.statement.line}", name)


def _positions(values: ValueReader, clauses: list[Clause], source: str) -> None:
    if not clauses:
        live = values.operations.here.live()
        if "live" not in values.defined:
            values.define("live", live)
    if [clause.text.strip() for clause in clauses] == ["none"]:
        return
    for clause in clauses:
        name, rest = clause.definition()
        values.net.place = _place(source, clause, name)
        if table := _TABLE.fullmatch(rest.text):
            value = values.operations.here.position(tuple(map(constant_of, rest.after(*table.span(1)).expressions())))
        else:
            lower_position(Graph(), rule := rest.expression(), "")  # first as it stands, for an error's place
            value = values.operations.here.position(position_rule(rule.text))
        with clause.here():
            values.define(name, value)


def _layers(values: ValueReader, clauses: list[tuple[str, Clause]], source: str) -> None:
    net, ended = values.net, ""
    nameless = None  # the latest head, until a value is picked from it. It goes by the name of that value.
    for keyword, clause in clauses:
        ended = keyword if keyword in ("accept", "predict") else ended
        if ended and keyword in ("attend", "="):
            raise InputError(f"line {clause.statement.line}: this comes after {ended}, which ends the model")
        if keyword == "attend":
            net.place = _place(source, clause)
            values.search = read_attend(values, clause)
            nameless = values.search.choosing.head
        elif keyword == "=":
            name, rest = clause.definition()
            net.place = _place(source, clause, name)
            value = values.number(expression := rest.expression())
            with clause.here():
                values.define(name, value)
            if nameless is not None and any(step.index == "j" for step in expression.steps):
                net.graph.places[nameless], nameless = named(net.graph.places[nameless], name), None
        elif keyword in ("accept", "predict"):  # these are read next
            net.place = _place(source, clause)
