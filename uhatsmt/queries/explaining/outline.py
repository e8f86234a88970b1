"""Which lemmas of a certificate are worth a line. They are sorted by their claims, and not by their names."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain, islice
from typing import Any

from uhatsmt.certifying.lemmas import conjuncts, everything_in, generic
from uhatsmt.certifying.lemmas import replace as replace_terms
from uhatsmt.checker.certificate import read
from uhatsmt.checker.columns import ONE, ZERO, Best, Column, I, J, N
from uhatsmt.checker.proof import Step
from uhatsmt.checker.statement import Statement
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    Application,
    If,
    Not,
    RejectedError,
    Sort,
    Term,
    Zero,
    parts,
    rebuild,
    substitute,
    subterms,
)
from uhatsmt.errors import UndecidedError
from uhatsmt.languages.brasp import BraspProgram
from uhatsmt.languages.transformer import Transformer
from uhatsmt.queries.explaining.names import named_in
from uhatsmt.queries.explaining.notation import Binding, Notation, sure_tests

_MOST_LINES = 8  # of a section
_MOST_DEFINITIONS = 24
_MOST_INVARIANTS, _MOST_STEPS, _MOST_REASONS = 2, 4, 5
_MOST_SIDES = 50  # each is as long as the equality
_RECURSION = 10_000
_HEADINGS = {
    "claim": "To show, of each such word, whose length is n",
    "heads": "What the heads do",
    "definitions": "Names",
    "equalities": "Equal at each position i",
    "invariants": "Invariants in the position i, for a supposed counterexample",
    "steps": "Steps",
}


@dataclass(frozen=True)
class ProofOutline:
    """Lines of text. A section that was cut short ends with one that says so."""

    claim: tuple[str, ...]
    heads: tuple[str, ...]
    definitions: tuple[str, ...]
    equalities: tuple[str, ...]
    invariants: tuple[str, ...]
    steps: tuple[str, ...]
    lemmas: int  # how many the certificate has

    def to_json(self) -> dict[str, Any]:
        return {key: list(value) if key in _HEADINGS else value for key, value in asdict(self).items()}

    def __str__(self) -> str:
        sections = [(heading, getattr(self, key)) for key, heading in _HEADINGS.items()]
        texts = ["\n  ".join([f"{heading}:", *lines]) for heading, lines in sections if lines]
        count = f"{self.lemmas} lemma{'s' * (self.lemmas != 1)}"
        return "\n".join([*texts, f"This is an outline. The checker has accepted the whole proof, of {count}."])


def outline(text: str, asked: Statement) -> ProofOutline:
    """Of a certificate that the checker has accepted for this statement. Call this only inside a worker."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION))
    try:
        reader = _Reader(asked)  # first, so that the user's terms are older than the certificate's own
        return reader.outline(read(text, asked.languages)[1])
    except (RejectedError, RecursionError):  # the checker also limits the terms that are built here
        raise UndecidedError("its terms are too large or too deep") from None


