# The plugin holds `timed` back for a minute, and evicts `idle` after another. It gives no card on the one node, and
# lets the queue `favoured` have the one licence before a queue of higher priority.
apiVersion: v1
kind: Node
metadata: {name: hot}
status:
  allocatable: {cpu: 8, memory: 8Gi, pods: 110, nvidia.com/gpu: 2, example.com/licence: 1}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: important}
spec: {priority: 10}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: favoured}
---
apiVersion: v1
kind: Pod
metadata: {name: idle}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {limits: {cpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: timed, annotations: {scoria/expected-run-time: 10m}}
spec:
  schedulerName: scoria
  activeDeadlineSeconds: 3600
  containers: [{name: main, resources: {limits: {cpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: card}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: important, annotations: {scheduling.volcano.sh/queue-name: important}}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {limits: {example.com/licence: 1}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: favoured, annotations: {scheduling.volcano.sh/queue-name: favoured}}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {limits: {example.com/licence: 1}}}]
