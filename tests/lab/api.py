"""A small Kubernetes client. Objects are plain dictionaries, and kinds go by their names."""

import contextlib
import http.client
import json
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import urlencode

Object = dict[str, Any]
Objects = list[Object]

JSON = "application/json"
METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"


class Kind(NamedTuple):
    api_version: str
    plural: str
    namespaced: bool


KINDS = {
    "CSIDriver": Kind("storage.k8s.io/v1", "csidrivers", False),
    "CSIStorageCapacity": Kind("storage.k8s.io/v1", "csistoragecapacities", True),
    "ClusterRole": Kind("rbac.authorization.k8s.io/v1", "clusterroles", False),
    "ClusterRoleBinding": Kind("rbac.authorization.k8s.io/v1", "clusterrolebindings", False),
    "Command": Kind("bus.volcano.sh/v1alpha1", "commands", True),
    "ConfigMap": Kind("v1", "configmaps", True),
    "PodDisruptionBudget": Kind("policy/v1", "poddisruptionbudgets", True),
    "CustomResourceDefinition": Kind("apiextensions.k8s.io/v1", "customresourcedefinitions", False),
    "Deployment": Kind("apps/v1", "deployments", True),
    "DeviceClass": Kind("resource.k8s.io/v1", "deviceclasses", False),
    "DeviceTaintRule": Kind("resource.k8s.io/v1alpha3", "devicetaintrules", False),
    "Event": Kind("v1", "events", True),
    "HyperNode": Kind("topology.volcano.sh/v1alpha1", "hypernodes", False),
    "Job": Kind("batch/v1", "jobs", True),
    "Lease": Kind("coordination.k8s.io/v1", "leases", True),
    "MutatingWebhookConfiguration": Kind(
        "admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations", False
    ),
    "Namespace": Kind("v1", "namespaces", False),
    "Node": Kind("v1", "nodes", False),
    "PersistentVolume": Kind("v1", "persistentvolumes", False),
    "PersistentVolumeClaim": Kind("v1", "persistentvolumeclaims", True),
    "Pod": Kind("v1", "pods", True),
    "PodGroup": Kind("scheduling.volcano.sh/v1beta1", "podgroups", True),
    "PriorityClass": Kind("scheduling.k8s.io/v1", "priorityclasses", False),
    "Queue": Kind("scheduling.volcano.sh/v1beta1", "queues", False),
    "ReplicaSet": Kind("apps/v1", "replicasets", True),
    "ResourceClaim": Kind("resource.k8s.io/v1", "resourceclaims", True),
    "ResourceClaimTemplate": Kind("resource.k8s.io/v1", "resourceclaimtemplates", True),
    "ResourceQuota": Kind("v1", "resourcequotas", True),
    "ResourceSlice": Kind("resource.k8s.io/v1", "resourceslices", False),
    "StatefulSet": Kind("apps/v1", "statefulsets", True),
    "StorageClass": Kind("storage.k8s.io/v1", "storageclasses", False),
    "ValidatingWebhookConfiguration": Kind(
        "admissionregistration.k8s.io/v1", "validatingwebhookconfigurations", False
    ),
    "VolcanoJob": Kind("batch.volcano.sh/v1alpha1", "jobs", True),  # Its own `kind` is Job.
}


class ApiError(Exception):
    def __init__(self, status: int, request: str, answer: bytes) -> None:
        super().__init__(f"{request}: {status} {answer.decode(errors='replace')}")
        self.status = status


def annotations_of(item: Object) -> dict[str, str]:
    return dict(item["metadata"].get("annotations", {}))


def condition_of(item: Object, kind: str) -> Object:
    """Empty if it has none of that type."""
    conditions = item.get("status", {}).get("conditions", [])
    return next((dict(condition) for condition in conditions if condition["type"] == kind), {})


def path_of(kind: str, namespace: str | None = None, name: str = "", subresource: str = "") -> str:
    api_version, plural, namespaced = KINDS[kind]
    scope = f"namespaces/{namespace}" if namespaced and namespace else ""
    parts = ["apis" if "/" in api_version else "api", api_version, scope, plural, name, subresource]
    return "/" + "/".join(part for part in parts if part)


def _identity(item: Object) -> tuple[str, str, str]:
    kind = "VolcanoJob" if item.get("apiVersion") == KINDS["VolcanoJob"].api_version else item["kind"]
    return kind, item["metadata"].get("namespace", "default"), item["metadata"].get("name", "")


