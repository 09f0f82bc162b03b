"""Each way to get the SDK, tried with the backend in plain C, and that backend's own behaviour."""

import json
import re
import shutil
import unittest
from pathlib import Path
from unittest import mock

from lab import LiveCase, Object, objects, programs
from lab.process import run
from lab.vendors import VENDORS, Vendor
from sdk.workshop import BUILD, Workshop

EXAMPLES = "share/scoria/sdk/examples"
COUNT = "example.com/cnpu"
MEMORY = "example.com/cnpu-memory"
CNPU = Vendor("cnpu", COUNT, "example.com/cnpu-register", "cnpu")


def cnpu_node() -> Object:
    return objects.with_cards(objects.node("n"), CNPU.word, 2, memory=16384, splits=4)


def files_in(folder: Path) -> dict[Path, bytes]:
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


class BuildsTest(unittest.TestCase):
    def setUp(self) -> None:
        self.shop = Workshop(self)
        self.abi = re.findall(r"ABI (\d+\.\d+)", self.shop.run("scoria", "--version"))[0]

    def check_c_backend(self) -> None:
        self.shop.check_exports("cnpu/build/cnpu.so")
        self.shop.run("scoria", "plugin", "verify", "cnpu/build/cnpu.so")
        self.shop.run("scoria", "test", "--plugin-dir", "cnpu/build", "cnpu/scenario")

    def test_the_archive_and_pkg_config(self) -> None:
        self.shop.run("cpack", "--config", BUILD / "CPackSdkConfig.cmake", "-B", self.shop.folder)
        self.shop.run("tar", "-xf", f"scoria-sdk-{self.abi}.0.tar.gz")
        sdk = self.shop.folder / f"scoria-sdk-{self.abi}.0"
        self.assertEqual(files_in(sdk), files_in(self.shop.install("component", "--component", "sdk")))
        self.assertEqual({part.name for part in sdk.iterdir()}, {"include", "share"})

        self.shop.environment["PKG_CONFIG_PATH"] = str(sdk / "share/pkgconfig")
        self.assertEqual(self.shop.run("pkg-config", "--modversion", "scoria-sdk"), f"{self.abi}.0\n")
        self.shop.run("make", "-C", self.shop.copy_c_example(sdk / EXAMPLES))
        self.check_c_backend()

    def test_the_sdk_folder_alone_and_a_project_without_cxx(self) -> None:
        shutil.copytree(programs.ROOT / "sdk", self.shop.folder / "source")
        self.shop.environment["CXX"] = "/absent"
        self.shop.run("cmake", "-S", "source", "-B", "configured")
        sdk = self.shop.install("the sdk", build=self.shop.folder / "configured")
        shutil.rmtree(self.shop.folder / "source")
        self.shop.copy_c_example(sdk / EXAMPLES)
        self.shop.build("cnpu", f"-DCMAKE_PREFIX_PATH={sdk}")
        self.check_c_backend()

    def test_it_serves_no_newer_minor_and_no_other_major(self) -> None:
        sdk = self.shop.install("sdk", "--component", "sdk")
        for version, status in (("1.0", 0), ("1.1", 0), ("1.99", 1), ("2.0", 1), ("0.1", 1)):
            (self.shop.folder / "CMakeLists.txt").write_text(
                "cmake_minimum_required(VERSION 3.21)\nproject(a NONE)\n"
                f"find_package(ScoriaSDK {version} REQUIRED)\n"
            )
            self.shop.run("cmake", "-B", version, f"-DCMAKE_PREFIX_PATH={sdk}", status=status)

    def test_fetching_from_git(self) -> None:
        # The repository has no host, so configuring any of that would fail.
        origin = self.shop.folder / "origin"
        shutil.copytree(programs.ROOT / "sdk", origin / "sdk")
        shutil.copy(programs.ROOT / "CMakeLists.txt", origin)
        self.shop.environment |= {"GIT_CONFIG_GLOBAL": "/dev/null", "CXX": "/absent"}
        git = ("git", "-C", str(origin), "-c", "user.name=Test", "-c", "user.email=test@lab.invalid")
        for words in ("init --initial-branch=main", "add .", "commit --message=SDK"):
            self.shop.run(*git, *words.split())

        for part in ("SOURCE_SUBDIR sdk", ""):
            with self.subTest(part):
                shutil.rmtree(self.shop.folder / "cnpu", ignore_errors=True)
                lists = self.shop.copy_c_example(origin / "sdk/examples") / "CMakeLists.txt"
                fetch = (
                    "include(FetchContent)\n"
                    f"FetchContent_Declare(scoria GIT_REPOSITORY {origin.as_uri()} GIT_TAG main {part})\n"
                    "FetchContent_MakeAvailable(scoria)"
                )
                lists.write_text(re.sub(r"find_package.*", fetch, lists.read_text()))
                self.shop.build("cnpu")
                self.check_c_backend()
                self.shop.run("cmake", "--install", "cnpu/build", "--prefix", "installed")
                self.assertFalse((self.shop.folder / "installed").exists())


