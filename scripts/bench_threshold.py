"""Measures the size of circuits, and times separators as whole processes. Prints Markdown tables.

The arguments choose among circuits, machines and separators; the default is all three.
"""

import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from scripts.measuring import ENCODINGS, command, print_table, require

MEASURES = ("gates", "connections", "depth", "largest_weight")

Rows = Iterator[list[object]]


def circuits(folder: Path) -> Rows:
    yield ["language", "n", "m", "gates", "connections", "depth", "largest weight", "seconds"]
    sizes = [(2, 2), (8, 4), (8, 16), (8, 32), (16, 16)]
    cases = [("double.uhat", ENCODINGS / "double.uhat", n, m) for n, m in sizes]
    real = "G(X true -> x[1] > sqrt(2)*x)"
    for name, language, n, m in [*cases, (real, real, 8, 16)]:
        result, seconds, *_ = command("circuit", language, "-n", n, "-m", m, "-o", folder / "circuit.json")
        yield [f"`{name}`", n, m, *(f"{result[key]:,}" for key in MEASURES), f"{seconds:.1f}"]


def machines(_folder: Path) -> Rows:
    yield ["n", "steps p", "depth", "gates", "gates / p²", "all inputs", "seconds"]
    for n in (2, 4, 8, 16):
        result, seconds, *_ = command(
            "threshold", "machine", ENCODINGS / "lecture" / "increment.toml", "-n", n, "--verify"
        )
        steps, gates = result["steps"], result["gates"]
        yield [n, steps, result["depth"], f"{gates:,}", f"{gates / steps**2:.1f}", result["verdict"], f"{seconds:.1f}"]


def separators(folder: Path) -> Rows:
    yield ["data", "options", "result", "support vectors", "seconds"]
    for name, noise, scale in [("separable", 0, 1), ("noisy", 2, 1), ("noisy, times 100", 2, 100)]:
        rng = random.Random(0)
        weights, lines = [rng.gauss(0, 1) for _ in range(10)], []
        for _ in range(2000):
            point = [round(rng.gauss(0, 1), 4) for _ in weights]
            label = sum(w * x for w, x in zip(weights, point, strict=True)) + rng.gauss(0, noise) > 0
            lines.append(",".join([*(f"{scale * x:.4f}" for x in point), str(int(label))]))
        (folder / f"{name}.csv").write_text("\n".join(lines))
    kernels = [("noisy", "-C 1 --kernel polynomial"), ("noisy", "-C 1 --kernel gaussian")]
    for name, options in [("separable", ""), ("noisy", ""), ("noisy", "-C 1"), ("noisy, times 100", "-C 1"), *kernels]:
        result, seconds, *_ = command("threshold", "svm", folder / f"{name}.csv", *options.split())
        support = len(result.get("support", ())) or ""
        yield [name, options and f"`{options}`", result.get("verdict", "numerical"), support, f"{seconds:.1f}"]


def main() -> None:
    tables = {table.__name__: table for table in (circuits, machines, separators)}
    require(tables.keys() >= set(sys.argv[1:]), __doc__)
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or tables:
            rows = tables[name](Path(folder))
            print_table(next(rows), rows)
            print()


if __name__ == "__main__":
    main()
