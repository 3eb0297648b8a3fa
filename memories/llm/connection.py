"""Where a chat model is, and what it can do."""

import asyncio
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

from accounts.common import phrases
from accounts.common.phrases import Phrase
from memories.llm import addresses, builtin, ollama


class ModelError(Exception):
    """A model could not answer. The message names the cause, and is fit to show the user."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        # These are the server's own words. They may describe the site's account or quote a prompt.
        self.reason = reason

    @property
    def for_an_admin(self) -> str:
        if not self.reason:
            return str(self)
        return phrases.sentences(
            str(self), Phrase("model.said", "The server said: “%(reason)s”", reason=self.reason)
        )


class ModelNotReady(ModelError):
    """A built-in model is starting, or is not running."""


class UnreadableAnswer(ModelError):
    """A model answered, but not in the form that was asked for."""


@dataclass(frozen=True)
class Preset:
    label: str
    base_url: str  # It is empty where every customer has their own.
    window: int


PRESETS = {
    "builtin": Preset(Phrase("provider.builtin", "Built in"), "", 4096),
    "openai": Preset(
        Phrase("provider.openai", "OpenAI, or any server like it"),
        "https://api.openai.com/v1",
        32_768,
    ),
    "anthropic": Preset("Anthropic", "https://api.anthropic.com", 200_000),
    "gemini": Preset("Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", 131_072),
    "azure": Preset("Azure OpenAI", "", 32_768),
    "deepseek": Preset("DeepSeek", "https://api.deepseek.com", 65_536),
    "dashscope": Preset(
        "DashScope (Qwen)", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", 32_768
    ),
    "openrouter": Preset("OpenRouter", "https://openrouter.ai/api/v1", 32_768),
    # Ollama is told its window with each request, and takes memory for all of it.
    "ollama": Preset("Ollama", "http://localhost:11434/v1", 16_384),
    "lmstudio": Preset("LM Studio", "http://localhost:1234/v1", 4096),
}
SMALLEST_WINDOW = 2048
SMALLEST_PROMPT = 1024  # A limit on replies must leave this many tokens of the window.
DEFAULT_TIMEOUT = 120
WAKING_SECONDS = 60


def looks_local(provider: str, base_url: str, model: str) -> bool:
    """Guess whether a model runs on this machine.

    Loopback alone proves nothing: a gateway listens there too, and Ollama can relay.
    """
    return (
        addresses.is_loopback(base_url)
        and provider in {"ollama", "lmstudio"}
        and not model.endswith("cloud")
    )


def reads_pictures(provider: str, base_url: str) -> bool:
    """Guess whether a model reads pictures. All the current ones of these three makers do."""
    is_openai = base_url == PRESETS["openai"].base_url
    return is_openai or provider in {"anthropic", "gemini"}


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str = ""
    api_key: str = field(default="", repr=False)
    # Where a built-in model's server publishes its address, which changes at every start.
    status_file: Path | None = None
    local: bool = False  # the site's admin vouches that what it is sent stays with them
    may_relay: bool = False  # It is Ollama, which can pass a model's requests on to another host.

    @property
    def is_local(self) -> bool:
        if self.local and self.may_relay:
            return not ollama.relays(self.base_url, self.api_key, self.model)
        return self.local or self.status_file is not None

    @property
    def goes_direct(self) -> bool:
        """Tell whether to ignore any proxy, which would see what is meant to stay local."""
        return self.local or self.status_file is not None or addresses.is_loopback(self.base_url)

    def status(self) -> builtin.Status:
        if self.status_file:
            return builtin.read_status(self.status_file)
        return builtin.Status(
            "ready", Phrase("status.connected", "Connected"), url=self.base_url, key=self.api_key
        )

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
    timeout: float = DEFAULT_TIMEOUT  # seconds of silence
    name: str = ""  # of one that was added on the Models page
    reply_limit: int | None = None  # tokens, with the thinking, where the admin has set it
    vision: bool = False  # It reads pictures.
    reading_speed: float = 0  # tokens a second; known only of a built-in model that is running

    @property
    def is_builtin(self) -> bool:
        return self.provider == "builtin"

    @property
    def is_small(self) -> bool:
        """Tell whether it is one of the site's own models, which are slow readers."""
        return self.is_builtin and self.endpoint.model in builtin.REVISIONS

    @property
    def is_starter(self) -> bool:
        return self.is_builtin and self.endpoint.model in builtin.STARTERS

    @property
    def label(self) -> str:
        return self.name or builtin.label_of(self.endpoint.model)

    @property
    def reply_tokens(self) -> int:
        """Return the part of the window that is kept free for the answer."""
        return self.reply_limit or min(self.window // 4, 8192)

    def answers_to(self, name: str) -> bool:
        """Tell whether a chat or a program that names a model means this one.

        Any built-in model's name means the one that runs now, so that an upgrade strands nobody.
        """
        is_ours = self.is_builtin and self.endpoint.model in builtin.CHAT_MODELS
        labels = [model.label for model in builtin.CHAT_MODELS.values()]
        return name == self.label or (is_ours and name in labels)

    def wake(self) -> builtin.Status:
        """Have a built-in model loaded, or kept so, and return how it is now."""
        if self.endpoint.status_file:
            builtin.ask_for(self.endpoint.status_file)
        return self.endpoint.status()

    async def until_awake(self) -> None:
        """Wait while a built-in model that was asleep is loaded. A download is not waited for."""
        if self.wake().state != "asleep":
            return
        deadline = time.monotonic() + WAKING_SECONDS
        while time.monotonic() < deadline:
            status = self.endpoint.status()
            if status.state not in {"asleep", "starting"} or status.percent is not None:
                return
            await asyncio.sleep(0.1)
