"""Builds the image, and runs programs in it as a container runtime would."""

import functools
import json
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from lab import ControlPlane, Object, Scheduler, programs
from lab.process import Process

BUILD = programs.scoria().resolve().parents[1]
ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"

_scratch = tempfile.TemporaryDirectory(prefix="scoria-image-")
Path(_scratch.name).chmod(0o755)


def open_folder(mode: int = 0o755) -> Path:
    """A new folder that the image's user can reach."""
    folder = Path(tempfile.mkdtemp(dir=_scratch.name))
    folder.chmod(mode)
    return folder


class Mount(NamedTuple):
    source: Path
    target: str
    writable: bool = False


class Image(NamedTuple):
    root: Path
    config: Object
    members: Sequence[tarfile.TarInfo] = ()

    def command(
        self,
        words: Sequence[str],
        mounts: Sequence[Mount] = (),
        user: str = "",
        environment: Sequence[str] = (),
    ) -> list[str]:
        """Runs `words` with no capabilities, on a read-only root that holds nothing of this machine."""
        uid, gid = (user or self.config["User"]).split(":")
        command = []
        if os.geteuid() == 0:  # Anyone else can only seem to be that user.
            command += ["setpriv", f"--reuid={uid}", f"--regid={gid}", "--clear-groups", "--pdeathsig=KILL"]
        command += [programs.find("bwrap"), "--die-with-parent", "--unshare-user", "--uid", uid, "--gid", gid]
        command += ["--proc", "/proc", "--dev", "/dev", "--clearenv"]
        for source, target, writable in (*self._parts(), *mounts):
            command += ["--bind" if writable else "--ro-bind", str(source), target]
        for setting in (*self.config.get("Env", ()), *environment):
            command += ["--setenv", *setting.split("=", 1)]
        return [*command, "--remount-ro", "/", "--chdir", "/", *words]

    def _parts(self) -> list[Mount]:
        """/etc and /var are mounted entry by entry, which leaves room for volumes in them."""
        parts: list[Path] = []
        for top in self.root.iterdir():
            parts += top.iterdir() if top.name in ("etc", "var") else [top]
        return [Mount(part, f"/{part.relative_to(self.root)}") for part in parts]


def _file(archive: tarfile.TarFile, name: str) -> IO[bytes]:
    file = archive.extractfile(name)
    assert file is not None
    return file


def _blob(archive: tarfile.TarFile, descriptor: Object) -> IO[bytes]:
    return _file(archive, "blobs/" + descriptor["digest"].replace(":", "/"))


@functools.cache
def scoria_image() -> Image:
    """What the OCI archive holds, and so what a cluster would pull."""
    subprocess.run([programs.ROOT / "cmake/image.sh", BUILD, BUILD / "image"], check=True)
    root, members = open_folder(), []
    with tarfile.open(BUILD / "image/scoria.tar") as archive:
        manifest = json.load(_blob(archive, json.load(_file(archive, "index.json"))["manifests"][0]))
        for descriptor in manifest["layers"]:
            with tarfile.open(fileobj=_blob(archive, descriptor), mode="r|*") as layer:
                layer.extractall(root)
                members += layer.getmembers()
        return Image(root, json.load(_blob(archive, manifest["config"]))["config"], members)


def project(folder: Path, files: Mapping[str, bytes]) -> Path:
    """Fills or updates a volume as a kubelet does: all files at once, by moving one link."""
    version = Path(tempfile.mkdtemp(prefix="..", dir=folder))
    version.chmod(0o755)
    for name, content in files.items():
        (version / name).write_bytes(content)
        (version / name).chmod(0o644)
        if not (folder / name).is_symlink():
            (folder / name).symlink_to(f"..data/{name}")
    (folder / "..next").symlink_to(version.name)
    (folder / "..next").replace(folder / "..data")
    return folder


def account(plane: ControlPlane, token: str) -> Mount:
    return Mount(
        project(open_folder(), {"token": token.encode(), "ca.crt": plane.ca_file.read_bytes()}), ACCOUNT
    )


def cluster_environment(plane: ControlPlane) -> list[str]:
    return ["KUBERNETES_SERVICE_HOST=127.0.0.1", f"KUBERNETES_SERVICE_PORT={plane.port}"]


class Container(Scheduler):
    """Scoria with a command line that is given whole."""

    def __init__(self, command: Sequence[str]) -> None:
        Process.__init__(self, command, open_folder() / "log")
