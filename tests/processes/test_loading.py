"""The limits cover loading. A named pipe that nobody writes to is a file that takes for ever to load."""

import json
import os
import signal
import subprocess
import sys

import click
import pytest

import uhatsmt
from support.processes import GROWING_TIMEOUTS, eventually, interruptible, linux_only, living
from uhatsmt.cli.common import Command
from uhatsmt.cli.main import cli

UHATSMT = [sys.executable, "-m", "uhatsmt"]


@pytest.fixture
def slow(tmp_path):
    os.mkfifo(path := tmp_path / "slow.json")
    return str(path)


def unknown_because(*arguments):
    done = subprocess.run([*UHATSMT, *map(str, arguments), "--json"], capture_output=True, timeout=60)
    assert done.returncode == 3
    return json.loads(done.stdout)["reason"]


def test_every_command_is_supervised():
    def leaves(command):
        if not isinstance(command, click.Group):
            return [command]
        return [leaf for name in command.list_commands(None) for leaf in leaves(command.get_command(None, name))]

    for command in leaves(cli):
        assert isinstance(command, Command)
        assert {"timeout", "memory"} <= {parameter.name for parameter in command.params}


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("command", [["empty"], ["ties"], ["dfa"], ["threshold", "info"]], ids=" ".join)
def test_a_command_keeps_its_deadline_while_loading(slow, command):
    assert unknown_because(*command, slow, "--timeout", 0.2) == "timed out after 0.2 s"


@linux_only
def test_a_command_keeps_its_memory_cap_while_loading(tmp_path):
    (large := tmp_path / "large.json").write_text("[" + "[]," * 5_000_000 + "[]]")
    assert "memory cap of 40 MiB" in unknown_because("empty", large, "--memory", 40)


@pytest.mark.slow
def test_a_command_at_its_deadline_reports_the_lengths_that_it_proved():
    arguments = ["equiv", "bundled:double.uhat", "bundled:double.json", "-n", "1..900", "--encoding", "plain"]
    for timeout in GROWING_TIMEOUTS:
        done = subprocess.run([*UHATSMT, *arguments, "--timeout", str(timeout), "--json"], capture_output=True)
        assert done.returncode == 3
        if lengths := json.loads(done.stdout).get("lengths"):
            break
    assert 1 in lengths


@linux_only
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_loading_command_can_be_stopped(slow, sent, status):
    options = {"start_new_session": True, "preexec_fn": interruptible, "stderr": subprocess.PIPE}
    with subprocess.Popen([*UHATSMT, "empty", slow], **options) as process, open(slow, "w"):  # noqa: PTH123
        (os.killpg if sent == signal.SIGINT else os.kill)(process.pid, sent)
        assert b"Traceback" not in process.communicate()[1]
        assert eventually(lambda: not living(process.pid))
    assert process.returncode == status


@pytest.mark.parametrize("name", ["empty", "ties", "rational_weights"])
def test_a_query_that_runs_out_while_loading_is_unknown(slow, name):
    assert getattr(uhatsmt, name)(slow, 2, timeout=0.1).reason == "timed out after 0.1 s"


@pytest.mark.parametrize(
    ("name", "arguments"), [("minimal_dfa", []), ("circuit", [2, 2]), ("robust", [[1], 1]), ("constraints", [2])]
)
def test_other_functions_that_run_out_while_loading_raise(slow, name, arguments):
    with pytest.raises(uhatsmt.UndecidedError, match=r"timed out after 0\.1 s"):
        getattr(uhatsmt, name)(slow, *arguments, timeout=0.1)
