"""Times the circuit and threshold commands as whole processes. Prints Markdown tables.

The arguments choose among circuits, machines, perceptrons and separators; the default is all four.
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ENCODINGS = Path(__file__).resolve().parents[1] / "encodings"
MEASURES = ("gates", "connections", "depth", "largest_weight")

Rows = Iterator[list[object]]


def timed(*arguments: object) -> tuple[dict[str, Any], str]:
    started = time.monotonic()
    command = [sys.executable, "-m", "uhatsmt", *map(str, arguments), "--json"]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return json.loads(output), f"{time.monotonic() - started:.1f}"


def circuits(folder: Path) -> Rows:
    yield ["language", "n", "m", "gates", "connections", "depth", "largest weight", "seconds"]
    sizes = [(2, 2), (4, 4), (8, 4), (8, 8), (8, 16), (8, 32), (16, 16), (32, 16)]
    cases = [("double.uhat", ENCODINGS / "double.uhat", n, m) for n, m in sizes]
    real = "G(X true -> x[1] > sqrt(2)*x)"
    for name, language, n, m in [*cases, (real, real, 4, 4), (real, real, 8, 16)]:
        result, seconds = timed("circuit", language, "-n", n, "-m", m, "-o", folder / "circuit.json")
        yield [f"`{name}`", n, m, *(f"{result[key]:,}" for key in MEASURES), seconds]


def machines(_: Path) -> Rows:
    yield ["n", "steps p", "depth", "gates", "gates / p²", "all inputs", "seconds"]
    for n in (2, 4, 8, 16):
        result, seconds = timed("threshold", "machine", ENCODINGS / "lecture" / "increment.toml", "-n", n, "--verify")
        steps, gates = result["steps"], result["gates"]
        yield [n, steps, result["depth"], f"{gates:,}", f"{gates / steps**2:.1f}", result["verdict"], seconds]


def perceptrons(folder: Path) -> Rows:
    yield ["question", "answer", "seconds"]
    rng = random.Random(0)
    weights = [rng.randint(-30, 30) for _ in range(16)]
    fired = (sum(w for k, w in enumerate(weights) if row >> k & 1) > 0 for row in range(1 << 16))
    (folder / "gate.txt").write_text("".join(str(int(bit)) for bit in fired))
    cases = [
        ("order of parity, 10 inputs, `--general`", ["order", "--parity", 10, "--general"], "order"),
        ("order of parity, 100 inputs", ["order", "--parity", 100], "order"),
        ("order of a random table, 8 inputs", ["order", "--table", f"{rng.getrandbits(256):0256b}"], "order"),
        ("order of a random table, 10 inputs", ["order", "--table", f"{rng.getrandbits(1024):01024b}"], "order"),
        ("weights of a random gate, 16 inputs", ["perceptron", "--file", folder / "gate.txt"], "verdict"),
        ("fewest neurons for parity, 4 inputs", ["smallest", "--parity", 4], "neurons"),
    ]
    for name, arguments, key in cases:
        result, seconds = timed("threshold", *arguments)
        yield [name, result.get(key, "unknown"), seconds]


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
        result, seconds = timed("threshold", "svm", folder / f"{name}.csv", *options.split())
        support = len(result.get("support", ())) or ""
        yield [name, options and f"`{options}`", result.get("verdict", "numerical"), support, seconds]


def main() -> None:
    tables = {table.__name__: table for table in (circuits, machines, perceptrons, separators)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or tables:
            for number, row in enumerate(tables[name](Path(folder))):
                print(
                    f"| {' | '.join(map(str, row))} |" + ("" if number else "\n" + "|---" * len(row) + "|"), flush=True
                )
            print()


if __name__ == "__main__":
    main()
