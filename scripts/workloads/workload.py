"""A row of the table of commands."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple


class Trial(NamedTuple):
    """One input. `check` gets what the command prints with --json, or what `call` returns, and may read their files."""

    arguments: Sequence[object]
    call: Callable[[], Any]
    check: Callable[[Any], bool]


class Workload(NamedTuple):
    command: str
    input: str
    sizes: tuple[int, int, int]
    make: Callable[[int, Random], Trial]  # writes its files to the current folder

    @property
    def names(self) -> set[str]:
        return {self.command, self.command.split()[0]}


def written(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


def holds(answer: dict[str, Any]) -> bool:
    return answer["verdict"] == "holds"
