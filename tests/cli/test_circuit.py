import pytest

from support.paths import ENCODINGS


def test_a_circuit_is_written_and_reads_words(cli, tmp_path):
    path = tmp_path / "c.json"
    assert cli("circuit", ENCODINGS / "double.uhat", "-n", 2, "-m", 3, "-o", path, "--json").json["inputs"] == 14
    assert cli("threshold", "eval", path, "0 001 010  0 111 110").out == "1\n"
    assert cli("threshold", "eval", path, '["1/2", 1]', "-m", 3).out == "0\n"
    assert "8 is not a fraction" in cli("threshold", "eval", path, "[1, 8]", "-m", 3).err


@pytest.mark.parametrize(
    ("options", "message"),
    [(["-n", 2, "-m", 0], "at least one bit"), (["-m", 2], "one length"), (["-n", 9, "-m", 9999], "too large")],
)
def test_a_refusal_leaves_the_old_file(cli, tmp_path, options, message):
    (tmp_path / "c.json").write_text("old")
    outcome = cli("circuit", "F(x[1] > x)", *options, "-o", tmp_path / "c.json")
    assert (outcome.status, (tmp_path / "c.json").read_text()) == (2, "old")
    assert message in outcome.err
