"""Turns a model's name into files on disk, downloading it if need be."""

import errno
import io
import re
import shutil
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub
from huggingface_hub.errors import EntryNotFoundError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import build_hf_headers, http_stream_backoff  # type: ignore[attr-defined]
from huggingface_hub.utils.tqdm import tqdm

from accounts.common.phrases import Phrase
from memories.llm.builtin import EMBEDDER, ENTAILMENT_MODELS, RERANKER, REVISIONS, STARTERS
from memoryhub.runtime import locks
from memoryhub.runtime.errors import StartupError, first_line
from memoryhub.runtime.models import (
    encoder_conversion,
    entailment_model,
    gguf_conversion,
    safetensors,
)

Progress = Callable[[str, float], None]

HUB_NAME = re.compile(
    r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?<!\.gguf)(?:/(?P<file>.+\.gguf)|:(?P<quant>[\w.-]+))?"
)
SUFFIXES = {EMBEDDER: ".encoder", RERANKER: ".encoder"} | dict.fromkeys(
    ENTAILMENT_MODELS, ".deberta"
)
DEFAULT_QUANTISATION = "Q4_K_M"
NAME_FORMS = Phrase(
    "start.name_forms", "a .gguf file's path, OWNER/REPO, OWNER/REPO:QUANT or OWNER/REPO/FILE.gguf"
)


def obtain(name: str, cache_dir: Path, progress: Progress) -> Path:
    """Return the file for a built-in model, a path, or a name on the Hugging Face hub."""
    if (path := Path(name).expanduser()).is_file():
        return path
    target = cached_path(name, cache_dir)
    target.parent.mkdir(exist_ok=True)
    with locks.exclusive(target.with_suffix(".lock")):
        if not target.exists():
            _fetch(name, target, progress)
    return target


def cached_path(name: str, cache_dir: Path) -> Path:
    """Return where a model is kept once it has been fetched."""
    stem = re.sub(r"[^\w.-]", "--", f"{name}-{REVISIONS.get(name, 'hub')[:8]}")
    return cache_dir / "models" / (stem + SUFFIXES.get(name, ".gguf"))


def _fetch(name: str, target: Path, progress: Progress) -> None:
    downloads = target.with_suffix(".download")
    try:
        if name in {EMBEDDER, RERANKER}:
            _fetch_encoder(name, downloads, progress).rename(target)
        elif name in ENTAILMENT_MODELS:
            _fetch_entailment_model(name, downloads, progress).rename(target)
        elif name in REVISIONS:
            _fetch_chat_model(name, downloads, progress).rename(target)
        else:
            repo, file = _locate(name)
            _download(repo, file, downloads, progress).rename(target)
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise StartupError(
            Phrase(
                "start.not_on_hub",
                "%(name)s is not on huggingface.co, or needs HF_TOKEN. Set MEMORYHUB_CHAT_MODEL "
                "to %(forms)s.",
                name=name,
                forms=NAME_FORMS,
            )
        ) from error
    except (OSError, httpx2.HTTPError, EntryNotFoundError) as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            fix = Phrase(
                "start.free_space",
                "Free some space in %(parent)s, or set MEMORYHUB_CACHE_DIR.",
                parent=target.parent,
            )
        else:
            fix = Phrase(
                "start.check_name", "Check the name, and that huggingface.co can be reached."
            )
        raise StartupError(
            Phrase(
                "start.download_failed",
                "Could not download %(name)s (%(error)s). %(fix)s",
                name=name,
                error=first_line(error),
                fix=fix,
            )
        ) from error
    shutil.rmtree(downloads)


def _fetch_encoder(name: str, downloads: Path, progress: Progress) -> Path:
    for file in encoder_conversion.SOURCE_FILES:
        _download(name, file, downloads, progress)
    draft = downloads / "converted"
    encoder_conversion.convert(downloads, draft, partial(progress, "Preparing"))
    return draft


def _fetch_entailment_model(name: str, downloads: Path, progress: Progress) -> Path:
    for file in entailment_model.SOURCE_FILES:
        _download(name, file, downloads, progress)
    draft = downloads / "converted"
    entailment_model.convert(downloads, draft)
    return draft


def _fetch_chat_model(name: str, downloads: Path, progress: Progress) -> Path:
    for file in gguf_conversion.SOURCE_FILES:
        _download(name, file, downloads, progress)
    tensors = []
    for shard in sorted(_files_of(name)):
        if shard.endswith(".safetensors"):
            tensors += safetensors.list_tensors(partial(_read_range, name, shard))
    bits = 8 if name in STARTERS else 4
    draft = downloads / "converted"
    gguf_conversion.convert(downloads, tensors, bits, draft, partial(progress, "Downloading"))
    return draft


def _read_range(repo: str, file: str, offset: int, length: int) -> bytes:
    url = huggingface_hub.hf_hub_url(repo, file, revision=REVISIONS[repo])
    headers = build_hf_headers() | {"Range": f"bytes={offset}-{offset + length - 1}"}
    with http_stream_backoff("GET", url, headers=headers, timeout=60) as response:
        response.raise_for_status()
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            raise OSError("the server does not send parts of a file")
        data = response.read()
    if len(data) != length:
        raise OSError("a part of it came incomplete")
    return data


def _files_of(repo: str) -> list[str]:
    listing = huggingface_hub.model_info(repo, revision=REVISIONS.get(repo)).siblings or []
    return [file.rfilename for file in listing]


def _locate(name: str) -> tuple[str, str]:
    if not (match := HUB_NAME.fullmatch(name)):
        raise StartupError(
            Phrase(
                "start.no_model",
                "There is no model %(name)s. Set MEMORYHUB_CHAT_MODEL to %(forms)s.",
                name=name,
                forms=NAME_FORMS,
            )
        )
    if match["file"]:
        return match["repo"], match["file"]
    return match["repo"], choose_file(name, _files_of(match["repo"]), match["quant"])


def choose_file(name: str, files: list[str], quantisation: str | None) -> str:
    # Vision projectors, and models split over several files, cannot be loaded alone.
    models = sorted(f for f in files if f.endswith(".gguf") and not re.search(r"mmproj|-of-\d", f))
    if len(models) == 1 and not quantisation:
        return models[0]
    # It has to be the whole of the name's last part: F16 is not BF16, nor Q4_K_M IQ4_K_M.
    wanted = re.escape(quantisation or DEFAULT_QUANTISATION)
    ending = re.compile(rf"(?<![a-z\d]){wanted}\.gguf$", re.IGNORECASE)
    for file in models:
        if ending.search(file):
            return file
    raise StartupError(
        Phrase(
            "start.no_gguf",
            "%(name)s has no such GGUF file (it has: %(names)s). Set MEMORYHUB_CHAT_MODEL to "
            "%(forms)s.",
            name=name,
            names=", ".join(models) or "none",
            forms=NAME_FORMS,
        )
    )


def _download(repo: str, file: str, folder: Path, progress: Progress) -> Path:
    class Meter(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if self.total and file.endswith((".safetensors", ".gguf")):
                progress("Downloading", self.n / self.total)

    return Path(
        huggingface_hub.hf_hub_download(
            repo, file, revision=REVISIONS.get(repo), local_dir=folder, tqdm_class=Meter
        )
    )
