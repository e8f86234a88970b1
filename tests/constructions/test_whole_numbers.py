"""Counts, sums, products and equalities of whole numbers, against a direct reading of the model's text."""

import operator
import random
from fractions import Fraction
from itertools import product

import pytest

import uhatsmt
from support.model_texts import MASKS, expression, outputs, read
from uhatsmt.formats.matrices.reader import read_matrices
from uhatsmt.formats.matrices.writer import write_matrices
from uhatsmt.formats.model_text.writer import write_model_text

FINITE = ["a", "b", "t"]
ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def whole(rng, names, index):
    """The text of a sum of whole numbers at one position, and its value given a way to read a name."""
    terms = [(rng.choice([1, 1, 1, -1, 2, Fraction(1, 2)]), rng.choice(names))]
    if rng.random() < 0.4:
        terms.append((rng.choice([1, -1]), rng.choice([*names, "a", "t"])))
    constant = rng.choice([0, 0, 1, -1, 2])
    text = " + ".join(f"({weight})*{name}[{index}]" for weight, name in terms)
    return f"({text} + {constant})", lambda at: constant + sum(weight * at(name, index) for weight, name in terms)


def condition(rng, names):
    parts = []
    for _ in range(rng.choice([0, 1, 1, 1, 2])):
        (key, there), (query, here) = whole(rng, names, "j"), whole(rng, names, "i")
        parts.append((f"{key} == {query}", lambda at, there=there, here=here: there(at) == here(at)))
    if not parts or rng.random() < 0.5:
        parts.append(expression(rng, FINITE, rng.randint(0, 2), "ij"))
    rng.shuffle(parts)
    return " & ".join(text for text, _ in parts), lambda at: all(holds(at) > 0 for _, holds in parts)


def reading(columns, i, j):
    return lambda name, index: columns[name][i if index == "i" else j]


def allowed(columns, i, mask, passes):
    return [j for j in range(len(columns["a"])) if MASKS[mask](j, i) and passes(reading(columns, i, j))]


def summing(rng, names, name):
    mask, (test, passes) = rng.choice(list(MASKS)), condition(rng, names)
    if rng.random() < 0.7:
        line, summed = f"{name} = count j {mask} where {test}", lambda at: 1
    else:
        text, summed = rng.choice(
            [
                ("t[j] - 1", lambda at: at("t", "j") - 1),
                ("a[i]*b[j] + b[j]", lambda at: (at("a", "i") + 1) * at("b", "j")),
            ]
        )
        line = f"{name} = sum j {mask} of {text} where {test}"

    def value(columns, i):
        return sum(summed(reading(columns, i, j)) for j in allowed(columns, i, mask, passes) if columns["letter"][j])

    return line, value


def searching(rng, names, name):
    mask, (test, passes), source = rng.choice(list(MASKS)), condition(rng, names), rng.choice(names)
    tie = rng.choice(["leftmost", "rightmost", *["average"] * (name == "w")])
    (goal, score), (default, fallback) = expression(rng, FINITE, rng.randint(0, 1), "ij"), whole(rng, names, "i")
    default = rng.choice([default, "self", "zero"])

    def value(columns, i):
        scores = {j: score(reading(columns, i, j)) for j in allowed(columns, i, mask, passes)}
        if not scores:
            return {"self": columns[source][i], "zero": 0}.get(default, fallback(reading(columns, i, i)))
        best = [columns[source][j] for j in scores if scores[j] == max(scores.values())]
        return {"leftmost": best[0], "rightmost": best[-1], "average": Fraction(sum(best)) / len(best)}[tie]

    return f"attend {tie} j {mask} where {test} maximizing {goal} else {default}; {name} = {source}[j]", value


def reaching(rng, names, name):
    end, source, order = rng.choice(["first", "last"]), rng.choice(names), rng.choice(list(ORDERS))
    mask = rng.choice(["", "< i", "<= i"] if end == "first" else ["", "> i", ">= i"])
    (key, there), (query, here) = whole(rng, names, "j"), whole(rng, names, "i")
    test, passes = expression(rng, FINITE, 1, "j") if rng.random() < 0.5 else ("1", lambda at: 1)

    def value(columns, i):
        found = allowed(columns, i, mask, lambda at: ORDERS[order](there(at), here(at)) and passes(at) > 0)
        return columns[source][found[0 if end == "first" else -1]] if found else -1

    where = f"{key} {order} {query} & {test}"
    return f"attend {end} j {mask} where {where} else -1; {name} = {source}[j]", value


