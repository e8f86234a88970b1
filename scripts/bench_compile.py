"""Times the proofs that the paper's examples compile correctly. The target is 20 s. Prints a Markdown table."""

import uhatsmt
from scripts.measuring import ENCODINGS, call, print_table, require

LENGTH = 200


def row(name: str) -> list[object]:
    proof = call(uhatsmt.equivalent, uhatsmt.compile_formula(ENCODINGS / name), ENCODINGS / name, LENGTH)
    require(isinstance(proof.answer, uhatsmt.Holds), f"{name}: {proof.answer}")
    return [f"`{name}`", LENGTH, f"{proof.cpu_seconds:.2f}"]


if __name__ == "__main__":
    print_table(["formula", "length", "CPU seconds"], map(row, ["recurrence.ltl", "sma7.ltl", "sma50.ltl"]))
