"""Tells a running site things and asks it questions, as a program would."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2

from benchmarks.answer_cases import Asker

PATIENCE = 600  # seconds

Judge = Callable[[Sequence[str]], bool]  # of the pieces of an answer so far


@dataclass(frozen=True)
class Turn:
    text: str
    first_token: float  # seconds
    seconds: float
    searched: bool  # by a tool


def tell(client: httpx2.Client, asker: Asker) -> None:
    """Save an asker's memories and record their chats, with learning off."""
    client.patch("/api/v1/settings/", json={"learning": "off"}).raise_for_status()
    for content in asker.memories:
        client.post("/api/v1/memories/", json={"content": content}).raise_for_status()
    for messages in asker.chats:
        client.post("/api/v1/conversations/", json={"messages": messages}).raise_for_status()


@contextmanager
def new_chat(client: httpx2.Client) -> Iterator[str]:
    """Start a chat, and delete it afterwards, since it could give the next answer away."""
    chat = client.post("/api/v1/conversations/", json={}).raise_for_status().json()["id"]
    yield chat
    client.delete(f"/api/v1/conversations/{chat}/").raise_for_status()


def say(client: httpx2.Client, chat: str, content: str, is_enough: Judge | None = None) -> Turn:
    """Send a message, and hang up once enough of the answer has come."""
    start = time.monotonic()
    times = []
    pieces = []
    address = f"/api/v1/conversations/{chat}/turns/"
    body = {"content": content, "stream": True}
    with client.stream("POST", address, json=body, timeout=PATIENCE) as stream:
        for line in stream.raise_for_status().iter_lines():
            if line.startswith("event: ") and line != "event: start":
                times.append(time.monotonic() - start)
            if line.startswith("data: "):
                data = json.loads(line.removeprefix("data: "))
                pieces.append(data.get("content", ""))
                if is_enough and "context" not in data and is_enough(pieces):
                    return Turn("".join(pieces), times[0], times[-1], searched=False)
    if "content" not in data:
        raise SystemExit(f"A reply failed: {data}")
    return Turn(data["content"], times[0], times[-1], bool(data["context"]["searches"]))


def ask(client: httpx2.Client, question: str, is_enough: Judge | None = None) -> Turn:
    with new_chat(client) as chat:
        return say(client, chat, question, is_enough)


def ask_the_model_alone(client: httpx2.Client, content: str, longest: int) -> str:
    """Ask the site's model with nothing recalled, and none of the site's own instructions."""
    messages = [
        {"role": "system", "content": "You are a helpful assistant. Be brief."},
        {"role": "user", "content": content},
    ]
    body = {"model": "memoryhub-plain", "messages": messages, "max_tokens": longest}
    response = client.post("/v1/chat/completions", json=body, timeout=PATIENCE)
    return str(response.raise_for_status().json()["choices"][0]["message"]["content"])
