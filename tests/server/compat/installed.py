"""Objects with the names and flags that a default installation of Volcano or HAMi has."""

from typing import Any

Object = dict[str, Any]

VOLCANO_CONF = """\
actions: "enqueue, allocate, backfill"
tiers:
  - plugins: [{name: priority}, {name: gang, enablePreemptable: false}, {name: conformance}]
  - plugins:
      - name: overcommit
      - {name: drf, enablePreemptable: false}
      - name: predicates
      - name: proportion
      - name: nodeorder
      - name: binpack
"""

VOLCANO_ARGS = [
    "--logtostderr",
    "--scheduler-conf=/volcano.scheduler/volcano-scheduler.conf",
    "--enable-healthz=true",
    "--enable-metrics=true",
    "--leader-elect=false",
    "--kube-api-qps=2000",
    "--kube-api-burst=2000",
    "--schedule-period=1s",
    "--node-worker-threads=20",
    "-v=3",
    "2>&1",
]

HAMI_DEVICES = """\
nvidia:
  resourceCountName: nvidia.com/gpu
  resourceMemoryName: example.com/mib
  defaultCores: 25
  deviceSplitCount: 10
  runtimeClassName: ""
hygon: {resourceCountName: hygon.com/dcunum, memoryFactor: 4}
iluvatars:
  - {chipName: X1, commonWord: X1}
vnpus:
  hamiVnpuCore: true
  configs:
    - commonWord: Ascend910Z
      memoryAllocatable: 1000
      runtimeClassName:
      templates: [{name: half, memory: 500, aiCore: 2}]
"""

HAMI_FLAGS = [
    "--http_bind=0.0.0.0:443",
    "--scheduler-name=hami-scheduler",
    "--device-config-file=/device-config.yaml",
    "--debug",
    "-v=4",
]

HAMI_PROFILE = """\
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles: [{schedulerName: hami-scheduler}]
extenders:
  - {urlPrefix: "https://127.0.0.1:443", filterVerb: filter, bindVerb: bind}
"""


def config_map(name: str, data: dict[str, str], namespace: str = "kube-system") -> Object:
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def deployment(name: str, namespace: str, *containers: Object) -> Object:
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": {"containers": list(containers)}}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name, "namespace": namespace},
        "spec": {"replicas": 1, "selector": {"matchLabels": labels}, "template": template},
    }


def volcano_conf(conf: str = VOLCANO_CONF) -> Object:
    return config_map("volcano-scheduler-configmap", {"volcano-scheduler.conf": conf}, "volcano-system")


def volcano_scheduler(*more_args: str, **fields: object) -> Object:
    container = {
        "name": "volcano-scheduler",
        "image": "volcanosh/vc-scheduler:latest",
        "args": [*VOLCANO_ARGS, *more_args],
    }
    return deployment("volcano-scheduler", "volcano-system", container | fields)


def hami_devices(text: str = HAMI_DEVICES) -> Object:
    return config_map("hami-scheduler-device", {"device-config.yaml": text})


def hami_profile(text: str = HAMI_PROFILE) -> Object:
    return config_map("hami-scheduler", {"config.yaml": text})


def hami_scheduler(*more_flags: str) -> Object:
    kube = {"image": "kube-scheduler:v1.34.0", "command": ["kube-scheduler", "--config=/config/config.yaml"]}
    extender = {"image": "projecthami/hami:latest", "command": ["scheduler", *HAMI_FLAGS, *more_flags]}
    return deployment(
        "hami-scheduler",
        "kube-system",
        {"name": "kube-scheduler", **kube},
        {"name": "vgpu-scheduler-extender", **extender},
    )