def multiplying(rng, names, name):
    """A product of two whole numbers outgrows the length, so only the last value may be one."""
    first, left = whole(rng, names, "i")
    second, right = whole(rng, names, "i") if name == "w" else expression(rng, FINITE, 0)
    line = f"{name} = relu({first})*{second}"
    return line, lambda columns, i: max(left(reading(columns, i, i)), 0) * right(reading(columns, i, i))


@pytest.mark.parametrize("seed", [*range(120), 171])  # the last has a key that is always 0
def test_random_models_mean_what_they_say(seed):
    rng = random.Random(seed)
    marker = rng.choice(["start_marker on", "end_marker on", "end_marker off"])
    lines = ["alphabet a, b, c", marker, "position t = i % 3", "position p = i", "position back = n - i"]
    names, rules = ["p", "back"], {}
    for name in "uvw":
        line, rules[name] = rng.choice([summing, searching, reaching] * 2 + [multiplying])(rng, names, name)
        try:
            read("; ".join([*lines, line, f"output {name}"]))
        except uhatsmt.InputError as error:
            assert "no faster than the length" in str(error) or "needs a condition" in str(error)
            line, rules[name] = f"{name} = p", lambda columns, i: columns["p"][i]
        lines.append(line)
        names = [*names, name, name]
    model = read("; ".join([*lines, "output u, v, w"]))
    if seed % 4 == 0:
        model = read(write_model_text(read_matrices(write_matrices(model), "m.json")))
    first = int(marker != "start_marker on")
    for word in ["a", "b", "aaa", "bbbb", *(rng.choices("abc", k=rng.randint(1, 9)) for _ in range(5))]:
        row = [None] * (1 - first) + list(word) + [None] * (marker == "end_marker on")
        places = range(first, first + len(row))
        columns = {name: [int(symbol == name) for symbol in row] for name in "ab"}
        columns |= {"t": [i % 3 for i in places], "p": list(places), "back": [len(word) - i for i in places]}
        columns["letter"] = [symbol is not None for symbol in row]
        for name, rule in rules.items():
            columns[name] = [rule(columns, i) for i in range(len(row))]
        assert outputs(model, word) == [columns[name][1 - first :][: len(word)] for name in "uvw"], (lines, word)


def test_the_new_words_are_still_names():
    model = read("inputs count, sum, of, first; last = count + sum; y = of - first; accept last > y")
    assert uhatsmt.run(model, [[1, 1, 1, 0]])
    model = read("alphabet of, count, where; sum = sum j of of[j] + 2*count[j] where !where[j]; output sum")
    assert outputs(model, ["of", "count", "where"]) == [[3, 3, 3]]


def test_a_sum_leaves_j_as_it_was():
    model = read("alphabet a, b; attend j > i; k = count j where a[j]; y = a[j]; output k, y")
    assert outputs(model, "aab") == [[2, 2, 2], [1, 0, 0]]


def test_a_condition_that_forgets_j_gets_a_hint():
    assert "line 2: the condition reads only i" in read("alphabet a, b; output k = count j where a").hints[0]


def test_whole_numbers_that_come_from_real_inputs():
    model = read(
        "inputs x; position p = i; end_marker off; up = argmax(0, x); k = count j <= i where up[j]; "
        "attend first j where k[j] >= p[i] else 0; y = p[j]; output y"
    )
    assert [y for (y,) in uhatsmt.run(model, [[-1], ["1/2"], [0], [7]])] == [2, 4, 0, 0]


def test_a_sum_of_irrational_numbers():
    model = read("alphabet a, b; y = sum j of sqrt(8)*a[j] + 2*sqrt(2)*b[j]; accept y > 5")
    assert [uhatsmt.run(model, word) for word in ("a", "b", "ab")] == [False, False, True]


