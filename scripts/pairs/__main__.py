"""Writes NAME.a.json and NAME.b.json for each pair of a set, and their answers to expected.json.

Usage: python -m scripts.pairs FOLDER SEED [--set tuning|held-out]
"""

import argparse
import json
from pathlib import Path
from random import Random

import uhatsmt
from scripts.pairs import held_out, tuning

SETS = {"tuning": tuning.PAIRS, "held-out": held_out.PAIRS}


def write_pairs(folder: Path, seed: int, which: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    expected = {}
    for make in SETS[which]:
        name = make.__name__.replace("_", "-")
        pair = make(Random(f"{name} {seed}"))
        uhatsmt.save(pair.a, folder / f"{name}.a.json")
        uhatsmt.save(pair.b, folder / f"{name}.b.json")
        expected[name] = (
            {"verdict": "refuted", "from": pair.refuted_from} if pair.refuted_from else {"verdict": "holds"}
        )
        print(f"{name:20} {f'refuted from {pair.refuted_from}' if pair.refuted_from else 'holds'}")
    (folder / "expected.json").write_text(json.dumps(expected, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m scripts.pairs", description="Writes pairs of transformers.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("seed", type=int, help="changes the constants")
    parser.add_argument("--set", choices=SETS, default="tuning")
    arguments = parser.parse_args()
    write_pairs(arguments.folder, arguments.seed, arguments.set)
