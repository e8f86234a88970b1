"""The three ways to keep a table's conditions, against the naive evaluators."""

from dataclasses import replace
from itertools import product

from support import answers, counting
from support.shrinking import Random
from support.string_cases import finite_case
from uhatsmt.decide.findings import Counted
from uhatsmt.decide.letters import letters_of
from uhatsmt.decide.settings import Settings
from uhatsmt.decide.task import Task
from uhatsmt.decide.values import deciding
from uhatsmt.evidence.question import Relation
from uhatsmt.evidence.verdicts import Witness
from uhatsmt.queries.compare import pose


def _logic(rng):
    case = finite_case(rng)
    return case.text, case.question, lambda word: case.refutes(list(map(list, word)))


def _counts(rng):
    """Under an assumption, within which the diagrams then work."""
    symbols = rng.choice([["a", "b"], ["a", "b", "c"]])
    (a, first, in_a), (b, second, in_b), (c, assumed, meets) = (
        rng.choice(counting.MAKERS)(rng, symbols) for _ in "abc"
    )
    assumes = rng.random() < 0.5

    def refutes(word):
        string = [symbols[int(code)] for (code,) in word]
        return in_a(string) != in_b(string) and (not assumes or meets(string))

    return (
        f"{a} equals {b} if {assumes and c}",
        pose(Relation.EQUIV, [first, second], assumed if assumes else None),
        refutes,
    )


def _outputs(rng):
    question, refutes = rng.choice([answers.comparison, answers.specification])(rng, strings=True)
    return str(question.sides), question, lambda word: refutes([question.signature.names[int(k)] for (k,) in word])


def any_case(rng):
    """A description, a question over finitely many letters, and whether a word is a counterexample."""
    return rng.choice([_logic, _counts, _outputs])(rng)


def tables_agree_with_naive(seed):
    """Returns whether some words were counterexamples and some were not."""
    text, question, refutes = any_case(rng := Random(seed))
    letters = letters_of(question.signature)
    length = rng.randint(1, 5 if len(letters) == 2 else 3)
    expected = sum(map(refutes, product(letters, repeat=length)))
    task = Task(question, [length], Settings())
    for count in (deciding.count_by_diagrams, deciding.count_by_listing):
        tasks = [replace(task, prefix=(code,)) for code in range(len(letters))] if seed % 4 == 0 else [task]
        found = sum(finding.count for each in tasks for finding in count(each) if isinstance(finding, Counted))
        assert found == expected, f"{count.__name__} gives {found} at length {length}, not {expected}: {text}"
    for decide in (deciding.decide_by_solving, deciding.decide_by_diagrams, deciding.decide_by_listing):
        (finding,) = decide(task)
        assert isinstance(finding, Witness) == (expected > 0), f"{decide.args} at length {length}: {text}"
    return 0 < expected < len(letters) ** length
