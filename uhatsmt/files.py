"""Reading and writing the user's files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uhatsmt.errors import InputError

MAX_FILE_BYTES = 1 << 28
_MAX_PATH = 4096
_BUNDLED = "bundled:"

PathLike = str | os.PathLike[str]


@contextmanager
def _reported(path: PathLike) -> Iterator[None]:
    if "\0" in (name := os.fspath(path)) or len(name) > _MAX_PATH:
        raise InputError(f"{name[:80]!r} cannot be the name of a file")
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start + 1} is not UTF-8; save the file as UTF-8") from None


def bundled(folder: str) -> Path:
    """encodings/ or problems/. A wheel has them inside the package; a checkout, beside it."""
    package = Path(__file__).parent
    return installed if (installed := package / "bundled" / folder).is_dir() else package.parent / folder


def read_bytes(path: PathLike) -> bytes:
    name = os.fspath(path)
    found = bundled("encodings") / name.removeprefix(_BUNDLED) if name.startswith(_BUNDLED) else Path(name)
    with _reported(path), found.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return content


def read_text(path: PathLike) -> str:
    with _reported(path):
        return read_bytes(path).decode("utf-8-sig")


def write_file(path: PathLike, content: str | bytes) -> None:
    """Replaces the file in one step, so that a failure leaves the old one whole."""
    data = content.encode() if isinstance(content, str) else content
    with _reported(path):
        if Path(path).exists() and not Path(path).is_file():  # a device or a pipe must not be replaced
            Path(path).write_bytes(data)
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{os.urandom(8).hex()}.part")
        try:
            draft.write_bytes(data)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
