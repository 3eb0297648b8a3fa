"""Offers the built-in embedder, reranker and entailment models to the other processes, on loopback.

The embedder speaks OpenAI's protocol.
"""

import base64
import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from memories.llm.builtin import Status
from memoryhub.runtime.models.encoder import Encoder
from memoryhub.runtime.models.entailment_model import EntailmentModel
from memoryhub.runtime.models.reranker import Reranker


@dataclass
class Readers:
    """The models that read two texts together. Each is added when it has arrived."""

    reranker: Reranker | None = None
    entailment: dict[str, EntailmentModel] = field(default_factory=dict)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, encoder: Encoder | None, readers: Readers) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.encoder = encoder
        self.readers = readers
        self.key = secrets.token_urlsafe(32)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1  # The headers and the body then wake the caller once.

    def do_POST(self) -> None:
        offered = self.headers.get("Authorization", "").encode()
        if not secrets.compare_digest(offered, f"Bearer {self.server.key}".encode()):
            return self.send_error(HTTPStatus.UNAUTHORIZED)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        readers = self.server.readers
        if self.path.endswith("/rerank"):
            if not readers.reranker:
                return self.send_error(HTTPStatus.SERVICE_UNAVAILABLE)
            scores = readers.reranker.scores(request["query"], request["documents"])
            return self._send(scores=scores)
        if not self.path.endswith("/entailment"):
            if not self.server.encoder:
                return self.send_error(HTTPStatus.NOT_FOUND)
            return self._send(data=self._embeddings(self.server.encoder, request))
        if any(pair["model"] not in readers.entailment for pair in request["pairs"]):
            return self.send_error(HTTPStatus.SERVICE_UNAVAILABLE)
        return self._send(supports=self._supports(request["pairs"]))

    def _embeddings(self, encoder: Encoder, request: dict[str, Any]) -> list[dict[str, object]]:
        vectors = encoder.embed(request["input"])
        packed = request.get("encoding_format") == "base64"
        return [
            {"index": n, "embedding": base64.b64encode(v.data).decode() if packed else v.tolist()}
            for n, v in enumerate(vectors)
        ]

    def _supports(self, pairs: list[dict[str, str]]) -> list[float]:
        answers = {}
        for name in {pair["model"] for pair in pairs}:
            own = [(pair["text"], pair["statement"]) for pair in pairs if pair["model"] == name]
            answers[name] = iter(self.server.readers.entailment[name].supports(own))
        return [next(answers[pair["model"]]) for pair in pairs]

    def _send(self, **fields: object) -> None:
        body = json.dumps(fields).encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since a line for every search would drown the terminal."""


@contextmanager
def serving(model: Path | None, readers: Readers) -> Iterator[Status]:
    """Serve the embedder if there is a `model`, and whichever of the `readers` are there."""
    with _Server(Encoder(model) if model else None, readers) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/v1"
            yield Status("ready", "Ready", url=url, key=server.key)
        finally:
            server.shutdown()
