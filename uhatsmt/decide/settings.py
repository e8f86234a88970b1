"""The options that queries share."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Literal, TypedDict

from uhatsmt.errors import InputError
from uhatsmt.files import PathLike
from uhatsmt.processes.workers import DEFAULT_MEMORY, DEFAULT_SECONDS, Budget

_CLUSTER = 4


class Options(TypedDict, total=False):
    """The keywords of a query; see `Settings`."""

    timeout: float
    memory: int
    over: Literal["rationals", "reals"]
    size: int | None
    encoding: Literal["simplified", "plain"]
    strategy: str | Sequence[str]
    cross_check: bool | str
    certify: bool | None
    certificate: PathLike | None
    stats: bool
    jobs: int
    executor: Executor | None
    progress: Callable[[str], None] | None


def spelling(strategy: str) -> str:
    """Letter case does not matter in the name of a strategy, and a hyphen may stand for a space."""
    return " ".join(strategy.lower().replace("-", " ").replace("_", " ").split())


@dataclass(frozen=True)
class Settings:
    timeout: float = DEFAULT_SECONDS
    memory: int = DEFAULT_MEMORY  # MiB for all its processes together
    over: Literal["rationals", "reals"] = "rationals"
    size: int | None = None  # keep only words whose entries have at most this size
    encoding: Literal["simplified", "plain"] = "simplified"
    strategy: str | Sequence[str] = ()  # only these run; a tuple once the settings are made
    cross_check: bool | str = False  # True for cvc5, or the name of a solver that pySMT knows
    certify: bool | None = None  # with True, "holds" needs a certificate; with None it gets one if that is cheap
    certificate: PathLike | None = None  # "holds" needs one, which is written here
    stats: bool = False  # the result says what each strategy did
    jobs: int = 1
    executor: Executor | None = None
    progress: Callable[[str], None] | None = None  # is told now and then what is being done

    def __post_init__(self) -> None:
        self.budget()
        object.__setattr__(
            self, "strategy", (self.strategy,) if isinstance(self.strategy, str) else tuple(self.strategy)
        )
        for name, allowed in (("over", ("rationals", "reals")), ("encoding", ("simplified", "plain"))):
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} must be {' or '.join(allowed)}, not {getattr(self, name)!r}")
        if self.size is not None and self.size < 2:
            raise InputError(f"no rational has size {self.size}: the smallest, zero, has size 2")
        if self.size is not None and self.over == "reals":
            raise InputError("a size bound is about rationals, so it cannot be used over the reals")
        if self.certify is False and self.certificate is not None:
            raise InputError("--no-certify makes no certificate, so there is none to write")
        if self.jobs < 1:
            raise InputError(f"jobs must be at least 1, not {self.jobs}")

    def __getstate__(self) -> dict[str, object]:
        """The executor and the callback stay with the caller: no worker uses them, and few can be pickled."""
        return vars(self) | {"executor": None, "progress": None}

    @property
    def insists(self) -> bool:
        """Whether "holds" needs a certificate."""
        return self.certify or self.certificate is not None

    @property
    def spare_workers(self) -> int:
        """About how many there are. An executor is taken to have a few, unless `jobs` says."""
        return self.jobs if self.jobs > 1 else _CLUSTER

    @property
    def picks_strategies(self) -> bool:
        """Whether the user has said which strategies run, so that the table of shares has no say."""
        return bool(self.strategy) or self.encoding == "plain"

    def names_strategy(self, name: str) -> bool:
        return spelling(name) in map(spelling, self.strategy)

    def budget(self) -> Budget:
        return Budget(self.timeout, self.memory)