class BackendTest(LiveCase):
    def setUp(self) -> None:
        self.shop = Workshop(self)
        sdk = self.shop.install("sdk", "--component", "sdk")
        plugin = self.shop.copy_c_example(sdk / EXAMPLES) / "build/cnpu.so"
        self.shop.build("cnpu", f"-DCMAKE_PREFIX_PATH={sdk}")
        self.config = f"[[device]]\npath = {json.dumps(str(plugin))}\n"
        self.enterContext(mock.patch.dict(VENDORS, {CNPU.word: CNPU}))

    def outcome(self, node: Object, *pods: Object) -> Object:
        """That of the last pod."""
        (self.shop.folder / "scoria.toml").write_text(self.config)
        manifests = json.dumps({"apiVersion": "v1", "kind": "List", "items": [node, *pods]})
        command = [str(programs.scoria()), "simulate", "--config=scoria.toml", "-f", "-", "-o", "json"]
        results: list[Object] = json.loads(run(command, manifests, self.shop.folder))["pods"]
        return next(pod for pod in results if pod["name"] == pods[-1]["metadata"]["name"])

    def test_it_hands_pods_to_a_node_plugin_in_turn(self) -> None:
        kubelet = self.start_kubelet()
        self.start_scoria(config=self.config)
        sizes = {"a": 1000, "b": 2000, "c": 3000}
        self.api.create_all(
            cnpu_node(), *(objects.pod(name, {COUNT: 1, MEMORY: sizes[name]}) for name in sizes)
        )
        for name, size in sizes.items():
            self.wait_phase(name, "Running")
            self.assertEqual([grant.memory for grant in kubelet.received(name)["main"]], [size])

    def test_odd_requests_nodes_and_records(self) -> None:
        whole = objects.pod("p", {COUNT: 1})
        requests: tuple[tuple[objects.Amounts, str], ...] = (
            ({MEMORY: 1}, "needs a limit for"),
            ({COUNT: 1, MEMORY: "16Gi"}, "plain number of MiB"),
            ({COUNT: 257}, "out of range"),
            ({COUNT: 3}, "too few healthy"),
            ({COUNT: 1, MEMORY: 16385}, "too few healthy"),
        )
        for limits, reason in requests:
            self.assertIn(reason, self.outcome(cnpu_node(), objects.pod("p", limits))["reason"])

        card = {"id": "a", "count": 1, "devmem": 1, "health": True}
        flaws: tuple[Object, ...] = ({"id": "a,b"}, {"id": "a" * 129}, {"devmem": -1}, {"count": 2**31})
        crowd = [card | {"id": str(i)} for i in range(65)]
        for register in ([], {}, [1], [card, card], crowd, *([card | flaw] for flaw in flaws), [card]):
            node = cnpu_node()
            node["metadata"]["annotations"][CNPU.register_key] = json.dumps(register)
            self.assertEqual(self.outcome(node, whole)["state"], "bound" if register == [card] else "pending")

        plain = self.outcome(objects.node("n", {COUNT: 1}), whole)
        self.assertEqual((plain["state"], plain["annotations"]), ("bound", {}))

        record = {CNPU.allocated_key: "gone,cnpu,1,0:n-cnpu-0,cnpu,1,0:;"}
        resident = objects.pod("resident", {COUNT: 2, MEMORY: 1}, annotations=record, nodeName="n")
        self.assertEqual(
            [each["id"] for each in self.outcome(cnpu_node(), resident, whole)["devices"]], ["n-cnpu-1"]
        )
