# Two nodes are in the pool, each by one of its labels, and have room for one pod each. The large node is outside
# it. So two of the three new pods are bound, and the pod that runs outside does not use up the queue.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Node, metadata: {name: a, labels: {pool: gpu}}, status: {allocatable: {cpu: 1, pods: 9}}}
- {apiVersion: v1, kind: Node, metadata: {name: b, labels: {spare: ""}}, status: {allocatable: {cpu: 1, pods: 9}}}
- {apiVersion: v1, kind: Node, metadata: {name: large, labels: {pool: cpu}}, status: {allocatable: {cpu: 9, pods: 9}}}
- {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}, spec: {capability: {cpu: 3}}}
- apiVersion: v1
  kind: Pod
  metadata: {name: outside}
  spec:
    schedulerName: scoria
    nodeName: large
    containers: [{name: main, resources: {requests: {cpu: 3}}}]
- apiVersion: v1
  kind: Pod
  metadata: {name: new-0}
  spec: &new
    schedulerName: scoria
    containers: [{name: main, resources: {requests: {cpu: 1}}}]
- {apiVersion: v1, kind: Pod, metadata: {name: new-1}, spec: *new}
- {apiVersion: v1, kind: Pod, metadata: {name: new-2}, spec: *new}
