"""Claims and their files."""

import difflib
import re
import shlex
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from os.path import realpath
from pathlib import Path
from typing import Any

from uhatsmt.claims.discovery import claim_files
from uhatsmt.claims.migrating import with_present_strategies, with_query, without_rewrite_checks, without_rewrite_counts
from uhatsmt.errors import InputError, located
from uhatsmt.files import PathLike, bundled, read_text
from uhatsmt.formats.toml_text import parse_toml
from uhatsmt.processes.workers import Budget

SCRATCH = "{tmp}"  # stands for the one folder in which a claim may write
STATUSES = {"holds": 0, "accepted": 0, "done": 0, "refuted": 1, "rejected": 1}

_COMMAND = ((str, list), "a command, as a string or as a list of strings")
_TEXT = ((str,), "a string")
_TABLE = ((dict,), "a table such as { order = 2 }")
_KEYS: dict[str, tuple[tuple[type, ...], str]] = {
    "name": _TEXT,
    "source": _TEXT,
    "prepare": ((list,), "a list of commands"),
    "query": _COMMAND,
    "lengths": ((int, str), 'such as 5, "1..8" or "all"'),
    "assume": _TEXT,
    "timeout": ((int, str), "a number of seconds"),
    "expect": _TEXT,
    "witness": ((list, str), 'a word such as [1, "7/3"]'),
    "values": _TABLE,
    "at_most": _TABLE,
    "at_least": _TABLE,
}
_OPTIONS = {"lengths": "-n", "assume": "--assume", "timeout": "--timeout"}

_REPOSITORY_MARKS = (".git", ".hg", ".jj", ".svn")
_PACKAGE_MARKS = ("pyproject.toml", "setup.cfg", "setup.py")


@dataclass(frozen=True)
class Claim:
    """A command line, and what it must answer."""

    file: Path
    name: str
    query: tuple[str, ...]  # with the options that `lengths`, `assume` and `timeout` stand for
    expect: str
    roots: tuple[Path, ...]  # where it may read: its project, and any that the user adds
    source: str = ""
    prepare: tuple[tuple[str, ...], ...] = ()
    timeout: float | None = None
    witness: Any = None
    values: Mapping[str, Any] = field(default_factory=dict)
    at_most: Mapping[str, Any] = field(default_factory=dict)
    at_least: Mapping[str, Any] = field(default_factory=dict)

    @property
    def commands(self) -> tuple[tuple[str, ...], ...]:
        return (*self.prepare, self.query)

    def __str__(self) -> str:
        title = f"{self.file}: {self.name}" + (f" ({self.source})" if self.source else "")
        return "\n  uhatsmt ".join([title, *map(shlex.join, self.commands)])


def with_options(command: Sequence[str], *options: str) -> tuple[str, ...]:
    end = command.index("--") if "--" in command else len(command)
    return (*command[:end], *options, *command[end:])


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(path) for path in (paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths])]


def load_claims(paths: PathLike | Iterable[PathLike] = (), select: str | Sequence[str] = ()) -> list[Claim]:
    """Those in the files and folders, or else the bundled ones. `select` keeps those that match one of its patterns."""
    files: dict[tuple[str, str], list[Claim]] = {}
    for path in as_paths(paths) or [bundled("problems")]:
        if not (found := list(claim_files(path)) if path.is_dir() else [path]):
            raise InputError(f"{path}: found no claims; a claim file ends in .toml and has [[claim]] tables")
        for file in found:  # through a link in another folder, the same text speaks of other models
            files.setdefault((realpath(file.parent), realpath(file)), read_claims(file, path))
    claims = [claim for listed in files.values() for claim in listed]
    patterns = [select] if isinstance(select, str) else select
    for pattern in patterns:
        if not any(_matches(claim, pattern) for claim in claims):
            raise InputError(f"no claim's name matches {pattern!r}{_advice(pattern, [c.name for c in claims])}")
    return [claim for claim in claims if not patterns or any(_matches(claim, pattern) for pattern in patterns)]


def _matches(claim: Claim, pattern: str) -> bool:
    return fnmatchcase(claim.name.lower(), pattern.lower()) or pattern.lower() in claim.name.lower()


def read_claims(file: Path, checked: Path) -> list[Claim]:
    """`checked` is the path that the user named."""
    text = read_text(file)
    project = project_of(file.parent, checked)
    with located(file):
        document = parse_toml(text)
        _refuse_unknown(document, ["claim"])
        tables = document.get("claim")
        if not tables or not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise InputError("found no claims; each begins with a line [[claim]]")
        claims: dict[str, Claim] = {}
        for number, table in enumerate(tables, 1):
            with located(f"claim {number}" + (f" ({table['name']})" if isinstance(table.get("name"), str) else "")):
                claim = _claim(file, project, table)
                if claims.setdefault(claim.name, claim) is not claim:
                    raise InputError("an earlier claim has this name")
    return list(claims.values())


