"""`learn`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from uhatsmt.decide.letters import spelt
from uhatsmt.errors import InternalError
from uhatsmt.formats.labelled_words import DataArgument, LabelledWords, read_labelled_words
from uhatsmt.formats.ltl import read_formula
from uhatsmt.languages.language import accepts
from uhatsmt.processes.workers import DEFAULT_MEMORY, DEFAULT_SECONDS, Budget, load_within
from uhatsmt.queries.describing.results import Fit
from uhatsmt.queries.describing.watching import Progress, check_effort, latest, measures, state_of, vocabulary_of
from uhatsmt.synthesis.plans import NEAR_SIZE, Fitting
from uhatsmt.synthesis.samples import Codes
from uhatsmt.synthesis.search import Search
from uhatsmt.synthesis.terms import Term, Vocabulary, written_size


def learn(
    data: DataArgument,
    *,
    alphabet: Sequence[str] | None = None,
    effort: float = 1,
    timeout: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
    progress: Progress = None,
) -> Fit:
    """A small formula that fits labelled words: a file of lines `+,word` and `-,word`, or pairs such as `("ab", True)`.

    If none is found, the result has no `formula`, but the `nearest`.
    """
    check_effort(effort)
    budget = Budget(timeout, memory)
    words = load_within(budget, lambda: read_labelled_words(data, alphabet), data)
    vocabulary = vocabulary_of(words.signature, "the words")
    return latest(lambda: _fits(words, vocabulary, effort), budget, progress)


def _fits(words: LabelledWords, vocabulary: Vocabulary, effort: float) -> Iterator[Fit | str]:
    def misfits(formula: Term) -> list[Codes]:
        """By running its text, which shares nothing with the search."""
        program = read_formula(vocabulary.text(formula), "the formula that was found").program(words.signature)
        return [word for word, label in words.labels.items() if accepts(program, spelt(words.signature, word)) != label]

    def confirm(formula: Term) -> bool:
        if wrong := misfits(formula):
            raise InternalError(f"the formula that was found does not fit {words.places[wrong[0]]}")
        return True

    def results(steps: Iterator[None]) -> Iterator[Fit | str]:
        for _ in steps:
            yield state_of(fitting.leader)
            yield result()

    def result() -> Fit:
        best = fitting.leader.best
        return replace(found, **measures(best, vocabulary), at_least=fitting.plain.at_least) if best else found

    found = Fit(words=len(words.labels), alphabet=vocabulary.names, hints=words.hints)
    fitting = Fitting(Search(vocabulary, dict(words.labels), confirm))
    yield from results(fitting.steps(effort))
    best = fitting.leader.best
    if (best is None or written_size(best) > NEAR_SIZE) and (nearest := fitting.nearest()):
        found = replace(
            found, nearest=vocabulary.text(nearest), misfits=tuple(map(words.places.__getitem__, misfits(nearest)))
        )
        yield result()
    if best is None:
        yield from results(fitting.listing(effort))
