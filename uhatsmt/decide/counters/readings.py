"""The two directions in which a machine can read a word."""

from collections.abc import Sequence
from functools import partial

from uhatsmt.decide import net
from uhatsmt.decide.counters.form import counter_form
from uhatsmt.decide.counters.machine import CounterMachine
from uhatsmt.decide.counters.oriented import Oriented
from uhatsmt.decide.counters.orienting import oriented
from uhatsmt.decide.task import Task
from uhatsmt.languages.word import Word
from uhatsmt.programs.exact import Exact
from uhatsmt.programs.graph import Program
from uhatsmt.programs.unroll import columns


def best_reading(task: Task, readings: Sequence[int] = (1, -1)) -> Oriented:
    """The direction that guesses less."""
    assert task.normal is not None
    symbols = len(task.question.signature.alphabet or ())

    def guesswork(form: Oriented) -> tuple[int, int]:
        machine = CounterMachine(form, symbols)
        guesses = [*machine.guessed, *machine.totals]
        return sum(1 if form.graph.is_truth(column) else 6 for column in guesses), form.reading < 0

    form = counter_form(task.normal)
    best = min((oriented(form, reading) for reading in readings), key=guesswork)
    net.compare(task, "the form with counters", partial(_answers, best, len(task.question.programs)))
    return best


def _answers(form: Oriented, programs: int, word: Word) -> list[bool | None]:
    """It keeps only whether the word is a counterexample."""
    last = {form.accepts: range(len(word))[form.last :][:1]}
    found = columns(Program(form.graph, form.accepts), Exact(), word.columns, len(word), last)
    return [*[None] * programs, found[form.accepts][0]]
