"""The user's names, and how a message repeats them without growing as large as the input."""

from collections.abc import Iterable
from itertools import islice

from uhatsmt.errors import InputError

MAX_NAME = 200
_MOST_SHOWN = 60
_MOST_LISTED = 20


def cut(text: str) -> str:
    return str(text) if len(text) <= _MOST_SHOWN else text[: _MOST_SHOWN - 3] + "..."


def listed(names: Iterable[str]) -> str:
    first = [cut(name) for name in islice(names, _MOST_LISTED + 1)]
    return ", ".join(first[:_MOST_LISTED] + ["..."] * (len(first) > _MOST_LISTED)) or "none"


def checked_name(name: str) -> str:
    """The name, which a message may then repeat in full."""
    if len(name) > MAX_NAME:
        raise InputError(f"the name {cut(name)!r} is longer than the limit of {MAX_NAME} characters")
    return name


def named(place: str, name: str) -> str:
    """A place in a file, with the name of what is defined there, if it has one."""
    return f"{place} ({cut(name)})" if name else place
