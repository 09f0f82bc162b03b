"""Keeps every thread busy at once. Under `./dev test --threads`, a race shows in the exit status."""

import contextlib
import functools
import http.client
import re
import shutil
import ssl
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from lab import LiveCase, objects, programs, wait_until
from lab.api import JSON
from lab.process import Process
from lab.scheduler import election
from live.test_webhook import SIZE, review_of, unrouted

# `./dev test --threads` builds only these.
CONFIG = """
plugin = [{ name = "gang" }]
device = [{ name = "nvidia" }]
"""


@contextlib.contextmanager
def repeating(*tasks: Callable[[], object]) -> Iterator[None]:
    """Runs each task again and again, on a thread of its own."""
    done = threading.Event()

    def repeat(task: Callable[[], object]) -> None:
        while not done.wait(0.01):
            task()

    with ThreadPoolExecutor(len(tasks)) as pool:
        runs = [pool.submit(repeat, task) for task in tasks]
        try:
            yield
        finally:
            done.set()
    for run in runs:
        run.result()


class Threads(LiveCase):
    def test_the_scheduler(self) -> None:
        self.api.create(objects.nvidia_node("a"))
        self.start_kubelet()
        proxy = self.start_proxy()
        replicas = [
            self.start_scoria(*election("threads"), config=CONFIG, kubeconfig=proxy.kubeconfig)
            for _ in range(2)
        ]
        for turn, leader in enumerate(replicas):
            paths = ("/", "/metrics", "/metrics", "/healthz", "/readyz")
            with repeating(*(functools.partial(leader.get, path) for path in paths)):
                for name in (f"p{turn}-{i}" for i in range(3)):
                    self.api.create(objects.pod(name, {"nvidia.com/gpu": 1} | SIZE))
                    proxy.rotate_token()  # Credentials are renewed on a thread.
                    leader.reload()
                    self.wait_phase(name, "Running")
            self.assertEqual(leader.stop(), 0)

    def test_the_webhook(self) -> None:
        folder = self.plane.folder
        certificate, config = folder / "webhook.crt", folder / "webhook.toml"
        shutil.copy(folder / "server.crt", certificate)
        config.write_text(CONFIG)
        flags = [f"--config={config}", f"--cert={certificate}", f"--key={folder}/server.key"]
        command = [str(programs.scoria()), "webhook", "--listen=127.0.0.1:0", *flags]
        webhook = self.enterContext(Process(command, folder / "webhook.log"))
        port = wait_until("it listens", lambda: re.search(r"127\.0\.0\.1:(\d+)\D", webhook.log()))[1]
        context = ssl.create_default_context(cafile=self.plane.ca_file)
        answers: list[bytes] = []

        def review() -> None:
            link = http.client.HTTPSConnection("127.0.0.1", int(port), context=context, timeout=60)
            with contextlib.closing(link):
                link.request("POST", "/webhook", review_of(unrouted("p", SIZE)), {"Content-Type": JSON})
                answers.append(link.getresponse().read())

        def renew() -> None:
            with certificate.open("a") as file:
                file.write("\n")

        with repeating(review, review, review, renew):
            wait_until("it has answered often", lambda: len(answers) >= 100)
        self.assertEqual(len(set(answers)), 1)
        self.assertIn(b'"patch"', answers[0])
        self.assertEqual(webhook.stop(), 0, webhook.log())
