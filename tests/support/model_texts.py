"""Random `.uhat` expressions with their direct meaning, and the outputs of a model that was read."""

import operator
from fractions import Fraction

from uhatsmt.formats.model_text.reader import read_model_text
from uhatsmt.languages.language import signature_of
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Graph, Program
from uhatsmt.programs.unroll import columns as evaluated

BINARY = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "<": operator.lt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&": lambda a, b: a > 0 and b > 0,
    "|": lambda a, b: a > 0 or b > 0,
    "xor": lambda a, b: (a > 0) != (b > 0),
    "->": lambda a, b: a <= 0 or b > 0,
    "min": min,
    "max": max,
}
UNARY = {"(!{})": lambda a: a <= 0, "abs({})": abs, "relu({})": lambda a: max(a, 0), "(-{}^2)": lambda a: -a * a}
MASKS = {"": lambda j, i: True, "< i": operator.lt, "<= i": operator.le, "> i": operator.gt, ">= i": operator.ge}


def read(text):
    return read_model_text(text.replace("; ", "\n"), "m.uhat")


def expression(rng, names, depth, indices=("i",)):
    """Its text, and its value given a way to read a name at i or at j."""
    if depth == 0 or rng.random() < 0.15:
        if rng.random() < 0.15:
            number = rng.choice(["0", "1", "2", "0.5"])
            return number, lambda at: Fraction(number)
        name, index = rng.choice(names), rng.choice(indices)
        return f"{name}[{index}]", lambda at: at(name, index)
    text, left = expression(rng, names, depth - 1, indices)
    if rng.random() < 0.25:
        form = rng.choice(list(UNARY))
        return form.format(text), lambda at: Fraction(UNARY[form](left(at)))
    (other, right), sign = expression(rng, names, depth - 1, indices), rng.choice(list(BINARY))
    text = f"{sign}({text}, {other})" if sign in ("min", "max") else f"({text} {sign} {other})"
    return text, lambda at: Fraction(BINARY[sign](left(at), right(at)))


def outputs(model, word):
    graph, signature = Graph(), signature_of([model])
    *_, last = model.states(graph, signature)
    wanted = dict.fromkeys(last.vector, range(len(word)))
    found = evaluated(Program(graph, 0, model.end_marker), Exact(), signature.spell(word).columns, len(word), wanted)
    return [list(found[id]) for id in last.vector]
