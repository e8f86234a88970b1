"""Times `describe` and `learn` as whole processes, and prints Markdown tables.

`known` describes the Tomita languages, bounded Dyck and the bundled regular models. `recover` compiles random formulas,
and describes the transformers. `learn` labels 1,000 random words by the same formulas, and proves what is learnt.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

import uhatsmt
from scripts.measuring import ENCODINGS, Measured, command, print_table

SECONDS = 10
TOMITA = [
    "regex:1*",
    "regex:(10)*",
    "regex:0*((11)+0*|1(11)*(00)+)*1*",
    "regex:(1|01|001)*0{0,2}",
    "regex:(00|11|(01|10)(00|11)*(01|10))*",
    "regex:(1(10)*(0|11)|0(01)*(1|00))*",
    "regex:0*1*0*1*",
]
DYCK = ["regex:(ab)*", "regex:(a(ab)*b)*", "regex:(a(a(ab)*b)*b)*"]
MODELS = ["first", "last", "flip_flop", "tie_leftmost", "tie_rightmost", "dyck2", "parity_wrong"]
UNARY, BINARY = ["!", "X", "F", "G", "Y", "O", "H"], ["&", "|", "U", "S"]


def random_formula(operators: int, symbols: str, past: bool, draw: Random) -> str:
    if not operators:
        return draw.choice(symbols)
    unary, binary = (UNARY, BINARY) if past else (UNARY[:4], BINARY[:3])
    operator = draw.choice(unary + binary)
    if operator in unary:
        return f"{operator}({random_formula(operators - 1, symbols, past, draw)})"
    left = draw.randrange(operators)
    sides = [random_formula(size, symbols, past, draw) for size in (left, operators - 1 - left)]
    return f"({sides[0]}) {operator} ({sides[1]})"


def formulas(seed: int, number: int, fewest: int) -> Iterator[tuple[str, int, list[str]]]:
    """Over two or three symbols, half of them with past operators. Those that accept all words or none are left out."""
    draw = Random(seed)
    while number:
        operators, symbols = draw.randint(fewest, 10), draw.choice(["ab", "abc"])
        text = random_formula(operators, symbols, draw.random() < 0.5, draw)
        if uhatsmt.minimal_dfa(text, alphabet=list(symbols)).states > 1:
            number -= 1
            yield text, operators, list(symbols)


def known() -> Iterator[list[object]]:
    cases = [(f"Tomita {k}", [text, "--alphabet", "0,1"]) for k, text in enumerate(TOMITA, 1)]
    cases += [(f"Dyck, depth {depth}", [text]) for depth, text in enumerate(DYCK, 1)]
    paths = [ENCODINGS / "strings" / f"{name}.uhat" for name in MODELS] + sorted(ENCODINGS.glob("*/bounded_dyck*.uhat"))
    for name, arguments in [*cases, *((path.name, [str(path)]) for path in paths)]:
        run = command("describe", *arguments)
        found = run.answer
        yield [name, found.get("star_free"), found.get("size", ""), found.get("smallest", ""), *_times(run)]


def recovered(text: str, operators: int, symbols: list[str], folder: Path) -> tuple[bool, Measured]:
    uhatsmt.save(uhatsmt.compile_formula(text, alphabet=symbols), folder / "model.json")
    run = command("describe", folder / "model.json")
    return run.answer.get("size", operators + 1) <= operators, run


def learnt(text: str, operators: int, symbols: list[str], folder: Path) -> tuple[bool, Measured]:
    draw, dfa, lines = Random(text), uhatsmt.minimal_dfa(text, alphabet=symbols), []
    for _ in range(1000):
        word = draw.choices(range(len(symbols)), k=draw.randint(1, 12))
        lines.append(f"{'-+'[dfa.acceptor.accepts(word)]},{''.join(symbols[letter] for letter in word)}\n")
    (folder / "words.csv").write_text("".join(lines))
    run = command("learn", folder / "words.csv", "--alphabet", ",".join(symbols))
    formula = run.answer.get("formula")
    verdict = formula and uhatsmt.equivalent(formula, text, alphabet=symbols, certify=False).verdict
    return verdict == "holds", run


def _times(run: Measured) -> list[str]:
    return [f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["known", "recover", "learn"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--number", type=int, default=40, help="of random formulas")
    parser.add_argument("--fewest", type=int, default=1, help="operators in a random formula; the most is 10")
    options = parser.parse_args()
    if options.part == "known":
        print_table(["language", "star-free", "operators", "smallest", "seconds", "CPU s"], known())
        return
    runs = []
    with TemporaryDirectory() as folder:
        for text, operators, symbols in formulas(options.seed, options.number, options.fewest):
            is_right, run = (recovered if options.part == "recover" else learnt)(text, operators, symbols, Path(folder))
            runs.append((is_right, run))
            if not is_right:
                print(f"missed {text}, of {operators} operators, with one of {run.answer.get('size')}", flush=True)
    seconds = [run.cpu_seconds for _, run in runs]
    right = sum(is_right and run.cpu_seconds <= SECONDS for is_right, run in runs)
    smallest = sum(run.answer.get("smallest", False) for _, run in runs)
    header = ["formulas", f"recovered in {SECONDS} s of CPU", "proved smallest", "median CPU s", "most CPU s"]
    print_table(header, [[len(runs), right, smallest, f"{median(seconds):.1f}", f"{max(seconds):.1f}"]])


if __name__ == "__main__":
    main()
