"""Which files hold claims. Every run of pytest imports this, so it imports nothing of the product."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_SNIFFED_BYTES = 1 << 20
_MARKS = (
    rb"\[+ *claims? *\]",
    rb"query *=",
    rb"""expect *= *["'](holds|refuted|accepted|rejected|done)["']""",
)


def is_claim_file(path: Path, needs_header: bool = False) -> bool:
    """Two marks of three suffice, so that one typing slip is reported and does not hide the file."""
    if path.suffix.lower() != ".toml" or not path.is_file():
        return False
    if path.name.lower().endswith(".claims.toml"):
        return True
    with suppress(OSError), path.open("rb") as file:
        start = file.read(_SNIFFED_BYTES)
        found = [bool(re.search(rb"(?im)^(?:\xef\xbb\xbf)?[ \t]*" + mark, start)) for mark in _MARKS]
        return sum(found) >= 2 and (found[0] or not needs_header)
    return False


def claim_files(folder: Path) -> Iterator[Path]:
    """Those at any depth, in order of name, outside hidden folders and virtual environments."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name for name in folders if name[0] != "." and not Path(parent, name, "pyvenv.cfg").exists()
        )
        yield from filter(is_claim_file, (Path(parent, name) for name in sorted(names)))
