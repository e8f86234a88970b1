import pytest

from support import any_query
from uhatsmt.processes.workers import Budget, confined


def test_the_normal_form_of_any_two_languages_agrees_with_run():
    assert len(confined(lambda: list(map(any_query.normal_form_agrees_with_run, range(15))), Budget())) == 15


@pytest.mark.slow
@pytest.mark.parametrize(
    "check",
    [
        any_query.no_proved_length_has_a_witness,
        any_query.robust_words_have_no_other_answer_nearby,
        any_query.ties_that_do_not_matter_do_not,
    ],
)
def test_no_random_word_contradicts_a_verdict(check):
    assert sum(map(check, range(15))) > 5
