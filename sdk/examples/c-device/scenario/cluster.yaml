# A running pod holds 10000 MiB of card-1. Under binpack the small pod joins it. The next pod asks for a whole
# card, and gets card-0 for its init container and again for its main one. That leaves no room for the last pod.
apiVersion: v1
kind: Node
metadata:
  name: node-a
  annotations:
    example.com/cnpu-register: |
      [{"id": "card-0", "index": 0, "count": 4, "devmem": 16384, "health": true},
       {"id": "card-1", "index": 1, "count": 4, "devmem": 16384, "health": true},
       {"id": "card-2", "index": 2, "count": 4, "devmem": 16384, "health": false}]
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110, example.com/cnpu: 12}
---
apiVersion: v1
kind: Pod
metadata:
  name: resident
  annotations: {hami.io/cnpu-devices-allocated: "card-1,cnpu,10000,0:;"}
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {example.com/cnpu: 1, example.com/cnpu-memory: 10000}
  nodeName: node-a
---
apiVersion: v1
kind: Pod
metadata:
  name: small
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {example.com/cnpu: 1, example.com/cnpu-memory: 4k}
---
apiVersion: v1
kind: Pod
metadata:
  name: whole
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {example.com/cnpu: 1}
  initContainers:
  - name: warm-up
    image: work
    resources:
      limits: {example.com/cnpu: 1, example.com/cnpu-memory: 8000}
---
apiVersion: v1
kind: Pod
metadata:
  name: late
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {example.com/cnpu: 1, example.com/cnpu-memory: 4000}
