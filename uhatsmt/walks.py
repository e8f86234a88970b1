"""Walks over graphs that may be deeper than Python's stack."""

from collections.abc import Callable, Container, Generator, Hashable, Iterable, Iterator
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


def reached(roots: Iterable[K], successors: Callable[[K], Iterable[K]]) -> list[K]:
    """The roots and all that they lead to, each once, the nearest first."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for node in found:  # it grows
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                found.append(successor)
    return found


def parts_first(roots: Iterable[K], parts: Callable[[K], Iterable[K]], known: Container[K] = ()) -> Iterator[K]:
    """The roots and all that they are made of, each once and after its parts. What is `known` is passed over."""
    done, pending = set[K](), list(roots)
    while pending:
        if (node := pending[-1]) in done or node in known:
            pending.pop()
        elif missing := [part for part in parts(node) if part not in done and part not in known]:
            pending += missing
        else:
            done.add(node)
            yield node


def recursively(function: Callable[[K], Generator[K, V, V]], key: K, known: dict[K, V]) -> V:
    """The result of a function that yields a key in place of calling itself. Each result is kept in `known`."""
    if key in known:
        return known[key]
    stack = [(key, function(key))]
    result: V = None  # type: ignore[assignment]
    while stack:
        try:
            wanted = stack[-1][1].send(result)
        except StopIteration as stop:
            known[stack.pop()[0]] = result = stop.value
            continue
        if wanted in known:
            result = known[wanted]
        else:
            stack.append((wanted, function(wanted)))
            result = None  # type: ignore[assignment]
    return result
