"""Whether a language has a word, computed exactly."""

from collections.abc import Collection, Sequence

from uhatsmt.decide.membership import Trial
from uhatsmt.formats.loading import LanguageArgument, as_language
from uhatsmt.formats.words import WordArgument, WordReader, single_characters
from uhatsmt.languages.answers import Answer
from uhatsmt.languages.language import Language, Signature, signature_of
from uhatsmt.languages.rasp.language import RaspProgram
from uhatsmt.languages.word import Word
from uhatsmt.processes.workers import DEFAULT_MEMORY, DEFAULT_SECONDS, Budget, confined


def trial(
    language: LanguageArgument,
    word: WordArgument,
    inputs: Sequence[str] | None = None,
    alphabet: Sequence[str] | None = None,
) -> Trial:
    """Reads both. Without an `alphabet`, a string brings its own: other symbols would not change the answer."""
    language = as_language(language, alphabet)
    if not language.alphabet and not language.declares_inputs:
        symbols: Collection[str] | None = word.symbols if isinstance(word, Word) else None
        if language.reads_strings:
            symbols = single_characters(symbols or word, any_kind=isinstance(language, RaspProgram))
        if symbols:
            language = as_language(language, sorted({*symbols, *language.inputs}))
    signature = signature_of([language], inputs)
    letters, table = word_reader(language, signature, inputs).read(word)
    language.check_length(len(letters))
    return Trial(language, signature, letters, table)


def word_reader(language: Language, signature: Signature, inputs: Sequence[str] | None) -> WordReader:
    return WordReader(signature, language.declares_inputs or inputs is not None, language.keywords)


def run(
    language: LanguageArgument,
    word: WordArgument,
    inputs: Sequence[str] | None = None,
    *,
    alphabet: Sequence[str] | None = None,
    outputs: bool = False,
    timeout: float | None = None,
    memory: int | None = None,
) -> Answer:
    """The answer to a word: a sequence of letters, a `Word`, columns by name, JSON text or a path.

    It is whether the language has the word, or the number that a model predicts, or a tuple of outputs for each letter.
    `outputs` asks for those even if the model accepts or predicts.
    With a `timeout` or a `memory` cap (in MiB) it works in a child process, and raises `UndecidedError` past either.
    """

    def answer() -> Answer:
        return trial(language, word, inputs, alphabet).result(outputs).answer

    if timeout is None and memory is None:
        return answer()
    budget = Budget(DEFAULT_SECONDS if timeout is None else timeout, DEFAULT_MEMORY if memory is None else memory)
    return confined(answer, budget)
