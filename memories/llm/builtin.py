"""The built-in models, and how their servers tell other processes where to find them."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

import psutil

STARTER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
TINY_STARTER = "HuggingFaceTB/SmolLM2-135M-Instruct"
EMBEDDER = "ibm-granite/granite-embedding-107m-multilingual"
REVISIONS = {
    STARTER: "31b70e2e869a7173562077fd711b654946d38674",
    TINY_STARTER: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    EMBEDDER: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
}


@dataclass(frozen=True)
class Status:
    state: Literal["stopped", "starting", "ready", "failed"]
    detail: str = ""
    percent: int | None = None
    url: str = ""
    key: str = field(default="", repr=False)

    @property
    def ready(self) -> bool:
        return self.state == "ready"

    def __str__(self) -> str:
        if self.percent is None:
            return self.detail
        return f"{self.detail}: {self.percent}%"


STOPPED = Status("stopped", "The built-in model is not running. `memoryhub serve` starts it.")


def publish(path: Path, status: Status) -> None:
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps({"writer": _identity(os.getpid()), "status": asdict(status)}))
    draft.replace(path)


def read_status(path: Path) -> Status:
    """Return what a server last published, if it still lives. Its port may be another's by now."""
    try:
        record = json.loads(path.read_bytes())
        if record["writer"] == _identity(record["writer"][0]):
            return Status(**record["status"])
    except (OSError, ValueError, psutil.Error):
        pass
    return STOPPED


def _identity(pid: int) -> list[object]:
    process = psutil.Process(pid)
    return [pid, process.cmdline()]
