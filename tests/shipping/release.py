"""Installs the chart on the lab, and stands in for the kubelet that would start its pods."""

import base64
import json
from collections.abc import Mapping
from pathlib import Path

from lab import ControlPlane, Object, programs
from lab.process import run
from shipping.image import (
    Container,
    Image,
    Mount,
    account,
    cluster_environment,
    open_folder,
    project,
    scoria_image,
)

NAMESPACE = "scoria-system"
CHART = str(programs.ROOT / "conf/chart")


class Release:
    def __init__(self, plane: ControlPlane) -> None:
        self._plane = plane
        self._config = open_folder()

    def helm(self, *arguments: str, values: Object | None = None) -> str:
        homes = [f"HELM_{home}_HOME={self._plane.folder}/helm" for home in ("CACHE", "CONFIG", "DATA")]
        command = ["env", *homes, programs.find("helm"), f"--kubeconfig={self._plane.kubeconfig}"]
        command += [f"--namespace={NAMESPACE}", *arguments, *([] if values is None else ["--values=-"])]
        return run(command, json.dumps(values))

    def apply(self, **values: object) -> None:
        """Installs or upgrades. Running pods get the new ConfigMap."""
        self.helm("upgrade", "--install", "--create-namespace", "scoria", CHART, values=values)
        self.project_config()

    def project_config(self) -> None:
        data = self.get("configmap", "scoria")["data"]
        project(self._config, {name: text.encode() for name, text in data.items()})

    def get(self, kind: str, name: str) -> Object:
        found: Object = json.loads(self._plane.kubectl("get", kind, name, "-n", NAMESPACE, "-o", "json"))
        return found

    def template(self, deployment: str) -> Object:
        return dict(self.get("deployment", deployment)["spec"]["template"])

    def token(self, name: str = "scoria") -> str:
        path = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/{name}/token"
        return str(self._plane.api.request("POST", path, {"spec": {}})["status"]["token"])

    def start(self, deployment: str, port: int = 0, images: Mapping[str, Image] | None = None) -> Container:
        """Runs one of the Deployment's pods as its spec says, except that it listens on loopback."""
        spec = self.template(deployment)["spec"]
        version = run([programs.scoria(), "--version"]).split()[1]
        registry = {f"scoria:{version}": scoria_image(), **(images or {})}
        volumes = {volume["name"]: self._volume(volume) for volume in spec["volumes"]}
        user = "{runAsUser}:{runAsGroup}".format(**spec["securityContext"])
        mounted = spec.get("automountServiceAccountToken", True)
        accounts = [account(self._plane, self.token(spec["serviceAccountName"]))] if mounted else []

        def command(container: Object) -> list[str]:
            image = registry[container["image"]]
            words = [*(container.get("command") or image.config["Entrypoint"]), *container.get("args", ())]
            listen = (
                "--listen=0.0.0.0:{containerPort}".format(**container["ports"][0])
                if "ports" in container
                else ""
            )
            if listen:
                words[words.index(listen)] = f"--listen=127.0.0.1:{port}"
            mounts = [
                Mount(volumes[mount["name"]], mount["mountPath"], not mount.get("readOnly"))
                for mount in container["volumeMounts"]
            ]
            return image.command(words, [*mounts, *accounts], user, cluster_environment(self._plane))

        for container in 2 * spec.get("initContainers", []):  # After a node's restart they run again.
            run(command(container))
        return Container(command(spec["containers"][0]))

    def _volume(self, volume: Object) -> Path:
        match volume:
            case {"configMap": {"name": "scoria"}}:
                return self._config
            case {"secret": {"secretName": name}}:
                data = self.get("secret", name)["data"]
                return project(open_folder(), {key: base64.b64decode(text) for key, text in data.items()})
            case {"emptyDir": _}:
                return open_folder(0o777)
        raise ValueError(f"cannot mount {volume}")
