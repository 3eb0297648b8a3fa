"""Keeps on disk what the built-in model has read of the site's fixed prompts.

Its server has two slots, so chats and small questions never push each other's prompts out. A slot
is saved only while it holds a fixed prompt and nobody else can use it, so no file has users' text.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx2

from memories.llm import addresses, http
from memories.llm.builtin import Status
from memories.llm.prompt import Prompt

CHAT_SLOT = 0
QUESTION_SLOT = 1
PATIENCE = 600  # seconds


def load(server: Status, slot: int, fixed: Sequence[dict[str, str]]) -> None:
    """Put the messages that open a prompt into a slot: from disk, or else by reading them once.

    The caller must have the slot to itself.
    """
    name = hashlib.sha256(json.dumps(fixed).encode()).hexdigest()[:32]
    file = Path(server.saved_prompts, f"{name}.bin")
    if file.exists():
        post(server, f"/slots/{slot}?action=restore", {"filename": file.name})
        return
    body = {"messages": [*fixed, {"role": "user", "content": ""}], "max_tokens": 1, "id_slot": slot}
    post(server, "/v1/chat/completions", body).raise_for_status()
    _save(server, slot, file)


def _save(server: Status, slot: int, file: Path) -> None:
    """Save a slot whole or not at all, since llama.cpp dies on a file that was cut short."""
    draft = file.with_suffix(f".{os.getpid()}.draft")
    with suppress(OSError):  # On a full disk, the prompt is only read again.
        saved = post(server, f"/slots/{slot}?action=save", {"filename": draft.name})
        if saved.is_success and saved.json()["n_written"] == draft.stat().st_size:
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(file)
    draft.unlink(missing_ok=True)


class ChatSlot:
    """Lets a chat that is taken up again find what the model had read of it.

    llama.cpp keeps earlier chats in memory, but looks there only if less than half of what is in
    the slot is of use. After another short chat, the instructions alone are more than that.
    """

    def __init__(self) -> None:
        self._holds = 0  # the hash of a chat's start, as far as this process knows

    async def claim(self, server: Status, prompt: Prompt) -> None:
        previous = self._holds
        self._holds = hash((prompt.system, prompt.messages[0].text))
        if not server.ready or len(prompt.messages) == 1 or previous == self._holds:
            return
        unlike_any_chat = {"prompt": ".", "n_predict": 1, "id_slot": CHAT_SLOT}
        async with http.new_client(httpx2.AsyncClient, direct=True) as client:
            with suppress(httpx2.HTTPError):  # The chat's own request will name the fault.
                await client.post(**_request(server, "/completion", unlike_any_chat))


def post(server: Status, path: str, body: dict[str, Any]) -> httpx2.Response:
    return http.shared_client(direct=True).post(**_request(server, path, body))


def _request(server: Status, path: str, body: dict[str, Any]) -> dict[str, Any]:
    return {
        "url": server.url.removesuffix("/v1") + path,
        "json": body,
        "headers": addresses.key_headers(server.url, server.key),
        "timeout": PATIENCE,
    }
