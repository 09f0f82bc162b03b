# Two of three pods are idle, and one of those is marked as not to be evicted. A fourth waits for a card.
apiVersion: v1
kind: Node
metadata:
  name: node-a
  annotations: {example.com/idle-pods: "default/notebook,default/protected"}
status:
  allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 3}
---
apiVersion: v1
kind: Pod
metadata: {name: notebook}
spec:
  schedulerName: scoria
  nodeName: node-a
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {name: protected, annotations: {volcano.sh/preemptable: "false"}}
spec:
  schedulerName: scoria
  nodeName: node-a
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {name: busy}
spec:
  schedulerName: scoria
  nodeName: node-a
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
status: {phase: Running}
---
apiVersion: v1
kind: Pod
metadata: {name: next}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
