"""Reading `.uhat`, a transformer as text. Each statement is a keyword or `name =`, and then expressions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from uhatsmt.constructions.conditions.searching import ENDS, Search, search
from uhatsmt.constructions.network import ONE_MARKER, START, Network
from uhatsmt.constructions.scores import Side
from uhatsmt.constructions.spelling import ONLY_OUTPUTS, spelt
from uhatsmt.errors import InputError, located
from uhatsmt.exact.numbers import ONE, ZERO
from uhatsmt.formats.constants import constant_of
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.grammar.tokens import TOKEN, TRUTHS, is_name_token, is_number
from uhatsmt.formats.ltl import statements
from uhatsmt.formats.matrices.reader import position_rule
from uhatsmt.formats.matrices.values import suggestion
from uhatsmt.formats.model_text.clauses import LABEL, NAME, VALUE_LINE, Clause
from uhatsmt.formats.model_text.values import SUM_FORMS, ValueReader, acceptance_vector
from uhatsmt.languages.alphabet import Embedding
from uhatsmt.languages.answers import VERDICT, Kind
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.lowering import lower_position
from uhatsmt.languages.names import named
from uhatsmt.languages.transformer import Empty, Read, Transformer
from uhatsmt.programs.graph import NOUGHT, UNIT, Graph
from uhatsmt.programs.nodes import Id, Mask, Tie

_ONCE = ("inputs", "alphabet", "end_marker", "start_marker", "read", "output", "accept", "predict")
_KEYWORDS = (*_ONCE, "symbol", "position", "attend")
_KEYWORD = re.compile(r"\s*(\w*)")
# In an indented line that goes on with a score, a keyword that is followed by `else` is a name.
_OPENING = re.compile(rf"{VALUE_LINE.pattern}|\s*(accept\b|({'|'.join(_KEYWORDS)})\s+(?!else\s+\w)({NAME}))")
_TABLE = re.compile(r"\s*table\s*\((.*)\)\s*", re.DOTALL)
_SYMBOL_CHOICE = re.compile(rf"\s*argmax\s*\((?P<items>{LABEL.pattern}.*)\)\s*", re.DOTALL)

_MASK = r"(?P<mask>j\b(?:\s*[<>]=?\s*i\b)?)\s*"
_CHOICE = re.compile(rf"\s*+(?:(?P<tie>\w\w+)\s+)?{_MASK}")
# No expression has two names side by side, so these words are still free to be names.
_SUM = re.compile(rf"\s*+(?P<word>count|sum)\s+{_MASK}")
_SUM_PARTS = {"of": "of", "where": "where"}
_GOALS = {f"{goal}imi{spelling}ing": goal for goal in ("max", "min") for spelling in "sz"}
_PARTS = {"where": "where", "else": "else"} | _GOALS
_FORM = "attend [leftmost|rightmost|average] j [> i] [where TEST] [maximizing|minimizing SCORE] [else self|zero|VALUE]"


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
        return _finished(values, given, _setting(given["read"], *Read, START), source)


def _clauses(text: str) -> Iterator[tuple[str, Clause]]:
    for statement in statements(text, _OPENING):
        whole = Clause(statement, 0)
        if VALUE_LINE.match(statement.text):
            yield "=", whole
        elif (match := _KEYWORD.match(statement.text)) and match[1] in _KEYWORDS:
            rest = whole.after(match.end())
            if match[1] == "output" and (defined := VALUE_LINE.match(rest.text)):  # a definition, and its output
                yield "=", rest
                rest = rest.after(0, defined.end(1))
            yield match[1], rest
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
            values.search = _read_attend(values, clause)
            nameless = values.search.choosing.head
        elif keyword == "=":
            name, rest = clause.definition()
            net.place = _place(source, clause, name)
            expressions = _define(values, name, rest)
            if nameless is not None and any(step.index == "j" for each in expressions for step in each.steps):
                net.graph.places[nameless], nameless = named(net.graph.places[nameless], name), None
        elif keyword in ("accept", "predict"):  # these are read next
            net.place = _place(source, clause)


def _define(values: ValueReader, name: str, clause: Clause) -> list[Expression]:
    """The clause is what follows `name =`. Returns the expressions in it that may pick from the latest head."""
    if match := _SYMBOL_CHOICE.fullmatch(clause.text):
        items = clause.after(*match.span("items")).labelled()
        expressions = [item.expression() for _, item in items]
        scores = list(map(values.number, expressions))
        with clause.here():
            values.define_symbol(name, [symbol for symbol, _ in items], scores)
        return expressions
    expressions = []
    if (value := _read_sum(values, clause)) is None:
        expressions = [clause.expression()]
        value = values.number(*expressions)
    with clause.here():
        values.define(name, value)
    return expressions


# Reading an `attend` line, and the lines that count or sum.


def _read_attend(values: ValueReader, clause: Clause) -> Search:
    match = _CHOICE.match(clause.text)
    if match is None or (parts := _parts(clause.after(match.end()), _PARTS)) is None:
        raise InputError(f"line {clause.statement.line}: expected {_FORM}")
    if match["tie"] in ("count", "sum"):
        raise InputError(f"line {clause.statement.line}: {SUM_FORMS}")
    rule = clause.word(match["tie"] or Tie.LEFTMOST, *Tie, *ENDS)
    where = values.score(parts["where"].expression()) if "where" in parts else UNIT
    score = values.score(parts["max"].expression()) if "max" in parts else NOUGHT
    if "min" in parts:
        score = values.graph.scaled(values.score(parts["min"].expression()), -ONE)
    default = _default(values, parts["else"]) if "else" in parts else Empty.SELF
    with clause.here():
        return search(values.operations, score, _mask(match), rule, default, where)


def _read_sum(values: ValueReader, clause: Clause) -> Id | None:
    """The clause is what follows `name =`. None if it is neither a count nor a sum."""
    if (match := _SUM.match(clause.text)) is None:
        return None
    parts = _parts(clause.after(match.end()), _SUM_PARTS)
    if parts is None or ("of" in parts) != (match["word"] == "sum"):
        raise InputError(f"line {clause.statement.line}: {SUM_FORMS}")
    where = values.score(parts["where"].expression()) if "where" in parts else UNIT
    if values.net.scores.side(where) is Side.OWN:
        values.hints.append(f"line {clause.statement.line}: the condition reads only i; a value at j is written a[j]")
    summed = values.score(parts["of"].expression()) if "of" in parts else UNIT
    with clause.here():
        return values.sums.total(summed, _mask(match), where)


def _mask(match: re.Match[str]) -> Mask:
    text = "".join(match["mask"].split())
    return Mask.NONE if text == "j" else Mask(text)


def _parts(clause: Clause, words: Mapping[str, str]) -> dict[str, Clause] | None:
    """By their opening words. Those are names wherever an operand may stand, as older files may use them."""
    openings: list[re.Match[str]] = []
    after_operand = True
    for token in TOKEN.finditer(clause.text):
        word = token[0]
        if after_operand and word in words:
            openings.append(token)
            after_operand = False
        elif not openings:
            return None
        elif is_name_token(word):
            after_operand = not (after_operand and word == "xor")
        else:
            after_operand = word in (")", "]") or word in TRUTHS or bool(is_number(word))
    ends = [*(token.start() for token in openings[1:]), None]
    parts = {words[token[0]]: clause.after(token.end(), end) for token, end in zip(openings, ends, strict=False)}
    return parts if len(parts) == len(openings) and not {"max", "min"} <= set(parts) else None


def _default(values: ValueReader, clause: Clause) -> Empty | Id:
    word = clause.text.strip()
    if word in tuple(Empty) or (word.isalpha() and word not in {*values.defined, *TRUTHS, "pi"}):
        if word in values.defined:  # not an error, as `convert` writes such files
            meant = f'else {word} is the rule, and not the value of that name; for the value, write else "{word}"'
            values.hints.append(f"line {clause.statement.line}: {meant}")
        return Empty(clause.word(word, *Empty))
    value = values.score(clause.expression())
    with clause.here():
        return values.net.scores.own(value)


# The lines that say what a model answers: `accept`, `predict` and `output`.


def _finished(values: ValueReader, given: Mapping[str, Sequence[Clause]], where: str, source: str) -> Transformer:
    """`where` is the position that is read."""
    model, hints = _answering(values, given, where, source), list(values.hints)
    if (predicts_verdict := bool(given["accept"] and given["predict"])) and VERDICT in values.defined:
        hints.append(f"predict {VERDICT} predicts the verdict, and not the value of that name")
    return replace(model, predicts_verdict=predicts_verdict, hints=tuple(f"{source}: {hint}" for hint in hints[:3]))


def _answering(values: ValueReader, given: Mapping[str, Sequence[Clause]], where: str, source: str) -> Transformer:
    net, kind, read = values.net, _kind(given), Read.FIRST if where == START else Read(where)
    names = _output_names(values, given["output"][0], where) if given["output"] else []
    outputs = [values.defined[name] for name in names]
    symbols = {name: values.symbols[name] for name in names if name in values.symbols}
    if kind is Kind.OUTPUT:
        return spelt(net.transformer(outputs, (), source=source, kind=kind, declared=names), symbols)
    if symbols:
        raise InputError(f"line {given[kind][0].statement.line}: {ONLY_OUTPUTS}")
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
