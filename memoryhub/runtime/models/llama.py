"""Loads a GGUF file into llama.cpp's server, inside this process."""

import hashlib
import platform
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import httpx2

from accounts.common.phrases import Phrase
from memories.llm import prompt_cache
from memories.llm.builtin import Status, label_of
from memoryhub.runtime import folders
from memoryhub.runtime.errors import StartupError, first_line
from memoryhub.runtime.models.cores import cores

TEMPLATES = Path(__file__).with_name("chat_templates")
ALL_THAT_FIT = -1  # of a model's layers, on whatever GPUs the library was built for
QUESTION_WINDOW = 2048  # tokens; the longest small question, with its examples and its answer
BATCH = 128  # tokens; a chat that arrives during background work waits for one batch
MOST_SAVED_PROMPTS = 24  # twice as many as one model has
SPEED_TEST = "How fast does it read? " * 8
OTHER_WAY = Phrase("start.other_way", "or connect a model with MEMORYHUB_CHAT_PROVIDER")


def load_library() -> ModuleType:
    cpu = Path("/proc/cpuinfo")
    if platform.machine() == "x86_64" and cpu.exists() and "avx2" not in cpu.read_text():
        raise StartupError(
            Phrase(
                "start.no_avx2",
                "The built-in chat model needs AVX2. Use a newer processor, %(advice)s.",
                advice=OTHER_WAY,
            )
        )
    try:
        import xllamacpp
    except ImportError as error:
        raise StartupError(
            Phrase(
                "start.no_library",
                "The built-in chat model needs a missing library (%(error)s). Install it: `apt "
                "install libgomp1`, or `dnf install libgomp`.",
                error=first_line(error),
            )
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
    params.n_ctx = window + QUESTION_WINDOW
    params.n_batch = BATCH
    params.n_parallel = 2
    params.kv_unified = True
    params.cache_idle_slots = False  # It would empty the chat's slot for every small question.
    if temperature is not None:
        params.sampling.temp = temperature
    template = TEMPLATES / f"{label_of(name)}.jinja"
    if template.exists():
        params.chat_template = template.read_text("utf-8")
    params.cache_ram_mib = 512
    folder = _saved_prompts(model, library.__version__, params.chat_template)
    params.slot_save_path = f"{folder}/"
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
            Phrase(
                "start.not_loaded",
                "Could not load %(model)s. Check that it is a whole GGUF file and fits in memory, "
                "%(advice)s.",
                model=model,
                advice=OTHER_WAY,
            )
        ) from error
    url = f"{server.listening_address}/v1"
    yield Status("ready", "Ready", url=url, key=key, saved_prompts=str(folder))


def _saved_prompts(model: Path, version: str, template: str) -> Path:
    """Return the folder for what this model has read, and clear out what older ones left."""
    root = folders.cache_dir() / "prompts"
    saved = sorted(root.glob("*/*"), key=lambda file: -file.stat().st_mtime)
    for file in saved[MOST_SAVED_PROMPTS:]:
        file.unlink(missing_ok=True)
    identity = repr((str(model.resolve()), model.stat().st_mtime, version, template))
    folder = root / hashlib.sha256(identity.encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def warmed_up(server: Status, instructions: str) -> Status:
    """Load the instructions that open every chat, and measure how fast the model reads.

    Nobody else may know the server's address yet.
    """
    opening = [{"role": "system", "content": instructions}]
    prompt_cache.load(server, prompt_cache.CHAT_SLOT, opening)
    test = {"prompt": SPEED_TEST, "n_predict": 1, "id_slot": prompt_cache.QUESTION_SLOT}
    timings = prompt_cache.post(server, "/completion", test).raise_for_status().json()["timings"]
    return replace(server, reading_speed=timings["prompt_per_second"])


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
