"""Turns texts into vectors, through any server that speaks OpenAI's protocol."""

import base64
from collections.abc import Sequence

import httpx2
import numpy as np
from numpy.typing import NDArray

from accounts.common.phrases import Phrase
from memories.llm import addresses, http
from memories.llm.connection import Endpoint, ModelError
from memories.llm.server_errors import reason_in

Vectors = NDArray[np.float32]

BATCH = 32  # texts in one request
BUILTIN_BATCH = 256  # It works on several cores, which a larger request keeps busier.

_batch_sizes: dict[Endpoint, int] = {}  # This holds the servers that have taken only fewer.


class _Rejected(ModelError):
    """The server refused what it was sent, perhaps for being too much."""


def embed(endpoint: Endpoint, texts: Sequence[str], timeout: float = 120) -> Vectors:
    """Embed the texts, and return one row of unit length for each.

    Servers differ in how many texts they take at once, so a refused batch is halved.
    """
    usual = BUILTIN_BATCH if endpoint.status_file else BATCH
    size = min(len(texts), _batch_sizes.get(endpoint, usual))
    while True:
        try:
            batches = [texts[start : start + size] for start in range(0, len(texts), size)]
            vectors = np.concatenate([_request(endpoint, batch, timeout) for batch in batches])
        except _Rejected:
            if size == 1:
                raise
            size //= 2
        else:
            if size < min(len(texts), usual):
                _batch_sizes[endpoint] = size
            return vectors


def _request(endpoint: Endpoint, texts: Sequence[str], timeout: float) -> Vectors:
    endpoint = endpoint.located()
    # Base64 is quicker to read, but DashScope and others take only plain numbers.
    encoding = "base64" if endpoint.status_file else "float"
    try:
        response = http.shared_client(direct=endpoint.goes_direct).post(
            f"{addresses.base(endpoint.base_url)}/embeddings",
            params=addresses.query(endpoint.base_url),
            json={"model": endpoint.model, "input": list(texts), "encoding_format": encoding},
            headers=addresses.key_headers(endpoint.base_url, endpoint.api_key),
            timeout=timeout,
        )
    except httpx2.HTTPError as error:
        raise ModelError(
            Phrase(
                "embedder.away",
                "The embedder did not answer (%(cause)s).",
                cause=type(error).__name__,
            )
        ) from error
    if response.is_error:
        kind = _Rejected if response.status_code in {400, 413, 422} else ModelError
        reason = reason_in(response.content, endpoint.api_key)
        raise kind(
            Phrase(
                "embedder.status",
                "The embedder answered with status %(code)s.",
                code=response.status_code,
            ),
            reason,
        )
    try:
        rows = sorted(response.json()["data"], key=lambda row: row.get("index") or 0)
        vectors = np.stack([_decode(row["embedding"]) for row in rows])
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(
            Phrase("embedder.no_vectors", "The embedder's answer held no vectors.")
        ) from error
    if len(vectors) != len(texts) or not (np.isfinite(lengths).all() and lengths.all()):
        raise ModelError(
            Phrase(
                "embedder.bad_vectors",
                "The embedder's answer did not hold one usable vector for each text.",
            )
        )
    return np.asarray(vectors / lengths, np.float32)


def _decode(embedding: str | list[float]) -> Vectors:
    if isinstance(embedding, str):
        return np.frombuffer(base64.b64decode(embedding), "<f4")
    return np.array(embedding, np.float32)
