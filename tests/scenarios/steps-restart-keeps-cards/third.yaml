apiVersion: v1
kind: Pod
metadata: {name: third}
spec:
  schedulerName: scoria
  containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1, nvidia.com/gpumem: 20000}}}]
