"""Runs the examples of the README and of each page under docs/, in a scratch folder.

A block with `title="NAME"` is saved as that file. In a console block, each `$` line must print the lines below it,
where `...` stands for anything. The Python blocks of a page share their names.
"""

import doctest
import re
import shlex
import shutil

import pytest

from support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", re.sub(r"(?<!`)`[^`\n]+`", "", page.read_text())))
    assert [target for target in targets if not (page.parent / target).exists()] == []
