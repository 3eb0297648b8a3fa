"""Keeps a fitted classifier on disk, since fitting one means embedding thousands of examples."""

import hashlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

import sklearn
from django.core.cache import caches

from memories.search.embedder import Embedder

Fitted = TypeVar("Fitted")


def fitted(
    fit: Callable[[Any], Fitted], examples: Path, embedder: Embedder | None, width: int
) -> Fitted:
    """Return `fit(embedder)`, from the cache if it has been fitted before.

    The vectors' width is part of the key, because a server may swap its model and keep the name.
    """
    result: Fitted = _fitted(fit, examples, embedder, width)
    return result


@lru_cache(maxsize=4)
def _fitted(
    fit: Callable[[Any], Any], examples: Path, embedder: Embedder | None, width: int
) -> Any:
    recipe = examples.read_bytes() + Path(fit.__code__.co_filename).read_bytes()
    key = f"{hashlib.sha256(recipe).hexdigest()}-{embedder and embedder.key}-{width}"
    return caches["files"].get_or_set(f"{key}-{sklearn.__version__}", lambda: fit(embedder), None)
