"""Times `run` of the 50-day average on long files, as whole processes. Prints a Markdown table."""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

ENCODINGS = Path(__file__).resolve().parents[1] / "encodings"
WRITTEN_OUT = f"G(X^49 true -> 50*x[49] > {' + '.join(f'x[{k}]' for k in range(50))})"
WEIGHTED = f"G(X^49 true -> 1275*x[49] > {' + '.join(f'{k + 1}*x[{k}]' for k in range(50))})"
CASES = [
    ("sma50.ltl", ENCODINGS / "sma50.ltl", 100),
    ("sma50.ltl", ENCODINGS / "sma50.ltl", 100_000),
    ("sma50.ltl", ENCODINGS / "sma50.ltl", 1_000_000),
    ("the same with its 50 terms written out", WRITTEN_OUT, 1_000_000),
    ("50 different weights", WEIGHTED, 1_000_000),
]


def write_prices(path: Path, rows: int) -> None:
    """Rising prices, all different, beside two columns that are not used."""
    rng, cents = random.Random(1), 0
    with path.open("w") as file:
        file.write("day,x,volume\n")
        for day in range(rows):
            cents += rng.randint(1, 99)
            file.write(f"day {day},{cents // 100}.{cents % 100:02},{rng.randint(1, 10**6)}\n")


def measure(*arguments: object) -> tuple[float, int]:
    """CPU seconds and peak MiB of an accepting run."""
    child = subprocess.Popen([sys.executable, "-m", "uhatsmt", "run", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"run did not accept: {arguments}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10


def main() -> None:
    print("| formula | rows | CPU seconds | peak MiB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, formula, rows in CASES:
            if not (path := Path(folder, f"{rows}.csv")).exists():
                write_prices(path, rows)
            seconds, memory = measure(formula, path, "--timeout", 600)
            print(f"| {name} | {rows:,} | {seconds:.1f} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
