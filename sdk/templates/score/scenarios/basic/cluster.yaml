# The nodes are alike but for their caches. Each pod goes to the one that has most of what it reads.
apiVersion: v1
kind: Node
metadata:
  name: node-a
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  annotations: {example.com/cached: "images,speech"}
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Node
metadata:
  name: node-c
  annotations: {example.com/cached: "images,captions"}
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Pod
metadata:
  name: listen
  annotations: {example.com/reads: speech}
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
  name: look
  annotations: {example.com/reads: "images,captions"}
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {cpu: 1}
