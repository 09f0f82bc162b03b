"""Headless Chromium, driven over WebDriver. It can resolve no name, so it reaches only files and loopback."""

import base64
import contextlib
import http.client
import json
import os
import re
import unittest
from typing import Any, Self

from lab import programs
from lab.process import Process, scratch_folder
from lab.waiting import wait_until

BACKSPACE, TAB, ENTER = "\ue003", "\ue004", "\ue007"

_FLAGS = (
    "--headless",
    "--no-sandbox",  # Chromium's sandbox refuses to run as root, which CI is. Only our own pages are opened.
    "--remote-debugging-pipe",  # It then ends when its driver does.
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1400,1000",
)


def require_browser() -> None:
    """Skips the test, loudly, where there is none. In CI that is a failure."""
    try:
        for program in ("chromium", "chromedriver"):
            programs.find(program)
    except programs.MissingProgramError as error:
        if os.environ.get("CI") == "true":
            raise
        print(f"SKIPPED: {error}")
        raise unittest.SkipTest(str(error)) from error


class Browser:
    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            self.folder = stack.enter_context(scratch_folder())
            command = [programs.find("chromedriver"), "--port=0"]
            home = {"HOME": str(self.folder), "TMPDIR": str(self.folder)}
            driver = stack.enter_context(Process(command, self.folder / "driver.log", home))

            def announcement() -> re.Match[str] | None:
                driver.check_running()
                return re.search(r"started successfully on port (\d+)\D", driver.log())

            self._port = int(wait_until("chromedriver listens", announcement)[1])
            self._session = "/session"
            wanted = {
                "goog:chromeOptions": {"binary": programs.find("chromium"), "args": _FLAGS},
                "goog:loggingPrefs": {"browser": "ALL"},
                "timeouts": {"script": 300_000},
            }
            self._session += "/" + self._send("", capabilities={"alwaysMatch": wanted})["sessionId"]
            stack.callback(self._send, "", "DELETE")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _send(self, path: str, method: str = "POST", **body: object) -> Any:
        with contextlib.closing(
            http.client.HTTPConnection("127.0.0.1", self._port, timeout=300)
        ) as connection:
            connection.request(method, self._session + path, json.dumps(body) if method == "POST" else None)
            response = connection.getresponse()
            value = json.load(response)["value"]
        if response.status != 200:
            raise RuntimeError(f"{method} {path}: {value['message']}")
        return value

    def open(self, url: str) -> None:
        self._send("/url", url="about:blank")
        self._send("/url", url=url)

    def evaluate(self, expression: str, *arguments: object) -> Any:
        """Once the page has dealt with the events so far."""
        script = f"return new Promise(resolve => setTimeout(resolve, 20)).then(() => {expression})"
        return self._send("/execute/sync", script=script, args=arguments)

    def texts(self, selector: str) -> list[str]:
        """What each such element shows, with white space collapsed."""
        shown = self.evaluate("[...document.querySelectorAll(arguments[0])].map(e => e.innerText)", selector)
        return [" ".join(text.split()) for text in shown]

    def press(self, keys: str) -> None:
        strokes = [{"type": way, "value": key} for key in keys for way in ("keyDown", "keyUp")]
        self._send("/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def click(self, selector: str) -> None:
        (element,) = self._send("/element", using="css selector", value=selector).values()
        self._send(f"/element/{element}/click")

    def prefer(self, scheme: str) -> None:
        """`scheme` is light or dark."""
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self._send("/goog/cdp/execute", cmd="Emulation.setEmulatedMedia", params={"features": features})

    def resize(self, width: int, height: int) -> None:
        self._send("/window/rect", width=width, height=height)

    def set_viewport(self, size: tuple[int, int] | None) -> None:
        """It can be narrower than any window. None gives the window's own size back."""
        command = f"Emulation.{'set' if size else 'clear'}DeviceMetricsOverride"
        metrics = (
            {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False} if size else {}
        )
        self._send("/goog/cdp/execute", cmd=command, params=metrics)

    def complaints(self) -> list[str]:
        """What the console has shown since the last call: errors, and breaches of the page's policy."""
        return [entry["message"] for entry in self._send("/se/log", type="browser")]

    def screenshot(self) -> bytes:
        return base64.b64decode(self._send("/screenshot", "GET"))
