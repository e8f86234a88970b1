"""The checker's terms as text, in about the notation of formulas.

Whatever binds a variable, a head or a recursion, gets a label and a definition of its own, so no variable is captured.
A label is one private character until the end. Then those that are shown get their numbers, in the order of reading.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

from gmpy2 import mpfr, mpq

from uhatsmt.certifying.lemmas import definition, generic, replace
from uhatsmt.checker.columns import (
    IN_WORD,
    ONE,
    ZERO,
    Arbitrary,
    Best,
    Call,
    Column,
    I,
    Irrational,
    J,
    Length,
    Letter,
    N,
    Power,
    State,
    Symbol,
    System,
    at,
    best,
    column,
    found,
    state,
)
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    And,
    If,
    Mod,
    Not,
    Positive,
    Product,
    Sort,
    Sum,
    Term,
    Variable,
    Zero,
    all_of,
    any_of,
    equal,
    linear,
    number,
    parts,
    substitute,
    subterms,
)
from uhatsmt.queries.explaining.names import Named

CUT = "…"
_LONGEST = 200  # characters of any text
_LONGEST_INLINE = 30  # a longer column gets a label
_MOST_SYMBOLS = 64  # of an alphabet in which each is tried against a test
_LABELS = range(0xF0000, 0x110000)  # the code points for private use, which no name has once it is printable


class Binding(IntEnum):
    """From the loosest to the tightest."""

    CHOICE = auto()
    IMPLICATION = auto()
    OR = auto()
    AND = auto()
    COMPARISON = auto()
    SUM = auto()
    PRODUCT = auto()
    ATOM = auto()


class Text(NamedTuple):
    text: str
    binding: Binding = Binding.ATOM


class Label(NamedTuple):
    function: Term
    stem: str  # the user's name, or the letter to which a number is added
    is_numbered: bool


def visible(text: str) -> str:
    """With nothing that a terminal would act on."""
    return text if text.isprintable() else ascii(text)


def is_always_found(head: Best) -> bool:
    """When it looks from a position of the word."""
    from_start = head.low in (ZERO, ONE) and head.high in (I, N, N + 1)
    return head.among is TRUE and (from_start or (head.low is I and head.high in (N, N + 1)))


def sure_tests(term: Term) -> dict[Term, Term]:
    """Whether a head finds a position, for those heads that always do."""
    return {test: TRUE for test in subterms([term]) if (head := _sought(test)) is not None and is_always_found(head)}


class Notation:
    def __init__(self, named: Named, inputs: Sequence[str], alphabet: Sequence[str]) -> None:
        self._inputs, self._alphabet = inputs, alphabet
        self._texts: dict[Term, Text] = {}
        self._labels: dict[str, Label] = {}
        self._places: dict[str, str] = {}
        self._label_of: dict[Term | str, str] = {}  # by function, or by the text of its definition
        self._values: dict[Term, str] = {}  # the labels of the user's values
        self._sums: dict[Term, list[Term]] = defaultdict(list)  # those values that are sums, by one of their functions
        self._variables: dict[Term, str] = {I: "i", J: "j"}
        for term, name in named.values.items():
            if isinstance(term, State) and term is generic(term):
                self._label_of[term] = self._new_label(term, visible(name), is_numbered=False)
            elif term.args and not isinstance(term, Letter) and term.free <= {I}:
                self._name(term, self._new_label(term, visible(name), is_numbered=False))
        for head, place in named.places.items():
            self.text(head)
            self._places.setdefault(self._label(head, "h"), visible(place))

    def call_like(self, term: Term, equal: Term) -> None:
        """The term gets the user's name, if there is one, for what it equals at each position."""
        if equal in self._values:
            self._name(term, self._values[equal])

    def _name(self, term: Term, label: str) -> None:
        if term.args and not isinstance(term, Letter) and term not in self._values:
            for each in (term, column(term)):
                self._values.setdefault(each, label)
                self._texts.pop(each, None)
            if isinstance(term, Sum) and len((flat := self._flattened(term)).args) > 1 and isinstance(flat, Sum):
                self._sums[generic(flat.args[-1])].append(term)

    def text(self, term: Term, tightness: Binding = Binding.CHOICE) -> str:
        """In brackets if it binds more loosely than `tightness`."""
        text, binding = self._rendered(term)
        return text if binding >= tightness else f"({text})"

    def _rendered(self, term: Term) -> Text:
        if term not in self._texts:
            # Parts come first, so that a deep term needs no deep recursion.
            for part in subterms([term], lambda part: () if part in self._texts else [*part.args, *definition(part)]):
                if part not in self._texts and not isinstance(part, System):
                    text, binding = self._by_name(part) or self._spelled(part)
                    self._texts[part] = Text(text if len(text) <= _LONGEST else text[:_LONGEST] + CUT, binding)
        return self._texts[term]

    def has_label(self, term: Term) -> bool:
        return self.text(term)[0] in self._labels and self._inlined(term) is None

    def are_alike(self, first: Term, second: Term) -> bool:
        return (text := self.text(first)) == self.text(second) and CUT not in text

    def restates(self, function: Column, term: Term) -> bool:
        """Whether the term reads as the function's definition does."""
        text = self._meaning(function)
        return CUT not in text and text in (self.text(term), self._meaning(term))

    def by_symbols(self, test: Term) -> Term:
        """A bound on a symbol's number becomes the symbols that meet it. Any other term stays."""
        if not isinstance(test, Positive) or (symbol := self._tested_symbol(test)) is None:
            return test
        passing = self._meeting(test, symbol)
        return TRUE if len(passing) == len(self._alphabet) else any_of(equal(symbol, place) for place in passing)

    # Labels

    def _new_label(self, function: Term, stem: str, is_numbered: bool = True) -> str:
        if len(self._labels) >= len(_LABELS):
            return CUT
        self._labels[label := chr(_LABELS[len(self._labels)])] = Label(function, stem, is_numbered)
        return label

    def _label(self, function: Term, stem: str) -> str:
        """A certificate often makes a simpler copy of a function. If the two read alike, they share a label."""
        if function not in self._label_of:
            if isinstance(function, State) and len(function.system.names) == 1:  # its meaning has its own label
                meaning = f"{self.text(function.step)} from {self.text(function.start)}"
            else:
                meaning = CUT if isinstance(function, State | Arbitrary | Letter) else self._meaning(function)
            key = function if CUT in meaning else meaning
            if key not in self._label_of:
                self._label_of[key] = self._new_label(function, stem)
            self._label_of[function] = self._label_of[key]
        return self._label_of[function]

    def _applied(self, label: str, args: Iterable[Term]) -> Text:
        positions = ", ".join(map(self.text, args))
        return Text(f"{label}[{positions}]" if positions else label)

    def _meaning(self, function: Term) -> str:
        match function:
            case Best():
                return self._search(function)
            case State():
                system = function.system
                before = {name: substitute(state(system, k), {J: J - 1}) for k, name in enumerate(system.names)}
                return f"{self.text(substitute(function.step, before))}, starting from {self.text(function.start)}"
            case Column() if (head := _sought(function)) is not None and head.among is not TRUE:
                return f"{self.text(head.among, Binding.OR)} for some j in {self._span(head)}"
            case Column() if (extreme := self._extreme_of(function)) is not None:
                return self._sum(mpq(0), [extreme]).text
            case Column():
                return self.text(body) if (body := _body(function)) not in self._values else self._meaning(body)
            case Arbitrary() | Letter():  # a certificate may speak of a coordinate that the word lacks
                return "any number"
        return self._spelled(function).text

    def _search(self, head: Best) -> str:
        text = f"the {'first' if head.leftmost else 'last'} j in {self._span(head)}"
        if head.among is not TRUE:
            text += f" where {self.text(head.among)}"
        if J not in head.score.free:
            return text
        is_lowest, score = self._goal(head)
        return f"{text} with the {'lowest' if is_lowest else 'highest'} {self.text(score)}"

    def _goal(self, head: Best) -> tuple[bool, Term]:
        """Whether it reads better as seeking the lowest value, and of what."""
        is_lowest = self.text(head.score).startswith("-")
        return is_lowest, -head.score if is_lowest else head.score

    def _span(self, head: Best) -> str:
        ends = (substitute(end, head.arguments) for end in (head.low, head.high))
        return "..".join(self.text(end) if len(end.args) < 2 else self.text(end, Binding.ATOM) for end in ends)

    def _definition(self, label: str) -> str:
        function, _, is_numbered = self._labels[label]
        args = function.args if is_numbered or J in function.free else [I] * bool(function.free)
        return f"{self._applied(label, args).text} := {self._meaning(function)}"

    def heads(self) -> list[str]:
        """The user's, each with its place."""
        return [f"{self._definition(label)}, from {place}" for label, place in self._places.items()]

    def definitions(self, lines: Sequence[str]) -> Iterator[str]:
        """Of the labels in these lines that they do not define, then of the labels in those, and so on."""
        known = {line[0] for line in set(lines).intersection(self.heads())}
        labels = list(dict.fromkeys(mark for line in lines for mark in line if mark in self._labels))
        labels = [label for label in labels if label not in known]
        known.update(labels)
        for label in labels:
            yield (line := self._definition(label))
            labels += (new := list(dict.fromkeys(mark for mark in line if mark in self._labels and mark not in known)))
            known.update(new)

    def spellings(self, lines: Iterable[str]) -> dict[int, str]:
        """For `str.translate`. A numbered label avoids the user's names."""
        used = {label.stem for label in self._labels.values() if not label.is_numbered}
        used.update(self._inputs, self._alphabet)
        counts, table = Counter[str](), dict[int, str]()
        for mark in dict.fromkeys(mark for line in lines for mark in line if mark in self._labels):
            _, name, is_numbered = self._labels[mark]
            stem = name
            while is_numbered and (name == stem or name in used):
                counts[stem] += 1
                name = f"{stem}{counts[stem]}"
            table[ord(mark)] = name
        return table

    # Terms

    def _by_name(self, term: Term) -> Text | None:
        if term in self._values:
            return self._applied(self._values[term], [I] * bool(term.free))
        if isinstance(term, Column) and term.parameters == (I,) and generic(term) in self._values:
            return self._applied(self._values[generic(term)], term.args)
        return None

    def _spelled(self, term: Term) -> Text:
        match term:
            case Sum():
                return self._sum(*self._summands(term))
            case Product():
                return Text(self._joined("*", term.args, Binding.ATOM).text, Binding.PRODUCT)
            case Mod():
                return Text(f"{self.text(term.args[0], Binding.ATOM)} % {term.modulus}", Binding.PRODUCT)
            case And():
                return self._conjunction(self._conjuncts(term.args)) if term.args else Text("true")
            case Not():
                return self._negation(term.args[0])
            case Positive() | Zero():
                return self._comparison(term, negated=False)
            case If():
                return self._choice(*term.args)
        return self._application(term)

    def _application(self, term: Term) -> Text:
        match term:
            case Variable():
                return Text(self._variables.setdefault(term, f"z{len(self._variables) - 1}"))
            case Length():
                return Text("n")
            case Letter() if term.name in self._inputs:
                return self._applied(visible(term.name), term.args)
            case Symbol():
                return self._applied("symbol", term.args)
            case Column():
                return self._column(term)
            case Best() if term.args == (N,) and term.parameters == (I,):  # so 1..i becomes 1..n
                low, high, among, score = (at(part, N) for part in definition(term))
                return Text(self.text(best(low, high, among, score, term.leftmost)))
            case Best() | State() | Arbitrary() | Letter():
                stem = "h" if isinstance(term, Best) else "s" if isinstance(term, State) else "c"
                return self._applied(self._label(generic(term), stem), term.args)
            case Power():
                base, exponent = (self.text(each, Binding.ATOM) for each in (number(term.base), term.args[0]))
                return Text(f"{base}^{exponent}", Binding.PRODUCT)
            case Call() if not term.function.isalpha():
                operands = [self.text(arg, Binding.ATOM) for arg in term.args]
                return Text(term.function.join(operands), Binding.PRODUCT)
            case Call():
                return Text(f"{term.function}({', '.join(map(self.text, term.args))})" if term.args else term.function)
        assert isinstance(term, Irrational)
        return Text(f"~{mpfr(term.low):.7g}")

    def _column(self, term: Column) -> Text:
        if (extreme := self._extreme(term)) is not None:
            return self._sum(mpq(0), [extreme])
        if (inlined := self._inlined(term)) is None:
            return self._applied(self._label(generic(term), "v"), term.args)
        return self._rendered(inlined)

    def _inlined(self, term: Term) -> Term | None:
        """The body of a short column that has no name."""
        if not isinstance(term, Column) or self._by_name(term) is not None or self._extreme(term) is not None:
            return None
        if (head := _sought(term)) is not None and head.among is not TRUE:
            return None
        body = _body(generic(term))
        return substitute(body, term.arguments) if len(self.text(body)) <= _LONGEST_INLINE else None

    def _flattened(self, term: Term) -> Term:
        """A number, without the short columns that only wrap a part of it."""
        constant, monomials = parts(term)
        pairs = [(monomial, self._inlined(monomial), weight) for monomial, weight in monomials]
        return linear([(own if body is None else self._flattened(body), k) for own, body, k in pairs], constant)

    def _extreme(self, term: Term) -> tuple[str, mpq] | None:
        return self._extreme_of(term) if isinstance(term, Column) and self._by_name(term) is None else None

    def _extreme_of(self, term: Column) -> tuple[str, mpq] | None:
        """If a head picks its own score, it does not matter where: that is max(x[1..i]), or its negative."""
        if term.sort is Sort.BOOL:
            return None
        body = _body(generic(term))
        for head in subterms([body]):
            if isinstance(head, Best) and head.score.free == {J} and is_always_found(head) and head is generic(head):
                is_lowest, score = self._goal(head)
                if (function := re.fullmatch(r"([^][ (]+)\[j\]", self.text(score))) is None:
                    continue
                ends = self._span(head.to(term.arguments[name] for name in head.parameters))
                for sign in (1, -1):
                    if self.are_alike(body * sign, substitute(score, {J: head})):
                        return f"{'min' if is_lowest else 'max'}({function[1]}[{ends}])", mpq(sign)
        return None

    def _joined(self, operator: str, terms: Iterable[Term], binding: Binding) -> Text:
        """They are sorted, so that two terms read alike whichever of their parts was made first."""
        return Text(operator.join(sorted(self.text(term, binding) for term in terms)), binding)

    def _conjunction(self, conjuncts: set[Term]) -> Text:
        return self._joined(" & ", conjuncts, Binding.AND) if len(conjuncts) > 1 else self._rendered(*conjuncts)

    def _conjuncts(self, terms: Iterable[Term]) -> set[Term]:
        """Each once, also those of a short conjunction inside."""
        conjuncts = set[Term]()
        for term in terms:
            is_opened = isinstance(term, And) and term not in self._values and CUT not in self.text(term)
            conjuncts |= self._conjuncts(term.args) if is_opened and term.args else {term}
        return self._with_symbols_named(conjuncts)

    def _with_symbols_named(self, conjuncts: set[Term]) -> set[Term]:
        """Where several tests of one symbol leave only one, they give way to the test for that."""
        tests = defaultdict[Term, list[Term]](list)
        for term in conjuncts:
            if (symbol := self._tested_symbol(term)) is not None:
                tests[symbol].append(term)
        for symbol, own in tests.items():
            if len(own) > 1 and len(left := self._meeting(all_of(own), symbol)) == 1:
                conjuncts = conjuncts.difference(own) | {equal(symbol, left[0])}
        return conjuncts

    def _tested_symbol(self, term: Term) -> Term | None:
        """If it compares a symbol's number with a numeral."""
        test = term.args[0] if isinstance(term, Not) else term
        if isinstance(test, Positive | Zero) and len(self._alphabet) <= _MOST_SYMBOLS:
            match list(parts(test.args[0])[1]):
                case [(Symbol() as symbol, _)] if symbol.count == len(self._alphabet):
                    return symbol
        return None

    def _meeting(self, test: Term, symbol: Term) -> list[Term]:
        """The numbers of the symbols that pass the test."""
        return [place for place in map(number, range(len(self._alphabet))) if replace(test, {symbol: place}) is TRUE]

    def _negation(self, term: Term) -> Text:
        if term is TRUE:
            return Text("false")
        if (inlined := self._inlined(term)) is not None:
            return self._rendered(~inlined)
        if term not in self._values and isinstance(term, Positive | Zero):
            return self._comparison(term, negated=True)
        if term not in self._values and isinstance(term, And):
            cases = [~arg for arg in term.args if isinstance(arg, Not)] or [~max(term.args, key=self.text)]
            conclusion = self._joined(" | ", cases, Binding.OR)
            if not (premises := [arg for arg in term.args if ~arg not in cases]):
                return conclusion
            return Text(
                f"{self._joined(' & ', self._conjuncts(premises), Binding.AND).text} -> {conclusion.text}",
                Binding.IMPLICATION,
            )
        return Text(f"!{self.text(term, Binding.ATOM)}")

    def _choice(self, test: Term, then: Term, otherwise: Term) -> Text:
        if (then, otherwise) == (ONE, ZERO):  # a condition counts as 1 or 0
            return Text(self.text(test, Binding.ATOM))
        if then.sort is Sort.BOOL and otherwise is ~then:
            return Text(f"{self.text(test, Binding.OR)} <-> {self.text(then, Binding.OR)}", Binding.IMPLICATION)
        for case, value, other in ((test, then, otherwise), (~test, otherwise, then)):
            if other in (TRUE, FALSE):
                return self._rendered(case & value if other is FALSE else ~case | value)
        if otherwise is ZERO and isinstance(test, Positive) and test.args[0] is then:
            return Text(f"relu({self.text(then)})")
        texts = self.text(then, Binding.OR), self.text(test, Binding.OR), self.text(otherwise)
        return Text("{} if {} else {}".format(*texts), Binding.CHOICE)

    def _comparison(self, test: Positive | Zero, negated: bool) -> Text:
        """What is subtracted goes to the other side."""
        (difference,) = test.args
        if (condition := self._condition(test)) is not None:
            return Text(f"!{condition}" if negated else condition)
        constant, summands = self._summands(difference)
        operator = ("=", "!=")[negated] if isinstance(test, Zero) else (">", "<=")[negated]
        if isinstance(test, Positive) and difference.sort is Sort.INT and constant == 1:  # n >= i, and not n > i - 1
            operator, constant = (">=", "<")[negated], mpq(0)
        if all(weight < 0 for _, weight in summands):
            operator = operator.translate(str.maketrans("<>", "><"))
            constant, summands = -constant, [(text, -weight) for text, weight in summands]
        left = self._sum(mpq(0), [(text, weight) for text, weight in summands if weight > 0])
        right = self._sum(-constant, [(text, -weight) for text, weight in summands if weight < 0])
        return Text(f"{left.text} {operator} {right.text}", Binding.COMPARISON)

    def _condition(self, test: Positive | Zero) -> str | None:
        """Of a test for a symbol, or of whether a condition counts as more than 0."""
        (tested,) = test.args
        if isinstance(test, Positive):
            is_indicator = isinstance(tested, If) and tested.args[1:] == (ONE, ZERO)
            return self.text(tested.args[0], Binding.ATOM) if is_indicator else None
        constant, monomials = parts(tested)
        match list(monomials):
            case [(Symbol() as symbol, weight)] if symbol.count == len(self._alphabet):
                if (place := -constant / weight).denominator == 1 and 0 <= place < symbol.count:
                    name = self._alphabet[int(place)]
                    return self._applied(name if name.isidentifier() else ascii(name), symbol.args).text
        return None

    def _summands(self, term: Term) -> tuple[mpq, list[tuple[str, mpq]]]:
        """Sums are flat, so a value of the user's that is one must be found among the monomials."""
        offset, given = parts(self._flattened(term))
        weights, summands = dict(given), list[tuple[str, mpq]]()
        for monomial in reversed(list(weights)):
            is_left = monomial in weights and len(monomial.args) == 1
            for value in self._sums.get(generic(monomial), ()) if is_left else ():
                constant, monomials = parts(self._flattened(at(value, monomial.args[0])))
                own = dict(monomials)
                if value is term or monomial not in own:
                    continue
                scale = weights[monomial] / own[monomial]
                if all(weights.get(each) == weight * scale for each, weight in own.items()):
                    summands.append((self._applied(self._values[value], monomial.args).text, scale))
                    offset -= scale * constant
                    weights = {each: weight for each, weight in weights.items() if each not in own}
                    break
        for monomial, weight in weights.items():
            text, sign = self._extreme(monomial) or (self.text(monomial, Binding.PRODUCT), 1)
            summands.append((text, weight * sign))
        return offset, summands

    def _sum(self, constant: mpq, summands: Sequence[tuple[str, mpq]]) -> Text:
        summands = sorted(summands)
        signed = [(weight < 0, text if abs(weight) == 1 else f"{abs(weight)}*{text}") for text, weight in summands]
        signed += [(constant < 0, str(abs(constant)))] if constant or not summands else []
        signed.sort(key=lambda pair: pair[0])
        text = "".join(f" {'-' if is_negative else '+'} {text}" for is_negative, text in signed)
        is_atom = text.startswith(" +") and len(signed) == 1 and "*" not in text and "/" not in text and "%" not in text
        return Text(text[3:] if text[1] == "+" else f"-{text[3:]}", Binding.ATOM if is_atom else Binding.SUM)


def _body(function: Column) -> Term:
    """Without the cases that cannot occur in the word. A model's letter is called as the word's is."""
    body = function.body
    if (head := _sought(function)) is not None and head.among is TRUE:
        return head.low <= head.high
    if isinstance(body, If):
        test, then, otherwise = body.args
        if test is (I > N) and then is ZERO and _is_letter(otherwise):
            return otherwise
        if test is IN_WORD and otherwise is ZERO:  # as for an output that a specification reads
            return then
        head = _sought(test) if otherwise is FALSE else None
        if head is not None and then is substitute(head.among, {J: head}):  # as in F, it picks what it has sought
            return test
    return replace(body, sure_tests(body))


def _sought(test: Term) -> Best | None:
    """The head of which this column says that it finds a position."""
    heads = [part for part in subterms([test.body]) if isinstance(part, Best)] if isinstance(test, Column) else []
    return next((head for head in heads if generic(test) is found(generic(head))), None)


def _is_letter(term: Term) -> bool:
    if isinstance(term, If) and term.args[1:] == (ONE, ZERO):
        return any(isinstance(part, Symbol) for part in subterms([term]))
    return isinstance(term, Letter)
