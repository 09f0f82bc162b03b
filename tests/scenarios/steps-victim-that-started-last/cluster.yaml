# The pod delayed is the older one, but its gate kept it waiting for a day. It has the least work to lose, so it goes.
apiVersion: v1
kind: Node
metadata: {name: node-a}
status:
  allocatable: {cpu: 8, memory: 32Gi, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: delayed}
spec:
  schedulerName: scoria
  priority: 1
  containers: [{name: main, resources: {requests: {cpu: 4}}}]
  schedulingGates: [{name: example.com/wait}]
---
apiVersion: v1
kind: Pod
metadata: {name: steady}
spec:
  schedulerName: scoria
  priority: 1
  containers: [{name: main, resources: {requests: {cpu: 4}}}]
