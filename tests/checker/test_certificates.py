"""Certificates are written for what holds, and the checker rejects any that is damaged, wider, or about other files."""

import json
from copy import deepcopy
from pathlib import Path

import pytest

import uhatsmt
from uhatsmt.checker import certificate
from uhatsmt.checker.certificate import check
from uhatsmt.checker.terms import RejectedError
from uhatsmt.formats.loading import as_language

MODEL, FORMULA = "encodings/double_neighbours.uhat", "encodings/double.ltl"
RISING = "x > 0 & G(wnext(x) > 2*x)", "G(x > 0)"


def made(path, query, *languages, **options):
    assert query(*languages, certificate=path, **options).certified
    return json.loads(path.read_text())


@pytest.fixture(scope="module")
def proof(tmp_path_factory):
    return made(tmp_path_factory.mktemp("certificate") / "c.json", uhatsmt.subset, *RISING)


def rejection(document, languages=RISING):
    with pytest.raises(RejectedError) as caught:
        check(document if isinstance(document, str) else json.dumps(document), list(map(as_language, languages)))
    return str(caught.value)


@pytest.mark.slow
def test_from_the_files_to_the_verdict_and_back(cli, tmp_path):
    path = tmp_path / "proof.json"
    assert cli("equiv", MODEL, FORMULA, "--certificate", path, "--json").json["certified"] is True
    found = cli("recheck", path, "equiv", MODEL, FORMULA, "--json")
    assert (found.status, *map(found.json.get, ("verdict", "relation", "lengths"))) == (0, "holds", "equiv", "all")
    changed = tmp_path / "changed.uhat"
    changed.write_text(Path(MODEL).read_text().replace("2*x", "3*x"))
    for sides in ([changed, FORMULA], [MODEL, "G(wnext(x) >= 2*x)"]):
        refused = cli("recheck", path, "equiv", *sides)
        assert refused.status == 1 and refused.out.startswith("rejected: ")


def test_a_verdict_is_not_certified_unless_asked(cli):
    assert cli("subset", *RISING, "--json").json["certified"] is False


def test_the_statement_shows_its_lengths_and_assumption(tmp_path):
    path, sides = tmp_path / "c.json", ("x > 1", "X^3 true -> x > 2")
    assume = "big := x > 2  # a remark\nX^4 true -> big"
    document = made(path, uhatsmt.subset, *sides, [1, 2, 3, 5], assume=assume)
    found = uhatsmt.recheck(path, uhatsmt.subset, *sides, [1, 2, 3, 5], assume=assume)
    assert found.lengths == (1, 2, 3, 5)
    assert str(found).endswith("for lengths 1..3, 5, assuming big := x > 2; X^4 true -> big")
    for wider in ({"lengths": [[1, 5]]}, {"lengths": "all"}, {"assume": []}, {"relation": "equiv"}):
        assert "no lemma claims the statement" in rejection(
            document | {"statement": document["statement"] | wider}, sides
        )


def test_what_holds_of_strings_is_not_stated_of_numbers(tmp_path):
    document = made(tmp_path / "c.json", uhatsmt.empty, "F(a & b)", alphabet=["a", "b"])
    assert "on strings over a, b" in str(uhatsmt.recheck(tmp_path / "c.json", "empty", "F(a & b)", alphabet=["a", "b"]))
    del document["statement"]["alphabet"]
    assert "no lemma claims" in rejection(document, ["F(a & b)"])


def test_no_lemma_can_be_removed(proof):
    for k, lemma in enumerate(proof["lemmas"]):
        rest = proof["lemmas"][:k] + proof["lemmas"][k + 1 :]
        assert rejection(proof | {"lemmas": rest}).endswith(("not an earlier lemma", "is not whole")), lemma


@pytest.mark.parametrize("role", ["instantiation", "head", "equal columns", "theorem"])
def test_a_lemma_must_follow_from_what_it_lists(proof, role):
    lemmas = [
        each | {"lemmas": [], "axioms": []} if each["name"].startswith(role) else each for each in proof["lemmas"]
    ]
    assert "does not follow" in rejection(proof | {"lemmas": lemmas})


