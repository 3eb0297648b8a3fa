"""What differs between the protocols on `/v1`. Inside, every request is a chat completion."""

import json
from collections.abc import Iterator
from typing import Any

from memoryhub.api.errors import CODES
from memoryhub.completions import upstream
from memoryhub.errors import Refusal

Json = dict[str, Any]

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class Protocol:
    """Chat Completions, which passes through as it is. One instance serves one request."""

    is_translated = False

    def request(self, body: Json) -> Json:
        """Return a client's request as a chat completion's."""
        return body

    def whole(self, completion: str) -> str:
        return completion

    def events(self, chunk: str) -> Iterator[str]:
        yield f"data: {chunk}\n\n"

    def ending(self) -> Iterator[str]:
        yield "data: [DONE]\n\n"

    def failure(self, no: Refusal) -> str:
        """Return the event that ends a stream which has failed."""
        return f"data: {json.dumps(self.error(no))}\n\n"

    def error(self, no: Refusal) -> Json:
        kind = _TYPES.get(no.status, "invalid_request_error" if no.status < 500 else "server_error")
        if no.code == upstream.OUT_OF_CREDIT:
            kind = no.code
        code = no.code or ("invalid_api_key" if no.status == 401 else CODES.get(no.status))
        return {"error": {"message": no.reason, "type": kind, "param": None, "code": code}}
