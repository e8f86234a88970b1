"""Making transformers from formulas and from other transformers."""

from collections.abc import Callable, Sequence
from time import thread_time

from uhatsmt.constructions.brasp import brasp_transformer
from uhatsmt.constructions.compiler.formulas import compiled
from uhatsmt.constructions.compose import composition
from uhatsmt.constructions.network import Network
from uhatsmt.errors import InputError, located
from uhatsmt.evidence.trial_words import check_same_language, seconds_for
from uhatsmt.formats.loading import LanguageArgument, as_language, read_language
from uhatsmt.formats.matrices.reader import default_inputs, position_rule
from uhatsmt.formats.rasp.compiling import rasp_transformer
from uhatsmt.formats.saving import file_text
from uhatsmt.languages.alphabet import Embedding
from uhatsmt.languages.automaton import Automaton
from uhatsmt.languages.brasp import BraspProgram
from uhatsmt.languages.crasp import CraspProgram
from uhatsmt.languages.formula import Formula
from uhatsmt.languages.language import Language, Signature, check_inputs, signature_of
from uhatsmt.languages.rasp.language import RaspProgram
from uhatsmt.languages.regex.language import Regex
from uhatsmt.languages.transformer import Transformer
from uhatsmt.processes.budget import DEFAULT_MEMORY, DEFAULT_SECONDS, Budget


def as_transformer(argument: LanguageArgument, alphabet: Sequence[str] | None = None) -> Transformer:
    model = as_language(argument, alphabet)
    if isinstance(model, BraspProgram):
        return _tested(model, lambda: brasp_transformer(model, position_rule))
    if isinstance(model, CraspProgram):
        return compile_formula(model, masked=True)
    if isinstance(model, RaspProgram):
        return _tested(model, lambda: rasp_transformer(model))
    if not isinstance(model, Transformer):
        raise InputError(f"{model.source}: expected a transformer, in a .json, .uhat, .rasp, .brasp or .crasp file")
    return model


def compile_formula(
    formula: LanguageArgument,
    masked: bool = False,
    *,
    inputs: Sequence[str] | None = None,
    alphabet: Sequence[str] | None = None,
    timeout: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
) -> Transformer:
    """A transformer with the formula's language (Theorem 3). With `alphabet` it reads strings, one-hot.

    A star-free regular expression or automaton first becomes a formula. The limits are for that search.
    """
    language = as_language(formula)
    if isinstance(language, Regex | Automaton):
        from uhatsmt.queries.describing.compiling import equal_formula  # NumPy is slow to load

        language = as_language(language, alphabet)
        signature = signature_of([language], inputs)
        language = equal_formula(language, Budget(timeout, memory))
        inputs = None if signature.alphabet else signature.inputs or None
    if isinstance(language, BraspProgram | RaspProgram):
        signature_of([as_language(language, alphabet)], inputs)  # which refuses any
        return as_transformer(language, alphabet)
    if isinstance(language, CraspProgram):
        language = as_language(language, alphabet)
    if not isinstance(language, Formula | CraspProgram):
        others = "a regular expression, an automaton, or a .rasp, .brasp or .crasp program"
        raise InputError(f"{language.source}: only a formula can be compiled, or {others}")
    alphabet = language.alphabet if alphabet is None else alphabet
    if inputs is not None and alphabet is not None:
        raise InputError("give --inputs or --alphabet, not both")
    embedding = None if alphabet is None else Embedding.one_hot(alphabet)
    names = embedding.symbols if embedding else signature_of([language], inputs).inputs or default_inputs(1)
    with located(language.source):
        check_inputs(names)
    program = language.program(Signature(names))
    with located(language.source):
        return _tested(language, lambda: compiled(program, lambda: Network(names, embedding), masked, position_rule))


def _tested(source: Language, translate: Callable[[], Transformer]) -> Transformer:
    started = thread_time()
    model = translate()
    check_same_language(source, model, seconds_for(thread_time() - started))
    return model


def compose(
    first: LanguageArgument,
    second: LanguageArgument,
    keep_marker: bool = False,
    *,
    alphabet: Sequence[str] | None = None,
) -> Transformer:
    """The transformer that runs `second` on the word that `first` outputs.

    `second` gets the zero letter at the end marker, or with `keep_marker` whatever `first` outputs there.
    """
    inner, outer = as_transformer(first, alphabet), as_language(second)
    if isinstance(outer, RaspProgram) and outer.alphabet is None:
        if len(inner.outputs) != 1 or not inner.output_symbols:
            raise InputError(f"{outer.source} reads symbols, so {inner.source} must have one output, which is a symbol")
        outer = outer.over(inner.spellings[0])
    return composition(inner, as_transformer(outer), keep_marker)


def tested_text(model: Transformer, path: str) -> str:
    """The text of the model's file. It is read back and tested, as a writer is a translation too."""
    started = thread_time()
    text = file_text(model, path)
    seconds = seconds_for(thread_time() - started) / 2  # the model itself may have had a test already
    check_same_language(model, read_language(text, path), seconds)
    return text
