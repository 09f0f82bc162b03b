"""The writes of vc-controller-manager 1.15 to Queues, PodGroups and pods.

Like the original it acts on certain events only, and never resyncs: a change that the original would miss is
missed here too. It leaves out trees of queues, owners' annotations, and all of a Job but one task's pods.
"""

import functools
import itertools
import queue
import re
import threading
import time
from collections.abc import Callable
from typing import Self

from lab.api import KINDS, Api, ApiError, Object, Watch, annotations_of
from lab.volcano.webhook_imitation import QUEUE_NAME, state_of
from lab.waiting import wait_until

GROUP_NAME = "scheduling.k8s.io/group-name"
_JOB_NAME = "volcano.sh/job-name"
_MOST_RETRIES = 15

Work = Callable[[], None]


def reference_to(owner: Object) -> Object:
    named = {key: owner["metadata"][key] for key in ("name", "uid")}
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True, **named}


def _phase_of(group: Object) -> str:
    return str(group.get("status", {}).get("phase", ""))


def _quota_usage(spec: Object, pods: int) -> dict[str, str]:
    """minResources has the names that a ResourceQuota counts, too. This is for one container with limits."""
    (container,) = spec["containers"]
    usage = {"pods": str(pods), "count/pods": str(pods)}
    for name, amount in container["resources"].get("limits", {}).items():
        number, suffix = re.findall(r"^(\d+)(.*)", amount)[0]
        names = [name, f"requests.{name}", *([] if "/" in name else [f"limits.{name}"])]
        usage |= dict.fromkeys(names, f"{int(number) * pods}{suffix}")
    return usage