class _Reader:
    def __init__(self, statement: Statement) -> None:
        named, self.claims = named_in(statement), statement.claims()
        self.claim, self.heads = replace(statement, lengths=None).claims()["the statement"], named.places.keys()
        self.notation = Notation(named, statement.signature.inputs, statement.signature.alphabet or ())
        self.given = set(map(generic, everything_in(self.claims.values())))
        languages = [*statement.languages, *statement.assumptions]
        self.first = ZERO if any(isinstance(each, BraspProgram) for each in languages) else ONE
        self.last = N + 1 if any(isinstance(each, Transformer) and each.end_marker for each in languages) else N

    def outline(self, lemmas: Sequence[Step]) -> ProofOutline:
        claim = [self.notation.text(self._tidied(self.claim))]
        # Equalities come first, as they lend the user's names to the certificate's own terms.
        equalities, choices, steps = list[str](), list[str](), list[Step]()
        for lemma in lemmas:
            if self._is_about_a_head(lemma.claim):
                tidied = conjuncts(self._tidied(lemma.claim))
                choices += [self.notation.text(part) for part in tidied if self._is_about_a_head(part)]
            elif lemma.claim.free == {I}:
                equalities += self._equalities(lemma.claim)
            elif not lemma.claim.free and lemma.claim not in self.claims.values():
                steps.append(lemma)
        claimed = set(map(generic, everything_in(lemma.claim for lemma in lemmas)))
        invariants = [each for lemma in lemmas for each in self._invariants(lemma, claimed)]
        made_up = {generic(part) for each in invariants for part in _own_columns(each, self.given)}
        steps = [step for step in steps if _is_worth_telling(self._tidied(step.claim), made_up)]
        heads = self.notation.heads()
        sections = {
            "claim": claim,
            "heads": heads[:_MOST_LINES] + _more(len(heads) - _MOST_LINES) + _shortened(choices, _MOST_STEPS),
            "equalities": _shortened(equalities),
            "invariants": self._invariant_lines(invariants),
            "steps": self._steps(steps, claimed),
        }
        sections["definitions"] = self._definitions([*chain(*sections.values())])
        table = self.notation.spellings(chain(*(sections[key] for key in _HEADINGS)))
        spelled = {key: tuple(line.translate(table) for line in lines) for key, lines in sections.items()}
        return ProofOutline(**spelled, lemmas=len(lemmas))

    def _definitions(self, lines: Sequence[str]) -> list[str]:
        found = list(islice(self.notation.definitions(lines), _MOST_DEFINITIONS + 1))
        return found if len(found) <= _MOST_DEFINITIONS else [*found[:-1], "and more"]

    def _tidied(self, claim: Term) -> Term:
        """Without the tests that a position is in the word, or that two things are equal that read alike."""
        done = sure_tests(claim)
        for position in [I, *(part for part in subterms([claim]) if isinstance(part, Best))]:
            done |= {position < self.first: FALSE, position > self.last: FALSE}
        for part in subterms([claim]):
            if part not in done:
                rebuilt = rebuild(part, [done[arg] for arg in part.args]) if part.sort is Sort.BOOL else part
                is_plain = any(self.notation.are_alike(*sides) for sides in _sides(rebuilt))
                done[part] = TRUE if is_plain else self.notation.by_symbols(rebuilt)
        return done[claim]

    def _is_about_a_head(self, claim: Term) -> bool:
        """Whether it says where one of the user's heads looks."""
        equated = [side for part in subterms([claim]) for side, _ in _sides(part)]
        return any(side in self.heads for side in equated)

    def _equalities(self, claim: Term) -> Iterator[str]:
        """Those about a column of the user's."""
        notation = self.notation
        for equality in conjuncts(self._tidied(claim)):
            sides = [pair for pair in _sides(equality) if pair[0] in self.given and notation.has_label(pair[0])]
            if sides and isinstance(column := sides[-1][0], Column):
                image = sides[-1][1]
                if not notation.restates(column, image):
                    operator = "<->" if column.sort is Sort.BOOL else "="
                    yield f"{notation.text(column)} {operator} {notation.text(image, Binding.OR)}"
                notation.call_like(image, column)

    def _invariants(self, lemma: Step, claimed: set[Term]) -> Iterator[Term]:
        """An induction searches for the first position at which its invariant fails, and no claim mentions that."""
        for search in dict.fromkeys(term for term, *_ in lemma.axioms):
            if not isinstance(search, Best) or I in search.among.free:  # one about two positions would be misread
                continue
            if search.score is ZERO and generic(search) not in claimed:
                yield substitute(~search.among, {J: I})

    def _invariant_lines(self, invariants: Sequence[Term]) -> list[str]:
        """A simple one is mostly a fact about counts. The last of the others are the nearest to the theorem."""
        text, lines = self.notation.text, list[str]()
        split = [conjuncts(self._tidied(_opened(invariant, self.given))) for invariant in invariants]
        simple, compound = (
            [text(each[0]) for each in split if len(each) == 1],
            [each for each in split if len(each) > 1],
        )
        for clauses in compound[-_MOST_INVARIANTS:]:
            later = [part for part in clauses if replace_terms(part, {I > 1: TRUE}) is not TRUE] or clauses
            first, *rest = _shortened([text(part, Binding.AND) for part in later])
            rest += [f"and {len(clauses) - len(later)} about the start"] * (len(later) < len(clauses))
            lines += [first, *(f"  {line}" if line.startswith("and ") else f"  & {line}" for line in rest)]
        return _shortened(simple, _MOST_STEPS) + lines + _more(len(compound) - _MOST_INVARIANTS)

    def _steps(self, lemmas: Sequence[Step], claimed: set[Term]) -> list[str]:
        """Those that rest on the most, in their order. One that only repeats an axiom is no step."""
        lemmas, lines = [lemma for lemma in lemmas if len(lemma.facts) > 1], list[str]()
        largest = {lemma.name for lemma in sorted(lemmas, key=lambda lemma: -len(lemma.facts))[:_MOST_STEPS]}
        for lemma in lemmas:
            if lemma.name in largest and (claim := self._tidied(lemma.claim)) is not TRUE:
                lines.append(self.notation.text(claim))
                lines += [f"  {reason}" for reason in _shortened(self._reasons(lemma, claimed), _MOST_REASONS)]
        return lines + _more(len(lemmas) - _MOST_STEPS)

    def _reasons(self, lemma: Step, claimed: set[Term]) -> list[str]:
        """The rivals that a lemma sets against the choices of heads. A fixed one mostly shows that there is any."""
        text = self.notation.text
        pairs = [axiom for axiom in lemma.axioms if len(axiom) == 2 and generic(axiom[0]) in claimed]
        rivals = [(head, rival) for head, rival in pairs if isinstance(head, Best) and rival.args]
        return [f"by comparing the choice {text(head)} with position {text(rival)}" for head, rival in rivals]


