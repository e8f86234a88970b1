"""Reading `.uhat`, a transformer as text. Each statement is a keyword or `name =`, and then expressions."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass

from uhatsmt.constructions.network import Network
from uhatsmt.errors import InputError, located
from uhatsmt.exact.numbers import ONE
from uhatsmt.formats.constants import constant_of
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.grammar.parsing import QUOTED, advance, parse_list, unquoted
from uhatsmt.formats.ltl import Statement, statements
from uhatsmt.formats.matrices.reader import position_rule
from uhatsmt.formats.matrices.values import suggestion
from uhatsmt.formats.model_text.values import Values, acceptance_vector
from uhatsmt.languages.alphabet import Embedding
from uhatsmt.languages.expression import Expression
from uhatsmt.languages.language import check_inputs
from uhatsmt.languages.lowering import lower_position
from uhatsmt.languages.transformer import LIVE, Empty, Read, Transformer
from uhatsmt.programs.graph import NOUGHT, Graph
from uhatsmt.programs.nodes import Mask, Tie

_ONCE = ("inputs", "alphabet", "end_marker", "read", "output", "accept")
_KEYWORDS = (*_ONCE, "symbol", "position", "attend")
_NAME = rf"{QUOTED}|\w+"
_DEFINITION = re.compile(rf"\s*({_NAME})\s*:?=(?!=)")
_KEYWORD = re.compile(r"\s*(\w*)")
_OPENING = re.compile(rf"{_DEFINITION.pattern}|\s*(accept\b|({'|'.join(_KEYWORDS)})\s+({_NAME}))")
_TABLE = re.compile(r"\s*table\s*\((.*)\)\s*", re.DOTALL)
_GOAL = r"(?P<goal>m(?:ax|in)imi[sz]ing)\b"
_CHOICE = re.compile(rf"\s*+(?:(?P<tie>\w\w+)\s+)?(?P<mask>j\b(?:\s*[<>]=?\s*i\b)?)\s*(?:{_GOAL}|$)")
_OTHERWISE = re.compile(r"\belse\s+(\w+)\s*$")
_ATTEND_FORM = "attend [leftmost|rightmost|average] j [> i] [maximizing|minimizing SCORE] [else self|zero]"


@dataclass(frozen=True)
class _Clause:
    """The part of a statement from `start` on."""

    statement: Statement
    start: int

    @property
    def text(self) -> str:
        return self.statement.text[self.start :]

    def here(self) -> AbstractContextManager[None]:
        return located(f"line {self.statement.line}")

    def after(self, count: int, end: int | None = None) -> "_Clause":
        text = self.statement.text[: None if end is None else self.start + end]
        return _Clause(Statement(text, self.statement.line), self.start + count)

    def expression(self) -> Expression:
        return self.statement.expression(self.start)

    def expressions(self) -> list[Expression]:
        return parse_list(self.text, *advance(self.statement.text[: self.start], self.statement.line))

    def names(self) -> list[str]:
        with self.here():
            if not re.fullmatch(rf"\s*({_NAME})(\s*,\s*({_NAME}))*\s*", self.text):
                raise InputError("expected names with commas between them; quote a name that is not a word")
            names = list(map(unquoted, re.findall(_NAME, self.text)))
            check_inputs(names)
            return names

    def definition(self) -> tuple[str, "_Clause"]:
        with self.here():
            if (match := _DEFINITION.match(self.text)) is None:
                raise InputError("expected a name, then =")
            return unquoted(match[1]), self.after(match.end())

    def word(self, word: str, *options: str) -> str:
        if word not in options:
            raise InputError(f"line {self.statement.line}: unknown option {excerpt(word)}; {suggestion(word, options)}")
        return word


def read_model_text(text: str, source: str) -> Transformer:
    with located(source):
        clauses = list(_clauses(text))
        given: dict[str, list[_Clause]] = defaultdict(list)
        for keyword, clause in clauses:
            if keyword in _ONCE and given[keyword]:
                raise InputError(f"line {clause.statement.line}: there is already one {keyword} line")
            given[keyword].append(clause)
        values = Values(Network(*_letters(given), _setting(given["end_marker"], "on", "off") == "on"))
        _positions(values, given["position"])
        _layers(values, clauses)
        return _finished(values, given, source)


def _clauses(text: str) -> Iterator[tuple[str, _Clause]]:
    for statement in statements(text, _OPENING):
        whole = _Clause(statement, 0)
        if _DEFINITION.match(statement.text):
            yield "=", whole
        elif (match := _KEYWORD.match(statement.text)) and match[1] in _KEYWORDS:
            yield match[1], whole.after(match.end())
        else:
            first = statement.text.split()[0]
            cause = f"a line starts with a keyword or with name =, not {excerpt(first)}; {suggestion(first, _KEYWORDS)}"
            raise InputError(f"line {statement.line}: {cause}")


def _setting(clauses: list[_Clause], *options: str) -> str:
    return clauses[0].word(clauses[0].text.strip(), *options) if clauses else options[0]


def _letters(given: dict[str, list[_Clause]]) -> tuple[list[str], Embedding | None]:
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


def _positions(values: Values, clauses: list[_Clause]) -> None:
    if not clauses:
        live = values.net.position(position_rule(LIVE))
        if "live" not in values.defined:
            values.define("live", live)
    if [clause.text.strip() for clause in clauses] == ["none"]:
        return
    for clause in clauses:
        name, rest = clause.definition()
        if table := _TABLE.fullmatch(rest.text):
            value = values.net.position(tuple(map(constant_of, rest.after(*table.span(1)).expressions())))
        else:
            lower_position(Graph(), rule := rest.expression(), "")  # first as it stands, for an error's place
            value = values.net.position(position_rule(rule.text))
        with clause.here():
            values.define(name, value)


def _layers(values: Values, clauses: list[tuple[str, _Clause]]) -> None:
    ended = False
    for keyword, clause in clauses:
        ended |= keyword == "accept"
        if ended and keyword in ("attend", "="):
            raise InputError(f"line {clause.statement.line}: this comes after accept, which ends the model")
        if keyword == "attend":
            _attend(values, clause)
        elif keyword == "=":
            name, rest = clause.definition()
            value = values.number(rest.expression())
            with clause.here():
                values.define(name, value)


def _attend(values: Values, clause: _Clause) -> None:
    empty = Empty.SELF
    if otherwise := _OTHERWISE.search(clause.text):
        empty, clause = Empty(clause.word(otherwise[1], *Empty)), clause.after(0, otherwise.start())
    if (match := _CHOICE.match(clause.text)) is None:
        raise InputError(f"line {clause.statement.line}: expected {_ATTEND_FORM}")
    tie, mask = Tie(clause.word(match["tie"] or Tie.LEFTMOST, *Tie)), "".join(match["mask"].split())
    score = values.score(clause.after(match.end()).expression()) if match["goal"] else NOUGHT
    if match["goal"] and match["goal"].startswith("min"):
        score = values.graph.scaled(score, -ONE)
    values.choosing = values.net.attend(score, Mask.NONE if mask == "j" else Mask(mask), tie, empty)


def _finished(values: Values, given: dict[str, list[_Clause]], source: str) -> Transformer:
    if not given["accept"]:
        raise InputError("there is no accept line, such as: accept y > 0")
    condition, read = given["accept"][0].expression(), Read(_setting(given["read"], *Read))
    if not given["output"]:
        margin, strict = values.margin(condition)
        return values.net.transformer([margin], [ONE], read, strict, source)
    names = given["output"][0].names()
    with given["output"][0].here():
        if unknown := [name for name in names if name not in values.defined]:
            raise InputError(f"unknown name {unknown[0]}; {suggestion(unknown[0], values.defined)}")
    vector, strict = acceptance_vector(names, condition)
    return values.net.transformer([values.defined[name] for name in names], vector, read, strict, source)
