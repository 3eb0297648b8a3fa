"""Turns a model's name into files on disk, downloading it if need be."""

import errno
import io
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx2
import huggingface_hub
from huggingface_hub.errors import EntryNotFoundError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils.tqdm import tqdm

from memories.llm.builtin import EMBEDDER, REVISIONS
from memoryhub.runtime import encoder_conversion, gguf_conversion, locks
from memoryhub.runtime.errors import StartupError, first_line

Progress = Callable[[str, float], None]

HUB_NAME = re.compile(
    r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?<!\.gguf)(?:/(?P<file>.+\.gguf)|:(?P<quant>[\w.-]+))?"
)
DEFAULT_QUANTISATION = "Q4_K_M"
NAME_FORMS = "a .gguf file's path, OWNER/REPO, OWNER/REPO:QUANT or OWNER/REPO/FILE.gguf"


def obtain(name: str, cache_dir: Path, progress: Progress) -> Path:
    """Return the file for a built-in model, a path, or a name on the Hugging Face hub."""
    if (path := Path(name).expanduser()).is_file():
        return path
    stem = re.sub(r"[^\w.-]", "--", f"{name}-{REVISIONS.get(name, 'hub')[:8]}")
    target = cache_dir / "models" / (stem + (".ct2" if name == EMBEDDER else ".gguf"))
    target.parent.mkdir(exist_ok=True)
    with locks.exclusive(target.with_suffix(".lock")):
        if not target.exists():
            _fetch(name, target, progress)
    return target


def _fetch(name: str, target: Path, progress: Progress) -> None:
    downloads = target.with_suffix(".download")
    try:
        if name in REVISIONS:
            conversion = encoder_conversion if name == EMBEDDER else gguf_conversion
            for file in conversion.SOURCE_FILES:
                _download(name, file, downloads, progress)
            draft = downloads / "converted"
            conversion.convert(downloads, draft, lambda done: progress("Preparing", done))
            draft.rename(target)
        else:
            repo, file = _locate(name)
            _download(repo, file, downloads, progress).rename(target)
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise StartupError(
            f"{name} is not on huggingface.co, or needs HF_TOKEN. "
            f"Set MEMORYHUB_CHAT_MODEL to {NAME_FORMS}."
        ) from error
    except (OSError, httpx2.HTTPError, EntryNotFoundError) as error:
        if getattr(error, "errno", None) == errno.ENOSPC:
            fix = f"Free some space in {target.parent}, or set MEMORYHUB_CACHE_DIR."
        else:
            fix = "Check the name, and that huggingface.co can be reached."
        raise StartupError(f"Could not download {name} ({first_line(error)}). {fix}") from error
    shutil.rmtree(downloads)


def _locate(name: str) -> tuple[str, str]:
    if not (match := HUB_NAME.fullmatch(name)):
        raise StartupError(f"There is no model {name}. Set MEMORYHUB_CHAT_MODEL to {NAME_FORMS}.")
    if match["file"]:
        return match["repo"], match["file"]
    listing = huggingface_hub.model_info(match["repo"]).siblings or []
    return match["repo"], choose_file(name, [file.rfilename for file in listing], match["quant"])


def choose_file(name: str, files: list[str], quantisation: str | None) -> str:
    # Vision projectors, and models split over several files, cannot be loaded alone.
    models = sorted(f for f in files if f.endswith(".gguf") and not re.search(r"mmproj|-of-\d", f))
    if len(models) == 1 and not quantisation:
        return models[0]
    ending = f"{quantisation or DEFAULT_QUANTISATION}.gguf".lower()
    for file in models:
        if file.lower().endswith(ending):
            return file
    raise StartupError(
        f"{name} has no such GGUF file (it has: {', '.join(models) or 'none'}). "
        f"Set MEMORYHUB_CHAT_MODEL to {NAME_FORMS}."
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
