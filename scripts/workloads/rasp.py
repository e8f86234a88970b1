"""Commands about RASP programs."""

from collections import Counter
from random import Random

import uhatsmt
from scripts.workloads.strings import running, string
from scripts.workloads.workload import Trial, Workload, holds, written

_ALPHABET = ["a", "b"]
_HISTOGRAM = "y = selector_width(select(tokens, tokens, ==));\n"
_SORT = 'rank = 1 if tokens == "a" else 2;\ny = sort(rank, rank);\n'


def delayed(steps: int) -> str:
    """Whether the letter that many steps back is a, by one head for each step."""
    loop = f"for k in range({steps}) {{ y = aggregate(select(indices, indices - 1, ==), y, 0); }}"
    return written("delayed.rasp", f'y = indicator(tokens == "a");\n{loop}\n')


def histogram(word: str) -> list[int]:
    counts = Counter(word)
    return [counts[letter] for letter in word]


def ranks(word: str) -> list[int]:
    return sorted(1 if letter == "a" else 2 for letter in word)


def satisfies(steps: int, _: Random) -> Trial:
    files = delayed(steps), f"G(y = 1 <-> Y^{steps} a)"
    return Trial([*files, "--alphabet", "a,b"], lambda: uhatsmt.satisfies(*files, alphabet=_ALPHABET).to_json(), holds)


def compile_(steps: int, _: Random) -> Trial:
    path = delayed(steps)

    def check(_: object) -> bool:
        return uhatsmt.run("out.uhat", "ab" + "b" * steps)[steps:] == ((1,), (0,))

    def call() -> None:
        uhatsmt.save(uhatsmt.compile_formula(path, alphabet=_ALPHABET), "out.uhat")

    return Trial([path, "--alphabet", "a,b", "-o", "out.uhat"], call, check)


_RUNS = {
    "a histogram in RASP": running(lambda: written("a.rasp", _HISTOGRAM), string, histogram, _ALPHABET),
    "a sort in RASP": running(lambda: written("a.rasp", _SORT), string, ranks, _ALPHABET),
}

WORKLOADS = [
    *(Workload("run", f"{what}, on N letters", (100, 10_000, 100_000), make) for what, make in _RUNS.items()),
    Workload("satisfies", "a program in RASP of N heads", (2, 3, 30), satisfies),
    Workload("compile", "a program in RASP of N heads", (2, 10, 100), compile_),
]
