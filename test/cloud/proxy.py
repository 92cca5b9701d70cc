"""An HTTP proxy in front of one loopback server. It logs requests, delays them and spoils them."""

import contextlib
import http.client
import socket
import socketserver
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Self
from urllib.parse import parse_qsl, unquote


@dataclass
class Request:
    method: str
    target: str  # As it was sent.
    headers: dict[str, str]  # By lower-case name. A rule may change them.
    body: bytes  # Dropped once the request has been served.
    connection: int
    started: float  # By time.monotonic.
    ended: float = 0.0
    status: int = 0
    reply_bytes: int = 0

    @property
    def path(self) -> str:
        return unquote(self.target.partition("?")[0])

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)  # By lower-case name.


class Fault(Enum):
    DROP = auto()  # Closes the connection; the server hears nothing.
    STALL = auto()  # Says nothing until the client gives up; the server hears nothing.
    UNAVAILABLE = auto()  # Answers 503; the server hears nothing.
    LOSE_REPLY = auto()  # The server acts, and then the connection closes.
    TRUNCATE = auto()  # The server acts, and half of its reply arrives.
    FAIL_AFTER = auto()  # The server acts, but the answer is 503.


Rule = Callable[[Request], Fault | Reply | None]

SLOW_DOWN = Reply(503, b"<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>")


class _Handler(socketserver.StreamRequestHandler):
    server: "Proxy"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream, timeout=120)
        self.server.clients.append(self.connection)
        with contextlib.closing(upstream), contextlib.suppress(OSError, http.client.HTTPException):
            while (request := self.read_request()) is not None:
                self.server.log.append(request)
                try:
                    if not self.serve(request, upstream):
                        return
                finally:
                    request.ended, request.body = time.monotonic(), b""

    def read_request(self) -> Request | None:
        if len(words := self.rfile.readline().decode().split()) != 3:
            return None
        started = time.monotonic()
        lines = [line.decode().partition(":") for line in iter(lambda: self.rfile.readline().strip(), b"")]
        headers = {name.lower(): value.strip() for name, _, value in lines}
        size = int(headers.get("content-length", 0))
        body = self.rfile.read(size)
        return (
            Request(words[0], words[1], headers, body, self.client_address[1], started) if len(body) == size else None
        )

    def serve(self, request: Request, upstream: http.client.HTTPConnection) -> bool:
        """Whether the connection stays open."""
        time.sleep(self.server.delay)
        verdict = self.server.rule(request)
        if verdict is Fault.STALL:
            self.rfile.read()
        if verdict in (Fault.DROP, Fault.STALL):
            return False
        reply = verdict if isinstance(verdict, Reply) else SLOW_DOWN
        if not isinstance(verdict, Reply) and verdict is not Fault.UNAVAILABLE:
            forwarded = self.server.forward(request, upstream)
            reply = SLOW_DOWN if verdict is Fault.FAIL_AFTER else forwarded
        if verdict is Fault.LOSE_REPLY:
            return False
        body = b"" if request.method == "HEAD" else reply.body
        headers = {"content-length": str(len(reply.body)), **reply.headers}
        head = "".join([f"HTTP/1.1 {reply.status} -\r\n", *(f"{k}: {v}\r\n" for k, v in headers.items()), "\r\n"])
        request.status, request.reply_bytes, request.ended = reply.status, len(body), time.monotonic()
        if verdict is Fault.TRUNCATE:
            self.wfile.write(head.encode() + body[: len(body) // 2] if body else head.encode()[: len(head) // 2])
            return False
        self.wfile.write(head.encode())
        self.wfile.write(body)
        return True


class Proxy(socketserver.ThreadingTCPServer):
    """Use it in a `with`. `delay`, in seconds, and `rule` may be set at any time."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, upstream: int, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls is not None:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.upstream = upstream
        self.port = self.server_address[1]
        self.endpoint = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.delay = 0.0
        self.rule: Rule = lambda request: None
        self.log: list[Request] = []
        self.clients: list[socket.socket] = []

    def forward(self, request: Request, over: http.client.HTTPConnection | None = None) -> Reply:
        """The server's reply; a rule may call this and change it."""
        upstream = over or http.client.HTTPConnection("127.0.0.1", self.upstream, timeout=120)
        try:
            upstream.request(request.method, request.target, request.body or None, request.headers)
            reply = upstream.getresponse()
            dropped = ["connection", "transfer-encoding", *([] if request.method == "HEAD" else ["content-length"])]
            headers = {name.lower(): value for name, value in reply.getheaders() if name.lower() not in dropped}
            return Reply(reply.status, reply.read(), headers)
        finally:
            if over is None:
                upstream.close()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
        self.cut()

    def cut(self) -> None:
        """Closes every open connection."""
        for client in self.clients:
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
