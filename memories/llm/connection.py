"""Where a chat model is, and what it can do."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from memories.llm import builtin


class ModelError(Exception):
    """A model could not answer. The message names the cause, and is fit to show the user."""


class ModelNotReady(ModelError):
    """A built-in model is starting, or is not running."""


@dataclass(frozen=True)
class Preset:
    base_url: str
    window: int


PRESETS = {
    "builtin": Preset("", 4096),
    "openai": Preset("https://api.openai.com/v1", 32_768),
    "anthropic": Preset("https://api.anthropic.com", 200_000),
    "deepseek": Preset("https://api.deepseek.com", 65_536),
    "openrouter": Preset("https://openrouter.ai/api/v1", 32_768),
    # Past its window, Ollama drops the start of a prompt without a word.
    "ollama": Preset("http://localhost:11434/v1", 4096),
    "lmstudio": Preset("http://localhost:1234/v1", 4096),
}


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str = ""
    api_key: str = field(default="", repr=False)
    # Where a built-in model's server publishes its address, which changes at every start.
    status_file: Path | None = None

    def status(self) -> builtin.Status:
        if self.status_file:
            return builtin.read_status(self.status_file)
        return builtin.Status("ready", "Connected", url=self.base_url, key=self.api_key)

    def located(self) -> "Endpoint":
        status = self.status()
        if not status.ready:
            raise ModelNotReady(str(status))
        return replace(self, base_url=status.url, api_key=status.key)


@dataclass(frozen=True)
class Connection:
    provider: str
    endpoint: Endpoint
    window: int
    tools: bool
    timeout: float = 120  # seconds of silence

    @property
    def is_builtin(self) -> bool:
        return self.provider == "builtin"

    @property
    def is_starter(self) -> bool:
        return self.is_builtin and self.endpoint.model in builtin.REVISIONS

    @property
    def label(self) -> str:
        return self.endpoint.model.rsplit("/", 1)[-1].removesuffix(".gguf")

    @property
    def reply_tokens(self) -> int:
        """The part of the window that is kept free for the answer."""
        return min(self.window // 4, 8192)
