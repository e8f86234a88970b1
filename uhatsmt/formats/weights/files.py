"""Named tensors from safetensors and npz files. Nothing is ever unpickled."""

import io
import json
import os
import zipfile
import zlib
from dataclasses import dataclass
from math import prod
from typing import Any, TypeAlias

import numpy as np
import safetensors

from uhatsmt.errors import InputError, located
from uhatsmt.files import MAX_FILE_BYTES, PathLike, read_bytes
from uhatsmt.formats.decimals import excerpt

Tensor: TypeAlias = Any
Tensors: TypeAlias = dict[str, Tensor]  # of float64, which holds every shorter float exactly

MAX_WEIGHTS = 2_000_000
INPUTS, OUTPUTS = "sample_inputs", "sample_outputs"

_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BOOL": "?"}
_TYPES |= {f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "IU" for size in (1, 2, 4, 8)}
_BFLOAT_BITS = 8
_PICKLES = (".pt", ".pth", ".bin", ".ckpt", ".pkl", ".pickle")
_ADVICE = "save it with safetensors.torch.save_file(model.state_dict(), 'model.safetensors')"


@dataclass(frozen=True)
class Stored:
    tensors: Tensors
    bits: dict[str, int]  # the precision of each tensor that was stored as floats
    metadata: dict[str, str]  # the text that a safetensors file keeps with them


def read_tensors(path: PathLike) -> Stored:
    name = os.fspath(path).lower()
    if name.endswith(_PICKLES):
        raise InputError(f"{path}: this kind of file is a pickle, which can run code and is never opened; {_ADVICE}")
    if not name.endswith((".safetensors", ".npz")):
        raise InputError(f"{path}: this is no folder, and a file of weights must end in .safetensors or .npz")
    content = read_bytes(path)
    with located(path):
        return _npz(content) if name.endswith(".npz") else _safetensors(content)


def check_finite(name: str, tensor: Tensor) -> None:
    if not np.isfinite(tensor).all():
        place = [int(k) for k in np.argwhere(~np.isfinite(np.atleast_1d(tensor)))[0]]
        raise InputError(f"{excerpt(name)}, entry {place}: not a finite number")


def check_count(count: int) -> None:
    if count > MAX_WEIGHTS:
        raise InputError(f"more than the limit of {MAX_WEIGHTS:,} weights")


def _not_floats(name: str, kind: object) -> InputError:
    return InputError(f"{excerpt(name)} has the type {kind}; expected floats of 16, 32 or 64 bits")


def _store(stored: Stored, name: str, array: Tensor) -> None:
    is_whole = array.dtype.kind in "iub" and (np.abs(array.astype(np.float64)) < 2**53).all()
    if not (is_whole or (array.dtype.kind == "f" and array.itemsize <= 8)):
        raise _not_floats(name, array.dtype)
    stored.tensors[name] = array.astype(np.float64)
    if not is_whole:
        stored.bits[name] = np.finfo(array.dtype).nmant + 1


def _safetensors(content: bytes) -> Stored:
    try:
        entries = sorted(safetensors.deserialize(content))  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError as error:
        raise InputError(f"not a safetensors file: {error}") from None
    check_count(sum(prod(entry["shape"]) for name, entry in entries if name not in (INPUTS, OUTPUTS)))
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    stored = Stored({}, {}, header.get("__metadata__") or {})
    for name, entry in entries:
        if entry["dtype"] == "BF16":  # the upper half of a 32-bit float
            values = (np.frombuffer(entry["data"], "<u2").astype("<u4") << 16).view("<f4")
            _store(stored, name, values.reshape(entry["shape"]))
            stored.bits[name] = _BFLOAT_BITS
        elif entry["dtype"] in _TYPES:
            _store(stored, name, np.frombuffer(entry["data"], _TYPES[entry["dtype"]]).reshape(entry["shape"]))
        else:
            raise _not_floats(name, entry["dtype"])
    return stored


def _npz(content: bytes) -> Stored:
    stored, count = Stored({}, {}, {}), 0
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise InputError(f"unpacks to more than the limit of {MAX_FILE_BYTES >> 20} MiB")
            for member in archive.namelist():
                name = member.removesuffix(".npy")
                try:
                    array = np.lib.format.read_array(archive.open(member), allow_pickle=False)
                except (ValueError, MemoryError) as error:
                    raise InputError(f"{excerpt(name)} is not an array of numbers: {error}") from None
                check_count(count := count + array.size)
                _store(stored, name, array)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"not an npz file: {error}") from None
    return stored
