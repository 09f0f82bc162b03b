"""Nodes with just what each vendor's device plugin advertises. `objects` has the commonest ones."""

import json

from lab import objects
from lab.api import Object
from lab.vendors import VENDORS


def _registering(node: Object, word: str, register: str) -> Object:
    node["metadata"]["annotations"][VENDORS[word].register_key] = register
    return node


def amd(name: str, cards: int = 1) -> Object:
    model = "AMD Instinct MI300X"
    return objects.with_cards(
        objects.node(name), "AMD", cards, memory=196608, splits=10, devcore=304, type=model
    )


def biren(name: str, cards: int = 1) -> Object:
    return objects.with_cards(objects.node(name), "Biren", cards, memory=65024, splits=1, devcore=0)


def hygon(name: str, cards: int = 1) -> Object:
    return objects.with_cards(
        objects.node(name), "DCU", cards, memory=65520, splits=4, type="DCU-K100_AI", mode="hami"
    )


def cambricon(name: str, cards: int = 1) -> Object:
    """Cards of 24 GiB, with the plugin's min-dsmlu-unit at 256."""
    each = {"mlu.smlu.vcore": 100, "mlu.smlu.vmemory": 96, "real-mlu-counts": 1}
    return objects.node(
        name, {f"cambricon.com/{resource}": amount * cards for resource, amount in each.items()}
    )


def enflame(name: str, cards: int = 1) -> Object:
    devices = [{"index": str(index), "minor": str(index), "capacity": 6} for index in range(cards)]
    register = {"devices": devices, "profiles": {"1g.6gb": "0", "3g.20gb": "1", "6g.40gb": "2"}}
    node = objects.node(name, {"enflame.com/drs-gcu": 6 * cards, "enflame.com/gcu-count": cards})
    return _registering(node, "Enflame", json.dumps(register))


def volcano_vgpu(name: str, cards: int = 1) -> Object:
    each = {"number": 10, "memory": 40960, "cores": 100}
    node = objects.node(
        name, {f"volcano.sh/vgpu-{resource}": amount * cards for resource, amount in each.items()}
    )
    entries = (
        f"{name}-vGPU-{index},10,40960,NVIDIA-NVIDIA A100-SXM4-40GB,true,hami-core:" for index in range(cards)
    )
    return _registering(node, "vGPU", "".join(entries))


def volcano_gpushare(name: str, cards: int = 1) -> Object:
    return objects.node(name, {"volcano.sh/gpu-number": cards, "volcano.sh/gpu-memory": 16000 * cards})
