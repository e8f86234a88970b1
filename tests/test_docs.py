"""Runs the examples of the README and of each page under docs/, in a scratch folder.

A block with `title="NAME"` is saved as that file. In a console block, each `$` line must print the lines below it,
where `...` stands for anything. The Python blocks of a page share their names.
"""

import doctest
import re
import shlex
import shutil

import pytest

import uhatsmt
from support.paths import ROOT
from uhatsmt.__main__ import cli as group
from uhatsmt.decide.strategies import STRATEGIES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@pytest.mark.slow_after(1)
@pytest.mark.certifies
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, cli, capsys, tmp_path, monkeypatch):
    for folder in ("encodings", "problems"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    names = {}
    for language, title, text in BLOCK.findall(page.read_text()):
        if title:
            (tmp_path / title).parent.mkdir(exist_ok=True)
            (tmp_path / title).write_text(text)
        elif language == "python":
            exec(compile(text, page.name, "exec"), names)
            capsys.readouterr()
        elif language == "console":
            for command, expected in COMMAND.findall(text):
                program, *arguments = shlex.split(command.replace("\\\n", " "), comments=True)
                assert program == "uhatsmt"
                outcome = cli(*arguments)
                printed, flags = outcome.out + outcome.err, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
                assert doctest.OutputChecker().check_output(expected, printed, flags), f"{command}\n{printed}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "", BLOCK.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("commands.md", [*uhatsmt.__all__, *group.list_commands(None)]),
        ("threshold.md", uhatsmt.threshold.__all__),
        ("strategies.md", [row.name for row in STRATEGIES]),
    ],
    ids=["commands", "threshold", "strategies"],
)
def test_every_public_name_is_in_a_table(page, names):
    rows = "\n".join(line for line in (ROOT / "docs" / page).read_text().splitlines() if line.startswith("|"))
    assert [name for name in names if f"`{name}`" not in rows] == []
