"""Runs the commands of a claim, and compares their answer with what it states."""

import json
import operator
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from uhatsmt.claims.claim import SCRATCH, STATUSES, Claim
from uhatsmt.claims.commands import Reply, reply_to
from uhatsmt.claims.outcomes import Outcome, Result
from uhatsmt.claims.witnesses import witness_fault
from uhatsmt.errors import InputError, InternalError, UndecidedError, located
from uhatsmt.evidence.verdicts import describe
from uhatsmt.exact.numbers import Number
from uhatsmt.formats.constants import constant

_MISSING = object()
_SHOWN_CHARACTERS = 200


def judge(claim: Claim, scratch: Path) -> Outcome:
    """Runs in the claim's folder."""
    given = Reply(0, {})
    try:
        query = prepared(claim, scratch)
        given = reply_to(query)
        _decided(given)
        faults = "; ".join(_faults(claim, query, given))
        result, message = Result.FAILED if faults else Result.PASSED, faults or _summary(given)
        message += _second_opinion(given) + _certification(given)
    except InputError as error:
        result, message = Result.INVALID, str(error)
    except UndecidedError as error:
        result, message = Result.UNKNOWN, f"{error}; {error.advice}"
    except InternalError as error:
        result, message = Result.ERROR, str(error)
    data = json.loads(json.dumps(given.data).replace(json.dumps(str(scratch))[1:-1], SCRATCH))
    return Outcome(claim, result, message.replace(str(scratch), SCRATCH), data)


def prepared(claim: Claim, scratch: Path) -> list[str]:
    """Runs the commands that come before the query, and gives the query."""
    *steps, query = ([word.replace(SCRATCH, str(scratch)) for word in command] for command in claim.commands)
    for step in steps:
        with located(f"prepare: {step[0]}"):
            if (given := _decided(reply_to(step))).status:
                raise InputError(f"{shlex.join(step)} must succeed, but was {_summary(given)}")
    return query


def _decided(given: Reply) -> Reply:
    if given.status in (0, 1) and given.data.get("verdict") != "unknown":
        return given
    if "error" in given.data:
        raise (InputError if given.status == 2 else InternalError)(given.data["error"])
    proved = f"; holds for {describe(given.data['lengths'])}" if given.data.get("lengths") else ""
    raise UndecidedError(f"{given.data.get('reason', 'undecided')}{proved}")


def _faults(claim: Claim, query: Sequence[str], given: Reply) -> Iterator[str]:
    if claim.expect != "done" and not given.data.keys() & {"verdict", "accepted"}:
        raise InputError(f'this query gives no verdict; use expect = "done", and values for {", ".join(given.data)}')
    if given.status != STATUSES[claim.expect]:
        yield f"expected {claim.expect}, but: {_summary(given)}"
        return
    if claim.witness is not None:
        with located("witness"):
            if fault := witness_fault(query, claim.witness, given.data):
                yield fault
    tests: list[tuple[Mapping[str, Any], str, Callable[[Any, Any], bool]]] = [
        (claim.values, "", _same),
        (claim.at_most, "at most ", lambda found, bound: _ordered(operator.le, found, bound)),
        (claim.at_least, "at least ", lambda found, bound: _ordered(operator.ge, found, bound)),
    ]
    for table, relation, test in tests:
        for key, found, expected in _paired(table, given.data):
            if found is _MISSING:
                yield f"the answer has no {key}; its keys are {', '.join(given.data)}"
            elif not test(found, expected):
                yield f"expected {key} to be {relation}{_shown(expected)}, but it is {_shown(found)}"


def _paired(expected: Mapping[str, Any], found: Any, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each expected value with its dotted key and the value found there. A list's items count from 1."""
    if isinstance(found, list):
        found = {str(place): item for place, item in enumerate(found, 1)}
    for key, value in expected.items():
        inner = found.get(key, _MISSING) if isinstance(found, dict) else _MISSING
        if isinstance(value, dict) and value:
            yield from _paired(value, inner, f"{prefix}{key}.")
        else:
            yield prefix + key, inner, value


def _same(found: Any, expected: Any) -> bool:
    """Numbers are compared by value, so that 0.5 matches "1/2"."""
    if isinstance(found, list) and isinstance(expected, list):
        return len(found) == len(expected) and all(map(_same, found, expected))
    if isinstance(found, dict) and isinstance(expected, dict) and expected:
        return all(_same(inner, value) for _, inner, value in _paired(expected, found))
    if type(found) is type(expected) and found == expected:
        return True
    return _ordered(operator.eq, found, expected)


def _ordered(relation: Callable[[Number, Number], bool], found: Any, bound: Any) -> bool:
    left, right = _number(found), _number(bound)
    return left is not None and right is not None and relation(left, right)


def _number(value: Any) -> "Number | None":
    if type(value) not in (int, float, str):
        return None
    if isinstance(value, str) and len(value) > 1 and value[0] == "0" and value.isdigit():  # a string of bits
        return None
    try:
        return constant(value if isinstance(value, int) else str(value))
    except InputError:
        return None


def _shown(value: Any) -> str:
    text = "missing" if value is _MISSING else json.dumps(value, default=str)
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."


def _summary(given: Reply) -> str:
    data = given.data
    if "verdict" not in data and isinstance(data.get("accepted"), bool):
        return "accepted" if data["accepted"] else "rejected"
    if not given.status:
        return f"holds for {describe(data['lengths'])}" if data.get("lengths") else str(data.get("verdict", "done"))
    witness = data.get("witness")
    if isinstance(witness, dict) and "word" in witness:
        return f"refuted by [{', '.join(map(_letter, witness['word']))}]"
    if data.get("certified") is False and "reason" in data:
        return f"rejected: {data['reason']}"
    return "refuted" if witness is None else f"refuted by {_shown(witness)}"


def _certification(given: Reply) -> str:
    return "; certified" if given.data.get("certified") else "; not certified" * ("why_uncertified" in given.data)


def _second_opinion(given: Reply) -> str:
    if (lengths := given.data.get("confirmed")) is None:
        return ""
    return f"; the second opinion confirms {describe(lengths) if lengths else 'no length'}"


def _letter(letter: str | list[str]) -> str:
    if isinstance(letter, str):
        return letter
    return letter[0] if len(letter) == 1 else f"({', '.join(letter)})"
