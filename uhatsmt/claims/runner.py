"""Checks claims: from the cache where it can, and otherwise side by side."""

import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypedDict, Unpack

from uhatsmt.claims.cache import Basis, Cache, default_folder, product_digest
from uhatsmt.claims.certifying import certifies_by_default, needs_certificate
from uhatsmt.claims.claim import Claim, as_paths, load_claims, with_options
from uhatsmt.claims.commands import COMPARISONS, warm_up
from uhatsmt.claims.outcomes import Outcome, Report, Result
from uhatsmt.errors import InputError
from uhatsmt.files import PathLike
from uhatsmt.processes.executors import open_tasks
from uhatsmt.processes.workers import DEFAULT_MEMORY, MAX_SECONDS, Budget, Ended

DEFAULT_CLAIM_SECONDS = 600.0
_TICK = 1.0
_GRACE_SECONDS = 5.0  # for an executor to start a claim, and to send back its outcome


class CheckOptions(TypedDict, total=False):
    """The keywords of `check`; see `Runner`."""

    jobs: int
    executor: Executor | None
    cache: bool | PathLike
    root: PathLike | Iterable[PathLike]
    cross_check: bool
    certify: bool | None
    timeout: float
    memory: int
    progress: Callable[[str], None] | None
    on_outcome: Callable[[Outcome], None] | None


def check(
    paths: PathLike | Iterable[PathLike] = (), select: str | Sequence[str] = (), **options: Unpack[CheckOptions]
) -> Report:
    """Checks the claims in these files and folders, or else the bundled ones."""
    return Runner(**options).run(load_claims(paths, select))


@dataclass(frozen=True)
class Runner:
    jobs: int = 1
    executor: Executor | None = None
    cache: bool | PathLike = True  # or its folder
    root: PathLike | Iterable[PathLike] = ()  # where claims may read, besides their project
    cross_check: bool = False  # adds --cross-check to each equiv, subset and empty
    certify: bool | None = None  # True adds --certify to each query about words that must hold; False, --no-certify
    timeout: float = DEFAULT_CLAIM_SECONDS  # for all the commands of one claim, on top of its own `timeout`
    memory: int = DEFAULT_MEMORY
    progress: Callable[[str], None] | None = None  # is told now and then what is being done
    on_outcome: Callable[[Outcome], None] | None = None  # is given each outcome as it arrives

    def __post_init__(self) -> None:
        Budget(self.timeout, self.memory)
        if self.jobs < 1:
            raise InputError(f"jobs must be at least 1, not {self.jobs}")

    def run(self, claims: Sequence[Claim]) -> Report:
        if not claims:
            raise InputError("there are no claims to check")
        started, roots = time.monotonic(), as_paths(self.root)
        if missing := [root for root in roots if not root.exists()]:
            raise InputError(f"{missing[0]}: there is no such root")
        outcomes: dict[int, Outcome] = {}
        for place, outcome in self._outcomes([self._as_run(claim, roots) for claim in claims]):
            outcomes[place] = replace(outcome, claim=claims[place])
            if self.on_outcome:
                self.on_outcome(outcomes[place])
        return Report(tuple(outcomes[place] for place in range(len(claims))), time.monotonic() - started)

    def _as_run(self, claim: Claim, roots: Sequence[Path]) -> Claim:
        confirm = self.cross_check and claim.query[0] in COMPARISONS
        query = with_options(claim.query, "--cross-check") if confirm else claim.query
        if self.certify and needs_certificate(claim):
            query = with_options(query, "--certify")
        if self.certify is False and certifies_by_default(claim):
            query = with_options(query, "--no-certify")
        return replace(claim, file=claim.file.absolute(), query=query, roots=(*claim.roots, *map(Path.resolve, roots)))

    def _seconds(self, claim: Claim) -> float:
        return min(self.timeout + (claim.timeout or 0), MAX_SECONDS)

    def _outcomes(self, claims: Sequence[Claim]) -> Iterator[tuple[int, Outcome]]:
        product_digest()  # before more code is loaded, and once for all the children
        cache = Cache(default_folder() if self.cache is True else Path(self.cache)) if self.cache else None
        missing = {}
        for place, claim in enumerate(claims):
            if cache and (outcome := cache.get(claim)):
                yield place, outcome
            else:
                missing[place] = claim
        for place, outcome, basis in self._attempts(missing) if missing else ():
            if cache and basis:
                cache.put(outcome, basis)
            yield place, outcome

    def _attempts(self, claims: dict[int, Claim]) -> Iterator[tuple[int, Outcome, Basis | None]]:
        from uhatsmt.claims.attempt import attempt

        warm_up({command[0] for claim in claims.values() for command in claim.commands}, self.certify is not False)
        waiting = deque(claims.items())
        with (
            tempfile.TemporaryDirectory(prefix="uhatsmt-", ignore_cleanup_errors=True) as temporary,
            open_tasks(self.jobs, self.executor, Budget(MAX_SECONDS, self.memory)) as tasks,
        ):
            heard = time.monotonic()
            while waiting or tasks.running:
                while waiting and tasks.idle:
                    place, claim = waiting.popleft()
                    folder = None if self.executor else temporary
                    tasks.start(place, partial(attempt, claim, self._seconds(claim), self.memory, folder))
                if self.progress:
                    names = ", ".join(claims[place].name for place in tasks.running)
                    self.progress(f"{len(waiting)} claims to go after {names}")
                # Each claim ends itself at its limit. So a longer silence means that nothing is running them.
                patience = max(self._seconds(claims[place]) for place in tasks.running) + _GRACE_SECONDS
                match tasks.wait(_TICK):
                    case place, Ended(reason):
                        yield place, Outcome(claims[place], Result.UNKNOWN, str(reason)), None
                    case place, (outcome, basis):
                        yield place, outcome, basis
                    case _ if time.monotonic() - heard < patience:
                        continue
                    case _:
                        silence = f"no worker has answered for {patience:g} s"
                        for place in [*tasks.running, *dict(waiting)]:
                            yield place, Outcome(claims[place], Result.UNKNOWN, silence), None
                        return
                heard = time.monotonic()
