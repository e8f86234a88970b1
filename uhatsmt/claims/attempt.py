"""One claim, in a process and a scratch folder of its own."""

import tempfile
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from uhatsmt.claims import sandbox
from uhatsmt.claims.cache import Basis, digest, product_digest
from uhatsmt.claims.claim import Claim
from uhatsmt.claims.judging import judge
from uhatsmt.claims.outcomes import Outcome, Result
from uhatsmt.errors import InternalError, UndecidedError
from uhatsmt.processes.workers import Budget, confined


def attempt(claim: Claim, seconds: float, memory: int, temporary: str | None) -> tuple[Outcome, Basis | None]:
    """The outcome, and what it rests on unless a file changed meanwhile. `claim.file` is absolute."""
    budget, folder = Budget(seconds, memory), claim.file.parent
    if not claim.file.exists():
        return Outcome(claim, Result.INVALID, f"the worker cannot see {claim.file}; it needs the same files"), None
    # An argument may be read as text only because no file has its name.
    words = [word for command in claim.commands for word in command]
    words += [claim.witness] if isinstance(claim.witness, str) else []
    absent: dict[str, sandbox.Stamp] = {word: None for word in words if sandbox.stamp(folder / word) is None}
    with tempfile.TemporaryDirectory(dir=temporary, ignore_cleanup_errors=True) as made:
        scratch, journal = Path(made, "tmp").resolve(), Path(made, "reads").resolve()
        scratch.mkdir()
        journal.touch()
        try:
            outcome = confined(partial(_judged, claim, scratch, journal), budget)
        except UndecidedError as error:
            outcome = Outcome(claim, Result.UNKNOWN, f"{error}; {error.advice}")
        except InternalError as error:
            outcome = Outcome(claim, Result.ERROR, f"internal error: {error}")
        basis = _basis(folder, sandbox.reads(journal) | absent) if outcome.passed else None
    return replace(outcome, seconds=time.monotonic() - budget.started), basis


def _judged(claim: Claim, scratch: Path, journal: Path) -> Outcome:
    with sandbox.entered(claim, scratch, journal):
        return judge(claim, scratch)


def _basis(folder: Path, stamps: Mapping[str, sandbox.Stamp]) -> Basis | None:
    if any(stamp and not (folder / path).is_file() for path, stamp in stamps.items()):  # a stream
        return None
    files = {path: digest(folder / path) for path in stamps}
    unchanged = all(sandbox.stamp(folder / path) == stamp for path, stamp in stamps.items())
    return Basis(product_digest(), files) if unchanged else None
