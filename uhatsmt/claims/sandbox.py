"""Keeps a claim from changing the user's files, and notes each file that it reads.

Python's audit events see every file that any command or library opens, in this process and in its children, so no list
of commands and their options has to be kept. The cost is a few microseconds an event. A hook cannot be removed, so this
is for a child process only. It guards against slips in claim files, which hold no code; it is no jail for programs.
"""

import errno
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any, BinaryIO

from uhatsmt.claims.claim import SCRATCH

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# For each event, how many of its first arguments are paths that it changes.
_CHANGES = {"os.rename": 2, "os.link": 2, "os.symlink": 2, "os.remove": 1, "os.rmdir": 1, "os.truncate": 1}
_MACHINE = ("/proc/", "/sys/")  # libraries size themselves by these, which never read the same twice

Stamp = list[int] | None


def stamp(path: str | Path) -> Stamp:
    """Changes whenever the file does."""
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def enter(folder: Path, scratch: Path, log: BinaryIO) -> None:
    """From now on this process works in `folder`, writes only under `scratch`, and lists its reads in `log`."""
    sys.path[:] = [str(Path(entry).absolute()) for entry in sys.path]  # nothing is imported from the claim's folder
    os.chdir(folder)
    tempfile.tempdir = str(scratch)

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            path = os.fsdecode(arguments[0])
            if arguments[2] & _WRITING:
                _refuse_outside(path, scratch)
            elif _is_input(path, scratch):
                os.write(log.fileno(), json.dumps([path, stamp(path)]).encode() + b"\n")
        elif event in _CHANGES:
            for changed in arguments[: _CHANGES[event]]:
                if not isinstance(changed, int):
                    _refuse_outside(os.fsdecode(changed), scratch)

    sys.addaudithook(audit)


def reads(log: BinaryIO) -> dict[str, Stamp]:
    """Each path as it was opened, with its stamp at the first opening."""
    log.seek(0)
    return dict(map(json.loads, reversed(log.readlines())))


def _is_input(path: str, scratch: Path) -> bool:
    is_module = path.endswith((".py", ".pyc"))  # the cache knows code by its version
    return not (is_module or path.startswith(_MACHINE) or Path(os.path.normpath(path)).is_relative_to(scratch))


def _refuse_outside(path: str, scratch: Path) -> None:
    target = Path(path).resolve()
    if not (target.is_relative_to(scratch) or str(target) == os.devnull or target.parent.name == "__pycache__"):
        raise PermissionError(errno.EACCES, f"a claim may write only in its own folder, as in {SCRATCH}/name", path)
