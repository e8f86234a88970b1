"""Random models and formulas over a and b, made of the idioms that have rules of their own.

Dense random layers seldom make a pointer or a mean of means. And a slip between "above" and "at least" shows only where
a value meets its threshold, so each model is compared with a value that it takes on some short word.
"""

from itertools import product

from support.models import model as text_model
from uhatsmt import formula, run

MASKS = ["", "", "<= i", "<= i", ">= i", "< i", "> i"]
UNIQUE = ["leftmost", "rightmost"]
SCALES = ["i", "i/n", "i/n", "i/n", "i/(n + 1)"]  # of the position t, by which a pointer aims
RULES = [
    "i % 2",
    "(-1)^i",
    "(-1)^(n - i)",
    "i == 1",
    "i == n",
    "n - i",
    "1/(i + 1)",
    "1/n",
    "2*i > n",
    "1/2^i",
    "2^(n - i)",
]
COUNTS = ["count", "count_past", "count_future"]


class Draft:
    """Each layer defines one more value, which the next is likely to use."""

    def __init__(self, rng):
        self.rng, self.scale, self.values, self.flags = rng, rng.choice(SCALES), ["a", "b"], ["a", "b"]
        self.read = rng.choice(["first", "last"])
        marker = rng.choice(["end_marker off"] * 4 + ["end_marker on"] * 2 + ["start_marker on"])
        rules = {"t": self.scale, "tt": f"({self.scale})^2", "size": "n", "p": rng.choice(RULES)}
        self.lines = ["alphabet a, b", marker, f"read {self.read}"]
        self.lines += [f"position {name} = {rule}" for name, rule in rules.items()]

    def value(self):
        return self.rng.choice([self.values[-1], self.values[-1], *self.values])

    def define(self, expression):
        self.values.append(name := f"v{len(self.values)}")
        self.lines.append(f"{name} = {expression}")
        return name

    def attend(self, tie, score="", picked=None, mask=None):
        rng = self.rng
        mask = rng.choice(MASKS) if mask is None else mask
        self.lines.append(f"attend {tie} j {mask} {score} else {rng.choice(['zero', 'zero', 'self'])}")
        return self.define(f"{picked or self.value()}[j]")

    def mean(self):
        score = self.rng.choice(["", "", "", f"maximizing {self.rng.choice(self.flags)}[j]"])
        self.attend("average", score)

    def mean_of_means(self):
        """The masks look away from the position that is read, so that the inner means differ from each other."""
        rng, mask = self.rng, "<= i" if self.read == "last" else ">= i"
        inner = self.attend("average", "", self.value(), rng.choice([mask, mask, None]))
        for _ in range(rng.randint(1, 2)):
            outer = self.attend("average", "", self.values[-1], rng.choice([mask, mask, None]))
            self.define(rng.choice([f"{outer} + {inner}"] * 3 + [outer, f"{outer} - {inner}", f"relu({outer} - 1/2)"]))
        if rng.random() < 0.7:
            self.attend("average", "", self.values[-1], rng.choice([mask, "", None]))

    def means_of_parts(self):
        value = self.value()
        first, second, third = (self.attend("average", "", value, mask) for mask in ("<= i", ">= i", ""))
        self.define(f"{first} + {self.rng.choice(['', '-'])}{second} - {third}")

    def extreme(self):
        value = self.value()
        self.attend(self.rng.choice(UNIQUE), f"{self.rng.choice(['maximizing', 'minimizing'])} {value}[j]", value)

    def largest_mean(self):
        mean = self.attend("average", "", self.rng.choice(self.flags), self.rng.choice(MASKS[2:]))
        self.attend("leftmost", f"maximizing {mean}[j]", mean)
        self.define(f"{self.values[-1]} - {self.attend('average', '', self.rng.choice(self.flags), '')}")

    def search(self):
        self.attend(self.rng.choice(UNIQUE), f"maximizing {self.rng.choice(self.flags)}[j]")

    def shifted(self):
        tie, mask = self.rng.choice([("leftmost", "> i"), ("rightmost", "< i")])
        self.flags.append(self.attend(tie, "", self.rng.choice(self.flags), mask))
        self.attend(tie, "", None, mask)

    def by_letters(self):
        own, other = (self.rng.choice(self.flags) for _ in range(2))
        score = f"maximizing {own}[i]*{other}[j] + {self.rng.choice(['b[i]*b[j]', 'a[j]', '-b[i]*a[j]'])}"
        self.attend(self.rng.choice([*UNIQUE, "average"]), score)

    def by_groups(self):
        """A count decides between two kinds of position, and where it is 0 the tie rule does."""
        rng, share = self.rng, self.attend("average", "", self.rng.choice(self.flags))
        score = f"maximizing ({share}[i] - {rng.choice(['0', '1/2', '1'])})*{rng.choice(self.flags)}[j]"
        before = self.attend("rightmost", "", "a", "< i")
        self.attend(rng.choice(UNIQUE), f"{score} + {before}[j]", rng.choice([*self.flags, before, "p"]))

    def pointer(self):
        """Its target may lie outside the word or between two positions, and its mask may be empty where it is read."""
        rng, end = self.rng, "size" if self.scale == "i" else "1"
        share = "a" if self.scale == "i" else self.attend("average", "", rng.choice(self.flags), "")
        before, beyond = f"-{share}", f"{end} + {share}"
        targets = [share, f"{end} - {share}", f"{end} - t", f"t + {share}", "t/2", f"{end}/2", before, beyond]
        outwards = (beyond, "> i") if self.read == "last" else (before, "< i")
        aim, mask = rng.choice([outwards, (rng.choice(targets), None), (rng.choice(targets), "")])
        target = self.define(aim)
        picked = rng.choice([*self.flags, *self.flags, "t", "p", share])
        self.attend(rng.choice([*UNIQUE, *UNIQUE, "average"]), f"maximizing 2*{target}[i]*t[j] - tt[j]", picked, mask)

    def mix(self):
        other = self.rng.choice([self.value(), self.value(), "p", "t", "1"])
        self.define(self.rng.choice(["{} + {}", "{} - {}", "min({}, {})", "max({}, {})"]).format(self.value(), other))

    def ramp(self):
        self.define(
            f"relu({self.rng.choice(['', '-', '2*'])}({self.value()} - {self.rng.choice(['0', '1/2', '1', 'p'])}))"
        )

    def constant(self):
        """Under an empty mask, even a constant may be read as 0."""
        self.attend(self.rng.choice([*UNIQUE, "average"]), "", self.define(self.rng.choice(["1", "-2", "size"])))


