"""Reading and writing the user's files. Every reader and writer comes through here, and so keeps to the same rules."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from uhatsmt.errors import InputError
from uhatsmt.file_kinds import TEXT, Kind, kind_of
from uhatsmt.terminal import legible

MAX_FILE_BYTES = 1 << 28
_MAX_PATH = 4096
_MAX_LINKS = 40
_BUNDLED = "bundled:"
_DESCRIPTOR = re.compile(r"(?:/dev|/proc/([0-9]+)(?:/task/[0-9]+)?)/fd/([0-9]{1,9})").fullmatch

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Access:
    """What may be read and written. A forked child inherits it; any other worker is sent it, and calls `applied`."""

    readable: tuple[Path, ...] | None = None  # None is anywhere
    writable: tuple[Path, ...] | None = None
    outputs: tuple[Path, ...] = ()  # about to be written, so they cannot be inputs
    advice: str = ""  # ends the message that refuses a read outside the roots
    on_read: Callable[[Path], None] | None = None  # is told of each file before it is read, and may refuse it

    @classmethod
    def within(cls, read: Iterable[PathLike], write: Iterable[PathLike], advice: str = "") -> "Access":
        """Only these folders or files, wherever links lead. What is writable, or bundled, is readable too."""
        writable = tuple(map(_resolved, write))
        readable = map(_resolved, [*read, bundled("encodings"), bundled("problems")])
        return cls((*readable, *writable), writable, advice=advice)

    @contextmanager
    def applied(self) -> Iterator[None]:
        token = _access.set(self)
        try:
            yield
        finally:
            _access.reset(token)


_access: ContextVar[Access] = ContextVar("access")


def current_access() -> Access:
    return _access.get(Access())


def bundled(folder: str) -> Path:
    """encodings/ or problems/. A wheel has them inside the package; a checkout, beside it."""
    package = Path(__file__).parent
    return installed if (installed := package / "bundled" / folder).is_dir() else package.parent / folder


def on_disk(path: PathLike) -> Path:
    """A name may begin with `bundled:`."""
    name = os.fspath(path)
    return bundled("encodings") / name.removeprefix(_BUNDLED) if name.startswith(_BUNDLED) else Path(name)


def read_bytes(path: PathLike) -> bytes:
    found, access = on_disk(path), current_access()
    with _reported(path):
        if not _is_within(found, access.readable):
            raise InputError(f"{path}: outside the folders that may be read" + (access.advice and f"; {access.advice}"))
        if found.is_file() and any(_same_file(found, output) for output in access.outputs):
            raise InputError(f"{path}: this is an input, so it cannot also be an output; write to another file")
        if access.on_read:
            access.on_read(found)
        with found.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return content


def read_text(path: PathLike) -> str:
    """Lines end in a line feed, whatever they end in on disk."""
    with _reported(path):
        return read_bytes(path).decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def writing_to(path: PathLike, kind: Kind | None = None) -> Iterator[None]:
    """Declares an output before the work that makes it: it is checked now, and cannot be read or declared inside."""
    access = current_access()
    with _reported(path):
        _check_output(path, kind)
        target = Path(path).absolute()
        for other in access.outputs:
            if _same_file(target, other) and not (_is_stream(target) and _is_stream(other)):
                raise InputError(f"{path}: two outputs cannot go to the same file")
    with replace(access, outputs=(*access.outputs, target)).applied():
        yield


def write_file(path: PathLike, content: str | bytes | Iterator[str], plain: Kind = TEXT) -> None:
    """Replaces a file of the same kind in one step, so that a failure leaves the old one whole. A stream is added to.

    `plain` is the kind of the content if it bears no mark of one. A long text may come in pieces, of which the first
    shows its kind.
    """
    pieces = iter([content]) if isinstance(content, str | bytes) else content
    encoded = (piece.encode() if isinstance(piece, str) else piece for piece in pieces)
    first = next(encoded, b"")
    data = chain([first], encoded)
    with _reported(path):
        _check_output(path, kind_of(first) or plain)
        if _is_stream(Path(path)):
            _append(Path(path), data)
        else:
            _replace(_resolved(path), data)


def _check_output(path: PathLike, kind: Kind | None) -> None:
    target, roots = _resolved(path), current_access().writable
    if str(target) != os.devnull and not _is_within(target, roots):
        raise InputError(f"{path}: outside the folders that may be written: {', '.join(map(str, roots or ['none']))}")
    if Path(path).is_dir() or os.fspath(path).endswith("/"):
        raise InputError(f"{path}: this is a folder; name a file")
    if _is_stream(Path(path)):
        return
    if not target.parent.is_dir():
        raise InputError(f"{path}: there is no folder {Path(path).parent}")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"{path}: its folder is write-protected")
    if not target.exists():
        return
    status = target.stat()
    if not status.st_mode & 0o222 or not os.access(target, os.W_OK):  # the system lets root write anything
        raise InputError(f"{path}: the file is write-protected")
    if any(_same_file(target, Path(f"/dev/fd/{descriptor}")) for descriptor in (1, 2)):
        raise InputError(f"{path}: this command prints to that file; name another, or /dev/stdout")
    if kind is not None and status.st_size:
        with target.open("rb") as file:
            old = kind_of(file.read(MAX_FILE_BYTES))
        if old != kind and (old or not target.name.lower().endswith(tuple(kind.suffixes))):
            held = old.name if old else "a file of another kind"
            raise InputError(f"{path}: {kind.name} cannot replace {held}; name another file, or remove this one")


def _replace(target: Path, data: Iterable[bytes]) -> None:
    draft = target.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.writelines(data)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _append(path: Path, data: Iterable[bytes]) -> None:
    """Opened afresh, a file behind one of our descriptors would get its own offset, and be written over."""
    named = _descriptor(path)
    own = int(named[2]) if named and named[1] in (None, str(os.getpid())) else None
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    with path.open("ab") if own is None else os.fdopen(os.dup(own), "wb") as file:
        if file.isatty():
            data = (legible(piece.decode(errors="backslashreplace")).encode() for piece in data)
        file.writelines(data)


def _is_stream(path: Path) -> bool:
    """A device, a pipe, or whatever is behind a name such as /dev/stdout."""
    return _descriptor(path) is not None or (path.exists() and not path.is_file())


def _descriptor(path: Path) -> re.Match[str] | None:
    """The process, if one is named, and the number of the descriptor that the path leads through."""
    for _ in range(_MAX_LINKS):
        path = _resolved(path.parent) / path.name
        if (named := _DESCRIPTOR(str(path))) or not path.is_symlink():
            return named
        path = path.parent / path.readlink()
    raise InputError(f"{path}: too many levels of symbolic links")


def _resolved(path: PathLike) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises RuntimeError on a loop of links


def _is_within(path: Path, roots: Iterable[Path] | None) -> bool:
    return roots is None or any(map(_resolved(path).is_relative_to, roots))


def _same_file(first: Path, second: Path) -> bool:
    return first.samefile(second) if first.exists() and second.exists() else _resolved(first) == _resolved(second)


@contextmanager
def _reported(path: PathLike) -> Iterator[None]:
    if not (name := os.fspath(path)) or "\0" in name or len(name) > _MAX_PATH:
        raise InputError(f"{name[:80]!r} cannot be the name of a file")
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start + 1} is not UTF-8; save the file as UTF-8") from None
