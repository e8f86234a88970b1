"""The three ways to end without an answer."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input or usage. The message gives the file, the place and the cause."""


class UndecidedError(Exception):
    """No answer within the time, memory or precision allowed. The message gives the reason."""


class InternalError(Exception):
    """The program caught itself in an error, such as a witness that does not replay."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Puts `place` in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
