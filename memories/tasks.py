"""Entry points for django-q2."""

from contextlib import suppress

from memories.llm.connection import ModelNotReady
from memories.search import vectors

SLICE_SECONDS = 30  # then other jobs get a turn


def embed() -> None:
    with suppress(ModelNotReady):  # the schedule tries again
        if not vectors.embed_pending(SLICE_SECONDS):
            vectors.request_embedding()
