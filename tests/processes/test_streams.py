"""Output that cannot be delivered must not read as a verdict."""

import os
import subprocess
import sys

import pytest

from support.processes import linux_only

pytestmark = linux_only

UHATSMT = [sys.executable, "-m", "uhatsmt"]


@pytest.fixture(params=["closed pipe", "full disk"])
def broken(request):
    """A descriptor that takes no output, and the status that it leads to."""
    if request.param == "full disk":
        descriptor, status = os.open("/dev/full", os.O_WRONLY), 2
    else:
        (reading, descriptor), status = os.pipe(), 141
        os.close(reading)
    yield descriptor, status
    os.close(descriptor)


@pytest.mark.slow_after(1)
@pytest.mark.parametrize("arguments", [["--help"], ["run", "x > 0", "[1]"], ["empty", "x > 0", "-n", "1", "--json"]])
def test_lost_output_is_no_verdict(broken, arguments):
    descriptor, status = broken
    done = subprocess.run([*UHATSMT, *arguments], stdout=descriptor, stderr=subprocess.PIPE)
    assert done.returncode == status
    assert done.stderr == (b"uhatsmt: standard output: No space left on device\n" if status == 2 else b"")


def test_a_lost_error_message_keeps_its_status(broken):
    assert subprocess.run([*UHATSMT, "nonsense", "--json"], stdout=broken[0], stderr=broken[0]).returncode == 2


@pytest.mark.slow_after(1)
def test_the_junit_file_is_still_written(broken, tmp_path):
    (tmp_path / "a.claims.toml").write_text('[[claim]]\nname = "positive"\nquery = "run x>0 [1]"\nexpect = "accepted"')
    arguments = ["check", "a.claims.toml", "--no-cache", "--junit", "report.xml"]
    assert subprocess.run([*UHATSMT, *arguments], cwd=tmp_path, stdout=broken[0]).returncode == broken[1]
    assert "positive" in (tmp_path / "report.xml").read_text()


def test_no_standard_output_at_all():
    assert subprocess.run([*UHATSMT, "run", "x > 0", "[1]"], preexec_fn=lambda: os.close(1)).returncode == 2
