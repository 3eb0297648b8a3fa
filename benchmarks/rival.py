"""mem0 with `infer=False`, on the same PostgreSQL and the same embedder.

It has its NLP extra if spaCy and its English model are installed.
"""

import logging
import os
import uuid
from collections.abc import Sequence
from datetime import datetime
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec

from django.conf import settings
from django.db import connection

from memories.llm.embedding import Vectors
from memories.search.embedder import site_embedder


def is_installed() -> bool:
    if not (found := find_spec("mem0") is not None):
        print("mem0 is left out. To include it, run with `uv run --with mem0ai`.")
    return found


class Mem0:
    def __init__(self, collection: str) -> None:
        home = settings.DATA_DIR / "mem0"
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(home))
        logging.getLogger("mem0").setLevel(logging.ERROR)
        embedder = site_embedder()
        database = connection.settings_dict
        endpoint = embedder.endpoint.located()
        server = {"api_key": endpoint.api_key or "none", "openai_base_url": endpoint.base_url}
        address = f"postgresql://{database['USER']}@/{database['NAME']}?host={database['HOST']}"
        store = {
            "connection_string": address,
            "collection_name": collection,
            "embedding_model_dims": embedder.embed(["width"]).shape[1],
        }
        self._has_nlp = bool(find_spec("spacy") and find_spec("en_core_web_sm"))
        self.name = f"mem0 {version('mem0ai')}{' with NLP' if self._has_nlp else ''}"
        self._memory = import_module("mem0").Memory.from_config(
            {
                "embedder": {"provider": "openai", "config": server | {"model": endpoint.model}},
                "llm": {"provider": "openai", "config": server},  # required, but never called
                "vector_store": {"provider": "pgvector", "config": store},
                "history_db_path": ":memory:",
            }
        )

    def add(self, user: str, text: str, key: str, said_at: datetime | None = None) -> None:
        """Store a text. Its search takes no account of dates."""
        self._memory.add(text, user_id=user, metadata={"key": key}, infer=False)

    def load(self, user: str, texts: Sequence[str], vectors: Vectors) -> None:
        """Fill mem0's store as its `add` would, but with vectors that are ready."""
        payloads = [{"data": text, "text_lemmatized": text, "user_id": user} for text in texts]
        ids = [str(uuid.uuid4()) for _ in texts]
        self._memory.vector_store.insert(vectors.tolist(), payloads, ids)

    def search(self, user: str, query: str, limit: int = 10) -> list[str]:
        found = self._memory.search(query, filters={"user_id": user}, top_k=limit)["results"]
        return [(row.get("metadata") or {}).get("key", "") for row in found]

    def close(self) -> None:
        self._memory.vector_store.connection_pool.close()
        if self._has_nlp:
            self._memory.entity_store.connection_pool.close()
