"""Today's C headers keep each released ABI, and the check tells a breaking change from a harmless one."""

import re
import shutil
import tempfile
import unittest
from pathlib import Path

from compat.abi import ALL_FROZEN, CC, CXX, FROZEN, Abi, errors_of, structs_of_plugins

TODAY = Path(__file__).resolve().parents[2] / "sdk/include"

# A pattern in the headers, its replacement, and a part of the complaint.
BREAKING = [
    (r"(int32_t used_memory;)(\s+)(int32_t used_cores;)", r"\3\2\1", "scoria_card.used_memory has moved"),
    (r"int32_t min_member;", "uint32_t min_member;", "scoria_job.min_member has another type"),
    (r"int64_t now;", "int32_t now;", "scoria_cluster.now has another size"),
    (r"uint32_t for_ranking;", "", "for_ranking"),
    (r"(?s)typedef struct scoria_victim \{.*scoria_victim;", "", "scoria_victim"),
    (r"(?=const scoria_host\* host;)", "uint32_t in_the_gap;", "scoria_create_args has other fields"),
    (r"(?=\} scoria_grant;)", "uint32_t more;", "scoria_grant has another size"),
    (r"(?=#define SCORIA_ABI_BASE_H)", "#pragma pack(4)\n", "scoria_create_args.host has moved"),
    (r"SCORIA_POD_EVICTED = 2", "SCORIA_POD_EVICTED = 3", "SCORIA_POD_EVICTED has another value"),
    (r"(?=SCORIA_ARGUMENT_LIST,)", "SCORIA_ARGUMENT_DATE,", "SCORIA_ARGUMENT_LIST has another value"),
    (r"SCORIA_MAX_SCORE 1000000", "SCORIA_MAX_SCORE 100", "SCORIA_MAX_SCORE has another value"),
    (r"scoria\.quota/1", "scoria.quota/2", "SCORIA_QUOTA has another value"),
    (r"uint16_t scoria_reason;", "uint32_t scoria_reason;", "scoria_reason has another type"),
    (r"int64_t time\)", "int64_t time, int more)", "scoria_host.retry_at has another type"),
    (r"uint32_t host_minor", "uint64_t host_minor", "scoria_plugin_entry has another type"),
]
HARMLESS = [
    (r"(?=\} scoria_pod;)", "uint32_t more; int64_t still_more;"),
    (r"(?=\} scoria_quota;)", "scoria_status (*more)(void* self);"),
    (r"SCORIA_POD_EVICTED = 2", "SCORIA_POD_EVICTED = 2, SCORIA_POD_MOVED = 3"),
    (r"SCORIA_ABI_MINOR 0", "SCORIA_ABI_MINOR 1"),
    (r"int64_t time\)", "int64_t when)"),
]


class Headers(unittest.TestCase):
    def breaches_after(self, pattern: str, replacement: str, frozen: Path = FROZEN) -> str:
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copytree(frozen, Path(folder, "include"))
            changes = 0
            for header in copy.rglob("*.h"):
                text, count = re.subn(pattern, replacement, header.read_text())
                header.write_text(text)
                changes += count
            self.assertEqual(changes, 1)
            return Abi(frozen).breaches_in(copy)

    def test_today_keeps_the_abi(self) -> None:
        self.assertEqual([frozen.parent.name for frozen in ALL_FROZEN], ["1.0", "1.1"])
        for frozen in ALL_FROZEN:
            breaches = Abi(frozen).breaches_in(TODAY)
            self.assertFalse(breaches, f"sdk/include breaks plugins that were built for {frozen.parent.name}")

    def test_a_break_of_what_came_with_1_1_is_named(self) -> None:
        for pattern, replacement, complaint in (
            ("double value;", "float value;", "scoria_metric.value has another size"),
            ('"PolledData"', '"Polled"', "SCORIA_POLLED_KIND has another value"),
        ):
            self.assertIn(complaint, self.breaches_after(pattern, replacement, ALL_FROZEN[1]))

    def test_a_breaking_change_is_named(self) -> None:
        for pattern, replacement, complaint in BREAKING:
            with self.subTest(pattern):
                self.assertRegex(
                    self.breaches_after(pattern, replacement), f"error: .*{re.escape(complaint)}"
                )

    def test_growth_passes(self) -> None:
        for pattern, replacement in HARMLESS:
            with self.subTest(pattern):
                self.assertEqual(self.breaches_after(pattern, replacement), "")

    def test_a_plugins_struct_ends_on_a_whole_word(self) -> None:
        """The host copies no less than that, so it would lose a last field of four bytes."""
        source = ['#include "scoria/abi.h"']
        for name, fields in structs_of_plugins(TODAY).items():
            source.append(
                f'_Static_assert(SCORIA_SIZE_THROUGH({name}, {list(fields)[-1]}) % 8 == 0, "{name}");'
            )
        self.assertGreater(len(source), 1)
        self.assertEqual(errors_of([CC, "-I", str(TODAY), "-x", "c", "-"], "\n".join(source)), "")

    def test_each_c_header_compiles_on_its_own(self) -> None:
        headers = [str(header) for header in TODAY.rglob("*.h")]
        self.assertIn(str(TODAY / "scoria/abi.h"), headers)
        for compiler, language, standards in ((CC, "c", ("c11", "c17")), (CXX, "c++", ("c++17", "c++20"))):
            for standard in standards:
                flags = [f"-std={standard}", "-pedantic", "-Wall", "-Wextra", "-Werror", "-I", str(TODAY)]
                self.assertEqual(errors_of([compiler, *flags, "-x", language, *headers]), "", standard)
