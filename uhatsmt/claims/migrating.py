"""Claims that were written for release 0.2.0.

There `recheck FILE A B` named no query, and the certificate chose its own theorem. Now the claim's `values` choose it,
and whatever they leave open is taken at its strongest: equivalence or emptiness, at every length, with no assumption.
So such a claim can only have become stricter.

`--check-rewrites` counted the lemmas of a certificate if it found one. Looking for one is now the default,
and a claim that stated those counts insists on one.

The strategy `pinned words` gave the solver parts of a short word. `simplified encoding` gives it all of one.
`k-induction` was for wide windows, which `lemmas` proves by naming every position of one.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from uhatsmt.decide.settings import spelling

_RELATIONS = ("equiv", "subset", "empty", "satisfies", "ties", "robust")
_SUCCESSORS = {"pinned words": "simplified encoding", "k induction": "lemmas"}


def with_query(command: tuple[str, ...], values: Mapping[str, Any]) -> tuple[str, ...]:
    """For a claim that expects "holds". One that expects a rejection would be weakened by a stronger query."""
    if command[0] != "recheck" or any(word in _RELATIONS for word in command[2:]):
        return command
    if not (languages := len(_arguments(command[2:]))):
        return command
    relation = str(values.get("relation", "empty" if languages == 1 else "equiv")).split()
    options = []
    match values.get("lengths"):
        case [int(), *_] as lengths if all(type(length) is int for length in lengths):
            options += ["-n", f"{min(lengths)}..{max(lengths)}"]
    match values.get("assumptions"):
        case [str(assumption)]:
            options += ["--assume", assumption]
    return (*command[:2], *relation, *options, *command[2:])


def without_rewrite_counts(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key != "rewrites"}


def without_rewrite_checks(command: tuple[str, ...]) -> tuple[str, ...]:
    end = command.index("--") if "--" in command else len(command)
    return (*[word for word in command[:end] if word != "--check-rewrites"], *command[end:])


def with_present_strategies(command: tuple[str, ...]) -> tuple[str, ...]:
    words = list(command)
    for place, (before, word) in enumerate(pairwise(command), 1):
        option, _, name = ("--strategy", "", word) if before == "--strategy" else word.partition("=")
        if option == "--strategy" and spelling(name) in _SUCCESSORS:
            words[place] = word.removesuffix(name) + _SUCCESSORS[spelling(name)]
    return tuple(words)


def _arguments(words: Sequence[str]) -> list[str]:
    """Those that are no option, nor the value of one."""
    takes_a_value = ("--alphabet", "--timeout", "--memory")
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if not word.startswith("--") and before not in takes_a_value]
