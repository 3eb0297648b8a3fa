"""Database work from inside a stream."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from asgiref.sync import sync_to_async
from django.db import connection

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


async def briefly(
    work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Run it, then hand the connection back: streams far outnumber the pool's connections."""

    def run() -> Result:
        try:
            return work(*args, **kwargs)
        finally:
            if not connection.in_atomic_block:
                connection.close()

    return await sync_to_async(run)()
