"""The user's names, and how a message repeats them without growing as large as the input."""

import re
from collections.abc import Iterable
from itertools import islice

from uhatsmt.errors import InputError

MAX_NAME = 200
_MOST_SHOWN = 60
_MOST_LISTED = 20
# Those that drive a terminal, or reorder the text round them. A tab and a line feed do neither.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def cut(text: str) -> str:
    return str(text) if len(text) <= _MOST_SHOWN else text[: _MOST_SHOWN - 3] + "..."


def legible(text: str) -> str:
    """With each control character written out, as in \\x1b."""
    return _CONTROL.sub(lambda control: ascii(control[0])[1:-1], text)


def listed(names: Iterable[str]) -> str:
    first = [cut(name) for name in islice(names, _MOST_LISTED + 1)]
    return ", ".join(first[:_MOST_LISTED] + ["..."] * (len(first) > _MOST_LISTED)) or "none"


def checked_name(name: str) -> str:
    """The name, which a message may then repeat in full."""
    if len(name) > MAX_NAME:
        raise InputError(f"the name {cut(name)!r} is longer than the limit of {MAX_NAME} characters")
    return name
