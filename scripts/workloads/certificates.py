"""Writing a certificate, and checking it again."""

from collections.abc import Callable
from random import Random

import uhatsmt
from scripts.strings import tuning
from scripts.workloads.workload import Trial, Workload, holds, written

Claim = Callable[[int, Random], list[str]]  # two languages that are equal at all lengths


def dual_rules(count: int, rng: Random) -> list[str]:
    bounds = [(k, rng.randint(1, 99)) for k in range(count)]
    rules = " & ".join(f"G(x > {a} -> F(y < {b}))" for a, b in bounds)
    failures = " | ".join(f"F(x > {a} & G(y >= {b}))" for a, b in bounds)
    return [written("a.ltl", rules), written("b.ltl", f"!({failures})")]


def programs(symbols: int, _: Random) -> list[str]:
    pair = tuning.seen_before(symbols).programs
    return [written(f"{side}.brasp", program.text()) for side, program in zip("ab", pair, strict=True)]


def workloads(what: str, sizes: tuple[int, int, int], claim: Claim) -> list[Workload]:
    def certify(size: int, rng: Random) -> Trial:
        first, second = claim(size, rng)
        return Trial(
            [first, second, "--certificate", "proof.json"],
            lambda: uhatsmt.equivalent(first, second, certificate="proof.json").to_json(),
            lambda answer: holds(answer) and answer["certified"],
        )

    def recheck(size: int, rng: Random) -> Trial:
        first, second = claim(size, rng)
        uhatsmt.equivalent(first, second, certificate="proof.json")
        files = "proof.json", "equiv", first, second
        return Trial(files, lambda: uhatsmt.recheck(*files).to_json(), holds)

    return [Workload("equiv", f"with a certificate: {what}", sizes, certify), Workload("recheck", what, sizes, recheck)]


WORKLOADS = [
    *workloads("N response properties against their duals", (1, 5, 50), dual_rules),
    *workloads("two B-RASP programs over N symbols (4 times, not 10)", (2, 4, 16), programs),
]
