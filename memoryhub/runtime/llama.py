"""Loads a GGUF file into llama.cpp's server, inside this process."""

import os
import platform
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import psutil

from memories.llm.builtin import Status
from memoryhub.runtime.errors import StartupError, first_line

OTHER_WAY = "or connect a model with MEMORYHUB_CHAT_PROVIDER"


def load_library() -> ModuleType:
    cpu = Path("/proc/cpuinfo")
    if platform.machine() == "x86_64" and cpu.exists() and "avx2" not in cpu.read_text():
        raise StartupError(
            f"The built-in chat model needs AVX2. Use a newer processor, {OTHER_WAY}."
        )
    try:
        import xllamacpp
    except ImportError as error:
        raise StartupError(
            f"The built-in chat model needs a missing library ({first_line(error)}). "
            "Install it: `apt install libgomp1`, or `dnf install libgomp`."
        ) from error
    library: ModuleType = xllamacpp
    return library


@contextmanager
def serving(model: Path, window: int, temperature: float | None = None) -> Iterator[Status]:
    library = load_library()
    params = library.CommonParams()
    params.model.path = str(model)
    params.n_ctx = window
    if temperature is not None:
        params.sampling.temp = temperature
    params.cache_ram_mib = 512
    # Writing a token waits for every thread, so one busy core slows them all: leave one free.
    params.cpuparams.n_threads = max(1, _cores() - 1)
    params.cpuparams_batch.n_threads = _cores()
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [key := secrets.token_urlsafe(32)]
    params.ui = params.endpoint_slots = False
    params.verbosity = 0
    try:
        server = library.Server(params)
    except RuntimeError as error:
        raise StartupError(
            f"Could not load {model}. Check that it is a whole GGUF file "
            f"and fits in memory, {OTHER_WAY}."
        ) from error
    yield Status("ready", "Ready", url=f"{server.listening_address}/v1", key=key)


def _cores() -> int:
    physical = psutil.cpu_count(logical=False) or 1
    if hasattr(os, "sched_getaffinity"):
        return min(physical, len(os.sched_getaffinity(0)))
    return physical
