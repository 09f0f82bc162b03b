# Only node-b has a driver that is new enough for the first pod. No node has one for the second, and the third
# does not name a number.
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {example.com/driver: "535"}
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels: {example.com/driver: "550"}
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Pod
metadata:
  name: recent
  annotations: {example.com/min-driver: "550"}
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {cpu: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: future
  annotations: {example.com/min-driver: "600"}
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {cpu: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: vague
  annotations: {example.com/min-driver: latest}
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {cpu: 1}
