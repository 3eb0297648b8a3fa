"""Turns texts into vectors, through any server that speaks OpenAI's protocol."""

import base64
import os
from collections.abc import Sequence
from functools import cache

import httpx2
import numpy as np
from numpy.typing import NDArray

from memories.llm.connection import Endpoint, ModelError

Vectors = NDArray[np.float32]


def embed(endpoint: Endpoint, texts: Sequence[str], timeout: float = 120) -> Vectors:
    """Embed the texts, and return one row of unit length for each."""
    endpoint = endpoint.located()
    try:
        response = _client(os.getpid(), builtin=endpoint.status_file is not None).post(
            f"{endpoint.base_url.rstrip('/')}/embeddings",
            json={"model": endpoint.model, "input": list(texts), "encoding_format": "base64"},
            headers={"Authorization": f"Bearer {endpoint.api_key}"} if endpoint.api_key else {},
            timeout=timeout,
        )
    except httpx2.HTTPError as error:
        raise ModelError(f"The embedder did not answer ({type(error).__name__}).") from error
    if response.is_error:
        raise ModelError(f"The embedder answered with status {response.status_code}.")
    try:
        rows = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
        vectors = np.stack([_decode(row["embedding"]) for row in rows])
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError("The embedder's answer held no vectors.") from error
    if len(vectors) != len(texts) or not (np.isfinite(lengths).all() and lengths.all()):
        raise ModelError("The embedder's answer did not hold one usable vector for each text.")
    return np.asarray(vectors / lengths, np.float32)


def _decode(embedding: str | list[float]) -> Vectors:
    # Some servers send plain numbers whatever was asked for.
    if isinstance(embedding, str):
        return np.frombuffer(base64.b64decode(embedding), "<f4")
    return np.array(embedding, np.float32)


@cache
def _client(pid: int, builtin: bool) -> httpx2.Client:
    """Return this process's client. A forked worker must not share its parent's sockets."""
    return httpx2.Client(trust_env=not builtin)  # loopback never goes through a proxy