def _shortened(lines: Sequence[str], most: int = _MOST_LINES) -> list[str]:
    """The shortest are kept, in their order."""
    distinct = list(dict.fromkeys(lines))
    kept = set(sorted(distinct, key=len)[:most])
    return [line for line in distinct if line in kept] + _more(len(distinct) - most)


def _more(count: int) -> list[str]:
    return [f"and {count} more"] if count > 0 else []


def _opened(term: Term, given: set[Term]) -> Term:
    """With the definitions of those of its conjuncts that the certificate has made up."""
    own = _own_columns(term, given)
    return replace_terms(term, {part: _opened(substitute(part.body, part.arguments), given) for part in own})


def _own_columns(term: Term, given: set[Term]) -> list[Column]:
    return [part for part in conjuncts(term) if isinstance(part, Column) and generic(part) not in given]


def _is_worth_telling(claim: Term, invariants: set[Column]) -> bool:
    """Not if it is about the length alone, or only starts an induction, whose invariant has its own section."""
    functions = {generic(part) for part in subterms([claim]) if isinstance(part, Application)}
    return bool(functions - {N}) and functions.isdisjoint(invariants)


def _sides(test: Term) -> list[tuple[Term, Term]]:
    """The ways to read it as an equality with one function on the left. The newest function comes last."""
    if isinstance(test, Zero):
        (difference,) = test.args
        atoms = [(atom, weight) for atom, weight in parts(difference)[1] if abs(weight) == 1]
        return [(atom, atom - difference * weight) for atom, weight in atoms[:_MOST_SIDES]]
    if isinstance(test, If) and test.sort is Sort.BOOL and test.args[1] is ~test.args[2]:
        return [(test.args[0], test.args[1]), (test.args[1], test.args[0])]
    atom = test.args[0] if isinstance(test, Not) else test
    return [(atom, TRUE if atom is test else FALSE)] if isinstance(atom, Column) else []
