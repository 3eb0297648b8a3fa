"""Keeps Python's garbage collector away from the modules, which live as long as the process."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading_modules() -> Iterator[None]:
    """Collect nothing during the block, and never look at what it made afterwards.

    Otherwise the collector walks every class again and again, and once more as the process ends.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
