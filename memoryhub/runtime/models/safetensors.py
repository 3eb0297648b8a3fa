"""Reads model weights. The safetensors package cannot read bfloat16 without torch."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.float32]
ReadBytes = Callable[[int, int], bytes]  # It takes an offset and a length.

_BYTES_EACH = {"BF16": 2, "F16": 2, "F32": 4}


@dataclass(frozen=True)
class StoredTensor:
    """A tensor in a file, which may be on another machine."""

    name: str
    shape: tuple[int, ...]
    dtype: str
    offset: int
    read_bytes: ReadBytes

    def read(self, rows: range) -> Tensor:
        row_bytes = math.prod(self.shape[1:]) * _BYTES_EACH[self.dtype]
        data = self.read_bytes(self.offset + rows.start * row_bytes, len(rows) * row_bytes)
        return _to_float32(data, self.dtype).reshape(len(rows), *self.shape[1:])


def list_tensors(read_bytes: ReadBytes) -> list[StoredTensor]:
    """List a file's floating-point tensors, reading only its header."""
    length = int.from_bytes(read_bytes(0, 8), "little")
    tensors = []
    for name, entry in json.loads(read_bytes(8, length)).items():
        if entry.get("dtype") in _BYTES_EACH:
            offset = 8 + length + entry["data_offsets"][0]
            shape = tuple(entry["shape"])
            tensors.append(StoredTensor(name, shape, entry["dtype"], offset, read_bytes))
    return tensors


@contextmanager
def opened(path: Path) -> Iterator[list[StoredTensor]]:
    with path.open("rb") as file:

        def read_bytes(offset: int, length: int) -> bytes:
            file.seek(offset)
            return file.read(length)

        yield list_tensors(read_bytes)


def read_tensors(path: Path, report: Callable[[float], None]) -> Iterator[tuple[str, Tensor]]:
    """Yield a local file's tensors one at a time, reporting the share that is done."""
    with opened(path) as tensors:
        for count, tensor in enumerate(tensors, start=1):
            yield tensor.name, tensor.read(range(tensor.shape[0]))
            report(count / len(tensors))


def _to_float32(data: bytes, dtype: str) -> Tensor:
    if dtype == "BF16":
        return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(data, "<f2" if dtype == "F16" else "<f4").astype(np.float32)
