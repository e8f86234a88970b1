"""Arb's settings. All threads share them, and so does any other user of python-flint in this process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

_LOCK = threading.RLock()


@contextmanager
def working_at(bits: int, series_terms: int | None = None) -> Iterator[None]:
    """Arb cuts every power series at a global number of terms, so code with series must say how many it needs."""
    with _LOCK:
        before = ctx.prec, ctx.cap
        ctx.prec, ctx.cap = bits, series_terms or ctx.cap
        try:
            yield
        finally:
            ctx.prec, ctx.cap = before
