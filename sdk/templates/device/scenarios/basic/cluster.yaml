# Two cards of 16384 MiB. The first two pods get one each, with 10000 MiB rounded up to whole pages. That
# leaves 12288 MiB on the node, but only half of it on any one card, so the third pod waits.
apiVersion: v1
kind: Node
metadata:
  name: node-a
  annotations:
    example.com/@NAME@-register: |
      [{"id": "card-0", "index": 0, "count": 4, "devmem": 16384, "devcore": 100, "health": true},
       {"id": "card-1", "index": 1, "count": 4, "devmem": 16384, "devcore": 100, "health": true}]
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110, example.com/@NAME@: 8}
---
apiVersion: v1
kind: Pod
metadata:
  name: serve-0
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {example.com/@NAME@: 1, example.com/@NAME@-memory: 10000}
---
apiVersion: v1
kind: Pod
metadata:
  name: serve-1
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {example.com/@NAME@: 1, example.com/@NAME@-memory: 10000}
---
apiVersion: v1
kind: Pod
metadata:
  name: train
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {example.com/@NAME@: 1, example.com/@NAME@-memory: 10000}
