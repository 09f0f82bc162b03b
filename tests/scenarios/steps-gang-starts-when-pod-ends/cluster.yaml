# The gang needs the whole node, so it holds nothing until both older pods are gone. One of those is deleted,
# and the other ends at its deadline.
apiVersion: v1
kind: Node
metadata: {name: node-a}
status:
  allocatable: {cpu: 8, memory: 32Gi, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: notebook}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {requests: {cpu: 2}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: export}
spec:
  schedulerName: scoria
  activeDeadlineSeconds: 3600
  containers: [{name: main, resources: {requests: {cpu: 2}}}]
