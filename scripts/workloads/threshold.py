"""Commands about circuits, perceptrons and separators. Three more inputs make a truth table eight times larger."""

from fractions import Fraction
from pathlib import Path
from random import Random

import uhatsmt
from scripts.measuring import ENCODINGS
from scripts.workloads.workload import Trial, Workload, holds, written
from uhatsmt import threshold

BITS = 4


def random_table(inputs: int, rng: Random) -> str:
    return f"{rng.getrandbits(1 << inputs):0{1 << inputs}b}"


def bits_of(row: int, inputs: int) -> list[int]:
    return [int(bit) for bit in f"{row:0{inputs}b}"]


def weighted(weights: list, values: list) -> Fraction:
    return sum(w * x for w, x in zip(weights, values, strict=True))


def circuit(length: int, rng: Random) -> Trial:
    rule = f"G(wnext(x) + x < {rng.randint(8, 12)})"

    def check(_: object) -> bool:
        saved, low = threshold.load_circuit("out.json"), [rng.randint(-3, 3) for _ in range(length)]
        return [saved.evaluate(threshold.word_bits(word, BITS)) for word in (low, [*low[1:], 15])] == [(1,), (0,)]

    return Trial(
        [rule, "-n", length, "-m", BITS, "-o", "out.json"],
        lambda: threshold.save_circuit(uhatsmt.circuit(rule, length, BITS), "out.json"),
        check,
    )


def build(inputs: int, rng: Random) -> Trial:
    path = written("table.txt", table := random_table(inputs, rng))

    def check(_: object) -> bool:
        saved, rows = threshold.load_circuit("out.json"), rng.sample(range(len(table)), 8)
        return all(saved.evaluate(bits_of(row, inputs)) == (int(table[row]),) for row in rows)

    return Trial(
        ["--file", path, "-o", "out.json"], lambda: threshold.save_circuit(threshold.build(table), "out.json"), check
    )


def evaluate(inputs: int, rng: Random) -> Trial:
    table, row = random_table(inputs, rng), rng.getrandbits(inputs)
    threshold.save_circuit(threshold.build(table), "in.json")
    return Trial(
        ["in.json", f"{row:0{inputs}b}"],
        lambda: {"outputs": str(*threshold.load_circuit("in.json").evaluate(bits_of(row, inputs)))},
        lambda answer: answer["outputs"] == table[row],
    )


def equiv(inputs: int, rng: Random) -> Trial:
    table, files = random_table(inputs, rng), ["dnf.json", "cnf.json"]
    for name in files:
        threshold.save_circuit(threshold.build(table, Path(name).stem), name)
    return Trial(files, lambda: threshold.equivalent(*map(threshold.load_circuit, files)).to_json(), holds)


def machine(length: int, rng: Random) -> Trial:
    path, number = ENCODINGS / "lecture" / "increment.toml", rng.getrandbits(length - 1)
    return Trial(
        [path, "--run", f"{number:0{length}b}"],
        lambda: {"output": threshold.simulate(threshold.load_machine(path), length).run(bits_of(number, length))},
        lambda answer: int(answer["output"], 2) == number + 1,
    )


def order(inputs: int, rng: Random) -> Trial:
    table = random_table(inputs, rng)

    def check(answer: dict) -> bool:
        terms = [(Fraction(term["weight"]), term["inputs"]) for term in answer["polynomial"]]
        points = (bits_of(row, inputs) for row in range(len(table)))
        signs = [sum(w for w, used in terms if all(point[k - 1] for k in used)) >= 0 for point in points]
        return signs == [bit == "1" for bit in table] and answer["order"] == max(len(used) for _, used in terms)

    return Trial(["--table", table, "--general"], lambda: threshold.order(table).to_json(), check)


def perceptron(inputs: int, rng: Random) -> Trial:
    def table_of(weights: list[int], bound: int) -> str:
        sums = [0]
        for weight in reversed(weights):
            sums += [total + weight for total in sums]
        return "".join(str(int(total >= bound)) for total in sums)

    path = written("table.txt", table := table_of([rng.randint(-30, 30) for _ in range(inputs)], 1))
    return Trial(
        ["--file", path],
        lambda: threshold.perceptron(table)._asdict(),
        lambda answer: table_of(list(map(int, answer["weights"])), int(answer["threshold"])) == table,
    )


def svm(count: int, rng: Random) -> Trial:
    normal = [rng.gauss(0, 1) for _ in range(10)]
    points = [[rng.randint(-9999, 9999) for _ in normal] for _ in range(count)]
    rows = [(point, 1 if weighted(normal, point) > 0 else -1) for point in points]
    path = written("data.csv", "\n".join(",".join(map(str, [*point, label])) for point, label in rows))

    def check(answer: dict) -> bool:
        weights, bias = list(map(Fraction, answer["weights"])), Fraction(answer["bias"])
        return min(label * (weighted(weights, point) + bias) for point, label in rows) == 1

    return Trial([path], lambda: threshold.separate(threshold.load_dataset(path)).to_json(), check)


WORKLOADS = [
    Workload("circuit", f"a bound on neighbours, at length N with {BITS} bits", (4, 50, 500), circuit),
    Workload("threshold build", "a random table of N inputs", (4, 13, 16), build),
    Workload("threshold eval", "the network of such a table", (4, 13, 16), evaluate),
    Workload("threshold equiv", "its two normal forms", (4, 11, 14), equiv),
    Workload("threshold order", "a random table of N inputs", (3, 6, 9), order),
    Workload("threshold perceptron", "the table of a random gate of N inputs", (4, 13, 16), perceptron),
    Workload("threshold machine", "adding 1 to N bits, in about 90 N² gates", (2, 15, 50), machine),
    Workload("threshold svm", "N separable rows of 10 columns", (20, 1000, 10_000), svm),
]
