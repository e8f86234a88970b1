from itertools import islice

from uhatsmt.evidence.question import Relation
from uhatsmt.evidence.trial_words import trial_words
from uhatsmt.queries.compare import pose


def words_for(formula, lengths, count, **options):
    question = pose(Relation.EMPTY, [formula], **options)
    found = islice(trial_words(question.signature, question.programs, lengths, seconds=100), count)
    return [question.signature.presented(word) for word in found]


def test_the_shortest_strings_come_first_and_some_leave_the_window():
    strings = ["".join(word.symbols) for word in words_for("a[20] > 0", range(1, 1000), 90, alphabet=["a", "b"])]
    assert strings[:4] == ["a", "b", "aa", "ab"]
    assert len({string for string in strings if len(string) <= 4}) == 30
    assert max(map(len, strings)) > 21


def test_only_the_given_lengths_are_used_and_the_words_end():
    words = words_for("a", [2, 3], 1000, alphabet=["a", "b"])
    assert {len(word) for word in words} == {2, 3} and len(words) < 20


def test_numbers_meet_the_thresholds_of_the_formula():
    assert any(3 * x == 17 for word in words_for("G(3*x > 17)", range(1, 9), 300) for x in word.columns[0])


def test_a_few_words_are_tried_however_short_the_time():
    question = pose(Relation.EMPTY, ["x > 0"])
    assert len(list(trial_words(question.signature, question.programs, range(1, 9), seconds=0))) == 3
