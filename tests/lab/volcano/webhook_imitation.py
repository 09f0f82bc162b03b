"""What vc-webhook-manager 1.15 does to the objects that a scheduler reads and writes.

It leaves out the checks of amounts and hierarchies, and passes Volcano Jobs as they are.
"""

import base64
import http.server
import json
import ssl
import threading
from typing import Self

from lab.api import Api, Object, annotations_of
from lab.control_plane import ControlPlane

QUEUE_NAME = "scheduling.volcano.sh/queue-name"
QUEUE_GATE = "scheduling.volcano.sh/queue-allocation-gate"


class DeniedError(Exception):
    """The webhook refuses the request."""


def state_of(queue: Object) -> str:
    return str(queue.get("status", {}).get("state", ""))


def _mutate_group(api: Api, request: Object) -> Object:
    """The CRD has filled in `default` by now, so a group that asks for that queue is moved too."""
    annotations = annotations_of(api.get("Namespace", request["namespace"]))
    moves = request["object"]["spec"].get("queue") == "default" and QUEUE_NAME in annotations
    return {"queue": annotations[QUEUE_NAME]} if moves else {}


def _validate_group(api: Api, request: Object) -> None:
    name = request["object"]["spec"].get("queue")
    if name and state_of(api.find("Queue", name) or {}) != "Open":
        raise DeniedError(f"the queue {name} is missing, or its state is not Open")


def _mutate_pod(request: Object) -> Object:
    pod = request["object"]
    gates = pod["spec"].get("schedulingGates", [])
    wants_gate = annotations_of(pod).get(QUEUE_GATE) == "true" and {"name": QUEUE_GATE} not in gates
    return {"schedulingGates": [*gates, {"name": QUEUE_GATE}]} if wants_gate else {}


def _validate_queue(request: Object) -> None:
    if request["operation"] == "DELETE":
        if request["name"] in ("root", "default"):
            raise DeniedError(f"the queue {request['name']} cannot be deleted")
    elif state_of(request["object"]) not in ("", "Open", "Closed"):
        raise DeniedError("a queue's state must be Open or Closed")


def _fields_to_set(api: Api, path: str, request: Object) -> Object:
    """Fields of `spec`."""
    match path:
        case "/podgroups/mutate":
            return _mutate_group(api, request)
        case "/pods/mutate":
            return _mutate_pod(request)
        case "/queues/mutate":
            return {} if "reclaimable" in request["object"]["spec"] else {"reclaimable": True}
        case "/podgroups/validate":
            _validate_group(api, request)
        case "/queues/validate":
            _validate_queue(request)
    return {}


def _answer(api: Api, path: str, request: Object) -> Object:
    try:
        fields = _fields_to_set(api, path, request)
    except DeniedError as error:
        return {"allowed": False, "status": {"message": str(error)}}
    if not fields:
        return {"allowed": True}
    patch = [{"op": "add", "path": f"/spec/{key}", "value": value} for key, value in fields.items()]
    return {
        "allowed": True,
        "patchType": "JSONPatch",
        "patch": base64.b64encode(json.dumps(patch).encode()).decode(),
    }


class WebhookImitation:
    """Serves on loopback for the length of a `with` block."""

    def __init__(self, plane: ControlPlane, port: int) -> None:
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                request = review.pop("request")
                response = _answer(plane.api, self.path.partition("?")[0], request) | {"uid": request["uid"]}
                body = json.dumps(review | {"response": response}).encode()
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                pass

        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(plane.folder / "server.crt", plane.folder / "server.key")
        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", port), Handler)
        self._server.socket = tls.wrap_socket(
            self._server.socket, server_side=True, do_handshake_on_connect=False
        )

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
