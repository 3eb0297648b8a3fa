"""Keeps a fitted classifier on disk, since fitting one means embedding thousands of examples."""

import hashlib
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import sklearn
from django.core.cache import caches

import memories
from memories.search.embedder import Embedder

Fitted = TypeVar("Fitted")

# All the examples, and all the code that turns them into features.
SOURCES = [
    Path(__file__).parent,
    *(Path(memories.__file__).with_name(name) for name in ("language", "llm", "search")),
]


def fitted(fit: Callable[[Any], Fitted], embedder: Embedder | None, width: int) -> Fitted:
    """Return `fit(embedder)`, from the cache if it has been fitted before.

    The vectors' width is part of the key, because a server may swap its model and keep the name.
    """
    result: Fitted = _fitted(fit, embedder, width)
    return result


@lru_cache(maxsize=4)
def _fitted(fit: Callable[[Any], Any], embedder: Embedder | None, width: int) -> Any:
    key = f"{fit.__module__}-{_digest()}-{embedder and embedder.key}-{width}-{sklearn.__version__}"
    return caches["files"].get_or_set(key, lambda: fit(embedder), None)


@cache
def _digest() -> str:
    files = (path for folder in SOURCES for path in sorted(folder.rglob("*")))
    contents = (path.read_bytes() for path in files if path.suffix in {".py", ".tsv"})
    return hashlib.sha256(b"\0".join(contents)).hexdigest()
