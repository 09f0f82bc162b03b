"""The build's check that the host's layers depend only on those below them."""

import subprocess
import tempfile
import unittest
from pathlib import Path

CHECK = Path(__file__).resolve().parents[2] / "cmake/CheckLayer.cmake"


def passes(layer: str, included: str) -> bool:
    with tempfile.TemporaryDirectory() as host:
        folder = Path(host, layer)
        (folder / "inner").mkdir(parents=True)
        (folder / "inner/file.hpp").write_text(f"#include {included}\n")
        options = [f"-DHOST={host}", f"-DFOLDER={folder}", f"-DSTAMP={host}/stamp"]
        return (
            subprocess.run(["cmake", *options, "-P", CHECK], capture_output=True, check=False).returncode == 0
        )


class Layers(unittest.TestCase):
    def test_a_layer_includes_only_itself_and_those_below(self) -> None:
        self.assertTrue(passes("server", '"server/api/api.hpp"'))
        self.assertTrue(passes("server", '"k8s/client/client.hpp"'))
        self.assertFalse(passes("server", '"tools/simulate/simulation.hpp"'))
        self.assertFalse(passes("base", '"../core/model/pod.hpp"'))

    def test_the_core_includes_no_network_library(self) -> None:
        self.assertTrue(passes("k8s", "<curl/curl.h>"))
        self.assertFalse(passes("core", "<curl/curl.h>"))
        self.assertFalse(passes("core", "<httplib.h>"))
