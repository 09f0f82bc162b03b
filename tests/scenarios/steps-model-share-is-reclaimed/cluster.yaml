# Research deserves two A100 and lends them. Serving may have three A10, which limits no A100. When research comes,
# it takes back its two A100, and borrows the A10 that is free.
apiVersion: v1
kind: Node
metadata: {name: a10, labels: {nvidia.com/gpu.product: NVIDIA-A10}}
status:
  allocatable: {cpu: 32, memory: 128Gi, pods: 110, nvidia.com/gpu: 4}
---
apiVersion: v1
kind: Node
metadata: {name: a100, labels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}}
status:
  allocatable: {cpu: 32, memory: 128Gi, pods: 110, nvidia.com/gpu: 4}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: research}
spec: {deserved: {model/a100: 2}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: serving}
spec: {capability: {model/A10: 3}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: serve}
spec:
  replicas: 8
  selector: {matchLabels: {app: serve}}
  template:
    metadata:
      labels: {app: serve}
      annotations: {scheduling.volcano.sh/queue-name: serving}
    spec:
      schedulerName: scoria
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
