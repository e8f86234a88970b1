"""Times constraints, queries over the rationals and `rationalize`, each as a whole process. Prints a Markdown table."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

ENCODINGS = Path(__file__).resolve().parents[1] / "encodings"
COMMANDS = [
    "constraints encodings/double.uhat -n 8 -o d8.smt2",
    "constraints encodings/double.uhat -n 128 -o d128.smt2",
    "equiv d8.smt2 encodings/double.uhat",
    "cell encodings/double.uhat '[1, 3, 7, 20]'",
    "equiv 'G(x^2 >= 2)' 'G(x^2 > 2)'",
    "empty 'x^2 + y^2 = 1009' -n 1",
    "empty 'x^2 + y^2 = 3' -n 1",
    "empty 'x^2 + y^2 = 3' -n 1 -m 8",
    "equiv 'G(x >= pi)' 'G(2*x > 2*pi)'",
    "rationalize encodings/appendix_a.json -n 3 -m 64 -o a.smt2",
    "rationalize encodings/appendix_a.json -n 3 --weights",
    "rationalize encodings/remark4.uhat -n 1 -m 256 --weights",
    "rationalize encodings/remark4.uhat -n 1 --weights",
]
OUTCOMES = {0: "holds, or done", 1: "refuted", 3: "unknown"}


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def main() -> None:
    print("| `uhatsmt` | outcome | CPU seconds |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for command in COMMANDS:
            arguments = [word.replace("encodings/", f"{ENCODINGS}/") for word in shlex.split(command)]
            before = children_seconds()
            status = subprocess.run([sys.executable, "-m", "uhatsmt", *arguments], cwd=folder, capture_output=True)
            outcome = OUTCOMES.get(status.returncode, f"failed with status {status.returncode}")
            print(f"| `{command}` | {outcome} | {children_seconds() - before:.2f} |", flush=True)


if __name__ == "__main__":
    main()
