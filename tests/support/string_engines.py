"""Checks of the engine for strings, in this process. Each takes a seed, and fails by an assertion."""

from support.random_brasp import strings
from support.shrinking import Random
from support.string_cases import SYMBOLS, finite_case, random_language
from uhatsmt.decide.strings.clauses import Clauses, initial_state, sat_solver, state_after
from uhatsmt.decide.strings.events import Clear, Merged, Safe, Trace
from uhatsmt.decide.strings.explicit import search_states
from uhatsmt.decide.strings.ic3 import find_invariant
from uhatsmt.decide.strings.layers.determinising import determinise
from uhatsmt.decide.strings.lazy_dfa import LazyDfa
from uhatsmt.decide.strings.minimising import minimal
from uhatsmt.decide.strings.query import query_for
from uhatsmt.decide.strings.reachability import reach_states
from uhatsmt.decide.strings.signal_merging import merge_signals
from uhatsmt.decide.strings.unrolling import unroll
from uhatsmt.evidence.question import Relation
from uhatsmt.languages.language import Signature
from uhatsmt.queries.compare import pose

SEARCHED = 8


def machine_accepts(query, words):
    """For words of one length, whether some guesses take the machine to a bad step, with no stop before it."""
    machine, translation = query.machine, query.translation
    if (steps := len(words[0]) - query.on_words.extra) < 1:
        return [False] * len(words)
    with sat_solver() as solver:
        clauses = Clauses(solver.add_clause)
        frames = [clauses.step(machine, initial_state(machine))]
        while len(frames) < steps:
            clauses.require([(-machine.stop,)], frames[-1])
            frames.append(clauses.step(machine, state_after(machine, frames[-1])))
        answers = []
        for word in words:
            letters = [*word, *[word[0]] * translation.has_marker][:: -1 if translation.backwards else 1]
            assumed = [frames[-1][machine.bad]]
            for values, letter in zip(frames, letters, strict=False):
                assumed += [values[v if letter[0] >= cut else -v] for cut, v in machine.ladder.items()]
                assumed += [values[v if letter[k] else -v] for v, k in machine.propositions.items()]
            answers.append(solver.solve(assumed))
        return answers


def circuit_agrees_with_oracle(seed):
    """Returns whether some words were counterexamples and some were not."""
    case, seen = finite_case(rng := Random(seed)), set()
    queries = [query_for(case.question, backwards=backwards) for backwards in (False, True)]
    for length in (1, 2, 3, 4, 7):
        words = case.words(length) if length < 3 else [rng.choices(case.letters, k=length) for _ in range(10)]
        seen.update(expected := list(map(case.refutes, words)))
        for query in queries:
            assert machine_accepts(query, words) == expected, f"{case.text}, backwards: {query.translation.backwards}"
    return len(seen) > 1


def _outcome(engine, machine, start, case, query):
    """The fewest steps of a trace that it found, the steps that it cleared, and whether it proved safety."""
    shortest, cleared, safe = None, 0, False
    for event in engine(machine, start):
        match event:
            case Trace(inputs):
                assert case.refutes(list(map(list, query.on_words.word(inputs)))), f"{engine.__name__}: {case.text}"
                shortest = len(inputs)
            case Clear(steps):
                if (cleared := steps) > SEARCHED + start and engine is unroll:
                    break
            case Safe(proof):
                safe = True
                proof.checked()
                assert start > 1 or proof.as_induction().checked()
            case Merged(smaller, proof):
                proof.checked().as_induction().checked()
                shortest, cleared, safe = _outcome(find_invariant, smaller, start, case, query)
                break
    return shortest, cleared, safe


def engines_agree(seed):
    """With each other and with the oracle. Returns the length of the shortest counterexample, or 0 for none."""
    case = finite_case(rng := Random(seed))
    query, start = query_for(case.question, backwards=rng.choice([None, False, True])), rng.choice([1, 1, 1, 4])
    if len(query.machine.registers) > 40:  # some engine would take long
        return None
    engines = [reach_states, unroll, *[search_states] * query.machine.is_enumerable]
    engines += [find_invariant, merge_signals] * (start == 1)
    outcomes = {engine: _outcome(engine, query.machine, start, case, query) for engine in engines}
    truth = outcomes[reach_states][0]
    for engine, (shortest, cleared, safe) in outcomes.items():
        message = f"{engine.__name__} gives {outcomes[engine]}, not {truth}: {case.text}"
        assert (safe or engine is unroll) if truth is None else (not safe and cleared < truth), message
        assert shortest is None or (truth is not None and shortest >= truth), message
        if engine is search_states or (engine is unroll and truth and truth <= SEARCHED):
            assert shortest == truth, message
    length = 0 if truth is None else truth + query.on_words.extra
    for shorter in range(start + query.on_words.extra if start > 1 else 1, min(length or 4, 4)):
        assert not any(map(case.refutes, case.words(shorter))), case.text
    return length


def automaton_agrees_with_oracle(seed):
    """Returns its number of states. It is built in three ways, and equal languages must give equal automata."""
    text, language, accepts = random_language(rng := Random(seed))
    signature = Signature.over(SYMBOLS)
    if len(query_for(pose(Relation.EMPTY, [language])).machine.registers) > 30:  # the lazy ways would take long
        return None
    *_, forwards = (lazy := LazyDfa(language, signature)).completed()
    *_, reverse = LazyDfa(language, signature, backwards=True).completed()
    *_, backwards = minimal(reverse).reversal()
    acceptor = minimal(forwards)
    assert acceptor == minimal(backwards) == minimal(determinise(language.program(signature), len(SYMBOLS))), text
    for string in [*strings(SYMBOLS, 2), *(rng.choices(SYMBOLS, k=rng.randint(3, 9)) for _ in range(15))]:
        state = lazy_state = 0
        for symbol in map(SYMBOLS.index, string):
            state, lazy_state = acceptor.moves[state][symbol], lazy.row(lazy_state)[symbol]
        assert acceptor.accepting[state] == lazy.accepts(lazy_state) == accepts(string), f"{text} on {string}"
    return len(acceptor.roots)
