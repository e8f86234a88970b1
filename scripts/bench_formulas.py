"""Times `run` of 50-day averages on a million rows, as whole processes. The target is 20 s. Prints a Markdown table."""

import random
import tempfile
from pathlib import Path

from scripts.measuring import ENCODINGS, command, print_table, require

ROWS = 1_000_000
WRITTEN_OUT = f"G(X^49 true -> 50*x[49] > {' + '.join(f'x[{k}]' for k in range(50))})"
WEIGHTED = f"G(X^49 true -> 1275*x[49] > {' + '.join(f'{k + 1}*x[{k}]' for k in range(50))})"
CASES = {
    "sma50.ltl": ENCODINGS / "sma50.ltl",
    "the same with its 50 terms written out": WRITTEN_OUT,
    "50 different weights": WEIGHTED,
}


def write_prices(path: Path) -> None:
    """Rising prices, all different, beside two columns that are not used."""
    rng, cents = random.Random(1), 0
    with path.open("w") as file:
        file.write("day,x,volume\n")
        for day in range(ROWS):
            cents += rng.randint(1, 99)
            file.write(f"day {day},{cents // 100}.{cents % 100:02},{rng.randint(1, 10**6)}\n")


def row(name: str, prices: Path) -> list[object]:
    run = command("run", CASES[name], prices, "--timeout", 600)
    require(run.answer.get("accepted"), f"{name} does not accept rising prices")
    return [name, f"{ROWS:,}", f"{run.cpu_seconds:.1f}", run.peak_mib]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_prices(prices := Path(folder, "prices.csv"))
        print_table(["formula", "rows", "CPU seconds", "peak MiB"], (row(name, prices) for name in CASES))


if __name__ == "__main__":
    main()
