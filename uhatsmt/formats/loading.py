"""Languages from files and from formulas."""

import importlib
import os
import re
from pathlib import PurePath
from typing import TypeAlias

from uhatsmt.errors import InputError
from uhatsmt.files import PathLike, read_text
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.ltl import read_formula
from uhatsmt.languages.formula import Formula
from uhatsmt.languages.language import Language
from uhatsmt.languages.names import cut

LanguageArgument: TypeAlias = Language | PathLike

# The module and the function, which takes the text and its source. A module is imported only when it is used.
_READERS = {
    ".json": ("matrices.reader", "read_matrices"),
    ".uhat": ("model_text.reader", "read_model_text"),
    ".ltl": ("ltl", "read_formula"),
    ".smt2": ("smt2.reader", "read_constraint"),
    ".sfa": ("sfa", "read_automaton"),
}
_NOT_A_LANGUAGE = f"a language file must end in one of {', '.join(_READERS)}"


def load(path: PathLike) -> Language:
    """The language in a file, whose extension gives its kind."""
    source = os.fspath(path)
    reader = _READERS.get("." + PurePath(source).name.rpartition(".")[2].lower())
    if reader is None:
        raise InputError(f"{source}: {_NOT_A_LANGUAGE}")
    read = getattr(importlib.import_module(f"uhatsmt.formats.{reader[0]}"), reader[1])
    language: Language = read(read_text(path), source)
    return language


def formula(text: str) -> Formula:
    """The language of a formula, which may have definitions and comments as in a `.ltl` file."""
    return read_formula(text, f"formula {excerpt(text.strip())}")


def is_language_file(argument: str) -> bool:
    return argument.lower().endswith(tuple(_READERS))


def as_language(argument: LanguageArgument) -> Language:
    """A string is a file if it ends in the extension of one, and otherwise a formula."""
    if isinstance(argument, Language):
        return argument
    if not isinstance(argument, str | os.PathLike):
        raise InputError(f"expected a language, a path or a formula, not {excerpt(repr(argument))}")
    if not isinstance(argument, str) or is_language_file(argument):
        return load(argument)
    if re.fullmatch(r"bundled:[\w./-]*|[\w./~-]+\.[A-Za-z]{2}\w*", argument):  # no formula looks like this
        raise InputError(f"{cut(argument)}: {_NOT_A_LANGUAGE}")
    return formula(argument)
