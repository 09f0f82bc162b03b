# Only node-b has a driver that is new enough for the first pod, since 127 is more than 54 and 9 is less. No node
# has one for the second. The third names no version, and the last asks for nothing.
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {example.com/driver: "550.9"}
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels: {example.com/driver: 550.127.05}
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Node
metadata:
  name: node-c
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Pod
metadata:
  name: recent
  annotations: {example.com/min-driver: "550.54"}
spec:
  schedulerName: scoria
  containers: [{name: main, image: work, resources: {limits: {cpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: future
  annotations: {example.com/min-driver: "600"}
spec:
  schedulerName: scoria
  containers: [{name: main, image: work, resources: {limits: {cpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: vague
  annotations: {example.com/min-driver: latest}
spec:
  schedulerName: scoria
  containers: [{name: main, image: work, resources: {limits: {cpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: plain
spec:
  schedulerName: scoria
  containers: [{name: main, image: work, resources: {limits: {cpu: 1}}}]
