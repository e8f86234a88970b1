"""The longest length at which a trained model's errors are counted in the time: `uhatsmt count` beside enumeration.

    python -m scripts.bench_tokens [--seconds 10] [--held-out FOLDER]
    python -m scripts.bench_tokens --libraries [PATH ...]

Beside NumPy, both sides get one core. Time is CPU time, and the ratio is in words. The counts must agree.
scripts/train_tokens.py makes held-out models.

With --libraries, the enumeration is the model's own forward pass in PyTorch. A path is a Hugging Face folder or the
tensors of a `HookedTransformer` without norms or feed-forward blocks, with a .uhat file of the same name beside it; or
the deep-factor.safetensors of train_tokens.py. The default is the softmax models of encodings/trained/.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from scripts.measuring import ENCODINGS, Measured, command, print_table, require
from scripts.token_tasks import HELD_OUT, TUNING, Array, Task, errors

_SOFTMAX = ("lens-max-64.safetensors", "llama-max-8", "gpt2-max-6")
_PATIENCE = 6  # wall seconds for each second of CPU, since the machine may be busy


def enumerated(weights: dict[str, Array], task: Task, seconds: float) -> list[int]:
    """One more letter multiplies the time by at least the alphabet's size, so a hopeless length is not tried."""
    found, spent = list[int](), 0.0
    while len(found) < task.length and spent * task.symbols < 2 * seconds:
        started = time.process_time()
        if (wrong := errors(weights, task, len(found) + 1, seconds)) is None:
            break
        found.append(wrong)
        spent = time.process_time() - started
    return found


def reach(count: Callable[[object], Measured], start: int, longest: int, seconds: float) -> tuple[int, float]:
    """The last length from `start` on that is counted in the time, and that time. Easy lengths are skipped."""
    length, spent, step = 0, 0.0, start
    while length < longest:
        found = count(tried := min(length + step, longest))
        if "count" in found.answer and found.cpu_seconds <= seconds:
            length, spent, step = tried, found.cpu_seconds, 3 if found.cpu_seconds < seconds / 10 else 1
        elif tried > length + 1:
            step, longest = 1, tried - 1
        else:
            break
    return length, spent


def row(name: str, task: Task, folder: Path, seconds: float) -> list[object]:
    weights = load_file(path := folder / f"{name}.safetensors")
    theirs = enumerated(weights, task, seconds)
    with tempfile.TemporaryDirectory() as scratch:
        model, specification = Path(scratch, "model.json"), Path(scratch, "spec.uhat" if task.predicts else "spec.ltl")
        specification.write_text(task.specification, encoding="utf-8")
        command("import", path, "-o", model)
        count = partial(command, "count", model, specification, "--timeout", _PATIENCE * seconds, "-n")
        ours = [part["count"] for part in count(f"1..{len(theirs)}").answer["by_length"]]
        length, spent = reach(count, len(theirs), task.length, seconds)
    doubles = {key: value.astype(np.float64) for key, value in weights.items()}  # singles may round a tie
    for n, (mine, other) in enumerate(zip(ours, theirs, strict=True), 1):
        require(mine == other or mine == errors(doubles, task, n), f"{name}: the counts differ at length {n}")
    ratio = float(task.symbols) ** (length - len(theirs))
    return [name, task.layers, task.symbols, len(theirs), f"{length} of {task.length}", f"{spent:.1f}", f"{ratio:.2g}"]


def library_row(path: Path, seconds: float) -> list[object]:
    """The library's time leaves out loading and the right answers. Ours is that of the whole command."""
    from scripts.library_models import enumeration_of

    theirs = enumeration_of(path)
    length, their_seconds = 0, 0.0
    while length < theirs.longest and their_seconds * theirs.symbols < 1.5 * seconds:
        if (found := theirs.errors(length + 1, seconds)) is None:
            break
        length, (wrong, close, their_seconds) = length + 1, found
    with tempfile.TemporaryDirectory() as scratch:
        command("import", path, "-o", model := Path(scratch, "model.json"))
        count = partial(command, "count", model, theirs.specification, "--timeout", _PATIENCE * seconds / 2, "-n")
        require(abs(count(length).answer["count"] - wrong) <= close, f"{path}: the counts differ at length {length}")
        reached, spent = reach(count, length, theirs.longest, seconds)
    words, layers = float(theirs.symbols) ** (reached - length), theirs.layers
    ours = (
        f"{reached} of {theirs.longest}",
        f"{spent:.1f}",
        f"{words:.2g}",
        f"{words * their_seconds / (spent or seconds):.2g}",
    )
    return [path.stem, layers, theirs.symbols, length, f"{their_seconds:.1f}", *ours]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--held-out", type=Path, metavar="FOLDER")
    parser.add_argument("--libraries", type=Path, nargs="*", metavar="PATH")
    arguments = parser.parse_args()
    if arguments.libraries is not None:
        paths = arguments.libraries or [ENCODINGS / "trained" / name for name in _SOFTMAX]
        header = ["model", "layers", "tokens", "PyTorch", "CPU s", "uhatsmt", "CPU s", "ratio", "per second"]
        print_table(header, (library_row(path, arguments.seconds) for path in paths))
        return
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    tasks, folder = (HELD_OUT, arguments.held_out) if arguments.held_out else (TUNING, ENCODINGS / "trained")
    header = ["model", "layers", "tokens", "enumeration", "uhatsmt", "CPU s there", "ratio"]
    print_table(header, (row(name, task, folder, arguments.seconds) for name, task in tasks.items()))


if __name__ == "__main__":
    main()
