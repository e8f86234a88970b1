"""Reading an `attend` line."""

import re

from uhatsmt.constructions.conditions.searching import Search
from uhatsmt.errors import InputError
from uhatsmt.exact.numbers import ONE
from uhatsmt.formats.grammar.tokens import TOKEN, TRUTHS, is_name_token, is_number
from uhatsmt.formats.model_text.clauses import Clause
from uhatsmt.formats.model_text.values import ValueReader
from uhatsmt.languages.transformer import Empty
from uhatsmt.programs.graph import NOUGHT, UNIT
from uhatsmt.programs.nodes import Id, Mask, Tie

_CHOICE = re.compile(r"\s*+(?:(?P<tie>\w\w+)\s+)?(?P<mask>j\b(?:\s*[<>]=?\s*i\b)?)\s*")
_GOALS = {f"{goal}imi{spelling}ing": goal for goal in ("max", "min") for spelling in "sz"}
_PARTS = {"where": "where", "else": "else"} | _GOALS
_FORM = "attend [leftmost|rightmost|average] j [> i] [where TEST] [maximizing|minimizing SCORE] [else self|zero|VALUE]"


def read_attend(values: ValueReader, clause: Clause) -> Search:
    match = _CHOICE.match(clause.text)
    if match is None or (parts := _parts(clause.after(match.end()))) is None:
        raise InputError(f"line {clause.statement.line}: expected {_FORM}")
    tie, mask = Tie(clause.word(match["tie"] or Tie.LEFTMOST, *Tie)), "".join(match["mask"].split())
    where = values.score(parts["where"].expression()) if "where" in parts else UNIT
    score = values.score(parts["max"].expression()) if "max" in parts else NOUGHT
    if "min" in parts:
        score = values.graph.scaled(values.score(parts["min"].expression()), -ONE)
    default = _default(values, parts["else"]) if "else" in parts else Empty.SELF
    with clause.here():
        return Search(values.operations, score, Mask.NONE if mask == "j" else Mask(mask), tie, default, where)


def _parts(clause: Clause) -> dict[str, Clause] | None:
    """By their opening words. Those are names wherever an operand may stand, as older files may use them."""
    openings: list[re.Match[str]] = []
    after_operand = True
    for token in TOKEN.finditer(clause.text):
        word = token[0]
        if after_operand and word in _PARTS:
            openings.append(token)
            after_operand = False
        elif not openings:
            return None
        elif is_name_token(word):
            after_operand = not (after_operand and word == "xor")
        else:
            after_operand = word in (")", "]") or word in TRUTHS or bool(is_number(word))
    ends = [*(token.start() for token in openings[1:]), None]
    parts = {_PARTS[token[0]]: clause.after(token.end(), end) for token, end in zip(openings, ends, strict=False)}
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
