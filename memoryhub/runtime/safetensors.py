"""Reads model weights. The safetensors package cannot read bfloat16 without torch."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.float32]


def read_tensors(path: Path, report: Callable[[float], None]) -> Iterator[tuple[str, Tensor]]:
    """Yield the floating-point tensors one at a time, reporting the share that is done."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        origin = file.tell()
        names = [name for name, entry in header.items() if entry.get("dtype") in {"BF16", "F32"}]
        for count, name in enumerate(names, start=1):
            start, end = header[name]["data_offsets"]
            file.seek(origin + start)
            tensor = _to_float32(file.read(end - start), header[name]["dtype"])
            yield name, tensor.reshape(header[name]["shape"])
            report(count / len(names))


def _to_float32(data: bytes, dtype: str) -> Tensor:
    if dtype == "BF16":
        return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(data, np.float32).copy()
