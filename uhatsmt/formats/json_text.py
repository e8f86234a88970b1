"""Strict JSON with exact numbers.

Python's own parser reads the text at full speed. It cannot say where a repeated key or a bad number is, so only then
is the text scanned a second time.
"""

import json
import re
from functools import lru_cache
from itertools import accumulate
from typing import Any

from uhatsmt.errors import InputError
from uhatsmt.formats.decimals import decimal, excerpt
from uhatsmt.formats.grammar.parsing import advance

MAX_DEPTH = 100

_STRING = r'"(?:[^"\\]++|\\.?)*+"?'
_LARGE_NUMBER = r"(?<![0-9.])[0-9.]++(?:[eE][-+]?[0-9]+|(?<=[0-9.]{99}))"
_SUSPECTS = rf"(?P<key>{_STRING})(?P<colon>\s*:)?|[][{{}}]|NaN|-?Infinity|{_LARGE_NUMBER}"
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_RISE = {ord("["): 1, ord("{"): 1, ord("]"): -1, ord("}"): -1}


def parse_json(text: str) -> Any:
    """An integer becomes an `int`, and any other number an `mpq`. An error begins with its line and column."""
    try:
        if _depth(text) > MAX_DEPTH:
            raise InputError(f"nested more deeply than the limit of {MAX_DEPTH} levels")
        return json.loads(
            text,
            parse_int=lru_cache(1 << 12)(_integer),
            parse_float=lru_cache(1 << 12)(decimal),
            parse_constant=_not_finite,
            object_pairs_hook=_object,
        )
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}, column {error.colno}: not valid JSON: {_syntax_fault(error)}") from None
    except InputError as error:
        offset, cause = _first_fault(text) or (0, str(error))
        line, column = advance(text[:offset])
        raise InputError(f"line {line}, column {column}: {cause}") from None


def _syntax_fault(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if not after or error.msg.startswith("Unterminated"):
        return "the text ends too soon; is it cut off?" if before or after else "the text is empty"
    if before.endswith(",") and after[0] in "]}":
        return f"a comma before {after[0]}"
    if after[0] == "/" and before[-1:].isdigit():
        return 'a fraction needs quotes, as in "7/3"'
    return f"{error.msg.removesuffix(' at').lower()}, at {excerpt(after[:20].splitlines()[0])}"


def _depth(text: str) -> int:
    brackets = re.sub(_STRING, "", text).encode(errors="replace").translate(None, _NOT_BRACKETS)
    return max(accumulate(map(_RISE.__getitem__, brackets)), default=0)


def _integer(text: str) -> int:
    return int(text) if len(text) < 99 else int(decimal(text))


def _not_finite(text: str) -> None:
    raise InputError(f"{text} is not a number")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(result := dict(pairs)) < len(pairs):
        raise InputError("a key is repeated")
    return result


def _first_fault(text: str) -> tuple[int, str] | None:
    keys: list[set[str]] = [set()]  # those seen, for each open bracket
    for match in re.finditer(_SUSPECTS, text):
        try:
            if match[0] in "[{":
                keys.append(set())
                if len(keys) > MAX_DEPTH + 1:
                    raise InputError(f"nested more deeply than the limit of {MAX_DEPTH} levels")
            elif match[0] in "]}":
                keys = keys[:-1] or [set()]
            elif match["colon"]:
                if (key := json.loads(match["key"])) in keys[-1]:
                    raise InputError(f"the key {excerpt(key)} is repeated")
                keys[-1].add(key)
            elif match[0].endswith(("NaN", "Infinity")):
                _not_finite(match[0])
            elif not match["key"]:
                decimal(match[0])
        except ValueError as error:
            return match.start(), str(error)
    return None
