"""`scoria webhook` behind a real API server."""

import base64
import contextlib
import http.client
import json
import re
import shutil
import ssl
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab import ApiError, LiveCase, Object, objects, programs, wait_until
from lab.api import JSON, annotations_of
from lab.process import Process, run

CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
CONFIG = """
extends = "default"
device = [{ name = "nvidia", args = { overwrite_env = true } }]
"""
SIZE = {"nvidia.com/gpumem": 4000}
IGNORE = {"hami.io/webhook": "ignore"}


def unrouted(name: str, limits: objects.Amounts, namespace: str = "default") -> Object:
    return objects.pod(name, limits, namespace=namespace, schedulerName="default-scheduler")


def review_of(pod: Object) -> bytes:
    request = {"uid": "u", "operation": "CREATE", "kind": {"kind": "Pod"}, "object": pod}
    return json.dumps(
        {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    ).encode()


class WebhookTest(LiveCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir=self.plane.folder)))
        self.cert, self.key = self.folder / "tls.crt", self.folder / "tls.key"
        self.install(self.issue("first"))
        (self.folder / "scoria.toml").write_text(CONFIG)
        self.webhook = self.start("--config", self.folder / "scoria.toml")

        def announcement() -> re.Match[str] | None:
            self.webhook.check_running()
            return re.search(r"listening on 127\.0\.0\.1:(\d+)\D", self.webhook.log())

        self.port = int(wait_until("the webhook listens", announcement)[1])

    def start(self, *arguments: str | Path, port: int = 0) -> Process:
        command: list[str | Path] = [programs.scoria(), "webhook", "--listen", f"127.0.0.1:{port}"]
        command += ["--cert", self.cert, "--key", self.key, *arguments]
        return self.enterContext(Process(command, Path(tempfile.mkdtemp(dir=self.folder)) / "log"))

    def issue(self, name: str) -> Path:
        """Makes a certificate that is its own authority, beside its key."""
        stem = self.folder / name
        command: list[str | Path] = [
            programs.find("openssl"),
            "req",
            "-x509",
            "-nodes",
            "-subj",
            f"/CN={name}",
        ]
        command += [
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-addext",
            "subjectAltName=IP:127.0.0.1",
        ]
        run([*command, "-keyout", stem.with_suffix(".key"), "-out", stem.with_suffix(".crt")])
        return stem.with_suffix(".crt")

    def install(self, certificate: Path) -> None:
        shutil.copy(certificate, self.cert)
        shutil.copy(certificate.with_suffix(".key"), self.key)

    def register(self, trusted: str = "first") -> None:
        """Applies the shipped example, pointed at this webhook, and waits until it is in force."""
        example = programs.ROOT / "conf/examples/webhook.yaml"
        configuration = json.loads(
            self.plane.kubectl("create", "--dry-run=client", "-o", "json", "-f", example)
        )
        hook = configuration["webhooks"][0]
        hook["failurePolicy"] = "Fail"
        hook["clientConfig"] = {
            "url": f"https://127.0.0.1:{self.port}{hook['clientConfig']['service']['path']}",
            "caBundle": base64.b64encode((self.folder / f"{trusted}.crt").read_bytes()).decode(),
        }
        self.api.request("POST", CONFIGURATIONS, configuration)
        self.addCleanup(self.unregister)
        wait_until("the API server calls the webhook", lambda: self.trial_route() == "scoria")

    def unregister(self) -> None:
        self.api.send("DELETE", CONFIGURATIONS)
        wait_until("the API server forgets the webhook", lambda: self.trial_route() == "default-scheduler")

    def trial_route(self) -> str | None:
        with contextlib.suppress(ApiError):
            pod = self.api.request(
                "POST", "/api/v1/namespaces/default/pods?dryRun=All", unrouted("trial", SIZE)
            )
            return str(pod["spec"]["schedulerName"])
        return None

    def call(
        self,
        method: str,
        path: str,
        body: bytes | Iterable[bytes] | None = None,
        kind: str = JSON,
        trusted: str = "first",
    ) -> tuple[int, str]:
        context = ssl.create_default_context(cafile=self.folder / f"{trusted}.crt")
        with contextlib.closing(
            http.client.HTTPSConnection("127.0.0.1", self.port, context=context, timeout=60)
        ) as link:
            link.request(method, path, body, {"Content-Type": kind})
            response = link.getresponse()
            return response.status, response.read().decode()

    def test_a_pod_that_crashes_a_backend_gets_an_error_and_others_are_served(self) -> None:
        file = programs.scoria().parents[1] / "test-plugins/containment/brittle_backend.so"
        config = self.folder / "brittle.toml"
        config.write_text(f'device = [{{ path = "{file}" }}]')
        self.webhook.stop()
        webhook = self.start("--config", config, port=self.port)
        bad = unrouted("bad", {"nvidia.com/gpu": 1})
        bad["metadata"]["annotations"]["test/fail"] = "mutate overflow"

        def answer() -> tuple[int, str] | None:
            with contextlib.suppress(OSError, http.client.HTTPException):
                return self.call("POST", "/webhook", review_of(bad))
            return None

        status, body = wait_until("the webhook answers", answer)
        self.assertEqual(status, 500)
        self.assertIn("crashed with SIGSEGV in device.mutate", body)
        bad["metadata"]["annotations"].clear()
        self.assertTrue(json.loads(self.call("POST", "/webhook", review_of(bad))[1])["response"]["allowed"])
        self.assertEqual((webhook.stop(), webhook.log().count("; restarting")), (0, 1))

    def test_a_pod_is_completed_routed_and_gets_its_slice(self) -> None:
        self.register()
        kubelet = self.start_kubelet()
        self.start_scoria(config=CONFIG)
        pod = unrouted("p", SIZE | {"nvidia.com/priority": 1})
        pod["spec"]["initContainers"] = [objects.container("init")]
        self.api.create_all(objects.nvidia_node("n"), pod)

        spec = self.wait_phase("p", "Running")["spec"]
        self.assertEqual(
            spec["initContainers"][0]["env"], [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "none"}]
        )
        self.assertEqual(spec["containers"][0]["env"], [{"name": "CUDA_TASK_PRIORITY", "value": "1"}])
        self.assertEqual(spec["containers"][0]["resources"]["requests"]["nvidia.com/gpu"], "1")
        self.assertEqual([card.memory for card in kubelet.received("p")["main"]], [4000])

    def test_what_the_server_stores_needs_no_second_patch(self) -> None:
        self.register()
        limits = {"metax-tech.com/sgpu": 1, "iluvatar.ai/BI-V150-vgpu": 10, "huawei.com/Ascend910C": 1}
        own = {"a/b": '~1"\\\n'}
        stored = self.api.create(objects.pod("p", limits, annotations=own))
        self.assertEqual(annotations_of(stored), own | {"metax-tech.com/sgpu-qos-policy": "best-effort"})
        self.assertEqual(
            stored["spec"]["containers"][0]["resources"]["limits"]["iluvatar.ai/BI-V150.vCore"], "1k"
        )
        _, answer = self.call("POST", "/webhook", review_of(stored))
        self.assertEqual(json.loads(answer)["response"], {"uid": "u", "allowed": True})

    def test_denials_reach_the_user(self) -> None:
        self.register()
        root = objects.container("root", SIZE) | {"securityContext": {"privileged": True}}
        for pod, reason in (
            (objects.pod("p", {"nvidia.com/gpumem-percentage": 150}), "150 must be from 0 to 100"),
            (objects.pod("p", SIZE, nodeName="n"), "cannot set nodeName"),
            (objects.pod("p", containers=[root]), "cannot be privileged"),
        ):
            with self.assertRaisesRegex(ApiError, f"403 .*denied the request.*{reason}"):
                self.api.create(pod)

    def test_ignored_pods_and_namespaces_stay_as_written_and_say_what_they_missed(self) -> None:
        exempt = objects.namespace("exempt")
        exempt["metadata"]["labels"] = IGNORE
        self.api.create_all(exempt, objects.nvidia_node("n"))
        self.register()
        for pod in (
            objects.pod("labelled", SIZE, labels=IGNORE),
            objects.pod("foreign", SIZE, schedulerName="other"),
            unrouted("inside", SIZE, "exempt"),
        ):
            spec = self.api.create(pod)["spec"]
            self.assertEqual(spec["schedulerName"], pod["spec"]["schedulerName"])
            self.assertEqual(list(spec["containers"][0]["resources"]["limits"]), list(SIZE))
        self.start_scoria()
        wait_until(
            "the pod says why it waits",
            lambda: (
                "not passed through scoria webhook" in json.dumps(self.api.get("Pod", "labelled")["status"])
            ),
        )

    def test_a_renewed_certificate_is_served_once_it_is_whole(self) -> None:
        self.register()
        second = self.issue("second")
        whole = second.read_bytes()
        # Each is a moment in a renewal: missing, empty, cut short, and ahead of its key.
        for contents in (None, b"", whole[:200], whole):
            self.cert.unlink(missing_ok=True)
            if contents is not None:
                self.cert.write_bytes(contents)
            self.assertEqual(self.trial_route(), "scoria")
        self.assertIn("keeping the old certificate", self.webhook.log())

        self.install(second)
        self.assertEqual(self.call("GET", "/healthz", trusted="second"), (200, "ok\n"))
        self.assertIsNone(self.trial_route())
        self.unregister()
        self.register(trusted="second")
        self.assertNotIn(self.key.read_text().splitlines()[1], self.webhook.log())

    def test_a_burst_of_pods_each_gets_its_own_patch(self) -> None:
        self.register()
        counts = range(2, 66)
        with ThreadPoolExecutor(32) as pool:
            pods = pool.map(self.api.create, (unrouted(f"p{n}", {"mthreads.com/vgpu": n}) for n in counts))
        self.assertEqual(
            [annotations_of(pod)["mthreads.com/request-gpu-num"] for pod in pods], [*map(str, counts)]
        )

    def test_bad_requests_are_refused_and_sigterm_ends_it_cleanly(self) -> None:
        good = review_of(unrouted("p", SIZE))
        self.assertEqual(self.call("POST", "/webhook", good[:-1]), (400, "the body is not JSON\n"))
        self.assertEqual(self.call("POST", "/webhook", good.replace(b"/v1", b"/v1beta1"))[0], 400)
        self.assertEqual(self.call("POST", "/webhook", good.replace(b'"uid"', b'"id"'))[0], 400)
        self.assertEqual(self.call("POST", "/webhook", kind="text/plain")[0], 415)
        self.assertEqual(self.call("GET", "/other")[0], 404)
        padded = good + b" " * (8 << 20)
        self.assertEqual(self.call("POST", "/webhook", padded)[0], 413)
        # In chunks the size shows only on the way, so the server may hang up on the rest.
        with contextlib.suppress(OSError):
            self.call("POST", "/webhook", iter([padded]))
        wait_until("both are refused", lambda: self.webhook.log().count("larger than 8 MiB") == 2)
        self.assertEqual(self.call("POST", "/webhook", iter([good]))[0], 200)
        self.assertEqual(self.webhook.stop(), 0)

    def test_a_start_that_cannot_succeed_names_the_cause(self) -> None:
        def failure(port: int = 0) -> str:
            process = self.start(port=port)
            return f"{process.wait()} {process.log()}"

        self.assertRegex(failure(self.port), r"^1 .*cannot listen on .*already in use")
        shutil.copy(self.issue("other"), self.cert)
        self.assertRegex(failure(), r"^2 .*tls\.key are not a usable pair")
        self.key.write_text("")
        self.assertRegex(failure(), r"^2 .*--key: .*tls\.key is not")
        self.cert.unlink()
        self.assertRegex(failure(), r"^2 .*--cert: cannot read")