def _claim(file: Path, project: Path, table: dict[str, Any]) -> Claim:
    _refuse_unknown(table, _KEYS)
    for key, value in table.items():
        if type(value) not in _KEYS[key][0]:
            raise InputError(f"{key} must be {_KEYS[key][1]}")
    for key in ("name", "query", "expect"):
        if not table.get(key):
            raise InputError(f"{key} is missing")
    if any(character < " " for character in table["name"]):
        raise InputError("the name must be one line of text")
    if (expect := table["expect"].lower()) not in STATUSES:
        raise InputError(f"expect must be one of {', '.join(STATUSES)}, not {table['expect']!r}")
    if "witness" in table and expect != "refuted":
        raise InputError('a witness needs expect = "refuted"')
    with located("prepare"):
        prepare = tuple(map(_command, table.get("prepare", ())))
    with located("query"):
        query = _command(table["query"])
    for key, option in _OPTIONS.items():
        if key in table:
            if any(re.fullmatch(rf"{option}(=.*|[0-9.]+|all)?", word, re.DOTALL) for word in query):
                raise InputError(f"{key} is given twice: as a key, and as {option} in the query")
            query = with_options(query, option, str(table[key]))
    if STATUSES[expect] == STATUSES["holds"]:
        query = with_query(query, table.get("values", {}))
    timeout = _seconds(table["timeout"]) if "timeout" in table else None
    for key in ("values", "at_most", "at_least"):
        if "rewrites" in table.get(key, ()):
            table[key], query = without_rewrite_counts(table[key]), with_options(query, "--certify")
    kept = {key: table[key] for key in ("name", "source", "witness", "values", "at_most", "at_least") if key in table}
    return Claim(file, roots=(project,), query=query, expect=expect, prepare=prepare, timeout=timeout, **kept)


def _command(given: object) -> tuple[str, ...]:
    try:
        words = shlex.split(given) if isinstance(given, str) else given
    except ValueError as error:
        raise InputError(str(error).lower()) from None
    if not isinstance(words, list) or not all(type(word) in (str, int) for word in words):
        raise InputError(f"expected {_COMMAND[1]}")
    command = tuple(map(str, words[words[:1] == ["uhatsmt"] :]))
    if not command or command[0].startswith("-"):
        raise InputError("it must begin with a command, such as equiv")
    if command[0] == "check":
        raise InputError("a claim cannot run check")
    if any(word.partition("=")[0] == "--scheduler" for word in command):
        raise InputError("a claim cannot name a scheduler; give --scheduler to check itself")
    if any("\0" in word for word in command):
        raise InputError("an argument has a null character")
    return with_present_strategies(without_rewrite_checks(command))


def _seconds(given: int | str) -> float:
    try:
        seconds = float(given)
    except (ValueError, OverflowError):
        raise InputError(f"timeout must be {_KEYS['timeout'][1]}") from None
    return Budget(seconds).seconds


def _refuse_unknown(table: Mapping[str, Any], known: Collection[str]) -> None:
    for key in table:
        if key not in known:
            raise InputError(f"unknown key {key!r}{_advice(key, known) or '; expected ' + ', '.join(known)}")


def _advice(word: str, known: Collection[str]) -> str:
    return "".join(f"; did you mean {close}?" for close in difflib.get_close_matches(word[:100].lower(), known, 1))


# How far the project of a claim file reaches. Its claims may read there.


def project_of(folder: Path, checked: Path) -> Path:
    """The repository around `folder`, else its Python project, else the current folder; or `checked`, if wider.

    The home folder, the temporary one and those above them hold more than one project, so none is ever guessed.
    """
    folder, shared = folder.resolve(), [Path.home().resolve(), Path(tempfile.gettempdir()).resolve()]
    around = [path for path in (folder, *folder.parents) if not any(other.is_relative_to(path) for other in shared)]
    guesses = [
        *(path for marks in (_REPOSITORY_MARKS, _PACKAGE_MARKS) for path in around if _has_any(path, marks)),
        *(path for path in around if path == Path.cwd()),
        folder,
    ]
    named = checked.resolve()
    return named if named in around and guesses[0].is_relative_to(named) else guesses[0]


def _has_any(folder: Path, names: tuple[str, ...]) -> bool:
    return any((folder / name).exists() for name in names)
