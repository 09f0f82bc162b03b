# The one card has a tenant with another QoS policy, so the second pod waits with the backend's own words.
apiVersion: v1
kind: Node
metadata:
  name: shared
  annotations:
    metax-tech.com/node-gpu-devices: >-
      [{"uuid":"GPU-0","healthy":true,"totalDevCount":16,"totalCompute":100,"totalVRam":65536}]
status:
  capacity: {cpu: 64, memory: 256Gi, pods: 110, metax-tech.com/sgpu: 16}
---
apiVersion: v1
kind: Pod
metadata:
  name: fixed
  annotations: {metax-tech.com/sgpu-qos-policy: fixed-share}
spec:
  schedulerName: scoria
  containers:
  - name: main
    resources: {limits: {metax-tech.com/sgpu: 1, metax-tech.com/vmemory: 4, metax-tech.com/vcore: 10}}
---
apiVersion: v1
kind: Pod
metadata:
  name: burst
  annotations: {metax-tech.com/sgpu-qos-policy: burst-share}
spec:
  schedulerName: scoria
  containers:
  - name: main
    resources: {limits: {metax-tech.com/sgpu: 1, metax-tech.com/vmemory: 4, metax-tech.com/vcore: 10}}
