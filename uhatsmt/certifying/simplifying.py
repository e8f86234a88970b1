"""Gives each column of a claim a simpler image, parts first, with a lemma that the two are equal.

Each lemma lists the instances that it needs by construction, so no solver is asked here, except about a guess.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from uhatsmt.certifying import products
from uhatsmt.certifying.confirming import is_confirmed
from uhatsmt.certifying.counts import Counts
from uhatsmt.certifying.diagrams import TooLargeError
from uhatsmt.certifying.forms import relu_operand
from uhatsmt.certifying.heads import Case, Head, Search
from uhatsmt.certifying.induction import by_induction, on, with_symbols
from uhatsmt.certifying.lemmas import (
    Axiom,
    Instance,
    Lemma,
    Use,
    bindings_of,
    everything_in,
    generic,
    needed_for,
    replace,
)
from uhatsmt.certifying.means import MeanOfTies, Ties
from uhatsmt.certifying.polarity import winners_in
from uhatsmt.certifying.ratios import is_inverse
from uhatsmt.certifying.sums import summand_of
from uhatsmt.certifying.tables import joint_tests, tabulated
from uhatsmt.checker.columns import IN_WORD, ZERO, Best, Call, Column, I, J, N, State, at, eligible, found, pick
from uhatsmt.checker.terms import (
    FALSE,
    TRUE,
    If,
    Product,
    Sort,
    Term,
    all_of,
    any_of,
    choice,
    equal,
    implies,
    indicator,
    parts,
    substitute,
    subterms,
)

WIDEST_WINDOW = 64
_MAX_CASES = 300
_LONG_SCORE = 20  # monomials


class _Image(NamedTuple):
    term: Term
    lemma: Lemma
    in_word: bool  # whether the lemma is only about positions of the word


class _Choices(NamedTuple):
    cases: list[Case]
    lemma: Lemma
    alone: Callable[[], Lemma | None]  # that no other position J scores as well as the winner, if that can be shown


def _sums_of_average(term: Term) -> list[State]:
    """The running sums in its dividend and in its divisor, if it is the quotient of a head that averages."""
    if not isinstance(term, Call) or term.function != "/" or is_inverse(term):
        return []
    sums = [[generic(atom) for atom, _ in parts(arg)[1] if isinstance(atom, State)] for arg in term.args]
    return [each[0] for each in sums] if all(sums) else []


def _is_guarded_quotient(term: Term) -> bool:
    """Whether it is a choice that takes a quotient where its divisor is positive."""
    if not isinstance(term, If) or not isinstance(quotient := term.args[1], Call) or quotient.function != "/":
        return False
    return term.args[0] is (quotient.args[1] > 0)


class Simplifier:
    has_conjectures = False

    def __init__(self, claim: Term, widest: int = WIDEST_WINDOW) -> None:
        """A window up to the width `widest` becomes its positions, which a machine can hold in registers."""
        self.widest, terms = widest, everything_in([claim])
        self.first = 0 if any(isinstance(part, Best) and part.low is ZERO for part in terms) else 1
        self.last = N + 1 if N + 1 in terms else N
        self.forms = Counts(self.first, self.last)
        self._images: dict[Term, _Image] = {}
        self._heads: dict[Term, _Choices] = {}
        self._peaks: dict[Term, tuple[Term, Instance] | None] = {}
        self._restated: dict[Term, Use] = {}
        self._is_confirmed = cache(is_confirmed)
        self.searches = self.forms.searches
        summed = set[Term]()
        for part in terms:
            if isinstance(part, Column):
                self._column(generic(part))
            elif isinstance(part, State) and generic(part) not in summed:
                summed.add(generic(part))
                self._sum(generic(part))

    def simplified(self, term: Term) -> tuple[Term, list[Instance]]:
        """An equal term, and the instances that show it."""
        self.forms.hints = []
        image = self.forms.without_ratios(self.forms.normal(self._image(term)))
        return image, with_symbols(equal(image, term), self._complete([term]))

    def knowledge(self, function: Term) -> Instance:
        """The axiom of a function in a simplified term. For a search, J is the rival position."""
        if mean := self.forms.means.get(function):
            if function not in self._restated:
                laws = [self.forms.with_parts(mean, mean.extremes), *self.forms.differences(mean)]
                self._restated[function] = Use(Lemma("laws of a mean", all_of(law.fact for law in laws), laws))
            return self._restated[function]
        axiom = Axiom(function, J) if isinstance(function, Best) else Axiom(function)
        if not isinstance(function, Best | State) or function in self.searches:
            return axiom
        if function not in self._restated:
            image, instances = self.simplified(axiom.fact)
            guard = self.inside([I] if I in axiom.fact.free else [])
            if isinstance(function, State):  # an average compares each score with the winner's
                guard &= (self.last >= J) & self.inside(
                    part for part in subterms([axiom.fact]) if isinstance(part, Best)
                )
            self._restated[function] = Use(Lemma("axiom", implies(guard, image), [axiom, *instances]))
        return self._restated[function]

    def signs(self, function: Column) -> Lemma:
        """All that is linear about a column with ratios, which simplifying has made."""
        self.forms.hints = []
        body = substitute(function.body, function.arguments)
        claim = all_of(equal(function * sign > 0, self.forms.normal(body * sign > 0)) for sign in (1, -1))
        self.forms.recall_guards()
        instances = with_symbols(claim, [Axiom(N), Axiom(function), *self.forms.hints])
        return Lemma("sign", implies(self.inside(function.args), claim), instances)

    def guessed_number(self, image: Term) -> Term:
        """A simpler term that equals the image of a column in the word, as the hints show. See conjectures.py."""
        return image

    def guessed_total(self, total: Term) -> Term:
        """The same for a total, from J = 0 on."""
        return total

    def inside(self, positions: Iterable[Term]) -> Term:
        return all_of((position >= self.first) & (position <= self.last) for position in positions)

    def _image(self, term: Term) -> Term:
        forms, done = self.forms, dict[Term, Term]()
        for part in subterms([term]):
            args = [done[arg] for arg in part.args]
            if isinstance(part, Column):
                image, names = self._images[generic(part)].term, part.parameters
                if names == (I,) and args != [I]:
                    done[part] = forms.moved(image, args[0])
                else:
                    done[part] = substitute(image, dict(zip(names, args, strict=True)))
            elif isinstance(part, State) and generic(part) in self._images and args[-1] is not ZERO:
                image = self._images[generic(part)].term
                done[part] = substitute(image, dict(zip(part.parameters, args, strict=True)))
                if args == [I, N]:
                    done[part] = forms.within(done[part])
            elif self._is_only_live(part):
                done[part] = args[2]
            elif _is_guarded_quotient(part):
                quotient = forms.average(*(forms.normal(done[arg]) for arg in part.args[1].args))
                done[part] = choice(args[0], quotient, args[2])
            elif isinstance(part, Call) and part.function == "round":
                done[part] = forms.rounded(forms.normal(args[0]))
            elif is_inverse(part):
                done[part] = forms.reciprocal(args[1])
            elif self._is_average(part):
                done[part] = forms.average(*map(forms.normal, args))
            else:
                done[part] = forms.rebuilt(part, args)
            if isinstance(part, Product) and all(map(forms.diagrams.is_finite, args)):
                forms.hints += products.by_values(done[part], forms.diagrams)
        return done[term]

    def _is_average(self, term: Term) -> bool:
        """Whether it is the quotient of a head that averages, and its sums have images."""
        sums = _sums_of_average(term)
        return bool(sums) and all(state in self._images for state in sums)

    def _is_only_live(self, term: Term) -> bool:
        """Whether it is a number that differs at the end marker, which nothing in the claim looks at."""
        return self.last is N and isinstance(term, If) and term.sort is not Sort.BOOL and term.args[0] in (I > N, J > N)

    def _uses(self, terms: list[Term]) -> Iterator[Use]:
        for part in subterms(terms):
            if isinstance(part, Column | State) and generic(part) in self._images:
                yield self._images[generic(part)].lemma.at(bindings_of(part))

    def _complete(self, source: list[Term], positions: Iterable[Term] = (J,)) -> list[Instance]:
        """The lemmas about the source's columns and the hints, those about J at each of the positions."""
        self.forms.recall_guards()
        local = list(dict.fromkeys([*self._uses(source), *self.forms.hints]))
        instances = [each.at({J: position}) for position in positions for each in local if J in each.fact.free]
        instances += [each for each in local if J not in each.fact.free]
        return [Axiom(N), *instances]

    def _needs_the_word(self, terms: list[Term]) -> bool:
        images = [self._images.get(generic(part)) for part in terms if isinstance(part, Column | State)]
        return any(image is not None and image.in_word for image in images) or any(map(self._is_only_live, terms))

    def _sum(self, state: State) -> None:
        """A head that averages sums over the positions that score as well as its winner."""
        if (summand := summand_of(state)) is None:
            return
        forms, premise, facts = self.forms, TRUE, list[Instance]([Axiom(state)])
        if winners := [part for part in subterms([summand]) if isinstance(part, Best)]:
            winner, *others = winners
            if others or generic(winner) is not winner or on(winner.score, winner) not in subterms([summand]):
                return
            top, premise = pick(winner, winner.score, ZERO), found(winner)
            self._column(premise)
            if not self._has_few_scores(winner) and (peak := self._peak(winner)) is not None:
                top, about_top = peak
            else:
                self._column(top)
                about_top = Axiom(top)
            summand = replace(summand, {on(winner.score, winner): top})
            facts.append(about_top)
        forms.hints = []
        image = tabulated(forms, forms.normal(self._image(summand)))
        if winners and not self._has_few_scores(winners[0]) and joint_tests(forms, image):
            return
        with suppress(TooLargeError):
            if (total := forms.summed(forms.tidy(image) if forms.diagrams.is_finite(image) else image)) is not None:
                facts += self._complete([summand])
                premise &= self.inside(state.parameters[:-1])
                lemma = by_induction("sum", implies(self.last >= J, equal(state, total)), facts, premise)
                with forms.apart(Axiom(N), Use(lemma)) as uses:
                    if (closed := self.guessed_total(total)) is not total:
                        lemma = Lemma("sum", implies(premise & (J >= 0) & (self.last >= J), equal(state, closed)), uses)
                self._images[state] = _Image(closed, lemma, in_word=True)

    def _peak(self, winner: Best) -> tuple[Term, Instance] | None:
        """The best score, if it is always that of an end of the range, or of the asker."""
        if winner in self._peaks:
            return self._peaks[winner]
        forms, score = self.forms, winner.score
        self._peaks[winner] = None
        for place in (winner.low, winner.high, I):
            with forms.apart(), suppress(TooLargeError):
                beats = score > on(score, place)
                is_eligible = place is not I or forms.within(forms.normal(eligible(winner, I))) is TRUE
                if is_eligible and forms.diagrams.of(tabulated(forms, forms.normal(self._image(beats)))) is FALSE:
                    claim = implies(self.inside([I]) & found(winner), equal(on(score, winner), on(score, place)))
                    uses = [Axiom(found(winner)), Axiom(winner, place), *self._complete([beats], [winner])]
                    self._peaks[winner] = on(score, place), Use(Lemma("best score", claim, with_symbols(claim, uses)))
                    break
        return self._peaks[winner]

    def _has_few_scores(self, winner: Best) -> bool:
        """Or else one that all askers share."""
        return not winner.args or self.forms.diagrams.is_finite(self._image(winner.score))

    def _column(self, function: Term) -> None:
        if not isinstance(function, Column) or function in self._images:
            return
        body, forms = function.body, self.forms
        terms = subterms([body])
        in_word = self._needs_the_word(terms) and not (isinstance(body, If) and body.args[0] is IN_WORD)
        winners = [part for part in terms if isinstance(part, Best)]
        uses: list[Instance] = [Axiom(function)]
        if len(winners) == 1 and function.args in ((), (I,)):
            winner, in_word = winners[0], True
            choices = self._choices(winner)
            forms.hints = []
            image, source = self._pick(function, winner, choices.cases)
            image = self.guessed_number(image)
            uses += [Use(choices.lemma), *self._complete(source, [winner])]
        else:
            if isinstance(body, If) and _sums_of_average(body.args[1]):
                body, about_ties = self._averaging(body)
                uses, in_word = uses + about_ties, True
            forms.hints, forms.needs_the_word = [], False
            if in_word and (operand := relu_operand(body)) is not None:
                image = forms.relu(forms.normal(self.guessed_number(forms.normal(self._image(operand)))))
            else:
                image = forms.normal(self._image(body))
            # A column without I is judged as a part of the larger test that it goes into.
            image = forms.tidy(forms.without_ratios(image) if image.free else image)
            in_word |= forms.needs_the_word and not (isinstance(body, If) and body.args[0] is IN_WORD)
            if in_word and relu_operand(body) is None:
                image = self.guessed_number(image)
            uses += self._complete([body])
        claim = implies(self.inside(function.args) if in_word else TRUE, equal(function, image))
        lemma = Lemma("equal columns", claim, with_symbols(image, uses))
        if self._may_leave_the_word(terms) and not all(map(self._is_confirmed, needed_for([lemma]))):
            image, lemma, in_word = function, Lemma("equal columns", TRUE, []), False
        self._images[function] = _Image(image, lemma, in_word)

    def _may_leave_the_word(self, terms: list[Term]) -> bool:
        """Whether a sum may be read where its lemmas say nothing. An image is then only a guess."""
        if self.first == 0:  # a sum from the start marker on is read one position before it
            return bool(self.forms.summands) or any(isinstance(part, State) for part in terms)
        usual = (ZERO, I - 1, I, J - 1, J, N, self.last)
        return any(isinstance(part, State) and part.args[-1] not in usual for part in terms)

    def _averaging(self, body: If) -> tuple[Term, list[Instance]]:
        """What a head that averages gives, as a pick if its winner never ties; and what is known of its ties."""
        exists, quotient, fallback = body.args
        assert isinstance(exists, Column)
        (winner,), (total, count) = winners_in(exists), _sums_of_average(quotient)
        premise, low, high = self.inside(winner.args) & exists, winner.low, winner.high
        in_range, axioms = (low - 1 <= J) & (high >= J), [Axiom(exists), Axiom(total), Axiom(count)]
        counted, added = (state - on(state, low - 1) for state in (count, total))
        if self._is_average(quotient) or (alone := self._choices(winner).alone()) is None:
            claim = implies(in_range, counted >= indicator(winner <= J))
            about_ties: list[Instance] = [Axiom(exists), by_induction("ties", claim, axioms, premise).at({J: high})]
            if self._is_average(quotient) or (mean := self._mean_of_ties(winner, total, count)) is None:
                return body, about_ties
            return choice(exists, mean, fallback), [*about_ties, Axiom(mean)]
        value = (total.step - total.system.names[0]).args[1]
        claim = equal(counted, indicator(winner <= J)) & equal(added, choice(winner <= J, on(value, winner), ZERO))
        lemma = by_induction("ties", implies(in_range, claim), [*axioms, Use(alone)], premise)
        self._column(picked := pick(winner, value, fallback))
        uses: list[Instance] = [lemma.at({J: high}), Axiom(quotient), products.multiple(quotient.args[1] - 1, quotient)]
        return picked, [*uses, Axiom(exists), Axiom(picked)]

    def _mean_of_ties(self, winner: Best, total: State, count: State) -> Term | None:
        """A column of its own for an average whose sums have no image, so that it gets the laws of a mean."""
        summand, forms = summand_of(total), self.forms
        if not winner.args or not isinstance(summand, If) or summand.args[2] is not ZERO:
            return None
        self._column(top := pick(winner, winner.score, ZERO))
        source = [summand.args[1], replace(summand.args[0], {on(winner.score, winner): top}), found(winner)]
        if summand_of(count) is not indicator(summand.args[0]) or Best in map(type, subterms(source)):
            return None
        forms.hints = []
        value, gate, exists = (forms.normal(self._image(term)) for term in source)
        ties = Ties(winner.low, winner.high, exists, gate, count)
        mean = MeanOfTies(forms, ties, total, value, [Axiom(top), *self._complete(source)])
        forms.means[mean.column] = mean
        self._images[mean.column] = _Image(mean.column, Lemma("equal columns", TRUE, []), in_word=False)
        return mean.column

    def _pick(self, function: Column, winner: Best, cases: list[Case]) -> tuple[Term, list[Term]]:
        """Its image, and the terms with the columns that this rests on."""
        forms, body = self.forms, function.body
        if function is found(winner):
            return forms.tidy(any_of(case.condition for case in cases)), []
        value, fallback = replace(body, {found(winner): TRUE, winner: J}), replace(body, {found(winner): FALSE})
        picked, result = forms.normal(self._image(value)), forms.normal(self._image(fallback))
        if picked.free == {J}:
            with forms.apart() as hints:
                picked = at(self.guessed_number(on(picked, I)), J)
            forms.hints += [hint.at({I: J}) for hint in hints]
        picked = forms.tidy(picked)
        if cases and forms.tidy(any_of(case.condition for case in cases)) is TRUE:
            cases = [*cases[:-1], cases[-1]._replace(condition=TRUE)]
        for condition, position, known in reversed(cases):
            try:
                there = forms.picked(picked, position, known)
            except TooLargeError:
                there = forms.picked(forms.named(picked), position, TRUE)
            result = choice(condition, there, result)
        return forms.tidy(forms.within(result)), [value, fallback]

    def _choices(self, winner: Best) -> _Choices:
        if winner not in self._heads:
            try:
                self._heads[winner] = self._taken_apart(winner, whole=False)
            except TooLargeError:
                self._heads[winner] = self._taken_apart(winner, whole=True)
        return self._heads[winner]

    def _named_score(self, score: Term, image: Term, head: Head) -> Lemma | None:
        """A dense score is long. Relating it to its name once keeps it out of the head's lemma."""
        if len(head.searches) != 1 or len(image.args) < _LONG_SCORE or head.searches[0].among is not TRUE:
            return None
        name = head.searches[0].score
        if not isinstance(name, Column) or name.args != (I, J) or not (shared := set(name.body.args) & set(image.args)):
            return None
        scale = dict(parts(image)[1])[monomial := shared.pop()] / dict(parts(name.body)[1])[monomial]
        if J in (rest := image - name.body * scale).free:
            return None
        claim = implies(self.inside([I, J]), equal(score, name * scale + rest))
        return Lemma("score", claim, [Axiom(name), *self._uses([score])])

    def _taken_apart(self, winner: Best, whole: bool) -> _Choices:
        forms = self.forms
        low, high, among, score = winner.low, winner.high, winner.among, winner.score
        forms.hints = []
        simple = [forms.normal(self._image(term)) for term in (among, score)]
        search = Search(low, high, forms.tidy(simple[0]), simple[1], winner.leftmost)
        head = Head(winner, forms, self.widest)
        cases = head.whole(search) if whole else head.cases(search)
        if len(cases) > _MAX_CASES:
            raise TooLargeError
        self.searches.update(map(generic, head.searches))
        positions = list(dict.fromkeys([*(case.position for case in cases), *head.searches]))
        hints, exists, inside = [*forms.hints, *head.hints], found(winner), self.inside(winner.args)
        shortcut = self._named_score(score, simple[1], head)

        def against(rivals: list[Term], claim: Term) -> list[Instance]:
            """What compares the winner with these positions."""
            forms.hints = [*hints, *(hint for laws in head.pair_hints for rival in rivals for hint in laws(rival))]
            if shortcut is not None:
                forms.hints = [*head.hints, Use(shortcut)]
            instances: list[Instance] = [Axiom(exists), *(Axiom(winner, rival) for rival in rivals)]
            instances += [Axiom(search, winner) for search in head.searches]
            source, ends = [among, score if shortcut is None else ZERO], [low, high] * head.is_guess
            return with_symbols(claim, instances + self._complete(source, [winner, *rivals, *ends]))

        outcomes = [implies(holds, equal(winner, place) & on(known, winner)) for holds, place, known in cases]
        ends = [equal(exists, any_of(case.condition for case in cases)), implies(exists, self.inside([winner]))]
        claim = implies(inside, all_of([*outcomes, *ends]))
        if head.pair_hints and not head.searches and among is TRUE:
            # The laws of products for all the cases at once would be slow to check.
            instances = [Axiom(N), Axiom(exists), Axiom(winner, low), *(h for h in hints if J not in h.fact.free)]
            for case, outcome in zip(cases, outcomes, strict=True):
                step = implies(inside, outcome)
                instances.append(Use(Lemma("pointer", step, against([case.position], step))))
            lemma = Lemma("head", claim, with_symbols(claim, instances))
        else:
            lemma = Lemma("head", claim, against(positions, claim))
        if head.is_guess and not is_confirmed(lemma):
            raise TooLargeError

        @cache
        def alone() -> Lemma | None:
            ties = eligible(winner, J) & equal(winner.score, on(winner.score, winner))
            claim = implies(inside & exists & ties, equal(winner, J))
            guess = Lemma("no tie", claim, [Use(lemma), *against([J], claim)])
            return guess if head.pair_hints and is_confirmed(guess) else None

        return _Choices(cases, lemma, alone)
