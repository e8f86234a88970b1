"""Checks of the lemmas that are made by construction. Each takes a seed, and fails by an assertion."""

from support import counting
from support.any_query import NAMES, random_language
from support.machines import random_string_model
from support.shrinking import Random
from uhatsmt.certifying.confirming import follows
from uhatsmt.certifying.conjectures import Conjecturing
from uhatsmt.certifying.lemmas import Lemma, Use, needed_for
from uhatsmt.certifying.machines import Machine
from uhatsmt.certifying.theory import Theory
from uhatsmt.checker.terms import equal
from uhatsmt.decide.certification import statement_of
from uhatsmt.evidence.question import Relation
from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.queries.compare import pose

MASKS = ["", "<= i", "< i", ">= i", "> i"]
TIES = ["leftmost", "rightmost", "average"]


def model_with_means(rng):
    """Of numbers, perhaps over the odd positions only."""
    lines, names = ["inputs x, y", f"end_marker {rng.choice(['on', 'off'])}", "position odd = i % 2"], ["x", "y"]
    for k in range(rng.randint(1, 3)):
        score = rng.choice(["", "", "maximizing odd[j]"])
        lines += [f"attend average j {rng.choice(MASKS)} {score}"]
        lines += [f"{name}{k} = {rng.choice(names)}[j] + {rng.randint(0, 1)}" for name in "uv"]
        names += [f"u{k}", f"v{k}"]
    return read_model_text("\n".join([*lines, f"accept {names[-1]} - {rng.choice(names[:-1])} > 0"]), "means")


def model_with_a_pointer(rng):
    """To a count, or to a place between two positions."""
    lines = ["alphabet a, b", rng.choice(["start_marker on", "end_marker on", "end_marker off"])]
    lines += ["position p = i", "position square = i^2", "position sign = (-1)^i"]
    mask, inverse = rng.choice([("<= i", "1/i"), ("", "1/n"), ("", "1/(n + 1)")])
    lines += [f"position r = {inverse}", f"attend average j {mask}", "share = a[j]"]
    score = rng.choice([f"{rng.randint(2, 4)}*share[i]*p[j] - r[i]*square[j]", "2*sign[j] - r[j]"])
    lines += [f"attend {rng.choice(TIES)} j {rng.choice(MASKS)} maximizing {score}"]
    return read_model_text("\n".join([*lines, f"accept {rng.choice(['sign', 'a', 'share'])}[j] > 0"]), "pointer")


def chain_of_extremes(rng):
    lines, names = ["inputs x, y", f"end_marker {rng.choice(['on', 'off'])}"], ["x", "y"]
    for k in range(rng.randint(2, 5)):
        key, way = names[-1], rng.choice(["maximizing", "minimizing"])
        lines.append(f"attend j {rng.choice(MASKS)} {way} {key}[j] else {rng.choice(['zero', 'self'])}")
        lines.append(f"m{k} = " + rng.choice(["{}[j]", "min({}[j], x)", "max({}[j], y)", "2*{}[j] - 1"]).format(key))
        names.append(f"m{k}")
    return read_model_text("\n".join([*lines, f"accept {names[-1]} > {rng.choice(names[:-1])}"]), "chain")


MAKERS = [
    lambda rng: (random_language(rng), NAMES),
    lambda rng: (random_string_model(rng), None),
    *(lambda rng, maker=maker: (maker(rng, ["a", "b", "c"])[1], None) for maker in counting.MAKERS),
    lambda rng: (model_with_means(rng), None),
    lambda rng: (model_with_a_pointer(rng), None),
    lambda rng: (chain_of_extremes(rng), None),
]


def lemmas_follow_from_their_instances(seed):
    """Those of a simplification, and all that the provers may be told of its goal. Returns their roles."""
    language, inputs = MAKERS[seed % len(MAKERS)](Random(seed))
    claim = statement_of(pose(Relation.EMPTY, [language], inputs=inputs), "all").claims()["the statement"]
    goal, instances = (simplifier := Conjecturing(claim)).simplified(claim)
    theory, machines = Theory(simplifier, goal), [Machine(simplifier, goal, reading) for reading in (1, -1)]
    known = [*theory.facts.values(), *(Use(order.lemma) for order in theory.orders)]
    known += [fact for machine in machines for fact in (*machine.facts, *machine.ground, *machine.totals)]
    simplifier.forms.hints = []
    simplifier.forms.restated(goal)
    told = [fact.lemma for fact in (*known, *simplifier.forms.hints) if isinstance(fact, Use)]
    lemmas = needed_for([*told, Lemma("theorem", equal(goal, claim), instances)])
    for lemma in lemmas:
        assert follows(lemma), (seed, lemma.role)
    return {lemma.role for lemma in lemmas}
