"""Hindsight with no language model and no reranker, on the same PostgreSQL and embedder."""

import os
import socket
import subprocess
import time
from datetime import datetime
from pathlib import Path

import httpx2
from django.conf import settings
from django.db import connection

from memories.search.embedder import site_embedder

PATIENCE = 180  # seconds
MOST_TOKENS = 4096  # of one search's results


class Hindsight:
    def __init__(self, program: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        with connection.cursor() as cursor:
            cursor.execute("CREATE DATABASE hindsight")
        database = connection.settings_dict
        endpoint = site_embedder().endpoint.located()
        options = {
            "DATABASE_URL": f"postgresql://{database['USER']}@/hindsight?host={database['HOST']}",
            "HOST": "127.0.0.1",
            "PORT": str(port),
            "LOG_LEVEL": "error",
            "LLM_PROVIDER": "none",
            "RERANKER_PROVIDER": "rrf",
            "EMBEDDINGS_PROVIDER": "openai",
            "EMBEDDINGS_OPENAI_BASE_URL": endpoint.base_url,
            "EMBEDDINGS_OPENAI_API_KEY": endpoint.api_key or "none",
            "EMBEDDINGS_OPENAI_MODEL": endpoint.model,
        }
        environment = os.environ | {f"HINDSIGHT_API_{name}": options[name] for name in options}
        self._server = subprocess.Popen(
            [program], env=environment, cwd=settings.DATA_DIR, stdout=subprocess.DEVNULL
        )
        self._client = httpx2.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE, trust_env=False
        )
        self._waiting: dict[str, list[dict[str, str]]] = {}
        self._keys: dict[str, str] = {}
        self.name = f"Hindsight {self._version()}"

    def _version(self) -> str:
        deadline = time.monotonic() + PATIENCE
        while self._server.poll() is None and time.monotonic() < deadline:
            try:
                return str(self._client.get("/openapi.json").json()["info"]["version"])
            except httpx2.ConnectError:
                time.sleep(1)
        self.close()
        raise SystemExit("Hindsight did not start.")

    def add(self, user: str, text: str, key: str, said_at: datetime | None = None) -> None:
        """Queue a text. They are sent together, before the next search."""
        document = str(len(self._keys))
        self._keys[document] = key
        item = {"content": text, "document_id": document}
        if said_at:
            item["timestamp"] = said_at.isoformat()
        self._waiting.setdefault(user, []).append(item)

    def search(self, user: str, query: str, limit: int = 10) -> list[str]:
        bank = f"/v1/default/banks/{user.partition('@')[0]}/memories"
        if items := self._waiting.pop(user, None):
            self._client.post(bank, json={"items": items}).raise_for_status()
        request = {"query": query, "max_tokens": MOST_TOKENS}
        results = self._client.post(f"{bank}/recall", json=request).raise_for_status().json()
        return [self._keys[row["document_id"]] for row in results["results"][:limit]]

    def close(self) -> None:
        self._server.terminate()
        self._server.wait()
