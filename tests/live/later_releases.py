"""Claims that kube-scheduler 1.34 judges one way, and later releases the other. Scoria follows the later."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lab import Api, Object, dra, objects
from live.random_devices import LANE, counters


@dataclass
class Difference:
    """Its node, pool, claim and pod all have its name. `slices` are the specs of the pool's slices."""

    name: str
    fits_in_1_34: bool
    slices: Sequence[Object]
    slice_count: int = 1
    request: Object = field(default_factory=dict)
    constraints: Sequence[Object] = ()
    held: Object | None = None

    def create(self, api: Api) -> tuple[list[Object], Object]:
        """Returns the other objects, and the pod."""
        name, driver = self.name, f"{self.name}.lab.invalid"
        pool = {"name": name, "generation": 1, "resourceSliceCount": self.slice_count}
        items = [objects.node(name), dra.device_class(driver)]
        for index, spec in enumerate(self.slices):
            members: Object = {"nodeName": name, "pool": pool} | spec
            items.append(dra.resource_slice(f"{name}-{index}", driver, **members))
        items.append(dra.claim(name, dra.exactly("r", driver, **self.request), constraints=self.constraints))
        stored = [api.create(item) for item in items]
        if self.held:
            result = {"request": "r", "driver": driver, "pool": name, **self.held}
            holder = api.create(dra.claim(f"{name}-held", dra.exactly("r", driver)))
            stored.append(
                api.replace(holder | {"status": {"allocation": {"devices": {"results": [result]}}}}, "status")
            )
        return stored, api.create(objects.pod(name, resourceClaims=dra.claiming(name)))


_SHAREABLE = {"name": "d0", "allowMultipleAllocations": True}
_DRAWING = {"consumesCounters": [{"counterSet": "s", "counters": counters(cores=1)}]}

DIFFERENCES = (
    Difference(
        "pool-lacks-a-slice", fits_in_1_34=True, slices=[{"devices": [{"name": "d0"}]}], slice_count=2
    ),
    Difference(
        "all-from-a-pool-over-nodes",
        fits_in_1_34=False,
        slices=[{"devices": [{"name": "d0"}]}, {"devices": [{"name": "d1"}], "nodeName": "elsewhere"}],
        slice_count=2,
        request={"allocationMode": "All"},
    ),
    Difference(
        "distinct-devices-of-one-value",
        fits_in_1_34=True,
        slices=[{"devices": [{"name": f"d{i}", "attributes": {LANE: {"int": 0}}} for i in range(2)]}],
        request={"count": 2},
        constraints=[{"distinctAttribute": LANE}],
    ),
    Difference(
        "device-twice-in-one-request",
        fits_in_1_34=True,
        slices=[{"devices": [_SHAREABLE, {"name": "d1", "taints": [{"key": "k", "effect": "NoSchedule"}]}]}],
        request={"count": 2},
    ),
    Difference(
        "capacity-of-a-later-device",
        fits_in_1_34=False,
        slices=[{"devices": [{"name": f"d{i}", "capacity": counters(memory=i)} for i in (1, 2)]}],
        request={"capacity": {"requests": {"memory": "2"}}},
    ),
    Difference(
        "counters-of-a-shared-device",
        fits_in_1_34=True,
        slices=[
            {
                "sharedCounters": [{"name": "s", "counters": counters(cores=1)}],
                "devices": [_SHAREABLE | _DRAWING, {"name": "d1"} | _DRAWING],
            }
        ],
        request={"selectors": dra.selectors("!device.allowMultipleAllocations")},
        held={"device": "d0", "shareID": "00000000-0000-4000-8000-000000000000"},
    ),
)
