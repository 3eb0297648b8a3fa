"""Where a chat model is, and what it can do."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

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


SMALLEST_WINDOW = 2048


def is_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        is_http = parts.scheme in {"http", "https"} and text.isprintable() and " " not in text
        return is_http and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def looks_local(provider: str, base_url: str, model: str) -> bool:
    """Guess whether a model runs on this machine.

    Loopback alone proves nothing: a gateway listens there too, and Ollama can relay.
    """
    here = urlsplit(base_url).hostname in {"localhost", "127.0.0.1", "::1"}
    return here and provider in {"ollama", "lmstudio"} and not model.endswith("cloud")


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str = ""
    api_key: str = field(default="", repr=False)
    # Where a built-in model's server publishes its address, which changes at every start.
    status_file: Path | None = None
    local: bool = False  # the site's admin vouches that what it is sent stays with them

    @property
    def is_local(self) -> bool:
        return self.local or self.status_file is not None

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
    name: str = ""  # of one that was added on the Models page

    @property
    def is_builtin(self) -> bool:
        return self.provider == "builtin"

    @property
    def is_starter(self) -> bool:
        return self.is_builtin and self.endpoint.model in builtin.REVISIONS

    @property
    def label(self) -> str:
        return self.name or self.endpoint.model.rsplit("/", 1)[-1].removesuffix(".gguf")

    @property
    def reply_tokens(self) -> int:
        """Return the part of the window that is kept free for the answer."""
        return min(self.window // 4, 8192)