class Api:
    """Safe to share between threads, which draw on one pool of kept-alive connections."""

    _LONGEST_IDLE = 30  # Seconds. The server closes a connection after 90.

    def __init__(self, port: int, ca_file: Path, token: str) -> None:
        self._port = port
        self._tls = ssl.create_default_context(cafile=ca_file)
        self._token = token
        self._idle: list[tuple[http.client.HTTPSConnection, float]] = []
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop()[0].close()

    def connect(self, timeout: float | None = 60) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", self._port, timeout=timeout, context=self._tls)

    def headers(self, accept: str = JSON, content_type: str = JSON) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._token}", "Accept": accept, "Content-Type": content_type}

    def _borrow(self) -> http.client.HTTPSConnection:
        with self._lock:
            while self._idle:
                connection, since = self._idle.pop()
                if time.monotonic() - since < self._LONGEST_IDLE:
                    return connection
                connection.close()
        return self.connect()

    def send(self, method: str, path: str, body: Object | None = None, content_type: str = "") -> bytes:
        """Waits, as Kubernetes' clients do, while the server fills its cache of a kind that is new."""
        for _ in range(100):
            try:
                return self._send_once(method, path, body, content_type)
            except ApiError as error:
                if "storage is (re)initializing" not in str(error):
                    raise
            time.sleep(0.2)
        return self._send_once(method, path, body, content_type)

    def _send_once(self, method: str, path: str, body: Object | None, content_type: str) -> bytes:
        content_type = content_type or ("application/merge-patch+json" if method == "PATCH" else JSON)
        data = None if body is None else json.dumps(body).encode()
        connection = self._borrow()
        try:
            connection.request(method, path, data, self.headers(content_type=content_type))
            response = connection.getresponse()
            answer = response.read()
        except BaseException:
            connection.close()
            raise
        with self._lock:
            self._idle.append((connection, time.monotonic()))
        if response.status >= 300:
            raise ApiError(response.status, f"{method} {path}", answer)
        return answer

    def request(self, method: str, path: str, body: Object | None = None) -> Object:
        answer: Object = json.loads(self.send(method, path, body))
        return answer

    def create(self, item: Object) -> Object:
        kind, namespace, _ = _identity(item)
        return self.request("POST", path_of(kind, namespace), item)

    def create_all(self, *items: Object) -> Objects:
        return [self.create(item) for item in items]

    def replace(self, item: Object, subresource: str = "") -> Object:
        return self.request("PUT", path_of(*_identity(item), subresource), item)

    def get(self, kind: str, name: str, namespace: str = "default") -> Object:
        return self.request("GET", path_of(kind, namespace, name))

    def find(self, kind: str, name: str, namespace: str = "default") -> Object | None:
        try:
            return self.get(kind, name, namespace)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def list(self, kind: str, namespace: str | None = None, *, fields: str = "", labels: str = "") -> Objects:
        """Lists one namespace, or all of them."""
        query = urlencode({"fieldSelector": fields, "labelSelector": labels})
        items = self.request("GET", f"{path_of(kind, namespace)}?{query}")["items"]
        return [{"apiVersion": KINDS[kind].api_version, "kind": kind, **item} for item in items]

    def latest_version(self, kind: str) -> str:
        """The resource version from which a watch sees later changes only."""
        return str(self.request("GET", f"{path_of(kind)}?limit=1")["metadata"]["resourceVersion"])

    def patch(
        self, kind: str, name: str, patch: Object, namespace: str = "default", subresource: str = ""
    ) -> Object:
        """A merge patch: None removes a key."""
        return self.request("PATCH", path_of(kind, namespace, name, subresource), patch)

    def apply(self, item: Object, manager: str, subresource: str = "") -> None:
        """A server-side apply without force: it conflicts with any other owner of a field that it changes."""
        path = f"{path_of(*_identity(item), subresource)}?fieldManager={manager}"
        self.send("PATCH", path, item, "application/apply-patch+yaml")

    def delete(self, kind: str, name: str, namespace: str = "default", *, now: bool = False) -> None:
        """Without `now`, a bound pod stays terminating until a kubelet removes it."""
        self.send("DELETE", path_of(kind, namespace, name), {"gracePeriodSeconds": 0} if now else None)

    def bind(
        self, name: str, node: str, annotations: Mapping[str, str] | None = None, namespace: str = "default"
    ) -> None:
        binding = {"metadata": {"name": name, "annotations": annotations}, "target": {"name": node}}
        self.send("POST", path_of("Pod", namespace, name, "binding"), binding)

    def set_phase(self, name: str, phase: str, namespace: str = "default") -> None:
        self.patch("Pod", name, {"status": {"phase": phase}}, namespace, "status")

    def watch(self, kind: str, *, fields: str = "", since: str = "0", accept: str = JSON) -> "Watch":
        """Watches all namespaces. From version 0, existing objects come first, as ADDED.

        With no version at all the server would wait for a progress report that etcd 3.4 never sends.
        """
        query = urlencode({"watch": 1, "fieldSelector": fields, "timeoutSeconds": 365 * 24 * 3600})
        return Watch(self, f"{path_of(kind)}?{query}", since, accept)


class Watch:
    """A stream of events that resumes when the server ends it. Any thread may close it."""

    def __init__(self, api: Api, path: str, since: str, accept: str) -> None:
        self._api = api
        self._path = path
        self._accept = accept
        self._closed = False
        self._lock = threading.Lock()
        self._open(since)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[tuple[str, Object]]:
        for line in self.lines():
            event = json.loads(line)
            yield event["type"], event["object"]

    def _open(self, since: str) -> None:
        self._since = since
        self._connection = self._api.connect(timeout=None)
        path = f"{self._path}&resourceVersion={since}"
        self._connection.request("GET", path, headers=self._api.headers(self._accept))
        self._response = self._connection.getresponse()
        # Shutting down a copy of the socket wakes the reader without touching its TLS state.
        self._waker = socket.fromfd(self._connection.sock.fileno(), socket.AF_INET, socket.SOCK_STREAM)
        if self._response.status != 200:
            raise ApiError(self._response.status, f"GET {path}", self._response.read())

    def _read_to_end(self) -> Iterator[bytes]:
        with (
            contextlib.closing(self._connection),
            contextlib.suppress(OSError, http.client.HTTPException),
        ):
            for line in self._response:
                if line.startswith(b'{"type":"ERROR"'):
                    raise ApiError(json.loads(line)["object"]["code"], f"GET {self._path}", line)
                if line.endswith(b"\n"):
                    yield line

    def lines(self) -> Iterator[bytes]:
        """The events, one line each and unparsed, until the watch is closed."""
        while True:
            line = b""
            for line in self._read_to_end():
                yield line
            with self._lock:
                self._waker.close()
                if self._closed:
                    return
                self._open(json.loads(line)["object"]["metadata"]["resourceVersion"] if line else self._since)

    def close(self) -> None:
        with self._lock, self._waker, contextlib.suppress(OSError):
            self._closed = True
            self._waker.shutdown(socket.SHUT_RDWR)
