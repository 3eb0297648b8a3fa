"""What a provider signs and wants back with the next request. It travels with the client.

Both translated protocols have a field for that beside a thought, which clients do not read.
"""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memoryhub.completions.messages import Message


def made(fields: dict[str, Any]) -> str:
    return base64.b64encode(json.dumps(fields).encode()).decode()


def in_message(message: Message) -> Iterator[dict[str, Any]]:
    for thought in message.get("thoughts", []):
        with suppress(ValueError, TypeError):  # It is from another site, or there is none.
            yield dict(json.loads(base64.b64decode(thought["seal"])))
