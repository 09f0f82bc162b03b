"""The container image: what it holds, and that it is enough."""

import json
import platform
import re
import stat
import subprocess

from lab import LiveCase, objects, programs
from lab.process import run
from shipping.image import Container, Mount, account, cluster_environment, open_folder, project, scoria_image

COPIER = "/usr/libexec/scoria/scoria-copy"


class ImageTest(LiveCase):
    def setUp(self) -> None:
        self.image = scoria_image()
        self.entry: list[str] = self.image.config["Entrypoint"]

    def check_schedules(self, command: list[str]) -> None:
        self.enterContext(Container([*command, "--listen=127.0.0.1:0"])).wait_ready()
        self.start_kubelet()
        self.api.create_all(objects.nvidia_node("n"), objects.pod("p", {"nvidia.com/gpu": 1}))
        self.wait_phase("p", "Running")

    def test_its_default_command_schedules_in_a_pod(self) -> None:
        self.check_schedules(
            self.image.command(
                [*self.entry, *self.image.config["Cmd"]],
                [account(self.plane, self.plane.scheduler_token)],
                environment=cluster_environment(self.plane),
            )
        )

    def test_it_looks_up_the_servers_name(self) -> None:
        config = json.loads(self.plane.scheduler_kubeconfig.read_text())
        config["clusters"][0]["cluster"] = {
            "server": f"https://api.lab.invalid:{self.plane.port}",
            "insecure-skip-tls-verify": True,  # The lab's certificate has only an address.
        }
        files = {"hosts": b"127.0.0.1 api.lab.invalid\n", "kubeconfig": json.dumps(config).encode()}
        folder = project(open_folder(), files)
        mounts = [Mount(folder / name, f"/etc/{name}") for name in files]
        self.check_schedules(self.image.command([*self.entry, "run", "--kubeconfig=/etc/kubeconfig"], mounts))

    def test_every_plugin_loads_and_the_result_is_the_builds(self) -> None:
        listed = json.loads(run(self.image.command([*self.entry, "plugin", "list", "-o", "json"])))["plugins"]
        sources = [*programs.ROOT.glob("plugins/*/*.cpp"), *programs.ROOT.glob("devices/*/*.cpp")]
        usable = {plugin["name"] for plugin in listed if plugin["kind"] != "unusable"}
        self.assertEqual(usable, {source.parent.name for source in sources})
        self.assertEqual(
            run(self.image.command([*self.entry, "simulate"])), run([programs.scoria(), "simulate"])
        )

    def test_plugin_verify_knows_its_libraries(self) -> None:
        text = (programs.scoria().parents[1] / "host/tools/verify/image.txt").read_text()
        listed = {
            kind: set(re.findall(rf"^{kind} (.+)", text, re.MULTILINE))
            for kind in ("runtime", "library", "version")
        }
        files = {file.name: file for file in self.image.root.glob("**/lib*.so.*") if "doc" not in file.parts}
        self.assertEqual(listed["runtime"] | listed["library"], set(files))

        tables = run(["readelf", "--version-info", *(files[name] for name in listed["runtime"])])
        defined = set(re.findall(r"Index: \d+ +Cnt: \d+ +Name: ([A-Z]\S+)", tables))
        numbered = [match for name in defined if (match := re.fullmatch(r"([A-Z]+)_([\d.]+)", name))]
        numbered.sort(key=lambda match: [int(part) for part in match[2].split(".")])
        newest = {match[1]: match[0] for match in numbered}
        offered = defined - {match[0] for match in numbered} | set(newest.values())
        # libgcc's newest version and the type __float128 depend on the architecture.
        if platform.machine() != "x86_64":
            offered = offered - {newest["GCC"]} | {*re.findall(r"GCC_[\d.]+", text), "CXXABI_FLOAT128"}
        self.assertEqual(listed["version"], offered)

    def test_it_has_no_shell_or_other_program(self) -> None:
        files = {
            f"/{member.name}" for member in self.image.members if member.isfile() and member.mode & 0o111
        }
        self.assertEqual(
            {file for file in files if not re.search(r"\.so[.\d]*$", file)}, {*self.entry, COPIER}
        )

    def test_it_has_no_headers_or_build_files(self) -> None:
        names = [member.name for member in self.image.members]
        self.assertEqual([name for name in names if re.search(r"\.(h|hpp|c|cmake|pc)$", name)], [])

    def test_its_user_can_read_everything_and_change_nothing(self) -> None:
        self.assertRegex(self.image.config["User"], r"^[1-9]\d*:[1-9]\d*$")
        for member in self.image.members:
            if not member.issym():
                self.assertIn((member.uid, stat.S_IMODE(member.mode)), {(0, 0o644), (0, 0o755)}, member.name)

    def test_it_has_authorities_and_licences_and_no_symbols(self) -> None:
        root = self.image.root
        self.assertGreater((root / "etc/ssl/certs/ca-certificates.crt").read_text().count("BEGIN CERT"), 50)
        for package in ("libc6", "libstdc++6", "libcurl4*", "nlohmann-json3-dev"):
            (notice,) = root.glob(f"usr/share/doc/{package}/copyright")
            self.assertIn("Copyright", notice.read_text())
        sections = run(
            ["readelf", "--section-headers", *root.glob("usr/bin/*"), *root.glob("usr/lib/scoria/*/*")]
        )
        self.assertEqual(re.findall(r"\.symtab|\.debug_\w+", sections), [])

    def test_the_copier_says_what_is_wrong(self) -> None:
        volume = Mount(open_folder(0o777), "/volume", writable=True)
        for folders, status, complaint in (
            (["/absent", "/volume/a"], 1, r"No such file or directory.*/absent"),
            (["/usr/lib/scoria", "/volume/a"], 1, "there is no file in /usr/lib/scoria"),
            (["/usr/bin", "/a"], 1, "Read-only file system"),
            (["/usr/bin"], 2, "Usage"),
        ):
            ended = subprocess.run(
                self.image.command([COPIER, *folders], [volume]), capture_output=True, text=True
            )
            self.assertEqual(ended.returncode, status)
            self.assertRegex(ended.stderr, complaint)
