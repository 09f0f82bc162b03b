"""A real etcd and kube-apiserver on loopback."""

import base64
import contextlib
import json
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from lab import programs
from lab.api import Api, ApiError, Object
from lab.process import Process, reserved_port, run, scratch_folder
from lab.role import SCHEDULER_USER, scheduler_role
from lab.waiting import wait_until


class ControlPlane:
    """Runs for the length of a `with` block, and leaves nothing behind.

    `api` and `kubectl` act as an administrator. So do `kubeconfig` (with a token) and
    `certificate_kubeconfig`. `scheduler_api` and `scheduler_kubeconfig` have the rights in role.py.
    `gates` are turned on, and Kubernetes' other programs get the same from `gate_flag`.
    `apis` are entries of the server's --runtime-config.
    """

    def __init__(self, *, crds: bool = True, gates: Sequence[str] = (), apis: Sequence[str] = ()) -> None:
        self._wants_crds = crds
        self._gates = ",".join(f"{gate}=true" for gate in gates)
        self._apis = [*apis, *(["resource.k8s.io/v1alpha3=true"] if "DRADeviceTaints" in gates else [])]
        self.gate_flag = f"--feature-gates={self._gates}"

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as self._stack:  # Unwinds here only if the start fails.
            self.folder = self._stack.enter_context(scratch_folder())
            self.port = self._stack.enter_context(reserved_port())
            self.url = f"https://127.0.0.1:{self.port}"
            self._make_certificates()
            self._make_users()
            self._start_etcd()
            self._start_apiserver()
            self.kubectl("create", "--validate=false", "-f", "-", stdin=scheduler_role())
            if self._wants_crds:
                self.install_crds()
            wait_until("the scheduler's role applies", lambda: _answers(self.scheduler_api, "/api/v1/nodes"))
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        settings = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder}/kubectl"]
        return run([programs.find("kubectl"), *settings, *arguments], stdin)

    def apply(self, manifests: str | Path) -> None:
        """Applies YAML text, or a file or folder."""
        if isinstance(manifests, Path):
            self.kubectl("apply", "-f", manifests)
        else:
            self.kubectl("apply", "-f", "-", stdin=manifests)

    def describe(self, kind: str, name: str, namespace: str = "default") -> str:
        return self.kubectl("describe", kind, name, "--namespace", namespace)

    def install_crds(self) -> None:
        """Installs those in the folder SCORIA_CRDS, or else the project's own, and waits until they serve."""
        self.kubectl("create", "--validate=false", "-f", programs.crds())
        specs = [crd["spec"] for crd in self.api.list("CustomResourceDefinition")]
        paths = [f"/apis/{s['group']}/{s['versions'][0]['name']}/{s['names']['plural']}" for s in specs]
        wait_until("the CRDs are served", lambda: all(_answers(self.api, path) for path in paths))

    def restart_apiserver(self) -> None:
        """Kills the server and starts another on the same port and data."""
        self.apiserver.kill()
        self.api.close()
        self.scheduler_api.close()
        self._start_apiserver()

    def write_kubeconfig(self, name: str, user: Object, server: str = "") -> Path:
        cluster = {"server": server or self.url, "certificate-authority-data": self._encoded("ca.crt")}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": name}}],
            "current-context": "lab",
        }
        path = self.folder / f"{name}.kubeconfig"
        path.write_text(json.dumps(config, indent=2))
        return path

    def _encoded(self, file: str) -> str:
        return base64.b64encode((self.folder / file).read_bytes()).decode()

    def _make_certificate(self, name: str, subject: str, *extensions: str) -> None:
        command = [programs.find("openssl"), "req", "-x509", "-nodes", "-days", "365", "-subj", subject]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        command += ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
        if name != "ca":
            command += ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
        run(
            [*command, *(word for extension in extensions for word in ("-addext", extension))],
            cwd=self.folder,
        )

    def _make_certificates(self) -> None:
        self._make_certificate("ca", "/CN=scoria-lab", "keyUsage=critical,keyCertSign")
        self._make_certificate("server", "/CN=kube-apiserver", "subjectAltName=IP:127.0.0.1")
        self._make_certificate("client", "/O=system:masters/CN=certified", "extendedKeyUsage=clientAuth")
        self.ca_file = self.folder / "ca.crt"

    def _make_users(self) -> None:
        self.token, self.scheduler_token = secrets.token_hex(16), secrets.token_hex(16)
        (self.folder / "tokens.csv").write_text(
            f"{self.token},admin,1,system:masters\n"
            f"{self.scheduler_token},{SCHEDULER_USER},2,system:serviceaccounts\n"
        )
        self.kubeconfig = self.write_kubeconfig("admin", {"token": self.token})
        self.scheduler_kubeconfig = self.write_kubeconfig("scheduler", {"token": self.scheduler_token})
        self.certificate_kubeconfig = self.write_kubeconfig(
            "certified",
            {
                "client-certificate-data": self._encoded("client.crt"),
                "client-key-data": self._encoded("client.key"),
            },
        )
        self.api = Api(self.port, self.ca_file, self.token)
        self.scheduler_api = Api(self.port, self.ca_file, self.scheduler_token)
        self._stack.callback(self.api.close)
        self._stack.callback(self.scheduler_api.close)

    def _start(self, program: str, flags: dict[str, object]) -> Process:
        command = [programs.find(program), *(f"--{flag}={value}" for flag, value in flags.items())]
        return self._stack.enter_context(Process(command, self.folder / f"{program}.log"))

    def _start_etcd(self) -> None:
        self.etcd_url, peer = (
            f"http://127.0.0.1:{self._stack.enter_context(reserved_port())}" for _ in range(2)
        )
        self.etcd = self._start(
            "etcd",
            {
                "data-dir": self.folder / "etcd",
                "listen-client-urls": self.etcd_url,
                "advertise-client-urls": self.etcd_url,
                "listen-peer-urls": peer,
                "initial-advertise-peer-urls": peer,
                "initial-cluster": f"default={peer}",
            },
        )

    def _start_apiserver(self) -> None:
        self.apiserver = self._start(
            "kube-apiserver",
            {
                "etcd-servers": self.etcd_url,
                "bind-address": "127.0.0.1",
                "advertise-address": "127.0.0.1",
                "secure-port": self.port,
                "endpoint-reconciler-type": "none",
                "tls-cert-file": self.folder / "server.crt",
                "tls-private-key-file": self.folder / "server.key",
                "client-ca-file": self.ca_file,
                "token-auth-file": self.folder / "tokens.csv",
                "authorization-mode": "RBAC",
                "service-account-key-file": self.folder / "server.crt",
                "service-account-signing-key-file": self.folder / "server.key",
                "service-account-issuer": "https://lab.invalid",
                "service-cluster-ip-range": "10.96.0.0/16",
                # No controller runs to make service accounts or to lift the taint of a new node.
                "disable-admission-plugins": "ServiceAccount,TaintNodesByCondition",
                "feature-gates": self._gates,
                "runtime-config": ",".join(self._apis),
            },
        )
        wait_until("kube-apiserver is ready", self._ready, timeout=180)

    def _ready(self) -> bool:
        self.etcd.check_running()
        self.apiserver.check_running()
        return _answers(self.api, "/readyz") and _answers(self.api, "/api/v1/namespaces/default")


def _answers(api: Api, path: str) -> bool:
    try:
        api.send("GET", path)
    except (ApiError, OSError):
        return False
    return True
