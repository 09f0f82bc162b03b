"""Follows docs/vendor-tutorial.md, up to a pod that gets its card from the backend in Scoria's image.

A block that opens with a file's name in a comment is that file. An `sh` block is run, unless it needs a
registry, and a `text` block is the start of the output of the one before it.
"""

import json
import re
from pathlib import Path
from unittest import mock

from lab import LiveCase, objects, programs
from lab.vendors import VENDORS, Vendor
from sdk.workshop import Workshop
from shipping.image import Image, open_folder
from shipping.release import Release

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"(?:#|//) ([\w/]+\.\w+)\n")
ACME = Vendor("Acme", "acme.example/npu", "acme.example/register", "acme")


class TutorialTest(LiveCase):
    def setUp(self) -> None:
        self.shop = Workshop(self)
        for program in ("helm", "kubectl"):
            self.shop.put_on_path(Path(programs.find(program)).parent)
        self.shop.put_on_path(self.shop.install("scoria") / "bin")

        private = self.shop.folder / "private"
        private.mkdir()
        storage = {"driver": "vfs", "graphroot": f"{private}/images", "runroot": f"{private}/run"}
        storage["rootless_storage_path"] = storage["graphroot"]
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in storage.items())
        (private / "storage.conf").write_text("[storage]\n" + "".join(lines))
        self.shop.environment |= {
            "CONTAINERS_STORAGE_CONF": f"{private}/storage.conf",
            "BUILDAH_ISOLATION": "chroot",
            "KUBECONFIG": str(self.plane.kubeconfig),
            "KUBECACHEDIR": str(private),
            **{f"HELM_{home}_HOME": str(private) for home in ("CACHE", "CONFIG", "DATA")},
        }

    def follow(self, page: str) -> None:
        output = ""
        for language, text in BLOCK.findall(page):
            if file := FILE.match(text):
                (self.shop.folder / file[1]).write_text(text)
            elif language == "sh" and "REGISTRY" not in text:
                *lines, folder = self.shop.run("bash", "-ec", text + "echo; pwd").splitlines()
                output, self.shop.folder = "\n".join(lines), Path(folder)
            elif language == "text":
                shown = text.removesuffix("...\n")
                self.assertEqual(output[: len(shown)], shown)

    def pull(self, name: str) -> Image:
        self.shop.run("buildah", "push", "--quiet", "--disable-compression", name, "dir:pulled")
        root = open_folder()
        for layer in json.loads((self.shop.folder / "pulled/manifest.json").read_text())["layers"]:
            self.shop.run("tar", "-xf", "pulled/" + layer["digest"].removeprefix("sha256:"), "-C", root)
        return Image(root, {})

    def test_from_nothing_to_a_running_pod(self) -> None:
        release = Release(self.plane)
        release.apply()
        self.follow((programs.ROOT / "docs/vendor-tutorial.md").read_text())
        self.assertFalse((self.shop.folder / "sdk").exists(), "it should use the installed SDK")

        release.project_config()
        scoria = release.start("scoria", images={"REGISTRY/acme:0.1.0": self.pull("acme:0.1.0")})
        self._schedulers.append(self.enterContext(scoria))
        self.enterContext(mock.patch.dict(VENDORS, {ACME.word: ACME}))
        kubelet = self.start_kubelet()
        self.api.create(objects.with_cards(objects.node("n"), ACME.word, 1, memory=16384, splits=4))
        self.wait_phase("serve", "Running")
        self.assertEqual(kubelet.received("serve"), {"main": [("n-Acme-0", "Acme", 8192, 0)]})
