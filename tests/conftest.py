import json
from dataclasses import dataclass

import pytest

from uhatsmt.cli.main import execute


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Runs a command line in this process."""

    def run(*arguments):
        status = execute([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run
