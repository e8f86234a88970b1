"""Each translation that a proof may rest on, against exact evaluation of the language itself on all short words."""

from contextlib import suppress
from functools import reduce

from support.counting import strings
from support.differential import value_of
from support.random_idioms import idiom, idiom_formula
from support.shrinking import Random
from support.string_engines import machine_accepts
from uhatsmt import InputError, UndecidedError, compile_formula, run
from uhatsmt.certifying.valuation import Valuation
from uhatsmt.decide.counters.deciding import count_by_states
from uhatsmt.decide.counters.goal import goal_of
from uhatsmt.decide.encoding.formulas import encode
from uhatsmt.decide.findings import Counted
from uhatsmt.decide.lemmas.columns import acceptance
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.strings.layers.determinising import determinise
from uhatsmt.decide.strings.query import query_for
from uhatsmt.decide.task import Task
from uhatsmt.evidence.question import Relation
from uhatsmt.languages.language import accepts
from uhatsmt.queries.compare import pose
from uhatsmt.rewriting.encoder import Encoder
from uhatsmt.rewriting.normal_form import normal_form

LONGEST = 4


def idioms_keep_their_language(seed, make=idiom):
    """Returns the names of the translations that applied."""
    rng, applied = Random(seed), set()
    text, language = make(rng)
    question, short = pose(Relation.EMPTY, [language]), strings("ab", LONGEST)
    words = list(map(question.signature.spell, short))
    expected = [accepts(question.programs[0], word) for word in words]
    normal = normal_form(question)
    for word, answer in zip(words, expected, strict=True):
        assert accepts(normal.program, word) == answer, f"the normal form of {text} is wrong on {word}"
    applied.add("the normal form")
    with suppress(UndecidedError):
        goal = goal_of(normal, question.signature, rng.choice([1, -1]))
        for string, answer in zip(short, expected, strict=True):
            value = Valuation(question.signature, question.signature.spell(string[:: goal.reading]))
            assert value(goal.term) == answer, f"the simplified goal of {text} is wrong on {string}"
        applied.add("the simplified goal")
    with suppress(UndecidedError):
        reports = count_by_states(Task(question, range(1, LONGEST + 1), Settings(), normal_form(question, LONGEST)))
        for report in (report for report in reports if isinstance(report, Counted)):
            accepted = sum(answer for word, answer in zip(words, expected, strict=True) if len(word) == report.length)
            assert report.count == accepted, f"the counters miscount {text} at length {report.length}"
        applied.add("the counters")
    with suppress(UndecidedError):
        query = query_for(question, rng.choice([None, LONGEST]), backwards=rng.random() < 0.5)
        for length in range(1, LONGEST + 1):
            chosen = [k for k, word in enumerate(short) if len(word) == length]
            answers = machine_accepts(query, [[["ab".index(symbol)] for symbol in short[k]] for k in chosen])
            assert answers == [expected[k] for k in chosen], f"the circuit of {text} is wrong at length {length}"
        applied.add("the circuit")
    return applied


def idioms_keep_their_answers(seed):
    """The same for the slower translations, on a few words. Returns the names of those that applied."""
    rng, applied = Random(seed), set()
    text, language = idiom(rng)
    question = pose(Relation.EMPTY, [language])
    normal, signature = normal_form(question), question.signature
    for length in (1, 2, rng.randint(3, 4)):
        word = signature.spell(rng.choices("ab", k=length))
        answer, fault = accepts(question.programs[0], word), f"of {text} is wrong on {word}"
        encoder = Encoder()
        letters = encoder.letters(length, 1)
        goal = encoder.with_lemmas(encode(question, encoder, letters, length, normal))
        assert value_of(encoder, goal, letters, word) == answer, f"the encoding {fault}"
        assert Valuation(signature, word)(acceptance(normal, signature)) == answer, f"the terms {fault}"
        applied |= {"the encoding", "the terms"}
    with suppress(UndecidedError):
        automaton = determinise(question.programs[0], 2)
        for string in strings("ab", LONGEST):
            state = reduce(lambda state, symbol: automaton.moves[state]["ab".index(symbol)], string, 0)
            assert automaton.accepting[state] == run(language, string), f"the automaton of {text} is wrong on {string}"
        applied.add("the automaton")
    return applied


def compiled_idioms_keep_their_language(seed):
    """Returns whether it could be compiled."""
    rng = Random(seed)
    text, language = idiom_formula(rng)
    try:
        model = compile_formula(language, masked=rng.random() < 0.5)
    except InputError:
        return False
    for word in (rng.choices("ab", k=rng.randint(1, 8)) for _ in range(10)):
        assert run(model, word) == run(language, word), f"{text}, compiled, is wrong on {word}"
    return True
