"""TOML, for claims and Turing machines."""

import tomllib
from typing import Any

from uhatsmt.errors import InputError


def parse_toml(text: str) -> dict[str, Any]:
    """A decimal stays a string, and so exact."""
    try:
        document = tomllib.loads(text, parse_float=lambda digits: digits.replace("_", ""))
        repr(document)  # a hexadecimal integer may be too long to print
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}") from None
    except ValueError:
        raise InputError("an integer has too many digits for TOML; put it in quotes") from None
    except RecursionError:
        raise InputError("nested too deeply") from None
    return document
