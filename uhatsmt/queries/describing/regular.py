"""Describing a language that has a DFA."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from uhatsmt.decide.strings.acceptors import Acceptor
from uhatsmt.decide.strings.minimal_dfa import Dfa
from uhatsmt.decide.strings.minimising import minimal
from uhatsmt.errors import InternalError, UndecidedError
from uhatsmt.evidence.verdicts import Holds, Refuted
from uhatsmt.formats.sfa import read_automaton
from uhatsmt.languages.language import Language
from uhatsmt.languages.regex.language import Regex
from uhatsmt.queries.describing.results import Description, Period
from uhatsmt.queries.describing.subject import Subject
from uhatsmt.queries.describing.watching import measures, state_of
from uhatsmt.queries.regular import minimal_dfa
from uhatsmt.synthesis import plans
from uhatsmt.synthesis.angluin import Learner
from uhatsmt.synthesis.cascade import constructed
from uhatsmt.synthesis.depths import least_depth
from uhatsmt.synthesis.patterns import pattern_for
from uhatsmt.synthesis.periods import Cycle, Monoid
from uhatsmt.synthesis.samples import Codes
from uhatsmt.synthesis.search import Search
from uhatsmt.synthesis.tables import Table, periodic_words

_LEARNING_WORK = 8_000_000  # nodes of the program times letters, with an effort of 1
_PATIENCE = 5  # seconds of processor time for a comparison that the answer can do without
_GUESS_PATIENCE = 15  # seconds for a guessed DFA, on which the rest of the answer depends
_LONGEST_PERIODIC = 64  # letters
_GUESSES = 6  # that `equiv` may refute; one that long runs refute counts as two


def with_dfa(subject: Subject, effort: float) -> Subject:
    """With its `table`. A language that counts gives way to an automaton that was proved equal to it."""
    limits = subject.limits
    try:
        dfa = minimal_dfa(subject.language, timeout=limits.timeout, memory=limits.memory)
    except UndecidedError as error:
        if subject.vocabulary.propositional:
            raise
        try:
            dfa = _learnt(replace(subject, patience=_GUESS_PATIENCE * max(effort, 1)), effort)
        except UndecidedError as failure:
            raise UndecidedError(f"{error}, and {failure}") from None
        return replace(subject, language=_automaton(dfa), table=Table.of(dfa.acceptor))
    return replace(subject, table=Table.of(dfa.acceptor))


def _automaton(dfa: Dfa) -> Language:
    return read_automaton(dfa.to_sfa(), "the DFA")


def _dfa(subject: Subject, table: Table) -> Dfa:
    return Dfa(subject.signature.names, False, minimal(Acceptor.of_rows(table.rows, table.accepting)))


def _learnt(subject: Subject, effort: float) -> Dfa:
    def accepts(word: Codes) -> bool:
        if subject.work > _LEARNING_WORK * max(effort, 1):
            raise UndecidedError("guessing one took more than its effort")
        return subject.accepts(word)

    learner, labels = Learner(subject.vocabulary.letters, accepts), subject.sample(range(1, 17))
    if len(set(labels.values())) == 1:
        labels |= {word: accepts(word) for word in periodic_words(subject.vocabulary.letters, _LONGEST_PERIODIC)}
    refutations = 0
    while refutations < _GUESSES * max(effort, 1):
        while wrong := [word for word, label in labels.items() if learner.table.accepts(word) != label]:
            learner.learn(min(wrong, key=len))
        # A language that is not regular mostly shows it on long runs of a letter, far sooner than to `equiv`.
        stretched = _stretched(labels, 2 * len(learner.table.rows))
        if word := next((word for word in stretched if learner.table.accepts(word) != accepts(word)), None):
            labels[word], refutations = accepts(word), refutations + 2
            continue
        verdict = subject.compare(_automaton(dfa := _dfa(subject, learner.table)))
        if isinstance(verdict, Holds):
            return dfa
        if not isinstance(verdict, Refuted):
            raise UndecidedError(
                f"a guess with {dfa.states} state{'s' * (dfa.states > 1)} was neither proved nor refuted"
            )
        labels[subject.counterexample(verdict)], refutations = verdict.witness.accepted[0], refutations + 1
    raise UndecidedError(f"every guess was refuted, the last of {len(learner.table.rows)} states")


def _stretched(labels: dict[Codes, bool], factor: int) -> Iterator[Codes]:
    """The first few words with each label, with every letter repeated."""
    for label in (True, False):
        for word in islice((word for word in labels if labels[word] == label and len(word) <= 4), 6):
            yield tuple(letter for letter in word for _ in range(factor))


def classified(subject: Subject) -> Iterator[Description]:
    """Whether it is star-free, and if not, why. A second result adds whether periodic positions suffice."""
    table = subject.table
    assert table is not None
    monoid, found = Monoid(table), Description(states=len(table.rows))
    if (cycle := monoid.cycle()) is None:
        yield replace(found, star_free=True)
        return
    found = replace(found, star_free=False, witness=_proved_period(subject, table, cycle))
    yield found
    with suppress(UndecidedError):  # the first cycle was found within the limit, but the whole monoid is past it
        modulus = monoid.modulus()
        yield replace(found, periodic_positions=modulus is not None, modulus=modulus)


def _proved_period(subject: Subject, table: Table, cycle: Cycle) -> Period:
    """The cycle is one of the DFA, so it is that which is proved equal to the language."""
    signature = subject.signature
    dfa = Dfa(signature.names, not signature.alphabet, Acceptor.of_rows(table.rows, table.accepting))
    if not subject.confirms(_automaton(dfa), "DFA"):
        raise UndecidedError("its DFA is not star-free, but was not proved equal to it in the time allowed")
    for k in range(1, cycle.period + 1):
        if table.accepts(cycle.u + cycle.v * k + cycle.w) != (k % cycle.period in cycle.residues):
            raise InternalError(f"the cycle in the DFA of {subject.language.source} does not replay")

    def symbols(word: Codes) -> tuple[str, ...]:
        if signature.alphabet:
            return tuple(signature.alphabet[letter] for letter in word)
        held = ([name for bit, name in enumerate(signature.names) if letter >> bit & 1] for letter in word)
        return tuple("{" + ", ".join(names) + "}" for names in held)

    return Period(symbols(cycle.u), symbols(cycle.v), symbols(cycle.w), cycle.period, cycle.residues)


def star_free_search(subject: Subject, effort: float) -> Iterator[Search]:
    """The same search after each of its steps."""
    table = subject.table
    assert table is not None
    search = Search(subject.vocabulary, table.telling_words(), subject.prove)
    for _ in plans.for_language(search, lambda: constructed(table, subject.vocabulary), effort):
        yield search
    yield search


def descriptions(subject: Subject, effort: float) -> Iterator[Description | str]:
    """Ever fuller ones."""
    assert subject.table is not None
    yield f"a DFA of {len(subject.table.rows)} states; looking for a cycle"
    for found in classified(subject):
        yield found
    if found.star_free:
        for search in star_free_search(subject, effort):
            yield state_of(search)
            if search.best:
                yield (found := replace(found, **measures(search.best, subject.vocabulary), at_least=search.at_least))
    if (alphabet := subject.signature.alphabet) and (pattern := pattern_for(subject.table, alphabet)):
        yield "proving a regular expression"
        if replace(subject, patience=_PATIENCE * max(effort, 1)).confirms(
            Regex(pattern, alphabet), "regular expression"
        ):
            yield (found := replace(found, regex=pattern))
    if found.formula:
        yield from _shallower(found, search, effort)


def _shallower(found: Description, search: Search, effort: float) -> Iterator[Description | str]:
    found = replace(found, depth_at_least=(bound := least_depth(search.labels)))
    formula = search.shallowest
    while formula:
        yield replace(found, depth=formula.depth, shallowest=search.vocabulary.text(formula))
        if formula.depth <= bound:
            return
        yield f"looking below depth {formula.depth}; best so far, of size {found.size}: {found.formula}".split("\n")[0]
        search = Search(search.vocabulary, search.labels, search.prover, max_depth=formula.depth - 1)
        plans.for_depth(search, effort)
        formula = search.best
