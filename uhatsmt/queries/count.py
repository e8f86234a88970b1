"""How many strings a language has, or two languages disagree on."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from typing import cast

from uhatsmt.decide.counting import tally, tally_by_position
from uhatsmt.decide.lengths import LengthsArgument
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import InputError
from uhatsmt.evidence.counts import Count
from uhatsmt.evidence.question import Question, Relation
from uhatsmt.formats.loading import LanguageArgument, as_language
from uhatsmt.languages.mismatches import names_an_answer
from uhatsmt.languages.rasp.language import RaspProgram
from uhatsmt.processes.workers import DEFAULT_MEMORY, DEFAULT_SECONDS, load_within
from uhatsmt.queries.compare import pose


def count(
    first: LanguageArgument,
    second: LanguageArgument | LengthsArgument = None,
    lengths: LengthsArgument = None,
    *,
    assume: LanguageArgument | None = None,
    per_token: bool = False,
    alphabet: Sequence[str] | None = None,
    inputs: Sequence[str] | None = None,
    strategy: str | Sequence[str] = (),
    stats: bool = False,
    timeout: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
    jobs: int = 1,
    executor: Executor | None = None,
    progress: Callable[[str], None] | None = None,
) -> Count:
    """`count(a, 8)` counts the strings in `a`, and `count(a, b, 8)` those that get different answers.

    If `b` is a formula about the outputs or the answer of the model `a`, it counts the strings on which that fails.
    `per_token` also counts the differences at each position.
    Raises `UndecidedError` if it cannot finish. If it has begun, that has the proved bounds `at_least` and `at_most`.
    """
    if lengths is None and _is_lengths(second):
        second, lengths = None, cast(LengthsArgument, second)
    if per_token and second is None:
        raise InputError("accuracy for each token needs a second language to compare with")
    languages = [first] if second is None else [first, cast(LanguageArgument, second)]
    settings = Settings(
        timeout, memory, strategy=strategy, stats=stats, jobs=jobs, executor=executor, progress=progress
    )

    def posed() -> Question:
        sides = [as_language(first, alphabet), *map(as_language, languages[1:])]
        if len(sides) == 1:
            return pose(Relation.EMPTY, sides, assume, inputs)
        if isinstance(sides[0], RaspProgram):
            sides[0] = sides[0].read_by(sides[1])
        if names_an_answer(sides[1], sides[0]):
            return pose(Relation.SATISFIES, sides, assume, inputs)
        return pose(Relation.EQUIV, [sides[0], as_language(sides[1], alphabet)], assume, inputs)

    question = load_within(budget := settings.budget(), posed, *languages, assume)
    if per_token:
        return tally_by_position(question, lengths, settings, budget)
    return tally(question, lengths, settings, budget, compares=second is not None)


def _is_lengths(argument: object) -> bool:
    """No language is written with digits and dots alone."""
    if isinstance(argument, str):
        return argument.replace(".", "").strip().isdigit()
    return isinstance(argument, int | Iterable)
