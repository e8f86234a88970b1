"""Runs the differential checks of tests/support on fresh seeds. Usage: random_tests.py MINUTES [FIRST_SEED]"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from uhatsmt import InputError, InternalError, UndecidedError
from uhatsmt.decide.strategies import STRATEGIES
from uhatsmt.processes.workers import Budget, confined

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support import (
    answers,
    any_query,
    counting,
    damaged_files,
    differential,
    machines,
    strategies,
    string_certificates,
    string_engines,
    translations,
    value_tables,
)
from support.shrinking import shrunk

CHECKS = [
    differential.model_agrees_with_naive,
    differential.irrational_model_agrees_with_run,
    differential.formula_agrees_with_naive,
    differential.simplified_equals_plain,
    differential.terms_agree_with_the_normal_form,
    differential.verdicts_agree,
    any_query.normal_form_agrees_with_run,
    any_query.no_proved_length_has_a_witness,
    any_query.robust_words_have_no_other_answer_nearby,
    any_query.ties_that_do_not_matter_do_not,
    answers.answer_agrees_with_naive,
    answers.lowering_agrees_with_naive,
    answers.automaton_reads_outputs,
    answers.pointed_letters_agree_with_naive,
    answers.verdict_agrees_with_naive,
    answers.unchanged_answers_do_not_change,
    counting.runs_agree_with_naive,
    counting.counts_agree_with_naive,
    counting.proofs_agree_with_sweeps,
    counting.compiled_counts_agree_with_naive,
    string_engines.circuit_agrees_with_oracle,
    string_engines.engines_agree,
    value_tables.tables_agree_with_naive,
    string_certificates.instances_settle_each_word,
    string_engines.automaton_agrees_with_oracle,
    machines.dfa_agrees_with_evaluation,
    machines.verdict_agrees_with_bounded,
    translations.idioms_keep_their_language,
    translations.idioms_keep_their_answers,
    translations.compiled_idioms_keep_their_language,
    *(partial(strategies.strategy_agrees_with_naive, strategy.name) for strategy in STRATEGIES),
    *(partial(damaged_files.damaged_file_is_read_or_refused, suffix) for suffix in damaged_files.SUFFIXES),
]


def smallest_failure(check: Callable[[int], object], seed: int) -> str:
    error, tape = shrunk(check, seed, 30)
    return f"{error}\n  to replay it, give the check this seed: Tape({tape.choices})"


def main(minutes: float, first_seed: int) -> int:
    outcomes: Counter[str] = Counter()
    deadline = time.monotonic() + 60 * minutes
    for seed in count(first_seed):
        for check in CHECKS:
            name = f"{check.func.__name__}({check.args[0]!r}, " if isinstance(check, partial) else f"{check.__name__}("
            try:
                confined(partial(check, seed), Budget(30))
                outcomes["passed"] += 1
            except UndecidedError as error:
                outcomes["undecided"] += 1
                print(f"{name}{seed}) is undecided: {error}", flush=True)
            except (InputError, InternalError) as error:
                outcomes["failed"] += 1
                print(f"{name}{seed}) FAILED: {error}", flush=True)
                with suppress(UndecidedError, InternalError):  # a crash is not shrunk
                    print(f"  shrunk: {confined(partial(smallest_failure, check, seed), Budget(60))}", flush=True)
        if time.monotonic() > deadline:
            break
    print(f"seeds {first_seed} to {seed}: {dict(outcomes)}")
    return bool(outcomes["failed"])


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else int(time.time())))
