"""Faults to plant in what simplifies a question for the machine with counters."""

from uhatsmt.certifying import signs
from uhatsmt.certifying.heads import Case, Head
from uhatsmt.checker.terms import TRUE, number


def above_for_at_least(patch):
    """A mean of numbers that are never below a bound is taken to be above it."""
    patch.setattr(signs, "indicator", lambda test: number(1))
    patch.setattr(signs, "is_quickly_confirmed", lambda lemma: True)


def a_pointer_leaves_the_word(patch):
    patch.setattr(Head, "_clamped", lambda head, target, low, high: [Case(TRUE, target)])
