"""Loads a GGUF file into llama.cpp's server, inside this process."""

import platform
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import httpx2

from memories.llm.builtin import Status, label_of
from memories.llm.words import gettext_noop
from memoryhub.runtime.errors import StartupError, first_line
from memoryhub.runtime.processes import cores

TEMPLATES = Path(__file__).with_name("chat_templates")
ALL_THAT_FIT = -1  # of a model's layers, on whatever GPUs the library was built for
OTHER_WAY = gettext_noop("or connect a model with MEMORYHUB_CHAT_PROVIDER")


def load_library() -> ModuleType:
    cpu = Path("/proc/cpuinfo")
    if platform.machine() == "x86_64" and cpu.exists() and "avx2" not in cpu.read_text():
        raise StartupError(
            gettext_noop("The built-in chat model needs AVX2. Use a newer processor, %(advice)s.")
            % {"advice": OTHER_WAY}
        )
    try:
        import xllamacpp
    except ImportError as error:
        raise StartupError(
            gettext_noop(
                "The built-in chat model needs a missing library (%(error)s). Install it: `apt "
                "install libgomp1`, or `dnf install libgomp`."
            )
            % {"error": first_line(error)}
        ) from error
    library: ModuleType = xllamacpp
    return library


@contextmanager
def serving(
    model: Path, window: int, temperature: float | None = None, name: str = ""
) -> Iterator[Status]:
    library = load_library()
    params = library.CommonParams()
    params.model.path = str(model)
    params.n_ctx = window
    if temperature is not None:
        params.sampling.temp = temperature
    template = TEMPLATES / f"{label_of(name)}.jinja"
    if template.exists():
        params.chat_template = template.read_text("utf-8")
    params.cache_ram_mib = 512
    # The weights are repacked as they load, so mapping the file would keep them in memory twice.
    params.load_mode = library.llama_load_mode.LLAMA_LOAD_MODE_NONE
    params.n_gpu_layers = ALL_THAT_FIT
    params.cpuparams.n_threads = cores()
    params.cpuparams_batch.n_threads = cores()
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [key := secrets.token_urlsafe(32)]
    params.ui = False
    params.verbosity = 0
    try:
        server = library.Server(params)
    except RuntimeError as error:
        raise StartupError(
            gettext_noop(
                "Could not load %(model)s. Check that it is a whole GGUF file and fits in memory, "
                "%(advice)s."
            )
            % {"model": model, "advice": OTHER_WAY}
        ) from error
    yield Status("ready", "Ready", url=f"{server.listening_address}/v1", key=key)


def is_busy(server: Status) -> bool:
    """Tell whether a server that `serving` started is writing an answer."""
    try:
        slots = httpx2.get(
            f"{server.url.removesuffix('/v1')}/slots",
            headers={"Authorization": f"Bearer {server.key}"},
            trust_env=False,
        )
    except httpx2.TimeoutException:  # It answers only between two batches of a long prompt.
        return True
    return any(slot["is_processing"] for slot in slots.json())
