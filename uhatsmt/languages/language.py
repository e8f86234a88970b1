"""What every kind of language provides, and how the languages of one query agree on their letters."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from gmpy2 import mpq

from uhatsmt.errors import InputError, located
from uhatsmt.languages.alphabet import CARRIER, check_plain_symbols, check_symbols
from uhatsmt.languages.answers import Kind
from uhatsmt.languages.names import checked_name, cut, listed
from uhatsmt.languages.word import Word
from uhatsmt.languages.word_text import Style, is_plain
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.nodes import Id, Letter, Symbol
from uhatsmt.programs.packed import packed_accepts
from uhatsmt.programs.symbols import symbol_index
from uhatsmt.programs.unroll import evaluate


@dataclass(frozen=True)
class Signature:
    """The coordinates of the letters in one query, in order. Over an alphabet there is one, and it is hidden."""

    inputs: tuple[str, ...]
    alphabet: tuple[str, ...] | None = None

    @classmethod
    def over(cls, alphabet: Sequence[str]) -> "Signature":
        check_symbols(alphabet)
        return cls((CARRIER,), tuple(alphabet))

    @property
    def names(self) -> tuple[str, ...]:
        """What a formula may mention: the coordinates, or the symbols."""
        return self.alphabet or self.inputs

    @cached_property
    def places(self) -> dict[str, int]:
        """The index of each of `names`."""
        return {name: index for index, name in enumerate(self.names)}

    def letter(self, graph: Graph, name: str) -> Id:
        """A coordinate's value."""
        assert not self.alphabet
        return graph.add(Letter(self.places[name]))

    def symbols(self, graph: Graph) -> dict[str, Id]:
        """For each symbol, whether it stands here."""
        assert self.alphabet
        count = len(self.alphabet)
        return {symbol: graph.add(Symbol(index, count)) for index, symbol in enumerate(self.alphabet)}

    def spell(self, symbols: Iterable[str]) -> Word:
        """The word that is this string."""
        assert self.alphabet
        codes, string = {symbol: mpq(index) for index, symbol in enumerate(self.alphabet)}, tuple(symbols)
        if not string:
            raise InputError("the word is empty")
        for place, symbol in enumerate(string, 1):
            if symbol not in codes:
                raise InputError(f"letter {place}: unknown symbol {cut(symbol)!r}; the alphabet is {listed(codes)}")
        return Word(self.inputs, ([codes[symbol] for symbol in string],), len(string), string, self._style)

    @cached_property
    def _style(self) -> Style:
        return Style.PLAIN if all(map(is_plain, self.names)) else Style.QUOTED

    def presented(self, word: Word) -> Word:
        """A word found by a solver, as the user sees it."""
        if not self.alphabet:
            return word
        return self.spell(self.alphabet[symbol_index(value, len(self.alphabet))] for value in word.columns[0])


class Language(ABC):
    """A set of non-empty words."""

    source: str  # the file or formula, for messages
    inputs: tuple[str, ...]
    declares_inputs: bool  # if not, `inputs` are just the names that it mentions
    kind = Kind.ACCEPT  # only a transformer can give another kind of answer
    reads_strings = False  # whether it does so even without an alphabet of its own

    @property
    def kinds(self) -> tuple[Kind, ...]:
        """Those in which it can be compared with another, its own first."""
        return (self.kind,)

    @property
    def only_length(self) -> int | None:
        """The one length at which it is defined, if it has one."""
        return None

    def check_length(self, length: int | str) -> None:
        if self.only_length not in (None, length):
            raise InputError(f"{self.source} is defined at length {self.only_length} only, not {length}")

    @property
    def alphabet(self) -> tuple[str, ...] | None:
        """Its symbols, if it declares itself a set of strings."""
        return None

    @property
    def is_propositional(self) -> bool:
        """Whether its inputs are written as propositions, and never as numbers."""
        return False

    @property
    def keywords(self) -> frozenset[str]:
        """The words that it reads as keywords where a name could stand. Nothing that it reads may have such a name."""
        return frozenset()

    @property
    def hints_without_alphabet(self) -> tuple[str, ...]:
        """Remarks on what is probably not meant, if nothing in the query has an alphabet."""
        return ()

    def over(self, alphabet: tuple[str, ...]) -> "Language":
        """As a set of strings over these symbols, in this order. If it has an alphabet, it has the same symbols."""
        return self

    def own_symbols(self) -> tuple[str, ...]:
        """The alphabet to use where none is given, if that is safe."""
        raise InputError(
            f"{self.source}: beside a regular expression, what it means depends on the alphabet; give --alphabet"
        )

    @abstractmethod
    def program(self, signature: Signature) -> Program: ...


