"""Checks of the all-lengths engines against exact evaluation. Each takes a seed, and fails by an assertion."""

from itertools import product

from support.differential import random_pair
from support.random_formulas import random_formula
from support.random_models import as_transformer, random_document
from support.shrinking import Random
from uhatsmt.decide.asking import ask
from uhatsmt.decide.settings import Settings
from uhatsmt.errors import UndecidedError
from uhatsmt.evidence.question import Relation
from uhatsmt.evidence.verdicts import Holds, Refuted
from uhatsmt.formats.sfa import read_automaton
from uhatsmt.languages.language import Signature, accepts
from uhatsmt.queries.compare import pose
from uhatsmt.queries.regular import minimal_dfa
from uhatsmt.solvers import cvc5_solver
from uhatsmt.solvers.protocol import separate_queries

PERIODIC = [
    "i % 2 == 0",
    "n % 3 == 1",
    "(n - i) % 4 < 2",
    "(2*i + n + 1) % 5 > 1",
    "i/2 % 1.5 > 0",
    "i > 3",
    "n = 4",
    "i % 8 > n % 6",
    "(i % 18)^2 % 5 == 1",
]


def random_automaton(rng, guards):
    edges = [f"q{rng.randint(0, 2) if k > 2 else k} -> q{rng.randint(0, 2)}: {rng.choice(guards)}" for k in range(7)]
    return read_automaton("\n".join(["start q0", f"accept q{rng.randint(0, 2)}", *edges]), "random automaton")


def periodic_formula(rng, names):
    first, second = rng.sample(PERIODIC, 2)
    return f"{rng.choice('FG')}(({first}) {rng.choice(['->', '<->', 'U'])} ({rng.choice(names)} S ({second})))"


def random_string_model(rng):
    """Dense layers with any mask and tie, and no more than a periodic position."""
    while len((document := random_document(rng))["layers"]) not in (1, 2):
        pass
    for layer in document["layers"]:
        for head in (layer, *layer.get("heads", ())):
            if head.get("tie") == "average":
                head["tie"] = "rightmost"
    document["position"] = [rule if rule == "i <= n" else rng.choice(PERIODIC[:-2]) for rule in document["position"]]
    return as_transformer(document | {"alphabet": {"a": [1, 0], "b": [0, 1], "c": [-1, "1/2"]}})


def dfa_agrees_with_evaluation(seed):
    """Returns the number of states, or 0 if the language was outside what is decided."""
    rng = Random(seed)
    makers = [
        lambda: random_string_model(rng),
        lambda: random_string_model(rng),
        lambda: random_formula(rng, ["a", "b"], 3),
        lambda: periodic_formula(rng, "ab"),
        lambda: random_automaton(rng, ["a", "!b", "c | X a", "i % 2 == 0"]),
    ]
    (language,) = pose(Relation.EMPTY, [makers[seed % len(makers)]()]).languages
    try:
        dfa = minimal_dfa(language, alphabet="abc", timeout=120)
    except UndecidedError as error:
        if "too large" in str(error) or "timed out" in str(error):  # two moduli of n can make it huge
            raise
        assert seed % len(makers) == 2 and "need not be regular" in str(error), error
        return 0
    signature = Signature.over("abc")
    programs = [each.program(signature) for each in (language, read_automaton(dfa.to_sfa(), "exported"))]
    strings = [string for length in (1, 2, 3) for string in product("abc", repeat=length)]
    for string in strings + [rng.choices("abc", k=rng.randint(4, 14)) for _ in range(25)]:
        state = 0
        for symbol in string:
            state = dfa.transitions[state][dfa.names.index(symbol)]
        assert all(accepts(p, signature.spell(string)) == (state in dfa.accepting) for p in programs), string
    return dfa.states


def cvc5_answers(script):
    """What cvc5 says to each check of a script."""
    return [cvc5_solver.solve_script(query).status for query in separate_queries(script)]


def by_invariant(question, work=20):
    return ask(question, "all", Settings(timeout=120, strategy="Horn clauses"), work)


def verdict_agrees_with_bounded(seed):
    """Returns the kind of verdict."""
    question = random_pair(Random(seed))
    found = type(verdict := by_invariant(question, work=1))
    assert not verdict.dropped, verdict
    if found is Holds:
        assert not isinstance(ask(question, range(1, 5), Settings(encoding="plain"), work=2), Refuted)
    return found
