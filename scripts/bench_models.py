"""Times reading, building and compiling models, and prints a Markdown table of CPU seconds."""

import json
import os
import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import uhatsmt
from uhatsmt.formats.builder import Builder
from uhatsmt.formats.saving import save
from uhatsmt.queries.models import compile_formula

ENCODINGS = Path(__file__).resolve().parents[1] / "encodings"
T = TypeVar("T")


def timed(task: str, work: Callable[..., T], *arguments: object) -> T:
    before = sum(os.times()[:4])
    result = work(*arguments)
    print(f"| {task} | {sum(os.times()[:4]) - before:.2f} |", flush=True)
    return result


def matrices(folder: Path, rng: random.Random) -> None:
    for kind, weight in {"decimal": rng.random, "fraction": lambda: f"{rng.getrandbits(24)}/{1 << 24}"}.items():
        layer = {"kind": "affine", "weights": [[weight() for _ in range(1000)] for _ in range(1000)]}
        document = {"format": "uhat/1", "dimension": 999, "layers": [layer], "accept": [1] * 1000}
        (folder / "large.json").write_text(json.dumps(document))
        model = timed(f"read a million {kind} weights", uhatsmt.load, folder / "large.json")
    timed("write a million weights", save, model, folder / "large.json")


def chain(steps: int) -> uhatsmt.Transformer:
    net = Builder("x")
    value = net["x"]
    for _ in range(steps):
        value = net.max(net.attend(mask="j>i").pick(value), value + 1)
    return net.accept(value)


def text(folder: Path) -> None:
    model = timed("build 10,000 steps of attention and `max`", chain, 10_000)
    timed("write them as text", save, model, folder / "chain.uhat")
    timed("read that text", uhatsmt.load, folder / "chain.uhat")


def compiler() -> None:
    formula = " & ".join(f"G(x > {k} -> F(x[1] < {k}))" for k in range(1000))
    timed("compile a conjunction of 1,000 response properties", compile_formula, formula)
    for name in ("recurrence.ltl", "sma7.ltl", "sma50.ltl"):
        model = compile_formula(ENCODINGS / name)
        task = f"prove the compiled `{name}` equal to it at length 200"
        verdict = timed(task, uhatsmt.equivalent, model, ENCODINGS / name, 200)
        assert isinstance(verdict, uhatsmt.Holds), verdict


if __name__ == "__main__":
    print("| task | CPU seconds |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        compiler()
        text(Path(scratch))
        matrices(Path(scratch), random.Random(0))
