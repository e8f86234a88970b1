"""Languages from files and from formulas."""

import importlib
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path, PurePath
from typing import TypeAlias

from uhatsmt.errors import InputError
from uhatsmt.files import PathLike, on_disk, read_text
from uhatsmt.formats.decimals import excerpt
from uhatsmt.formats.ltl import read_formula
from uhatsmt.languages.formula import Formula
from uhatsmt.languages.language import Language, with_alphabet
from uhatsmt.languages.names import cut
from uhatsmt.languages.transformer import Transformer

LanguageArgument: TypeAlias = Language | PathLike

# The module and the function, which takes the text and its source. A module is imported only when it is used.
_READERS = {
    ".json": ("matrices.reader", "read_matrices"),
    ".uhat": ("model_text.reader", "read_model_text"),
    ".ltl": ("ltl", "read_formula"),
    ".smt2": ("smt2.reader", "read_constraint"),
    ".brasp": ("brasp", "read_brasp"),
    ".crasp": ("crasp.reader", "read_crasp"),
    ".rasp": ("rasp.reader", "read_rasp"),
    ".sfa": ("sfa", "read_automaton"),
    ".re": ("regex", "read_regex"),
}
_NOT_A_LANGUAGE = f"a language file must end in one of {', '.join(_READERS)}"
_REGEX = "regex:"
_SEQUENCE = re.compile(r"(.*\.rasp):(\w*)", re.IGNORECASE | re.DOTALL).fullmatch  # of a RASP file, by its name
_HARD_COPY = re.compile(r"(.*\.json):hard", re.IGNORECASE | re.DOTALL).fullmatch
_LIKENESS = 0.85  # one slip in seven letters


def load(path: PathLike, *, alphabet: Sequence[str] | None = None) -> Language:
    """The language in a file, whose extension gives its kind.

    `FILE.rasp:NAME` is one sequence of a RASP program, and `FILE.json:hard` a model with argmax in place of softmax.
    """
    if named := _SEQUENCE(source := os.fspath(path)):
        from uhatsmt.formats.rasp.reader import read_rasp

        return as_language(read_rasp(read_text(named[1]), named[1], named[2]), alphabet)
    if soft := _HARD_COPY(source):
        if not (isinstance(model := load(soft[1], alphabet=alphabet), Transformer) and model.has_softmax):
            raise InputError(f"{soft[1]} has no softmax attention, so it has no hard copy")
        return model.hard_copy()
    reader = _reader(source)
    return as_language(reader(read_text(path), source), alphabet)


def read_language(text: str, source: str) -> Language:
    """The language in the text of a file, whose name is `source`."""
    return _reader(source)(text, source)


def _reader(source: str) -> Callable[[str, str], Language]:
    reader = _READERS.get("." + PurePath(source).name.rpartition(".")[2].lower())
    if reader is None:
        raise InputError(f"{source}: {_NOT_A_LANGUAGE}")
    read: Callable[[str, str], Language] = getattr(importlib.import_module(f"uhatsmt.formats.{reader[0]}"), reader[1])
    return read


def formula(text: str) -> Formula:
    """The language of a formula, which may have definitions and comments as in a `.ltl` file."""
    return read_formula(text, f"formula {excerpt(text.strip())}")


def regex(text: str) -> Language:
    """The strings that a regular expression matches as a whole."""
    from uhatsmt.languages.regex.language import Regex

    return Regex(text, source=f"regex {excerpt(text)}")


def is_language_file(argument: str) -> bool:
    is_file = argument.lower().endswith(tuple(_READERS)) or bool(_SEQUENCE(argument) or _HARD_COPY(argument))
    return is_file and not argument.startswith(_REGEX)


def as_language(argument: LanguageArgument, alphabet: Sequence[str] | None = None) -> Language:
    """With an alphabet, the result reads strings over those symbols, in that order."""
    language = _language(argument)
    return language if alphabet is None else with_alphabet(language, alphabet)


def _language(argument: LanguageArgument) -> Language:
    """A string is a file if it ends in the extension of one, a regular expression after `regex:`, or else a formula."""
    if isinstance(argument, Language):
        return argument
    if not isinstance(argument, str | os.PathLike):
        raise InputError(f"expected a language, a path or a formula, not {excerpt(repr(argument))}")
    if not isinstance(argument, str) or is_language_file(argument):
        return load(argument)
    if argument.startswith(_REGEX):
        return regex(argument.removeprefix(_REGEX))
    if re.fullmatch(r"bundled:[\w./-]*|[\w./~-]+\.[A-Za-z]{2}\w*", argument):  # no formula looks like this
        raise InputError(f"{cut(argument)}: {_NOT_A_LANGUAGE}{_advice_for_weights(argument)}")
    if file := _file_meant(argument):
        advice = f"for the formula, write ({cut(argument)}){_advice_for_weights(argument)}"
        raise InputError(f"{excerpt(argument)} is not a language file, but looks like {cut(file)}; {advice}")
    return formula(argument)


def _advice_for_weights(name: str) -> str:
    holds_weights = name.endswith(".safetensors") or os.path.lexists(on_disk(name) / "config.json")
    return "; to use its weights, first turn it into a model with import" * holds_weights


def _file_meant(text: str) -> str | None:
    """What was probably meant by a text that may parse as a formula, as `model_v1` and `models/v1` do."""
    name = text.strip().strip("'\"")  # some shells pass the quotes on
    if name.lower() in ("true", "false") or not re.fullmatch(r"[\w./~: -]{1,255}", name):
        return None
    if re.search(r"\w\s+\w", name) and not is_language_file(name):  # as in `p U q`; other such names do not parse
        return None
    if is_language_file(name) or os.path.lexists(name) or "/" in name:
        return f"the path {name}"
    with suppress(OSError):
        files = sorted(filter(is_language_file, (path.name for path in Path().iterdir())))
        spellings = {spelling.lower(): file for file in files for spelling in (file, file.rpartition(".")[0])}
        for near in get_close_matches(name.lower(), spellings, 1, _LIKENESS if len(name) > 3 else 1):
            return spellings[near]
    return None
