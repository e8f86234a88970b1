"""The three ways to end without an answer."""

from collections.abc import Iterator
from contextlib import contextmanager

from uhatsmt.advice import advice_for


class InputError(ValueError):
    """Bad input or usage. The message gives the file, the place and the cause."""


class UndecidedError(Exception):
    """No answer within the time, memory or precision allowed. The message gives the reason."""

    def __init__(self, reason: str = "", *details: object) -> None:
        super().__init__(reason, *details)
        self.advice = advice_for(reason)
        self.add_note(self.advice)  # for a traceback


class InternalError(Exception):
    """The program caught itself in an error, such as a witness that does not replay."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Puts `place` in front of any input error raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
