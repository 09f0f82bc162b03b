# Made nodes have no measured load, so here are a calm node and a busy one.
apiVersion: v1
kind: Node
metadata: {name: calm}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}
---
apiVersion: v1
kind: Node
metadata: {name: busy}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}
---
apiVersion: scoria.io/v1
kind: PolledData
metadata: {name: usage-cpu}
time: "2100-01-01T00:00:00Z"
body:
  data:
    resultType: vector
    result:
    - {metric: {instance: calm}, value: [0, "20"]}
    - {metric: {instance: busy}, value: [0, "90"]}
