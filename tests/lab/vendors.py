"""What the vendors' node plugins read and write. A new vendor is one more row of VENDORS."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lab.api import Object

LOCK = "hami.io/mutex.lock"
BIND_PHASE = "hami.io/bind-phase"
BIND_TIME = "hami.io/bind-time"
ASSIGNED_NODE = "hami.io/vgpu-node"


@dataclass(frozen=True)
class Vendor:
    word: str
    count_resource: str
    register_key: str
    stem: str
    # Whose node plugin serves it, as a key of PLUGINS in kubelet.py.
    plugin: str = "hami"
    legacy_register: bool = False
    # A further annotation that must list each granted device, as JSON objects with a "UUID".
    details_key: str | None = None

    @property
    def allocated_key(self) -> str:
        return f"hami.io/{self.stem}-devices-allocated"

    @property
    def to_allocate_key(self) -> str:
        return f"hami.io/{self.stem}-devices-to-allocate"


# MiB and AI cores of each chip.
ASCEND_CHIPS = {
    "Ascend910A": (32768, 30),
    "Ascend910B2": (65536, 24),
    "Ascend910B3": (65536, 20),
    "Ascend910B4-1": (65536, 20),
    "Ascend910B4": (32768, 20),
    "Ascend310P": (21527, 8),
    "Ascend910C": (65536, 20),
}


def _ascend(word: str) -> Vendor:
    resource = f"huawei.com/{word}"
    return Vendor(word, resource, f"hami.io/node-register-{word}", word, "ascend", details_key=resource)


def _iluvatar(word: str) -> Vendor:
    return Vendor(
        word, f"iluvatar.ai/{word}-vgpu", f"hami.io/node-{word}-register", word, legacy_register=True
    )


VENDORS = {
    vendor.word: vendor
    for vendor in (
        Vendor("NVIDIA", "nvidia.com/gpu", "hami.io/node-nvidia-register", "vgpu"),
        *map(_ascend, ASCEND_CHIPS),
        *map(_iluvatar, ("MR-V100", "MR-V50", "BI-V150", "BI-V100")),
        Vendor("AMD", "amd.com/gpu", "hami.io/node-amd-register", "amd", "amd"),
        Vendor("Biren", "birentech.com/gpu", "hami.io/node-biren-register", "Biren", "biren"),
        Vendor("DCU", "hygon.com/dcunum", "hami.io/node-dcu-register", "dcu", "hygon", legacy_register=True),
        Vendor("MLU", "cambricon.com/vmlu", "", "cambricon-mlu", "cambricon"),
        Vendor("Enflame", "enflame.com/drs-gcu", "enflame.com/gcu-drs-capacity", "enflame-vgpu", "enflame"),
        Vendor("vGPU", "volcano.sh/vgpu-number", "volcano.sh/node-vgpu-register", "", "volcano-vgpu"),
        Vendor("gpu-share", "volcano.sh/gpu-number", "", "", "volcano-gpushare"),
    )
}


class Grant(NamedTuple):
    """One container's share of one device."""

    id: str
    word: str
    memory: int
    cores: int


Slot = list[Grant]


def decode_slots(text: str) -> list[Slot]:
    """One slot a container, init containers first. The final ";" yields an extra one, as in the plugins."""
    return [[_decode_grant(piece) for piece in slot.split(":") if "," in piece] for slot in text.split(";")]


def _decode_grant(text: str) -> Grant:
    device, word, memory, cores, *_ = text.split(",")
    return Grant(device, word, int(memory), int(cores))


def encode_slots(slots: Sequence[Slot]) -> str:
    return "".join("".join(",".join(map(str, grant)) + ":" for grant in slot) + ";" for slot in slots)


def encode_register(vendor: Vendor, cards: Sequence[Mapping[str, object]]) -> str:
    if not vendor.legacy_register:
        return json.dumps(cards)
    line = "{id},{count},{devmem},{devcore},{type},{numa},{healthy},{index},{mode}:"
    return "".join(line.format(**card, healthy=json.dumps(card["health"])) for card in cards)


def grants_of(pod: Object, word: str) -> list[Grant]:
    """All that the pod's allocated annotation records for one vendor."""
    text = pod["metadata"].get("annotations", {}).get(VENDORS[word].allocated_key, "")
    return [grant for slot in decode_slots(text) for grant in slot]
