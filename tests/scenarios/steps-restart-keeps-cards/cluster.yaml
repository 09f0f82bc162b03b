# Two pods take 30000 of each card's 40000 MiB. After a restart, their annotations are all that says so. They
# must keep those cards, and a third pod must wait for the one that is freed.
apiVersion: v1
kind: Node
metadata:
  name: node-a
  annotations:
    hami.io/node-nvidia-register: "gpu-0,10,40000,100,NVIDIA-A100,0,true:gpu-1,10,40000,100,NVIDIA-A100,0,true:"
status:
  allocatable: {cpu: 8, memory: 32Gi, pods: 110, nvidia.com/gpu: 20}
---
apiVersion: v1
kind: Pod
metadata: {name: first, annotations: {nvidia.com/use-gpuuuid: gpu-1}}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 30000}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: second}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 30000}}}]
