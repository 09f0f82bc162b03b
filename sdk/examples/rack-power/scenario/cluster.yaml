# Rack r1 has the power for one of its two H100, and r2 for two of its four plain cards. So the two slices share a
# card although the policy is to spread them, and two of the three pods with a whole card run.
apiVersion: v1
kind: Node
metadata:
  name: node-a
  labels: {example.com/rack: r1}
  annotations:
    hami.io/node-nvidia-register: >-
      [{"id": "GPU-0", "index": 0, "count": 10, "devmem": 80000, "devcore": 100, "type": "NVIDIA H100", "health": true},
      {"id": "GPU-1", "index": 1, "count": 10, "devmem": 80000, "devcore": 100, "type": "NVIDIA H100", "health": true}]
status:
  allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 20}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  labels: {example.com/rack: r2}
status:
  allocatable: {cpu: 16, memory: 64Gi, pods: 110, nvidia.com/gpu: 4}
---
apiVersion: v1
kind: Pod
metadata: {name: slice-0}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 8000}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: slice-1}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 8000}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: whole-0}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: whole-1}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: whole-2}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
