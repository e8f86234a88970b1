"""Formulas as the search builds them: shared, measured, and written as text only at the end."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import count

from uhatsmt.decide.strings.minimal_dfa import written_name
from uhatsmt.languages.expression import TEMPORAL
from uhatsmt.walks import parts_first

UNARY = ("!", "X", "F", "G", "wX", "Y", "O", "H", "Z")
BINARY = ("&", "|", "U", "->", "S", "W", "R", "<->", "xor")
SYMMETRIC = frozenset({"&", "|", "<->", "xor"})
PAST = frozenset({"Y", "Z", "O", "H", "S"})

HUGE = 1 << 30  # sizes stop here, so that they and their products fit in arrays
_MOST_WITHOUT_NAMES = 40  # operators; a longer formula gets definitions for the parts that it repeats


@dataclass(frozen=True)
class Counting:
    """Compares the count of one operand with that of a second, if there is one, plus a constant."""

    function: str  # count or count_past
    relation: str  # >, >=, <= or =
    constant: int = 0
    modulus: int = 0  # if it is not 0, the remainder of the count is compared


@dataclass(frozen=True, eq=False, repr=False)
class Term:
    """Only `term` makes one, so equal terms are the same object."""

    operator: str  # also name, counting, true, false or last
    operands: tuple["Term", ...]
    payload: int | Counting | None  # a name's place in the vocabulary
    size: int  # its operators, with shared parts written out
    depth: int  # the nesting of its temporal operators


def term(operator: str, *operands: Term, payload: int | Counting | None = None) -> Term:
    return _interned(operator, operands, payload)


@cache
def _interned(operator: str, operands: tuple[Term, ...], payload: int | Counting | None) -> Term:
    looks_around = operator in TEMPORAL or operator in ("last", "counting")
    size = min(_own_size(operator, operands) + sum(operand.size for operand in operands), HUGE)
    return Term(operator, operands, payload, size, looks_around + max((each.depth for each in operands), default=0))


def _own_size(operator: str, operands: tuple[Term, ...]) -> int:
    return 2 if operator == "counting" else int(bool(operands))


TRUE, FALSE, LAST = term("true"), term("false"), term("last")


def negation(operand: Term) -> Term:
    if operand in (TRUE, FALSE):
        return FALSE if operand is TRUE else TRUE
    return operand.operands[0] if operand.operator == "!" else term("!", operand)


def all_of(operands: Iterable[Term]) -> Term:
    return _joined("&", operands, TRUE, FALSE)


def any_of(operands: Iterable[Term]) -> Term:
    return _joined("|", operands, FALSE, TRUE)


def _joined(operator: str, operands: Iterable[Term], neutral: Term, absorbing: Term) -> Term:
    parts = [operand for operand in dict.fromkeys(operands) if operand is not neutral]
    if absorbing in parts:
        return absorbing
    return reduce(lambda left, right: term(operator, left, right), parts) if parts else neutral


def subterms(root: Term) -> list[Term]:
    """Each one once, after its operands."""
    return list(parts_first([root], lambda part: reversed(part.operands)))


def replaced(root: Term, old: Term, new: Term) -> Term:
    """With `new` for every occurrence of `old`."""
    images = {old: new}
    for part in subterms(root):
        if part is not old and any(operand in images for operand in part.operands):
            operands = [images.get(operand, operand) for operand in part.operands]
            images[part] = term(part.operator, *operands, payload=part.payload)
    return images.get(root, root)


def has_counts(root: Term) -> bool:
    return any(isinstance(part.payload, Counting) for part in subterms(root))


def written_size(root: Term) -> int:
    """The operators in its text, where a definition counts once."""
    if root.size <= _MOST_WITHOUT_NAMES:
        return root.size
    return sum(_own_size(part.operator, part.operands) for part in subterms(root))


@dataclass(frozen=True)
class Vocabulary:
    """The names that a formula may use. Letters are numbered as in a `Dfa`."""

    names: tuple[str, ...]
    propositional: bool = False
    taken: frozenset[str] = frozenset()  # further names that a definition may not have

    @property
    def letters(self) -> range:
        return range(1 << len(self.names) if self.propositional else len(self.names))

    @property
    def atoms(self) -> list[Term]:
        return [term("name", payload=place) for place in range(len(self.names))]

    def one_of(self, letters: Iterable[int]) -> Term:
        """The condition that the letter here is one of these."""
        chosen, atoms = set(letters), self.atoms
        if self.propositional:
            return _by_cases(atoms, [letter in chosen for letter in self.letters])
        if 2 * len(chosen) <= len(atoms):
            return any_of(atoms[letter] for letter in sorted(chosen))
        return negation(any_of(atoms[letter] for letter in self.letters if letter not in chosen))

    def writable(self, root: Term) -> Term:
        """An equal formula without the keywords that are refused beside a symbol of the same name."""
        if "last" in self.names:
            root = replaced(root, LAST, term("wX", FALSE))
        for constant, connective in (TRUE, "<->"), (FALSE, "xor"):
            if {constant.operator, constant.operator.capitalize()}.issubset(self.names):
                root = replaced(root, constant, term(connective, self.atoms[0], self.atoms[0]))
        return root

    def text(self, root: Term) -> str:
        """As in a `.ltl` file."""
        root = self.writable(root)
        parts = subterms(root)
        uses = Counter(operand for part in parts for operand in part.operands)
        fresh, lines = self._fresh_names(), []
        texts: dict[Term, str] = {}
        named: set[Term] = set()

        def operand_text(operand: Term, parent: Term) -> str:
            is_chain = operand.operator == parent.operator and parent.operator in ("&", "|")
            is_tight = operand in named or (operand.operator not in BINARY and operand.operator != "counting")
            if parent.operator in BINARY and parent.operator in TEMPORAL and operand.operator in TEMPORAL:
                is_tight = operand in named or (is_tight and operand is not parent.operands[0])  # as in (F a) U b
            return texts[operand] if is_chain or is_tight else f"({texts[operand]})"

        for part in parts:
            if isinstance(part.payload, Counting):
                texts[part] = _counting_text(part.payload, [texts[operand] for operand in part.operands])
            else:
                texts[part] = self._applied(part, [operand_text(operand, part) for operand in part.operands])
            if root.size > _MOST_WITHOUT_NAMES and part.operands and uses[part] > 1:
                lines.append(f"{(name := next(fresh))} := {texts[part]}")
                texts[part] = name
                named.add(part)
        return "\n".join([*lines, texts[root]])

    def _applied(self, part: Term, operands: Sequence[str]) -> str:
        if len(operands) == 2:
            return f" {part.operator} ".join(operands)
        if operands:
            return part.operator + " " * (part.operator != "!" and operands[0][0] != "(") + operands[0]
        if isinstance(part.payload, int):
            return written_name(self.names[part.payload])
        return part.operator if part.operator not in self.names else part.operator.capitalize()

    def _fresh_names(self) -> Iterator[str]:
        return (name for number in count(1) if (name := f"d{number}") not in self.taken.union(self.names))


def _by_cases(atoms: Sequence[Term], table: Sequence[bool]) -> Term:
    """A truth table as a formula. The last atom is the highest bit of a row's number."""
    if len(set(table)) == 1:
        return TRUE if table[0] else FALSE
    *others, atom = atoms
    low, high = _by_cases(others, table[: len(table) // 2]), _by_cases(others, table[len(table) // 2 :])
    return low if low is high else any_of([all_of([atom, high]), all_of([negation(atom), low])])


def _counting_text(counting: Counting, operands: Sequence[str]) -> str:
    left, *others = (f"{counting.function}({operand})" for operand in operands)
    right = " + ".join(others + [str(counting.constant)] * (counting.constant != 0 or not others))
    return f"{left}{f' % {counting.modulus}' if counting.modulus else ''} {counting.relation} {right}"
