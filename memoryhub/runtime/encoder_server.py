"""Offers the built-in embedder to the other processes, by OpenAI's protocol on loopback."""

import base64
import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from memories.llm.builtin import Status
from memoryhub.runtime.encoder import Encoder


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, encoder: Encoder) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.encoder = encoder
        self.key = secrets.token_urlsafe(32)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        offered = self.headers.get("Authorization", "").encode()
        if not secrets.compare_digest(offered, f"Bearer {self.server.key}".encode()):
            return self.send_error(HTTPStatus.UNAUTHORIZED)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        vectors = self.server.encoder.embed(request["input"])
        packed = request.get("encoding_format") == "base64"
        data = [
            {"index": n, "embedding": base64.b64encode(v.data).decode() if packed else v.tolist()}
            for n, v in enumerate(vectors)
        ]
        body = json.dumps({"data": data}).encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        return None

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since a line for every search would drown the terminal."""


@contextmanager
def serving(model: Path) -> Iterator[Status]:
    with _Server(Encoder(model)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/v1"
            yield Status("ready", "Ready", url=url, key=server.key)
        finally:
            server.shutdown()
