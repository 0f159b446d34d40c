"""GitHub's comment API and release downloads, on loopback."""

from __future__ import annotations

import json
import re
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import parse_qs, urlsplit

TOKEN = "token-of-the-workflow"
BOT = {"login": "github-actions[bot]", "type": "Bot"}


class Server(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.downloads: dict[str, bytes] = {}
        self.comments: list[dict[str, Any]] = []
        self.requests: list[str] = []
        self.write_error: int | None = None
        # The person behind a personal token. A workflow's token has none.
        self.person: dict[str, str] | None = None

    def add_comment(self, user: dict[str, str], body: str) -> None:
        self.comments.append({"id": len(self.comments), "user": user, "body": body})

    def api(self, method: str, url: str, body: str) -> tuple[int, object]:
        path, query = urlsplit(url).path, parse_qs(urlsplit(url).query)
        route = f"{method} {path.removeprefix('/api/repos/shop/shop/issues')}"
        if route == "GET /api/user":
            return (200, self.person) if self.person else (403, {})
        if route == "GET /7/comments":
            size, page = min(int(query["per_page"][0]), 100), int(query["page"][0])
            return 200, self.comments[(page - 1) * size : page * size]
        if self.write_error:
            return self.write_error, {}
        if route == "POST /7/comments":
            self.add_comment(self.person or BOT, body)
            return 201, self.comments[-1]
        if edited := re.fullmatch(r"PATCH /comments/(\d+)", route):
            self.comments[int(edited[1])]["body"] = body
            return 200, self.comments[int(edited[1])]
        return 404, {}


class Handler(BaseHTTPRequestHandler):
    server: Server

    def answer(self) -> None:
        self.server.requests.append(f"{self.command} {self.path}")
        sent = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if not self.path.startswith("/api/"):
            content = self.server.downloads.get(self.path, b"")
            status = 200 if content else 404
        elif self.headers["Authorization"] != f"Bearer {TOKEN}":
            status, content = 401, b"{}"
        else:
            status, reply = self.server.api(self.command, self.path, sent.get("body", ""))
            content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, format: str, *args: Any) -> None:
        """`Server.requests` is the log."""
