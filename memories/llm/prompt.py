"""What is sent to a chat model."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Picture:
    media_type: str
    data: bytes


@dataclass(frozen=True)
class PromptMessage:
    role: Literal["user", "assistant"]
    text: str
    pictures: Sequence[Picture] = ()


@dataclass(frozen=True)
class Prompt:
    system: str
    messages: list[PromptMessage]  # alternating, from the user's to the user's
    opening: str = ""  # The answer goes on from these words. Only the built-in model is given any.
    stop_at: Sequence[str] = ()  # With these words, the model has begun to repeat its prompt.


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema
    run: Callable[[dict[str, Any]], Awaitable[str]]


@dataclass
class Spent:
    """The tokens that a request took, as the server counted them or else as estimated."""

    read: int = 0
    written: int = 0