def with_alphabet(language: Language, alphabet: Sequence[str]) -> Language:
    """What `--alphabet` makes of a language."""
    symbols, own = tuple(alphabet), language.alphabet
    if symbols == own:
        return language
    with located("--alphabet"):
        if own is None:
            check_plain_symbols(symbols)
            if language.declares_inputs:
                raise InputError(f"{language.source} reads vectors ({listed(language.inputs)}), and not strings")
        elif sorted(symbols) != sorted(own):
            raise InputError(f"{language.source} reads strings over {listed(own)}, not over {listed(symbols)}")
    if own is None and not language.reads_strings and (unknown := sorted(set(language.inputs) - set(symbols))):
        raise InputError(f"{language.source}: unknown symbol {unknown[0]}; --alphabet has {listed(symbols)}")
    return language.over(symbols)


def hints_about(languages: Sequence[Language]) -> list[str]:
    """Remarks on what is probably not meant, in the languages of one query."""
    hints = [hint for language in languages for hint in getattr(language, "hints", ())]
    if not any(language.alphabet for language in languages):
        hints += [hint for language in languages for hint in language.hints_without_alphabet]
    return list(dict.fromkeys(hints))


def style_of(languages: Sequence[Language], signature: Signature) -> Style:
    """The shortest way to print a word of vectors that each of the languages, on its own, reads back."""
    if any(language.inputs for language in languages) and all(language.is_propositional for language in languages):
        return Style.PROPOSITIONS
    alike = all(language.inputs in (signature.inputs, ()) for language in languages)
    return Style.PLAIN if alike else Style.NAMED


def check_inputs(names: Sequence[str]) -> None:
    if not names:
        raise InputError("a letter needs at least one input")
    for name, count in Counter(names).items():
        if not checked_name(name).strip() or not name.isprintable():
            raise InputError(f"{name!r} cannot name an input: it must be visible text")
        if count > 1:
            raise InputError(f"the name {name} is repeated")


def signature_of(languages: Sequence[Language], inputs: Sequence[str] | None = None) -> Signature:
    """Coordinates match by name. Declared ones must agree; without any, the languages share the union of theirs."""
    if any(language.alphabet or language.reads_strings for language in languages):
        return _signature_of_strings(languages, inputs)
    if inputs is not None:
        with located("--inputs"):
            check_inputs(inputs)
    declarations = [("--inputs", tuple(inputs))] if inputs is not None else []
    declarations += [(language.source, language.inputs) for language in languages if language.declares_inputs]
    if not declarations:
        return Signature(tuple(sorted({name for language in languages for name in language.inputs})))
    owner, declared = declarations[0]
    for source, names in declarations[1:]:
        if set(names) != set(declared):
            raise InputError(f"{source} has the inputs {listed(names)}, but {owner} has {listed(declared)}")
    signature = Signature(declared)
    for language in languages:
        if unknown := [name for name in language.inputs if name not in signature.places]:
            raise InputError(f"{language.source}: unknown name {unknown[0]}; {owner} has {listed(declared)}")
    return signature


def _signature_of_strings(languages: Sequence[Language], inputs: Sequence[str] | None) -> Signature:
    """Alphabets must agree as sets, whatever their embeddings, and the other languages may only name their symbols."""
    declared = [(language.source, language.alphabet) for language in languages if language.alphabet]
    owner, alphabet = declared[0] if declared else _mentioned_alphabet(languages)
    reads = f"{owner} reads strings over {listed(alphabet)}"
    if inputs is not None:
        raise InputError(f"--inputs names the coordinates of vectors, but {reads}")
    for language in languages:
        if language.alphabet:
            if set(language.alphabet) != set(alphabet):
                raise InputError(f"{language.source} reads strings over {listed(language.alphabet)}, but {reads}")
        elif language.declares_inputs:
            raise InputError(f"{language.source} reads vectors ({listed(language.inputs)}), but {reads}")
        elif not language.reads_strings and (unknown := sorted(set(language.inputs) - set(alphabet))):
            raise InputError(f"{language.source}: unknown symbol {unknown[0]}; {reads}")
    return Signature((CARRIER,), alphabet)


def _mentioned_alphabet(languages: Sequence[Language]) -> tuple[str, tuple[str, ...]]:
    """For languages whose words are the same over every larger alphabet."""
    owner = next(language.source for language in languages if language.reads_strings)
    symbols = {symbol for language in languages if not language.declares_inputs for symbol in language.own_symbols()}
    with located(owner):
        check_symbols(alphabet := tuple(sorted(symbols)))
    return owner, alphabet


def accepts(program: Program, word: Word) -> bool:
    """Exact membership of a word whose columns are in the order of the program's signature."""
    if word.inputs == (CARRIER,) and (answer := packed_accepts(program, word.columns[0])) is not None:
        return answer
    return evaluate(program, Exact(), word.columns, word.length)