LAYERS = [Draft.mean, Draft.mean_of_means, Draft.mean_of_means, Draft.means_of_parts, Draft.extreme, Draft.largest_mean]
LAYERS += [Draft.search, Draft.shifted, Draft.by_letters, Draft.by_groups, Draft.pointer, Draft.pointer, Draft.pointer]
LAYERS += [Draft.mix, Draft.ramp, Draft.constant]


def idiom_model(rng, layers=LAYERS):
    """Its text, and the model."""
    draft = Draft(rng)
    for layer in rng.choices(layers, k=rng.choice([1, 1, 2, 2, 3])):
        layer(draft)
    body, last = "; ".join(draft.lines), draft.values[-1]
    predicting = text_model(f"{body}; predict {last}")
    words = [word for length in (1, 2, 3) for word in product("ab", repeat=length)]
    taken = sorted(run(predicting, word) for word in [("a",), ("b",), *rng.sample(words, 3)])
    # Any other test of the least or the greatest value would hold of every word, or of none.
    tests = [f"> {taken[0]}", f"< {taken[-1]}", f"{rng.choice(['>', '>=', '<', '<='])} {rng.choice(taken)}"]
    text = f"{body}; accept {last} {rng.choice(tests)}"
    return text, text_model(text)


def _term(rng, depth):
    low = rng.randint(-3, 1)
    count = f"{rng.choice(COUNTS)}({_test(rng, depth - 1)})"
    window = f"sum({rng.choice(['one', 'a', 'gap'])}[{low}..{low + rng.randint(0, 2)}])"
    position = rng.choice(
        ["i", "n", "n - i", "i % 2", "(-1)^i", "relu(2 - i)", "relu(a + i - n)", "2^(n - i)", "1/2^i"]
    )
    moved = f"{rng.choice(['one', 'gap', 'total'])}[{rng.choice([-2, -1, 1])}]"
    return rng.choice([count, count, count, f"relu(2*{count} - 3)", window, position, moved, str(rng.randint(0, 2))])


def _test(rng, depth):
    if depth <= 0:
        return rng.choice(["a", "a", "b", "true", "last", "Y a", "Y true", "Z b", "X b", "(a & Y b)", "Y Y a"])
    first, second = _test(rng, depth - 1), _test(rng, rng.randint(0, depth - 1))
    compared = f"({_term(rng, depth)} {rng.choice(['<', '<=', '=', '>=', '>'])} {_term(rng, depth)})"
    unary = f"{rng.choice(['!', 'X', 'wX', 'Y', 'F', 'G', 'O', 'H'])} {first}"
    by_letter = (
        f"{rng.choice('FGO')}({rng.choice('ab')} {rng.choice(['&', '|', 'xor'])} count(a) > {rng.randint(0, 2)})"
    )
    return rng.choice(
        [compared, compared, compared, unary, unary, f"({first} {rng.choice('&|US')} {second})", by_letter]
    )


def idiom_formula(rng):
    """It counts, and moves constants and totals over the ends of the word."""
    test = rng.choice(["{}", "F {}", "G {}", "F(last & {})", "count({}) = 1"]).format(_test(rng, rng.randint(1, 2)))
    text = f"one := 1\ngap := 2*a - 1\ntotal := count(b)\n{test}"
    return text, formula(text).over(("a", "b"))


def idiom(rng):
    return rng.choice([idiom_model, idiom_model, idiom_formula])(rng)
