"""Puts objects straight into the lab's etcd, which is many times quicker than a request for each.

The API server completes one object of each shape in a dry run, so they have its defaults and managed fields.
"""

import base64
import contextlib
import http.client
import itertools
import json
import uuid
from collections.abc import Iterable
from urllib.parse import urlsplit

from lab import Api, ControlPlane, Object, wait_until
from lab.api import path_of

# etcd allows no more operations in one transaction.
BATCH = 128
FOLDERS = {"Node": "minions", "Pod": "pods/default", "PodGroup": "scheduling.volcano.sh/podgroups/default"}


def _completed(api: Api, item: Object, templates: dict[str, Object]) -> Object:
    """Objects of one shape differ only in their metadata and their node. A pod on a node is running."""
    spec = dict(item["spec"])
    place = {"nodeName": spec.pop("nodeName")} if "nodeName" in spec else {}
    shape = json.dumps([item["kind"], spec, item.get("status"), bool(place)])
    if shape not in templates:
        templates[shape] = api.request("POST", f"{path_of(item['kind'], 'default')}?dryRun=All", item)
    template = templates[shape]
    whole = template | {
        "metadata": template["metadata"] | item["metadata"] | {"uid": str(uuid.uuid4())},
        "spec": template["spec"] | place,
    }
    return whole | {"status": template["status"] | {"phase": "Running"}} if place else whole


def _put(item: Object) -> Object:
    key = f"/registry/{FOLDERS[item['kind']]}/{item['metadata']['name']}"
    fields = {"key": key, "value": json.dumps(item, separators=(",", ":"))}
    return {"requestPut": {name: base64.b64encode(text.encode()).decode() for name, text in fields.items()}}


def _is_cached(api: Api, item: Object) -> bool:
    query = f"resourceVersion=0&fieldSelector=metadata.name={item['metadata']['name']}"
    return bool(api.request("GET", f"{path_of(item['kind'], 'default')}?{query}")["items"])


def store(plane: ControlPlane, items: Iterable[Object]) -> None:
    """Returns once the server's cache has them. Many share a version, so no watch should be open yet."""
    templates: dict[str, Object] = {}
    last_of_kind: dict[str, Object] = {}
    completed = (_completed(plane.api, item, templates) for item in items)
    with contextlib.closing(http.client.HTTPConnection(urlsplit(plane.etcd_url).netloc, timeout=60)) as etcd:
        while batch := list(itertools.islice(completed, BATCH)):
            etcd.request("POST", "/v3/kv/txn", json.dumps({"success": [*map(_put, batch)]}).encode())
            response = etcd.getresponse()
            answer = response.read()
            if response.status != 200:
                raise RuntimeError(f"etcd answered {response.status}: {answer.decode(errors='replace')}")
            last_of_kind |= {item["kind"]: item for item in batch}
    wait_until(
        "the server has read what was stored",
        lambda: all(_is_cached(plane.api, item) for item in last_of_kind.values()),
        timeout=300,
    )
