"""A `.rasp` file and those that it loads, as a model that outputs one of its sequences."""

import os
from collections import ChainMap
from difflib import get_close_matches
from pathlib import Path

from uhatsmt.errors import InputError, located
from uhatsmt.files import read_text
from uhatsmt.formats.rasp.interpreter import Interpreter
from uhatsmt.formats.rasp.library import LIBRARY
from uhatsmt.formats.rasp.operations import Made, Value, is_atom, kind_of
from uhatsmt.formats.rasp.parser import Parser
from uhatsmt.languages.names import cut, listed
from uhatsmt.languages.rasp.language import RaspProgram
from uhatsmt.languages.rasp.steps import Sort

MAX_LOADS = 20  # inside each other
_MOST_HINTS = 3


def read_rasp(text: str, source: str, name: str | None = None) -> RaspProgram:
    """It outputs the sequence of this name, or else the last one defined."""
    files = _Files()
    operations = files.interpreter.operations
    try:
        defined = files.run(text, source)
    except InputError as error:
        raise InputError(f"{operations.place or source}: {error}") from None
    sequences = {key: value.number for key, value in defined.items() if _is_sequence(value)}
    with located(source):
        output = operations.sequence(_chosen(defined, name)).number
    named, hints = source if name is None else f"{source}:{name}", tuple(dict.fromkeys(operations.hints))
    return RaspProgram(tuple(operations.numbers), output, None, named, sequences, hints[:_MOST_HINTS])


def _is_sequence(value: Value) -> bool:
    return isinstance(value, Made) and value.sort is not Sort.SELECTOR


def _chosen(defined: dict[str, Value], name: str | None) -> Value:
    """A constant is a sequence too, but the last one defined only in a file that has no other."""
    sequences = [key for key, value in defined.items() if _is_sequence(value)]
    if name is None:
        if not (choices := sequences or [key for key, value in defined.items() if is_atom(value)]):
            raise InputError("it defines no sequence, as y = indices + 1; would")
        return defined[choices[-1]]
    if name not in defined:
        near = get_close_matches(name, sequences, 1)
        advice = f"did you mean {near[0]}?" if near else f"its sequences are {listed(sequences)}"
        raise InputError(f"it does not define {cut(name)}; {advice}")
    if not _is_sequence(value := defined[name]) and not is_atom(value):
        raise InputError(f"{name} is {kind_of(value)}, and not a sequence; its sequences are {listed(sequences)}")
    return value


class _Files:
    """Each file starts from the library alone, and hands on the names that do not begin with an underscore."""

    def __init__(self) -> None:
        self.interpreter = Interpreter(self._loaded)
        self._library = ChainMap(dict(self.interpreter.primitives))
        self.interpreter.run(Parser(LIBRARY).statements(), self._library, "")
        self._open: list[str] = []
        self._done: dict[str, dict[str, Value]] = {}

    def run(self, text: str, source: str) -> dict[str, Value]:
        self.interpreter.operations.place = source
        parser, defined = Parser(text), dict[str, Value]()
        statements = list(parser.statements())
        self.interpreter.operations.hints += [f"{source}: {hint}" for hint in parser.hints]
        self._open.append(os.path.realpath(source))
        self.interpreter.run(statements, self._library.new_child(defined), source)
        self._open.pop()
        return defined

    def _loaded(self, name: str, asker: str) -> list[tuple[str, Value]]:
        path = _file_named(name, asker)
        if (real := os.path.realpath(path)) in self._open:
            raise InputError(f"{path} is loaded while it is being read")
        if len(self._open) > MAX_LOADS:
            raise InputError(f"loads nest deeper than the limit of {MAX_LOADS}")
        if real not in self._done:
            self._done[real] = self.run(read_text(path), path)
        return [(key, value) for key, value in self._done[real].items() if not key.startswith("_")]


def _file_named(name: str, asker: str) -> str:
    """The authors' interpreter looks in the current folder, and a reader expects it beside the file that loads it."""
    if not name.isprintable():
        raise InputError(f"{cut(name)!r} cannot be the name of a file")
    here = name if name.lower().endswith(".rasp") else f"{name}.rasp"
    beside = str(Path(asker).parent / here)
    found = [path for path in (beside, here) if os.path.isfile(path)]  # noqa: PTH113, as Path raises on a long name
    if len(set(map(os.path.realpath, found))) > 1:
        raise InputError(f"this could load {beside} or {here}; rename one, or run the command in the first's folder")
    return found[0] if found else beside
