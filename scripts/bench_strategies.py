"""What the scheduler costs, and which strategies are needed, over all the benchmarks and bundled claims.

Usage: python -m scripts.bench_strategies [GROUP ...] [--only TEXT] [--without]

Each question runs by default. If that takes over half a second of CPU, it runs again with each of the strategies that
answered it alone, and with `--every`, with each strategy that ran. The target is three times the best of those.
`--without` also runs it without each one that answered. Leaving out any other strategy could only make it quicker.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from math import inf
from operator import itemgetter
from pathlib import Path

from scripts.measuring import ROOT, Measured, command, is_decided, print_table, require
from scripts.questions import GROUPS, Question

SECONDS, FREE_SECONDS, TARGET = 10, 0.5, 3
MAKERS = {"normal form", "circuits"}  # others cannot run without them


def asked(question: Question, *options: object, without: str | None = None, seconds: float = SECONDS) -> Measured:
    program = ("-m", "uhatsmt") if without is None else (str(ROOT / "scripts" / "without_strategy.py"), without)
    limits = ["--timeout", seconds, *options, *["--no-certify"] * (question.arguments[0] != "count")]
    return command(*question.arguments, *limits, folder=question.folder, program=program)


def outcome(run: Measured) -> object:
    """None if there is no answer."""
    return run.answer["verdict"] if is_decided(run.answer.get("verdict", "")) else run.answer.get("count")


def cost(run: Measured, default: Measured) -> float:
    require(outcome(run) in (None, outcome(default)), f"the answers differ: {run.answer} and {default.answer}")
    return inf if outcome(run) is None else run.cpu_seconds


def busiest(run: Measured) -> str:
    efforts = sorted(run.answer.get("stats", []), key=itemgetter("cpu_seconds"), reverse=True)
    return ", ".join(f"{effort['strategy']} {effort['cpu_seconds']:.2f}" for effort in efforts[:5])


def rows(questions: Iterator[Question], options: argparse.Namespace, tally: Counter[str]) -> Iterator[list[str]]:
    for question in (question for question in questions if options.only in question.name):
        default = asked(question, "--stats")
        if outcome(default) is None:
            tally["unknown"] += 1
            yield [question.name, "unknown", "", "", "", "", busiest(default)]
            continue
        ran = {
            effort["strategy"]: effort
            for effort in default.answer.get("stats", [])
            if effort["strategy"] != "trial words"
        }
        winners = [name for name in ran if ran[name]["stopped"] in ("gave the answer", "found the counterexample")]
        tried = sorted(ran if options.every else winners) if default.cpu_seconds > FREE_SECONDS else []
        seconds = default.cpu_seconds + 1
        alone = {name: cost(asked(question, "--strategy", name, seconds=seconds), default) for name in tried}
        best = min(alone.values(), default=inf)
        tally["on target" if default.cpu_seconds <= max(FREE_SECONDS, TARGET * best) else "above the target"] += 1
        left_out = [name for name in winners if options.without and name not in MAKERS]
        others = {name: cost(asked(question, without=name), default) for name in left_out}
        tally.update(f"need {name}" for name in others if others[name] > max(1, 2 * default.cpu_seconds))
        yield [
            question.name,
            ", ".join(winners),
            f"{default.cpu_seconds:.2f}",
            f"{best:.2f} ({min(alone, key=alone.__getitem__)})" if best < inf else "",
            f"{default.cpu_seconds / best:.1f}" if best < inf else "",
            ", ".join(f"{spent:.2f}" for spent in others.values()),
            busiest(default),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--only", default="", metavar="TEXT", help="just the questions whose name has this")
    parser.add_argument("--every", action="store_true")
    parser.add_argument("--without", action="store_true")
    options, tally = parser.parse_args(), Counter[str]()
    require(set(options.groups) <= set(GROUPS), f"the groups are {', '.join(GROUPS)}")
    for group in options.groups or GROUPS:
        with tempfile.TemporaryDirectory() as scratch:
            header = [group, "answered by", "CPU s", "best alone", "ratio", "without", "busiest"]
            print_table(header, rows(GROUPS[group](Path(scratch)), options, tally))
        print()
    print_table(["questions that are or", "number"], sorted(tally.items()))


if __name__ == "__main__":
    main()
