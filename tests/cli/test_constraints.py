import pytest

from support.paths import ENCODINGS

DOUBLE, REMARK = f"{ENCODINGS}/double.uhat", f"{ENCODINGS}/remark4.uhat"


def test_a_written_constraint_is_a_language(cli, tmp_path):
    path = tmp_path / "double.smt2"
    data = cli("constraints", DOUBLE, "-n", 3, "-o", path, "--json").json
    assert (data["length"], data["degree"], data["inequalities"], data["output"]) == (3, 1, 3, str(path))
    assert [cli("run", path, word).status for word in ("[1, 3, 7]", "[1, 3, 6]", "[1, 3]")] == [0, 1, 2]
    assert cli("equiv", path, DOUBLE, "--json").json["lengths"] == [3]
    assert cli("equiv", path, f"{ENCODINGS}/double.ltl").status == 1
    assert cli("equiv", path, DOUBLE, "-n", 4).status == 2


def test_a_long_constraint_in_a_query(cli, tmp_path):
    cli("constraints", DOUBLE, "-n", 12, "-o", path := tmp_path / "double.smt2")
    assert cli("equiv", path, DOUBLE).status == 0


def test_a_cell_lies_in_its_language(cli, tmp_path):
    path = tmp_path / "cell.smt2"
    data = cli("cell", DOUBLE, "[1, 3, 7]", "-o", path, "--json").json
    assert data["accepted"]
    assert data["attention"][0] == [[4], [4], [4], []]
    assert cli("subset", path, DOUBLE).status == 0


def test_a_cell_drops_what_is_implied(cli):
    data = cli("cell", "G(x > 0) & G(X true -> x[1] > x)", "[1, 2, 3]", "--json").json
    assert data["inequalities"] == ["x[0] > 0", "x[1] > x[0]", "x[2] > x[1]"]


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(("name", "options"), [("r.smt2", []), ("r.json", ["--weights"]), ("r.uhat", ["--weights"])])
def test_a_rational_copy_is_right_up_to_its_size_only(cli, tmp_path, name, options):
    path = tmp_path / name
    assert cli("rationalize", REMARK, "-n", 1, "-m", 10, "-o", path, "--json", *options).json["verdict"] == "holds"
    assert "sqrt" not in path.read_text()
    assert [cli("equiv", path, REMARK, "-n", 1, *bound).status for bound in (["-m", 10], [])] == [0, 1]


@pytest.mark.slow
def test_no_file_is_written_without_a_result(cli, tmp_path):
    path = tmp_path / "r.json"
    outcome = cli("rationalize", REMARK, "-n", 1, "--weights", "-o", path, "--json")
    assert (outcome.status, outcome.json["verdict"], path.exists()) == (1, "refuted", False)
    outcome = cli("constraints", DOUBLE, "-n", 5000, "--timeout", 0.1, "-o", tmp_path / "c.smt2", "--json")
    assert (outcome.status, outcome.json["verdict"], list(tmp_path.iterdir())) == (3, "unknown", [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["constraints", DOUBLE], "one length"),
        (["constraints", DOUBLE, "-n", "all"], "one length"),
        (["constraints", DOUBLE, "-n", 2, "-o", "c.json"], "must end in .smt2"),
        (["constraints", "x > 0", "-n", 2, "--pieces"], "only a transformer"),
        (["rationalize", REMARK, "-n", 1], "-m M"),
        (["rationalize", REMARK, "-n", 1, "-m", 1], "no rational has size 1"),
        (["rationalize", REMARK, "-n", 1, "--weights", "-o", "r.smt2"], "must end in .json"),
    ],
)
def test_bad_usage(cli, arguments, message):
    outcome = cli(*arguments)
    assert outcome.status == 2
    assert message in outcome.err
