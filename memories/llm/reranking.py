"""Asks the built-in reranker which texts answer a question. It runs in the embedder's process."""

from collections.abc import Sequence

import httpx2

from memories.llm import addresses, http
from memories.llm.connection import Endpoint, ModelError

SECONDS = 10


def scores(embedder: Endpoint | None, question: str, texts: Sequence[str]) -> list[float] | None:
    """Return the log odds that each text answers, or None where there is no reranker."""
    if not (embedder and embedder.status_file):
        return None
    try:
        endpoint = embedder.located()
        response = http.shared_client(direct=True).post(
            f"{endpoint.base_url}/rerank",
            json={"query": question, "documents": list(texts)},
            headers=addresses.key_headers(endpoint.base_url, endpoint.api_key),
            timeout=SECONDS,
        )
        return list(response.raise_for_status().json()["scores"])
    except (httpx2.HTTPError, ModelError):
        return None
