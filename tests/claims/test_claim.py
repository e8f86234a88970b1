import pytest

from support.claims import HOLDS, write_claims
from uhatsmt.claims.claim import load_claims
from uhatsmt.errors import InputError


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"lenghts": 3}, "unknown key 'lenghts'; did you mean lengths?"),
        ({"expect": "unknown"}, "expect must be one of"),
        ({"expect": ""}, "expect is missing"),
        ({"lengths": True}, "lengths must be"),
        ({"query": "empty 'x > 0"}, "query: no closing quotation"),
        ({"query": "empty x -n 3"}, "lengths is given twice"),
        ({"query": "check ."}, "cannot run check"),
        ({"query": "empty x --scheduler=somewhere"}, "cannot name a scheduler"),
        ({"query": ["empty", ["x"]]}, "query: expected a command"),
        ({"prepare": [""]}, "prepare: it must begin with a command"),
        ({"witness": [1]}, 'needs expect = "refuted"'),
        ({"timeout": "soon"}, "timeout must be"),
        ({"timeout": 0}, "above 0"),
    ],
)
def test_a_slip_names_the_file_the_claim_and_the_cause(tmp_path, change, cause):
    path = write_claims(tmp_path / "a.toml", HOLDS, HOLDS | change)
    with pytest.raises(InputError) as caught:
        load_claims(path)
    assert str(caught.value).startswith(f"{path}: claim 2 (c2): ")
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "found no claims"),
        ("[claim]\nname = 'a'", r"begins with a line \[\[claim"),
        ("[[claims]]\nname = 'a'", "did you mean claim"),
        ("[[claim]]\nname = ", "not valid TOML"),
        ("claim = " + "[" * 5000, "nested too deeply"),
        ("claim = " + "9" * 5000, "too many digits"),
        ("[[claim]]\nname='a'\nquery='empty x'\nexpect='holds'\n" * 2, "an earlier claim has this name"),
    ],
    ids=range(7),
)
def test_bad_files(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_claims(tmp_path / "a.toml")


def test_keys_become_options_and_nothing_is_expanded(tmp_path):
    claim = {"query": "uhatsmt empty -- '$HOME *'", "lengths": 3, "assume": "x > 0", "timeout": 1.5, "expect": "Holds"}
    path = write_claims(tmp_path / "a.toml", claim)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    (found,) = load_claims(tmp_path)
    assert found.query == ("empty", "-n", "3", "--assume", "x > 0", "--timeout", "1.5", "--", "$HOME *")


def test_folders_give_only_claim_files_and_each_once(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.x]\nquery = 'select 1'\nexpect = '1'")
    (tmp_path / ".hidden").mkdir()
    write_claims(tmp_path / ".hidden" / "a.toml", HOLDS)
    with pytest.raises(InputError, match="found no claims"):
        load_claims(tmp_path)
    (tmp_path / "deep").mkdir()
    path = write_claims(tmp_path / "deep" / "a.toml", HOLDS)
    assert len(load_claims([tmp_path, path])) == 1
    path.write_text(path.read_text().replace("[[claim]]", "[[cliam]]"))
    with pytest.raises(InputError, match="unknown key 'cliam'"):
        load_claims(tmp_path)


def test_selection(tmp_path):
    path = write_claims(tmp_path / "a.toml", *(HOLDS | {"name": name} for name in ("lemma-1", "lemma-13", "remark")))
    assert [claim.name for claim in load_claims(path, "LEMMA")] == ["lemma-1", "lemma-13"]
    assert [claim.name for claim in load_claims(path, ["lemma-?", "mark"])] == ["lemma-1", "remark"]
    with pytest.raises(InputError, match="did you mean remark"):
        load_claims(path, ["lemma", "remrak"])
