"""Where the programs and files that the lab needs are."""

import functools
import itertools
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KUBERNETES_VERSION = "1.34"
CONTROL_PLANE = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl")
# Debian 12 and 13 put the version in the name.
_SPELLINGS = {"clang++": ("clang++-16", "clang++-19")}


class MissingProgramError(Exception):
    """A program is not installed, or has the wrong version."""


def _folders() -> list[str]:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cached = [str(cache / "scoria" / tool / "bin") for tool in ("prometheus/usr", "helm", "kube")]
    folders = [*os.get_exec_path(), os.environ.get("KUBEBUILDER_ASSETS"), *cached]
    return [folder for folder in folders if folder]


def _has_right_version(program: str) -> bool:
    question = ["version", "--client"] if Path(program).name == "kubectl" else ["--version"]
    version = subprocess.run([program, *question], capture_output=True, text=True, check=False).stdout
    return f"v{KUBERNETES_VERSION}." in version


@functools.cache
def find(name: str) -> str:
    """Looks on PATH, in KUBEBUILDER_ASSETS and in the cache folder, passing over other versions."""
    versioned = name.startswith("kube")
    for spelling, folder in itertools.product(_SPELLINGS.get(name, (name,)), _folders()):
        program = shutil.which(spelling, path=folder)
        if program and (not versioned or _has_right_version(program)):
            return program
    wanted = f"{name} {KUBERNETES_VERSION}" if versioned else name
    raise MissingProgramError(f"{wanted} is not on PATH, in KUBEBUILDER_ASSETS or in {_folders()[-1]}")


def scoria() -> Path:
    return Path(os.environ.get("SCORIA_BIN") or ROOT / "build/bin/scoria")


def volcano(name: str) -> Path | None:
    """One of Volcano's own programs, if SCORIA_VOLCANO_BIN names their folder."""
    folder = os.environ.get("SCORIA_VOLCANO_BIN")
    if not folder:
        return None
    program = Path(folder) / name
    if not os.access(program, os.X_OK):
        raise MissingProgramError(f"SCORIA_VOLCANO_BIN is set, but there is no program {program}")
    return program


def crds() -> Path:
    return Path(os.environ.get("SCORIA_CRDS") or ROOT / "conf/crds")
