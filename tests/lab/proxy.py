"""A loopback proxy before the API server, which records requests and makes chosen ones go wrong."""

import contextlib
import http.client
import json
import re
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple, Self

from lab.control_plane import ControlPlane


class Answer(NamedTuple):
    status: int
    body: bytes


class Call(NamedTuple):
    method: str
    path: str
    body: bytes


# Gets a function that passes the request on. Returns the answer, or None to cut the connection.
Fault = Callable[[Callable[[], Answer]], Answer | None]


def failure(status: int, message: str = "the proxy says no") -> Answer:
    return Answer(status, json.dumps({"kind": "Status", "code": status, "message": message}).encode())


def refuse(status: int, message: str = "the proxy says no") -> Fault:
    """The request never reaches the server."""
    return lambda _: failure(status, message)


def lose_answer(forward: Callable[[], Answer]) -> None:
    """The request takes effect, and the client does not learn so."""
    forward()


def stall(seconds: float) -> Fault:
    """The request reaches the server late, even if the client has given up by then."""

    def late(forward: Callable[[], Answer]) -> Answer:
        time.sleep(seconds)
        return forward()

    return late


def expire(_: Callable[[], Answer]) -> Answer:
    """For a watch: what the server says to one that starts too far in the past."""
    status = json.loads(failure(410, "too old resource version").body)
    return Answer(200, json.dumps({"type": "ERROR", "object": status}).encode() + b"\n")


@dataclass
class _Rule:
    pattern: str
    fault: Fault
    times: float


class Proxy:
    """Runs for the length of a `with` block. `kubeconfig` leads through it, with the scheduler's rights."""

    def __init__(self, plane: ControlPlane) -> None:
        self.calls: list[Call] = []
        # It is applied to each answer and each event of a watch, to show fields that the server lacks.
        self.rewrite: Callable[[bytes], bytes] = bytes
        # The server has a CRD of the second API version where the client looks for the first.
        self.stand_in: tuple[str, str] | None = None
        self._plane = plane
        self._rules: list[_Rule] = []
        self._held: set[str] = set()
        self._changed = threading.Condition()
        self._watches: set[socket.socket] = set()
        self._token = ""

    def __enter__(self) -> Self:
        serve = self._serve

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def handle(self) -> None:
                with contextlib.suppress(OSError, http.client.HTTPException):  # Either side may hang up.
                    super().handle()

            def log_message(self, *_: object) -> None:
                pass

        for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            setattr(Handler, f"do_{method}", lambda handler: serve(handler))

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        self._server = Server(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        port = self._server.server_port
        self._token_file = self._plane.folder / f"proxy-{port}.token"
        self._token_file.write_text("unchecked")
        user = {"tokenFile": str(self._token_file)}
        self.kubeconfig = self._plane.write_kubeconfig(f"proxy-{port}", user, f"http://127.0.0.1:{port}")
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def inject(self, pattern: str, fault: Fault, times: float = 1) -> None:
        """Applies to the next requests whose "METHOD PATH" has the pattern. Earlier rules go first."""
        with self._changed:
            self._rules.append(_Rule(pattern, fault, times))

    def heal(self) -> None:
        with self._changed:
            self._rules.clear()

    def rotate_token(self) -> str:
        """Replaces the token in the file that `kubeconfig` names. From now on, any other gets a 401."""
        token, fresh = secrets.token_hex(16), self._token_file.with_suffix(".new")
        fresh.write_text(token)
        fresh.replace(self._token_file)
        self._token = token
        return token

    def cut_watches(self) -> None:
        with self._changed:
            for watch in self._watches:
                with contextlib.suppress(OSError):
                    watch.shutdown(socket.SHUT_RDWR)

    @contextlib.contextmanager
    def holding_watch(self, plural: str) -> Iterator[None]:
        """The events of one kind arrive only after the block."""
        with self._changed:
            self._held.add(plural)
        try:
            yield
        finally:
            with self._changed:
                self._held.remove(plural)
                self._changed.notify_all()

    def matching(self, pattern: str) -> list[Call]:
        return [call for call in self.calls if re.search(pattern, f"{call.method} {call.path}")]

    def writes(self) -> list[Call]:
        return [call for call in self.calls if call.method != "GET"]

    def _fault_for(self, call: Call) -> Fault | None:
        with self._changed:
            for rule in self._rules:
                if rule.times > 0 and re.search(rule.pattern, f"{call.method} {call.path}"):
                    rule.times -= 1
                    return rule.fault
        return None

    @contextlib.contextmanager
    def _upstream(self, call: Call, handler: BaseHTTPRequestHandler) -> Iterator[http.client.HTTPResponse]:
        api = self._plane.scheduler_api
        headers = api.headers(handler.headers.get("Accept", "*/*"), handler.headers.get("Content-Type", ""))
        with contextlib.closing(api.connect(timeout=None)) as connection:
            path, body = call.path, call.body
            if self.stand_in:
                path, body = (
                    path.replace(*self.stand_in),
                    body.replace(self.stand_in[0].encode(), self.stand_in[1].encode()),
                )
            connection.request(call.method, path, body or None, headers)
            yield connection.getresponse()

    def _shown(self, answer: bytes) -> bytes:
        if self.stand_in:
            answer = answer.replace(self.stand_in[1].encode(), self.stand_in[0].encode())
        return self.rewrite(answer)

    def _serve(self, handler: BaseHTTPRequestHandler) -> None:
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        call = Call(handler.command, handler.path, body)
        authorized = not self._token or handler.headers.get("Authorization") == f"Bearer {self._token}"
        fault = self._fault_for(call) if authorized else refuse(401)
        self.calls.append(call)
        if fault is None and "watch=true" in call.path:
            with self._changed:
                self._watches.add(handler.connection)
            try:
                self._stream(call, handler)
            finally:
                with self._changed:
                    self._watches.remove(handler.connection)
            return

        def forward() -> Answer:
            with self._upstream(call, handler) as response:
                return Answer(response.status, self._shown(response.read()))

        answer = fault(forward) if fault else forward()
        if answer is None:
            handler.close_connection = True
            return
        handler.send_response(answer.status)
        handler.send_header("Content-Length", str(len(answer.body)))
        handler.end_headers()
        handler.wfile.write(answer.body)

    def _stream(self, call: Call, handler: BaseHTTPRequestHandler) -> None:
        plural = call.path.partition("?")[0].rpartition("/")[2]
        with self._upstream(call, handler) as response:
            handler.send_response(response.status)
            handler.send_header("Connection", "close")
            handler.end_headers()
            for line in response:
                with self._changed:
                    self._changed.wait_for(lambda: plural not in self._held)
                handler.wfile.write(self._shown(line))
