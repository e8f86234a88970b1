"""Binary decision diagrams, from OxiDD."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import and_
from typing import Any, TypeAlias

from uhatsmt.errors import UndecidedError

Diagram: TypeAlias = Any

MAX_NODES = 1 << 24
_CACHE, _LARGE_CACHE = 1 << 18, 1 << 22
_STACK_BYTES = 1 << 26


def new_manager(variables: int, for_large_diagrams: bool = False) -> Any:
    """A large cache of results makes large diagrams several times faster, but takes 80 MB and time to clear."""
    from oxidd.bcdd import BCDDManager

    os.environ.setdefault("OXIDD_STACK_SIZE", str(_STACK_BYTES))  # its threads would each take 1 GiB of the memory cap
    manager = BCDDManager(MAX_NODES, _LARGE_CACHE if for_large_diagrams else _CACHE, 1)
    manager.add_vars(variables)
    return manager


@contextmanager
def within_limit() -> Iterator[None]:
    from oxidd.util import DDMemoryError

    try:
        yield
    except DDMemoryError:
        raise UndecidedError(f"its decision diagrams passed the limit of {MAX_NODES} nodes") from None


def in_halves(parts: Sequence[Diagram]) -> Diagram:
    """Neighbours in the order of variables are joined first, so that no diagram is rebuilt many times."""
    if len(parts) > 2:
        parts = sorted(parts, key=lambda part: part.node_level() or 0)
    while len(parts) > 1:
        parts = [*map(and_, parts[::2], parts[1::2]), *parts[len(parts) & -2 :]]
    return parts[0]


def at_least(bound: int, bits: Sequence[Diagram], everything: Diagram) -> Diagram:
    """Where the number that these bits spell, lowest first, has reached the bound."""
    reached = everything
    for place, bit in enumerate(bits):
        reached = bit & reached if bound >> place & 1 else bit | reached
    return ~everything if bound >> len(bits) else reached
