"""A model server on loopback that says what a test tells it to, by OpenAI's protocol."""

import base64
import json
import threading
import zlib
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np


@dataclass
class Call:
    name: str
    arguments: dict | str


@dataclass
class Refuse:
    status: int
    body: object = field(default_factory=lambda: {"error": {"message": "no"}})


@dataclass
class Hang:
    """Says `text`, then only keep-alive comments until `release` is set, then `rest`."""

    text: str = ""
    rest: str = ""
    release: threading.Event = field(default_factory=threading.Event)


@dataclass
class Drop:
    text: str


@dataclass
class Raw:
    lines: list[str]


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    body = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    return "data: " + json.dumps(body | {"choices": [choice]})


def tool_call(call):
    text = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
    function = {"name": call.name, "arguments": text}
    return {"index": 0, "id": "call", "type": "function", "function": function}


def whole(step):
    said = {"tool_calls": [tool_call(step)]} if isinstance(step, Call) else {"content": step}
    finish = "tool_calls" if isinstance(step, Call) else "stop"
    choice = {"index": 0, "message": {"role": "assistant", **said}, "finish_reason": finish}
    return json.loads(chunk()[6:]) | {"object": "chat.completion", "choices": [choice]}


@cache
def word_vector(model, word):
    seed = zlib.crc32(f"{model}{word}".encode())
    return np.random.default_rng(seed).normal(size=int(model.split("-")[1]))


class ScriptedModel(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = []
        self.requests = []
        self.embedded = []
        self.closing = threading.Event()
        self.embeddings_left = float("inf")
        self.delay = 0
        self.largest_batch = float("inf")
        self.pages = {}  # By path, the JSON that any other request gets.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def will(self, *steps):
        self.script += steps

    @property
    def prompt(self):
        """All the text of the latest request."""
        return "\n".join(part.get("text", "") for part in self._parts())

    @property
    def pictures(self):
        """The bytes of each picture in the latest request."""
        urls = [part["image_url"]["url"] for part in self._parts() if "image_url" in part]
        return [base64.b64decode(url.partition(",")[2]) for url in urls]

    def _parts(self):
        for message in self.requests[-1]["messages"]:
            content = message.get("content") or ""
            yield from content if isinstance(content, list) else [{"text": content}]

    @property
    def tools(self):
        return {tool["function"]["name"] for tool in self.requests[-1].get("tools", [])}

    def handle_error(self, request, client_address):
        """A client that hangs up is part of several tests."""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append({"path": self.path, "headers": dict(self.headers)})
        page = self.server.pages.get(self.path)
        self.send_json(200 if page else 404, page)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path in self.server.pages:
            return self.do_GET()
        if self.path.endswith("/embeddings"):
            return self.embed(request)
        self.server.requests.append(request | {"headers": dict(self.headers)})
        self.server.closing.wait(self.server.delay)
        step = self.server.script.pop(0) if self.server.script else "Noted."
        if isinstance(step, Refuse):
            return self.send_json(step.status, step.body)
        if not request.get("stream") and isinstance(step, str | Call):
            return self.send_json(200, whole(step))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.send_header("Connection", "close")
        self.end_headers()
        for line in self.lines(step):
            self.wfile.write(b"%x\r\n%s\n\n\r\n" % (len(line.encode()) + 2, line.encode()))
        if not isinstance(step, Drop):
            self.wfile.write(b"0\r\n\r\n")
        return None

    def lines(self, step):
        match step:
            case Raw(lines):
                yield from lines
                return
            case Drop(text):
                yield chunk(content=text)
                return
            case Call():
                yield chunk(tool_calls=[tool_call(step)])
            case Hang(text, rest, release):
                yield chunk(content=text)
                while not release.wait(0.05) and not self.server.closing.is_set():
                    yield ": still here"
                yield chunk(content=rest)
            case _:
                yield chunk(content=step[: len(step) // 2])
                yield chunk(content=step[len(step) // 2 :])
        yield chunk("tool_calls" if isinstance(step, Call) else "stop")
        yield "data: [DONE]"

    def embed(self, request):
        """A model named "a-64" has 64 dimensions, and shares no direction with "b-64"."""
        self.server.embeddings_left -= 1
        if self.server.embeddings_left < 0:
            return self.send_json(500, {})
        if len(request["input"]) > self.server.largest_batch:
            return self.send_json(400, {"error": {"message": "batch size is invalid"}})
        self.server.embedded += request["input"]
        model = request["model"]
        data = []
        for index, text in enumerate(request["input"]):
            vector = sum(word_vector(model, word) for word in text.lower().split() or [""])
            data.append({"index": index, "embedding": vector.tolist()})
        return self.send_json(200, {"data": data})

    def send_json(self, status, body):
        payload = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
