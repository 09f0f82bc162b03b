"""A real Prometheus on loopback, and a small HTTP server that stands for an exporter or any other source."""

import contextlib
import http.client
import itertools
import json
import ssl
import threading
import urllib.parse
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from lab import programs
from lab.api import Object
from lab.process import Process, reserved_port, run
from lab.waiting import wait_until

_numbers = itertools.count(1)


class Prometheus(Process):
    """`history` is OpenMetrics text with timestamps, which becomes its past."""

    def __init__(self, parent: Path, config: Object | None = None, history: str = "") -> None:
        folder = parent / f"prometheus-{next(_numbers)}"
        folder.mkdir()
        every_second = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        (folder / "config.json").write_text(json.dumps({"global": every_second, **(config or {})}))
        if history:
            (folder / "history.txt").write_text(f"{history}# EOF\n")
            backfill = ["tsdb", "create-blocks-from", "openmetrics", "history.txt", "data"]
            run([programs.find("promtool"), *backfill], cwd=folder)
        self._stack = contextlib.ExitStack()
        self.port = self._stack.enter_context(reserved_port())
        self.address = f"http://127.0.0.1:{self.port}"
        command = [programs.find("prometheus"), f"--web.listen-address=127.0.0.1:{self.port}"]
        command += [f"--config.file={folder}/config.json", f"--storage.tsdb.path={folder}/data"]
        super().__init__(command, folder / "log")
        wait_until("Prometheus is ready", self._is_ready)

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._stack.close()

    def _get(self, path: str) -> tuple[int, bytes]:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read()

    def _is_ready(self) -> bool:
        self.check_running()
        with contextlib.suppress(OSError):
            return self._get("/-/ready")[0] == 200
        return False

    def ask(self, route: str, **parameters: str) -> Object:
        """The whole answer of a route below /api/v1. A refusal carries Prometheus's own message."""
        answer: Object = json.loads(self._get(f"/api/v1/{route}?{urllib.parse.urlencode(parameters)}")[1])
        if answer["status"] != "success":
            raise RuntimeError(f"{parameters}: {answer['error']}")
        return answer

    def query(self, expression: str) -> list[Object]:
        return list(self.ask("query", query=expression)["data"]["result"])


def reply(request: BaseHTTPRequestHandler, body: str | bytes, status: int = 200, **headers: str) -> None:
    content = body.encode() if isinstance(body, str) else body
    request.send_response(status)
    for name, value in {"Content-Length": str(len(content)), **headers}.items():
        request.send_header(name, value)
    request.end_headers()
    request.wfile.write(content)


@contextlib.contextmanager
def serving(
    answer: Callable[[BaseHTTPRequestHandler], object], key_pair: Path | None = None
) -> Iterator[int]:
    """Gives the port. With `key_pair`, the stem of a .crt and a .key file, it speaks TLS."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            with contextlib.suppress(OSError):  # The client may have given up.
                answer(self)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if key_pair:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(key_pair.with_suffix(".crt"), key_pair.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
