"""Languages over finitely many letters: their minimal DFA."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from time import thread_time

from uhatsmt.decide.lengths import MAX_LENGTH, resolve_lengths
from uhatsmt.decide.letters import is_propositional, letter_codes
from uhatsmt.decide.strings.acceptors import MAX_PROPOSITIONS, Acceptor
from uhatsmt.decide.strings.minimal_dfa import Dfa
from uhatsmt.decide.tokens.scope import is_token_model
from uhatsmt.errors import InputError, InternalError, UndecidedError
from uhatsmt.evidence.trial_words import seconds_for, trial_words
from uhatsmt.exact.numbers import ZERO
from uhatsmt.formats.loading import LanguageArgument, as_language
from uhatsmt.languages.language import Language, Signature, accepts, signature_of
from uhatsmt.languages.transformer import Transformer
from uhatsmt.processes.workers import DEFAULT_MEMORY, DEFAULT_SECONDS, Budget, confined, load_within
from uhatsmt.programs.definedness import check_position_rules


def minimal_dfa(
    language: LanguageArgument,
    *,
    alphabet: Sequence[str] | None = None,
    timeout: float = DEFAULT_SECONDS,
    memory: int = DEFAULT_MEMORY,
) -> Dfa:
    """The smallest DFA with the same non-empty words. `alphabet` makes a formula's names the symbols of strings."""
    budget = Budget(timeout, memory)
    loaded = load_within(budget, lambda: as_language(language, alphabet), language)
    signature = signature_of([loaded])
    if not signature.alphabet and not is_propositional(loaded.program(signature)):
        raise InputError(f"{loaded.source} reads numbers; a DFA needs an alphabet, or a formula of propositions")
    if not signature.alphabet and len(signature.inputs) > MAX_PROPOSITIONS:
        raise InputError(f"{loaded.source} has more than the limit of {MAX_PROPOSITIONS} propositions for a DFA")
    return confined(lambda: _tested(loaded, signature), budget)


def _tested(language: Language, signature: Signature) -> Dfa:
    """The DFA, once it has agreed with the language on trial words."""
    started = thread_time()
    dfa, program = _exported(language, signature), language.program(signature)
    lengths = range(1, (dfa.longest or MAX_LENGTH) + 1)
    for word in trial_words(signature, [program], lengths, seconds_for(thread_time() - started)):
        with suppress(InputError, UndecidedError):  # a value is only enclosed
            if dfa.acceptor.accepts(letter_codes(signature, word)) != accepts(program, word):
                raise InternalError(f"the DFA of {language.source} differs from it on {signature.presented(word)}")
    return dfa


def _exported(language: Language, signature: Signature) -> Dfa:
    from uhatsmt.decide.strings.automata import acceptor_of
    from uhatsmt.decide.strings.minimising import minimal

    program = language.program(signature)
    lengths = resolve_lengths(None, [language], [program]) if is_token_model(language) else "all"
    if lengths == "all":
        check_position_rules(program, range(1, MAX_LENGTH + 1), endless=True)
        return Dfa(signature.names, not signature.alphabet, acceptor_of(language, signature))
    assert is_token_model(language)
    return Dfa(signature.names, False, minimal(acceptor_at(language, signature, lengths)), lengths[-1])


def acceptor_at(model: Transformer, signature: Signature, lengths: Sequence[int]) -> Acceptor:
    """Of a model over tokens. It rejects the words of all other lengths."""
    from uhatsmt.decide.tokens.automaton import table_automaton

    check_position_rules(model.program(signature), lengths, endless=False)
    return table_automaton(_padded(model, lengths[-1] + 1), signature, lengths)


def _padded(model: Transformer, rows: int) -> Transformer:
    """The engine evaluates every position, even one whose row no answer needs. Any number will do in such a row."""
    position = [rule + (ZERO,) * (rows - len(rule)) if isinstance(rule, tuple) else rule for rule in model.position]
    return replace(model, position=tuple(position))