class ControllerImitation:
    """Runs for the length of a `with` block, and raises at its end what went wrong inside."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._order = itertools.count()
        self._due: queue.PriorityQueue[tuple[float, int, int, Work]] = queue.PriorityQueue()
        self._stopping = threading.Event()
        self._errors: list[Exception] = []

    def __enter__(self) -> Self:
        kinds = ("Queue", "Command", "PodGroup", "Pod", "VolcanoJob")
        self._watches = [
            wait_until(f"{kind} is served", functools.partial(self._watch, kind)) for kind in kinds
        ]
        tasks = [*(functools.partial(self._follow, watch) for watch in self._watches), self._work]
        self._threads = [threading.Thread(target=self._guard, args=(task,), daemon=True) for task in tasks]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for watch in self._watches:
            watch.close()
        for thread in self._threads:
            thread.join()
        if self._errors:
            raise self._errors[0]

    def _watch(self, kind: str) -> Watch | None:
        """The server answers 429 while it sets up the cache of a new kind."""
        try:
            return self._api.watch(kind)
        except ApiError as error:
            if error.status != 429:
                raise
            return None

    def _guard(self, task: Work) -> None:
        try:
            task()
        except Exception as error:
            self._errors.append(error)

    def _add(self, work: Work, retries: int = 0) -> None:
        delay = 0.005 * 2**retries if retries else 0
        self._due.put((time.monotonic() + delay, next(self._order), retries, work))

    def _work(self) -> None:
        while not self._stopping.is_set():
            if self._due.empty() or self._due.queue[0][0] > time.monotonic():
                self._stopping.wait(0.02)
                continue
            _, _, retries, work = self._due.get()
            try:
                work()
            except ApiError:
                if retries < _MOST_RETRIES:
                    self._add(work, retries + 1)

    def _follow(self, watch: Watch) -> None:
        known: dict[str, Object] = {}
        for event, item in watch:
            old = known.get(item["metadata"]["uid"])
            known[item["metadata"]["uid"]] = item
            for work in self._work_for(item, old, gone=event == "DELETED"):
                self._add(work)

    def _work_for(self, item: Object, old: Object | None, *, gone: bool) -> list[Work]:
        name, namespace = item["metadata"]["name"], item["metadata"].get("namespace", "")
        jobs = [ref["name"] for ref in item["metadata"].get("ownerReferences", []) if ref["kind"] == "Job"]
        sync_jobs: list[Work] = [functools.partial(self._sync_job, job, namespace) for job in jobs]
        match item["kind"]:
            case "Queue" if old is None or old["spec"].get("parent") != item["spec"].get("parent"):
                return [functools.partial(self._sync_queue, name)]
            case "Command" if old is None:
                return [functools.partial(self._take_command, item)]
            case "PodGroup" if old is None or gone:
                return [functools.partial(self._sync_queue, item["spec"]["queue"])]
            case "PodGroup" if old is not None and _phase_of(old) != _phase_of(item):
                return [functools.partial(self._sync_queue, item["spec"]["queue"]), *sync_jobs]
            case "Pod":
                return sync_jobs or ([] if old else [functools.partial(self._give_group, name, namespace)])
            case "Job" if old is None or old["spec"] != item["spec"]:
                return [functools.partial(self._sync_job, name, namespace)]
        return []

    def _take_command(self, command: Object) -> None:
        self._api.delete("Command", command["metadata"]["name"])
        self._add(functools.partial(self._sync_queue, command["target"]["name"], command["action"]))

    def _sync_queue(self, name: str, action: str = "SyncQueue") -> None:
        found = self._api.find("Queue", name)
        if found is None or (name == "root" and action == "CloseQueue"):
            return
        if name != "root" and not found["spec"].get("parent"):
            self._api.patch("Queue", name, {"spec": {"parent": "root"}})
        state = state_of(found)
        if action == "OpenQueue" or (action == "SyncQueue" and state in ("", "Open")):
            wanted = "Open"
        else:
            has_groups = any(group["spec"]["queue"] == name for group in self._api.list("PodGroup"))
            wanted = "Closing" if has_groups and state != "Closed" else "Closed"
        if wanted == state:
            return
        applied = {"apiVersion": found["apiVersion"], "kind": "Queue", "metadata": {"name": name}}
        try:
            self._api.apply(applied | {"status": {"state": wanted}}, "queue-controller", "status")
        except ApiError as error:
            if action != "SyncQueue":
                involved = {key: reference_to(found)[key] for key in ("apiVersion", "kind", "name", "uid")}
                event = {
                    "type": "Warning",
                    "reason": action,
                    "message": str(error),
                    "involvedObject": involved,
                }
                self._api.create({"kind": "Event", "metadata": {"generateName": f"{name}-"}, **event})
            raise

    def _create_group(self, name: str, owner: Object, spec: Object, status: Object) -> None:
        metadata = {
            "name": name,
            "namespace": owner["metadata"]["namespace"],
            "ownerReferences": [reference_to(owner)],
        }
        group = {"apiVersion": KINDS["PodGroup"].api_version, "kind": "PodGroup", "metadata": metadata}
        self._api.create(group | {"spec": spec, "status": status})

    def _give_group(self, name: str, namespace: str) -> None:
        """It does so for a pod that is already bound, too."""
        pod = self._api.find("Pod", name, namespace)
        if pod is None or pod["spec"]["schedulerName"] != "volcano" or annotations_of(pod).get(GROUP_NAME):
            return
        group = f"podgroup-{pod['metadata']['uid']}"
        if self._api.find("PodGroup", group, namespace) is None:
            spec: Object = {"minMember": 1, "minResources": _quota_usage(pod["spec"], 1)}
            if named := annotations_of(pod).get(QUEUE_NAME):
                spec["queue"] = named
            self._create_group(group, pod, spec, {"phase": "Pending"})
        self._api.patch("Pod", name, {"metadata": {"annotations": {GROUP_NAME: group}}}, namespace)

    def _sync_job(self, name: str, namespace: str) -> None:
        job = self._api.find("VolcanoJob", name, namespace)
        if job is None:
            return
        (task,) = job["spec"]["tasks"]
        group_name = f"{name}-{job['metadata']['uid']}"
        sizes = {
            "minMember": job["spec"]["minAvailable"],
            "minTaskMember": {task["name"]: task["minAvailable"]},
            "minResources": _quota_usage(task["template"]["spec"], job["spec"]["minAvailable"]),
        }
        group = self._api.find("PodGroup", group_name, namespace)
        if group is None:
            self._create_group(group_name, job, sizes | {"queue": job["spec"]["queue"]}, {})
            return
        if not sizes.items() <= group["spec"].items():
            self._api.replace(group | {"spec": group["spec"] | sizes})
        if _phase_of(group) in ("", "Pending"):
            return
        there = {
            pod["metadata"]["name"] for pod in self._api.list("Pod", namespace, labels=f"{_JOB_NAME}={name}")
        }
        for index in range(task["replicas"]):
            pod = _job_pod(job, index, group_name)
            if pod["metadata"]["name"] not in there:
                self._api.create(pod)


def _job_pod(job: Object, index: int, group: str) -> Object:
    (task,) = job["spec"]["tasks"]
    template, name = task["template"], job["metadata"]["name"]
    marks = {
        _JOB_NAME: name,
        "volcano.sh/queue-name": job["spec"]["queue"],
        "volcano.sh/task-spec": task["name"],
        "volcano.sh/task-index": str(index),
    }
    metadata = {
        "name": f"{name}-{task['name']}-{index}",
        "namespace": job["metadata"]["namespace"],
        "ownerReferences": [reference_to(job)],
        "labels": template["metadata"].get("labels", {}) | marks,
        "annotations": annotations_of(template) | marks | {GROUP_NAME: group},
    }
    spec = {"schedulerName": job["spec"]["schedulerName"], **template["spec"]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
