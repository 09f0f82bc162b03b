# The queue early has the node for two days. Its next job is older than the newcomer's, and must wait all the same.
apiVersion: v1
kind: Node
metadata: {name: node-a, labels: {nvidia.com/gpu.product: NVIDIA-A10}}
status:
  allocatable: {cpu: 32, memory: 128Gi, pods: 110, nvidia.com/gpu: 4}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: early}
spec: {weight: 1}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: newcomer}
spec: {weight: 1}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: first}
spec:
  replicas: 1
  selector: {matchLabels: {app: first}}
  template:
    metadata:
      labels: {app: first}
      annotations: {scheduling.volcano.sh/queue-name: early}
    spec:
      schedulerName: scoria
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]