def test_a_lemma_cannot_use_itself(proof):
    theorem = proof["lemmas"][-1]
    circular = theorem | {"lemmas": [[theorem["name"], []]]}
    assert "not an earlier lemma" in rejection(proof | {"lemmas": [circular]})


def test_any_damaged_entry_is_refused_in_words(proof):
    def places(value, path=()):
        yield path
        items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        for key, inner in items:
            yield from places(inner, (*path, key))

    paths, refused = list(places(proof))[1:], 0
    for k, (*parents, key) in enumerate(paths[:20] + paths[20::9]):
        holder = damaged = deepcopy(proof)
        for parent in parents:
            holder = holder[parent]
        holder[key] = [None, "x)(assert false", -1, [[]], {}, 1.5, 10**30, True][k % 8]
        try:
            certificate.read(json.dumps(damaged), list(map(as_language, RISING)))
        except RejectedError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'{"format": "certificate/1", "statement": {', "cut off"),
        (b"\xff\xfe", "UTF-8"),
        (b"[" * 100_000, "nested"),
        (b'{"format": "uhat/1"}', "no certificate"),
        (b'{"format": "certificate/9", "statement": {}, "terms": [], "lemmas": []}', "this version reads"),
    ],
)
def test_other_files_are_refused(cli, tmp_path, content, cause):
    (tmp_path / "c.json").write_bytes(content)
    refused = cli("recheck", tmp_path / "c.json", "subset", *RISING)
    assert refused.status == 1 and cause in refused.out


def test_a_huge_file_is_refused_unread(cli, tmp_path):
    with (tmp_path / "c.json").open("wb") as file:
        file.truncate(certificate.MAX_CHARACTERS + 1)
    assert "larger than the limit" in cli("recheck", tmp_path / "c.json", "subset", *RISING).out


def test_it_must_show_that_positions_are_defined(tmp_path):
    sides = ["G(x > 1/(9 - i)) & x < 0"]
    document = made(tmp_path / "c.json", uhatsmt.empty, *sides, "1..3")
    first, second = (k for k, lemma in enumerate(document["lemmas"]) if lemma["name"].startswith("theorem"))
    reasons = [
        rejection(document | {"lemmas": document["lemmas"][:k] + document["lemmas"][k + 1 :]}, sides)
        for k in (first, second)
    ]
    assert sum("that the languages are defined" in reason for reason in reasons) == 1


def test_without_a_certificate_it_is_unknown_and_the_file_stays(cli, tmp_path):
    (path := tmp_path / "c.json").write_text(old := '{"format": "certificate/1"}')
    found = cli("empty", "x*x = 2", "-n", "1", "--certificate", path, "--json")
    assert (found.status, path.read_text()) == (3, old)
    assert "no certificate" in found.json["reason"] and "rationals" in found.json["reason"]


def test_a_refutation_needs_none(cli, tmp_path):
    assert cli("empty", "x > 0", "--certificate", tmp_path / "c.json").status == 1
    assert not (tmp_path / "c.json").exists()


@pytest.mark.slow
def test_check_requires_certificates_but_for_the_listed_claims(tmp_path):
    claims = {"plain": "empty 'x > x' -n 1", "rational": "empty 'x*x = 2' -n 1"}
    text = "".join(f'[[claim]]\nname = "{k}"\nquery = "{query}"\nexpect = "holds"\n' for k, query in claims.items())
    (tmp_path / "my.claims.toml").write_text(text)
    report = uhatsmt.check(tmp_path, certify=True, cache=False)
    assert [(each.result, each.message.endswith("certified")) for each in report.outcomes] == [
        ("passed", True),
        ("unknown", False),
    ]
    (tmp_path / "uncertified.toml").write_text('rational = "it fails over the reals"')
    assert uhatsmt.check(tmp_path, certify=True, cache=False).passed
