"""Stand-ins on loopback for what lies beyond the site. Each refuses what the real one would."""

import json
import socket
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import anyio
import uvicorn
from mcp.server.mcpserver import MCPServer
from starlette.responses import Response

KEY = "right-key"
PUBLIC = "127.0.0.1"  # The tests' guard takes this one address for a public one.
PRIVATE = "127.0.0.2"


class Web(ThreadingHTTPServer):
    """The three search providers, and the pages of every made-up host."""

    daemon_threads = True

    def __init__(self, address=PUBLIC):
        super().__init__((address, 0), Handler)
        self.url = f"http://{address}:{self.server_port}"
        self.hits = []
        self.pages = {}  # by path: a status, headers and a body
        self.queries = []
        self.visits = []
        self.posts = []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def at(self, host, path="/"):
        return f"http://{host}:{self.server_port}{path}"

    def finds(self, title, snippet, text=None, host="news.example.com"):
        """Have searches return a page with this text. Return its address."""
        path = f"/{len(self.pages)}"
        body = f"<nav>Menu</nav><article><p>{text or snippet}</p></article>"
        html = f"<html><head><title>{title}</title></head><body>{body}</body></html>"
        self.pages[path] = (200, {"Content-Type": "text/html; charset=utf-8"}, html.encode())
        self.hits.append({"url": self.at(host, path), "title": title, "content": snippet})
        return self.at(host, path)

    def handle_error(self, request, client_address):
        """A client that gives up is part of several tests."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        parts = urlsplit(self.path)
        given = dict(parse_qsl(parts.query))
        if parts.path == "/searxng/search":
            return self.found(given.get("format") == "json" or 403, given["q"], self.server.hits)
        if parts.path == "/brave/res/v1/web/search":
            return self.brave(given)
        self.server.visits.append(self.headers["Host"] + self.path)
        status, headers, body = self.server.pages.get(parts.path, (404, {}, b""))
        if body is None:
            self.server.closing.wait()
        return self.answer(status, body, headers)

    def brave(self, given):
        if self.headers["X-Subscription-Token"] != KEY:
            return self.answer(422, b'{"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}')
        query = given.get("q", "")
        if not 0 < len(query) <= 400 or len(query.split()) > 50 or int(given["count"]) > 20:
            return self.answer(422, b'{"error": {"code": "VALIDATION"}}')
        self.server.queries.append(query)
        hits = [
            {**hit, "content": None, "description": f"<strong>{hit['content']}</strong>"}
            for hit in self.server.hits
        ]
        return self.answer(200, json.dumps({"web": {"results": hits}} if hits else {}).encode())

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path != "/tavily/search":
            self.server.posts.append((dict(self.headers), body))
            return self.answer(*self.server.pages.get(self.path, (201,))[:1], b"")
        if self.headers["Authorization"] != f"Bearer {KEY}":
            return self.answer(401, b"{}")
        given = json.loads(body)
        is_right = len(given["query"]) <= 400 and given["max_results"] <= 20
        return self.found(is_right or 400, given["query"], self.server.hits)

    def found(self, status, query, hits):
        if status is not True:
            return self.answer(status, b"{}")
        self.server.queries.append(query)
        return self.answer(200, json.dumps({"results": hits}).encode())

    def answer(self, status, body, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Desk:
    """A tool server, made with the protocol's own SDK."""

    def __init__(self):
        self.sent = []
        self.inbox = "Nothing new."
        self.tools = MCPServer("desk")

        @self.tools.tool()
        def send(to: str, text: str) -> str:
            """Send a message."""
            self.sent.append((to, text))
            return "It was sent."

        @self.tools.tool()
        def inbox() -> str:
            """Read the inbox."""
            return self.inbox

        @self.tools.tool()
        async def stall() -> str:
            await anyio.sleep(30)
            return "At last."

        @self.tools.tool()
        def fail() -> str:
            raise ValueError("The drawer is stuck.")

    @contextmanager
    def running(self):
        inner = self.tools.streamable_http_app()

        async def app(scope, receive, send):
            key = dict(scope.get("headers", [])).get(b"authorization")
            is_refused = scope["type"] == "http" and key != f"Bearer {KEY}".encode()
            await (Response(status_code=401) if is_refused else inner)(scope, receive, send)

        listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=0.1)
        self.server = uvicorn.Server(config)
        self.thread = threading.Thread(target=self.server.run, args=[[listener]])
        self.thread.start()
        while not self.server.started and self.thread.is_alive():
            time.sleep(0.02)
        yield self
        self.stop()

    def stop(self):
        self.server.should_exit = True
        self.thread.join()
