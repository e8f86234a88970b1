import pytest

from support.damaged_files import SUFFIXES, damaged_file_is_read_or_refused


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_damaged_file_is_read_or_refused_by_name(suffix):
    assert {damaged_file_is_read_or_refused(suffix, seed) for seed in range(100)} == {True, False}
