"""What the bench scripts share: measuring a command, a call or a peer, and printing a table. It needs Linux.

A child's peak memory starts at its parent's, so commands are started by a small process: this file, run as a script.
"""

import json
import os
import resource
import select
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
ENCODINGS = ROOT / "encodings"
MEMORY = 4 << 30  # bytes, for each process of a comparison with a peer
SAMPLING_SECONDS = 0.1
ANSWERED = (0, 1, 3)  # holds, refuted and unknown


class Measured(NamedTuple):
    """Times and memory include child processes."""

    answer: Any
    seconds: float
    cpu_seconds: float
    peak_mib: int | None = None


def command(*arguments: object, folder: Path | None = None, program: Sequence[str] = ("-m", "uhatsmt")) -> Measured:
    """Runs `uhatsmt ARGUMENTS --json` as a whole process. An error in it ends the script."""
    words = list(map(str, arguments))
    with tempfile.NamedTemporaryFile("r") as figures:
        line = [sys.executable, __file__, figures.name, sys.executable, *program, *words, "--json"]
        done = subprocess.run(line, cwd=folder, stdout=subprocess.PIPE, check=False)
        if done.returncode not in ANSWERED or not done.stdout:
            sys.exit(f"exit status {done.returncode} from uhatsmt {shlex.join(words)[:300]}")
        return Measured(json.loads(done.stdout), *json.load(figures))


def call(function: Callable[..., Any], *arguments: object, **options: object) -> Measured:
    started, used = time.perf_counter(), sum(os.times()[:4])
    answer = function(*arguments, **options)
    return Measured(answer, time.perf_counter() - started, sum(os.times()[:4]) - used)


def with_certificate(*arguments: object, folder: Path | None = None) -> str:
    """A cell for the default's figure, beside one that was measured with --no-certify."""
    run = command(*arguments, folder=folder)
    remark = {True: "certified", False: "not certified"}.get(run.answer.get("certified"), run.answer["verdict"])
    return f"{run.seconds:.2f} s, {remark}"


def is_decided(verdict: str) -> bool:
    return verdict in ("holds", "refuted")


def answer_within(seconds: float, *arguments: object) -> Measured:
    """Runs a query as a peer does: within its limits, and with no certificate. Past them, its verdict is unknown."""
    run = call(lambda: "".join(_outputs(seconds, [["uhatsmt", *arguments, "--no-certify", "--json"]])))
    answer = json.loads(run.answer or '{"verdict": "unknown"}')
    require("verdict" in answer, f"uhatsmt {shlex.join(map(str, arguments))} gave {answer}")
    return run._replace(answer=answer)


def first_verdict(seconds: float, *lines: Sequence[object]) -> str:
    """Runs peers side by side, until one prints holds or refuted. A line is a module and its arguments."""
    with closing(_outputs(seconds, lines)) as outputs:
        return next(filter(is_decided, outputs), "unknown")


def reach(answers: Callable[[int], bool], sizes: Sequence[int], stride: int = 1) -> int:
    """The last size before the first that gets no answer, or 0. A stride is walked only if its end fails."""
    reached = 0
    for start in range(0, len(sizes), stride):
        *between, end = sizes[start : start + stride]
        if not answers(end):
            return reach(answers, between) or reached
        reached = end
    return reached


def require(condition: object, failure: str) -> None:
    if not condition:
        sys.exit(failure)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row appears as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        cells = [str(cell).replace("|", r"\|") for cell in row]
        print(f"| {' | '.join(cells)} |", flush=True)


def _outputs(seconds: float, lines: Sequence[Sequence[object]]) -> Generator[str, None, None]:
    """What each `python -m LINE` that ends in time has printed, in the order of their ends."""
    deadline = time.perf_counter() + seconds
    cap = partial(resource.setrlimit, resource.RLIMIT_AS, (MEMORY, MEMORY))
    with ExitStack() as cleanup:
        running = {}
        for line in lines:
            output = cleanup.enter_context(tempfile.TemporaryFile("w+"))
            words = [sys.executable, "-m", *map(str, line)]
            process = subprocess.Popen(
                words, cwd=ROOT, stdout=output, stderr=subprocess.DEVNULL, start_new_session=True, preexec_fn=cap
            )
            cleanup.enter_context(process)
            cleanup.callback(os.killpg, process.pid, signal.SIGKILL)  # before it is reaped, so the id is still its own
            ended = os.pidfd_open(process.pid)
            cleanup.callback(os.close, ended)
            running[ended] = output
        while running and (ready := select.select(running, [], [], max(0.0, deadline - time.perf_counter()))[0]):
            output = running.pop(ready[0])
            output.seek(0)
            yield output.read().strip()


def _family_kib(pid: int) -> int:
    """The memory of a process and its descendants, with each shared page counted once."""
    total = 0
    with suppress(OSError):  # it may end at any moment
        lines = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        total += sum(int(line.split()[1]) for line in lines if line.startswith("Pss:"))
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(_family_kib(int(child)) for child in children.read_text().split())
    return total


def _watch(figures: str, *line: str) -> int:
    """The kernel knows the peak of the largest process; the sum over all of them has to be sampled."""
    started, peak = time.perf_counter(), 0
    pid = os.posix_spawn(line[0], line, os.environ)
    ended = os.pidfd_open(pid)
    while not select.select([ended], [], [], SAMPLING_SECONDS)[0]:
        peak = max(peak, _family_kib(pid))
    _, status, usage = os.wait4(pid, 0)
    spent = [time.perf_counter() - started, usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss) >> 10]
    Path(figures).write_text(json.dumps(spent))
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(_watch(*sys.argv[1:]))
