"""Builders for the objects of dynamic resource allocation."""

from collections.abc import Sequence

from lab.api import KINDS, Object

# These are off by default in Kubernetes 1.34.
GATES = ("DRAConsumableCapacity", "DRADeviceBindingConditions", "DRADeviceTaints", "DRAPartitionableDevices")

# A device and its result have these if a driver must attach it.
ATTACHING: Object = {"bindingConditions": ["Attached"], "bindingFailureConditions": ["Broken"]}


def _object(kind: str, name: str, spec: Object, namespace: str | None = None) -> Object:
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": KINDS[kind].api_version, "kind": kind, "metadata": metadata, "spec": spec}


def selectors(*expressions: str) -> list[Object]:
    return [{"cel": {"expression": expression}} for expression in expressions]


def device_class(driver: str, **spec: object) -> Object:
    """It is named after the driver, and has all its devices."""
    return _object("DeviceClass", driver, {"selectors": selectors(f"device.driver == '{driver}'"), **spec})


def resource_slice(name: str, driver: str, devices: Sequence[Object], **spec: object) -> Object:
    """A whole pool of the same name, unless `spec` says otherwise."""
    pool = {"name": name, "generation": 1, "resourceSliceCount": 1}
    return _object("ResourceSlice", name, {"driver": driver, "pool": pool, "devices": list(devices), **spec})


def taint_rule(name: str, taint: Object, selector: Object) -> Object:
    return _object("DeviceTaintRule", name, {"deviceSelector": selector, "taint": taint})


def report(device: Object, condition: str) -> Object:
    """An entry of a claim's status.devices, in which this condition is true."""
    details = {"status": "True", "reason": "Lab", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}
    return device | {"conditions": [{"type": condition, **details}]}


def exactly(name: str, class_name: str, **more: object) -> Object:
    return {"name": name, "exactly": {"deviceClassName": class_name, **more}}


def claim(name: str, *requests: Object, namespace: str = "default", **more: object) -> Object:
    return _object("ResourceClaim", name, {"devices": {"requests": list(requests), **more}}, namespace)


def template(name: str, *requests: Object, namespace: str = "default", **more: object) -> Object:
    spec = {"spec": {"devices": {"requests": list(requests), **more}}}
    return _object("ResourceClaimTemplate", name, spec, namespace)


def claiming(*names: str) -> list[Object]:
    """For a pod's resourceClaims."""
    return [{"name": name, "resourceClaimName": name} for name in names]


def on_node(name: str) -> Object:
    """The node selector of an allocation of local devices."""
    field = {"key": "metadata.name", "operator": "In", "values": [name]}
    return {"nodeSelectorTerms": [{"matchFields": [field]}]}
