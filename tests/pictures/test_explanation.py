import json
from html.parser import HTMLParser

import pytest
from gmpy2 import mpq

from support.paths import ENCODINGS
from uhatsmt import Holds, Refuted, Unknown, Witness, Word, empty
from uhatsmt.pictures.explanation import explain

MARKUP = '<script>alert("x")</script>'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


def test_a_refuted_query_shows_both_sides(cli, tmp_path):
    sides = ENCODINGS / "double.uhat", ENCODINGS / "double.ltl"
    result = cli("equiv", *sides, "--trace", "--report", tmp_path / "page.html")
    assert any("rejected by" in line and "accepted by" in line for line in result.out.splitlines())
    page = Page((tmp_path / "page.html").read_text())
    assert page.tags.count("section") == page.tags.count("polyline") == 2
    assert sum(name == "class" and value.startswith("arrow") for name, value in page.attributes) == 6
    assert "x[1] > 2*x" in page.text
    assert not {"src", "href"} & {name for name, _ in page.attributes}


@pytest.mark.slow
def test_names_stay_text(cli, tmp_path):
    document = {"format": "uhat/1", "dimension": 1, "inputs": [MARKUP], "layers": [], "accept": [0, 1]}
    (model := tmp_path / "<b>.json").write_text(json.dumps(document))
    (strings := tmp_path / "s.json").write_text(json.dumps(document | {"alphabet": {"<b>": [1]}}))
    assert cli("run", model, "[1]", "--report", tmp_path / "page.html").status == 0
    pages = [(tmp_path / "page.html").read_text(), empty(model)._repr_html_(), Unknown(MARKUP)._repr_html_()]
    pages += [explain([model, f"'{MARKUP}' > 0"], [1])._repr_html_()]
    for page in map(Page, pages):
        assert MARKUP in page.text
        assert not {"script", "b"} & set(page.tags)
    for page in map(Page, [explain(strings, ["<b>"])._repr_html_(), empty(strings)._repr_html_()]):
        assert "<b>" in page.text and "b" not in page.tags


def test_extreme_numbers_are_drawn():
    page = Page(explain("G(x > 0)", ["10^400", "sqrt(2)", "-1/10^400"])._repr_html_())
    assert page.tags.count("circle") == 3


def test_a_verdict_in_a_notebook():
    assert "holds for lengths 1..3" in Page(Holds((1, 2, 3))._repr_html_()).text
    page = Page(Refuted(Witness(Word.of(("<script>",), [[mpq(1, 2)]]), (True,)))._repr_html_())
    assert "table" in page.tags and "script" not in page.tags and "<script>0.5" in page.text


def test_run_gives_its_trace_as_json(cli):
    result = cli("run", ENCODINGS / "double.uhat", "[1, 2]", "--trace", "--json")
    (trace,) = result.json["trace"]
    assert result.status == 1
    assert trace["layers"][1]["attention"][0] == {"picked": [2], "tied": [2, 3], "scores": {"2": "0", "3": "0"}}


@pytest.mark.slow_after(1)
@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["empty", "x > 0", "-n", "2001"], 1, "2000 letters"),
        (["empty", "1/(i-2) < 0 & x > 0", "-n", "2"], 1, "division by zero"),
        (["robust", "x > 0", str([1] * 2001), "--radius", "1/2"], 0, "2000 letters"),
        (["run", "x > 0", str([1] * 2001)], 0, "2000 letters"),
    ],
    ids=["long witness", "undefined rule", "robust", "run"],
)
def test_a_failure_to_explain_keeps_the_verdict(cli, tmp_path, arguments, status, cause):
    result = cli(*arguments, "--trace", "--report", tmp_path / "page.html", "--json")
    assert (result.status, list(tmp_path.iterdir())) == (status, [])
    assert cause in result.json["unexplained"]


def test_a_report_needs_its_folder_whatever_the_verdict(cli, tmp_path):
    result = cli("empty", "false", "--report", tmp_path / "missing" / "page.html")
    assert result.status == 2 and "no folder" in result.err
