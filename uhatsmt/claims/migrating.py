"""Claims that were written for release 0.2.0, in which `recheck FILE A B` named no query.

The certificate then chose its own theorem. Now the claim's `values` choose it, and whatever they leave open is taken at
its strongest: equivalence or emptiness, at every length, with no assumption. So a claim can only have become stricter.
"""

from collections.abc import Mapping, Sequence
from typing import Any

_RELATIONS = ("equiv", "subset", "empty", "satisfies", "ties", "robust")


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


def _arguments(words: Sequence[str]) -> list[str]:
    """Those that are no option, nor the value of one."""
    takes_a_value = ("--alphabet", "--timeout", "--memory")
    pairs = zip(["", *words], words, strict=False)
    return [word for before, word in pairs if not word.startswith("--") and before not in takes_a_value]
