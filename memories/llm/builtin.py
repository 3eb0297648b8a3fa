"""The built-in models, and how their servers tell other processes where to find them."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import psutil

from accounts.common import phrases
from accounts.common.phrases import Phrase

SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"
GRANITE = "ibm-granite/granite-3.3-2b-instruct"
STARTER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
TINY_STARTER = "HuggingFaceTB/SmolLM2-135M-Instruct"
DEFAULT = SMOLLM3
EMBEDDER = "ibm-granite/granite-embedding-107m-multilingual"
RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
ENGLISH_ENTAILMENT = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_ENTAILMENT = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
LARGE_ENTAILMENT = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
ENTAILMENT_MODELS = (ENGLISH_ENTAILMENT, MULTILINGUAL_ENTAILMENT, LARGE_ENTAILMENT)
REVISIONS = {
    SMOLLM3: "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    GRANITE: "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
    STARTER: "31b70e2e869a7173562077fd711b654946d38674",
    TINY_STARTER: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    EMBEDDER: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    RERANKER: "1427fd652930e4ba29e8149678df786c240d8825",
    ENGLISH_ENTAILMENT: "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    LARGE_ENTAILMENT: "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    MULTILINGUAL_ENTAILMENT: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
}
STARTERS = (STARTER, TINY_STARTER)


@dataclass(frozen=True)
class ChatModel:
    """A built-in model that an admin can pick."""

    name: str
    window: int
    description: str

    @property
    def label(self) -> str:
        return label_of(self.name)


CHAT_MODELS = {
    model.name: model
    for model in [
        ChatModel(
            SMOLLM3,
            8192,
            Phrase("builtin.smollm3", "English and Chinese; the site needs about 4 GB of memory"),
        ),
        ChatModel(GRANITE, 8192, Phrase("builtin.granite", "English and Chinese")),
        ChatModel(
            STARTER,
            4096,
            Phrase("builtin.starter", "English only and often wrong, but quicker to start"),
        ),
    ]
}


def label_of(name: str) -> str:
    return name.rsplit("/", 1)[-1].removesuffix(".gguf")


@dataclass(frozen=True)
class Status:
    state: Literal["stopped", "asleep", "starting", "ready", "failed"]
    detail: str = ""
    percent: int | None = None
    url: str = ""
    key: str = field(default="", repr=False)
    # A chat model's server says which it has, since an old one stands in while a new one arrives.
    model: str = ""
    window: int = 0
    reading_speed: float = 0  # tokens a second, as measured at its start
    saved_prompts: str = ""  # the folder of `prompt_cache`

    @property
    def ready(self) -> bool:
        return self.state == "ready"

    def __str__(self) -> str:
        if self.percent is None:
            return self.detail
        return phrases.about(self.detail, f"{self.percent}%")


STOPPED = Status(
    "stopped",
    Phrase("status.stopped", "The built-in model is not running. `memoryhub serve` starts it."),
)


def publish(path: Path, status: Status) -> None:
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(
        json.dumps({"writer": _identity(os.getpid()), "status": phrases.to_json(vars(status))})
    )
    draft.replace(path)


def read_status(path: Path) -> Status:
    """Return what a server last published, if it still lives. Its port may be another's by now."""
    try:
        record = json.loads(path.read_bytes())
        if record["writer"] == _identity(record["writer"][0]):
            return Status(**phrases.from_json(record["status"]))
    except (OSError, ValueError, psutil.Error):
        pass
    return STOPPED


def ask_for(status_file: Path) -> None:
    """Tell a server that its model is in use, so that it loads it, or keeps it loaded."""
    status_file.with_suffix(".asked").touch()


def last_asked_for(status_file: Path) -> float:
    try:
        return status_file.with_suffix(".asked").stat().st_mtime
    except FileNotFoundError:
        return 0


def _identity(pid: int) -> list[object]:
    process = psutil.Process(pid)
    return [pid, process.cmdline()]