def test_the_builder_makes_the_same_model():
    net = uhatsmt.Builder(alphabet=["a", "b"], position={"p": "i"})
    a, b, p = net["a"], net["b"], net["p"]
    k, depth = net.count(a.j == a.i), net.sum(a.j - b.j, mask="j<=i")
    same = net.attend(mask="j<i", tie="rightmost", where=depth.j == depth.i - 1, empty=0).pick(p)
    deep = net.attend(tie="first", where=depth.j >= k.i - 1, empty=0).pick(p)
    model = net.output({"k": k, "same": same, "deep": deep, "best": net.argmax(k, same, deep)})
    text = read(
        "alphabet a, b; position p = i; k = count j where a[j] == a[i]; depth = sum j <= i of a[j] - b[j]; "
        "attend rightmost j < i where depth[j] == depth[i] - 1 else 0; same = p[j]; "
        "attend first j where depth[j] >= k[i] - 1 else 0; deep = p[j]; best = argmax(k, same, deep); "
        "output k, same, deep, best"
    )
    assert outputs(model, "aaba") == [[3, 3, 1, 3], [0, 1, 0, 3], [2, 2, 1, 2], [0, 0, 0, 0]]
    for word in product("ab", repeat=4):
        assert outputs(model, word) == outputs(text, word)


@pytest.mark.slow
@pytest.mark.certifies
@pytest.mark.parametrize(
    ("lines", "formula"),
    [
        ("k = count j where a[j] == a[i]", "G((a -> k = count(a)) & (b -> k = count(b)))"),
        ("end_marker off; k = count j < i where a[j]", "G(k = count_past(a) - a)"),
        ("start_marker on; k = sum j <= i of a[j] - b[j]", "G(k = count_past(a) - count_past(b))"),
        ("position p = i; attend j where p[j] == p[i] - 1 else 7; k = a[j]", "k = 7 & G(Y true -> k = a[-1])"),
    ],
)
def test_the_provers_see_through_the_layers(lines, formula):
    verdict = uhatsmt.satisfies(read(f"alphabet a, b; {lines}; output k"), formula, certify=True)
    assert isinstance(verdict, uhatsmt.Holds)


def test_ties_varies_only_the_rules_that_were_written():
    text = "alphabet a, b; position p = i; k = count j <= i where a[j]; attend {} j where k[j] == k[i]; predict b[j]"
    assert isinstance(uhatsmt.ties(read(text.format("first")), 3), uhatsmt.Holds)
    assert isinstance(uhatsmt.ties(read(text.format("leftmost")), 3), uhatsmt.Refuted)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("attend j maximizing p[j] == p[i]", "line 4: whole numbers at i and at j can be compared only after where"),
        ("attend j where p[j] == p[i] | a[j]", "y = count j where"),
        ("attend j where !(p[j] == p[i])", "only with &"),
        ("attend j where 2*(p[j] == p[i])", "only with &"),
        ("attend j where p[j] != p[i]", "cannot be compared with !="),
        (
            "k = count j; r = k*k; attend j where r[j] == p[i]",
            "the side at j must be whole",
        ),
        ("k = count j; r = k + 100*a; attend j where r[j] == p[i]", "1 times the length plus 100, in steps of 1"),
        ("k = count j; r = k + p/100; y = r*r", "101 times the length plus 0, in steps of 1/100"),
        ("attend average j; m = p[j]; attend j where p[j] == m[i]", "or both sides are whole"),
        ("attend j where p[j] >= p[i]", "attend first j"),
        ("attend first j > i where p[j] >= p[i]", "the mask j>i does not fit"),
        ("attend first j where p[j] >= p[i] & a[j] == a[i]", "only be conditions on j alone"),
        ("attend first j where a[j] maximizing b[j]", "takes no score"),
        ("attend j maximizing min(p[j] - p[i], 0)", "attend first j where k[j] >= q[i]"),
        ("attend j where a[j] else 0; y = q[j]", "grow no faster than the length"),
        ("y = count j where p[j] < p[i]", "only with =="),
        ("y = sum j of p[j]", "line 4: what is summed must be known to take finitely many values"),
        ("y = sum j of a", "does not depend on j"),
        ("y = sum j where a[j]", "y = sum j [<= i] of VALUE"),
        ("y = count(a)", "y = count j [<= i]"),
        ("attend count j", "y = count j [<= i]"),
    ],
)
def test_what_layers_cannot_compute_is_refused(lines, message):
    with pytest.raises(uhatsmt.InputError) as error:
        read(f"alphabet a, b; position p = i; position q = i^2; {lines}")
    assert message in str(error.value)
