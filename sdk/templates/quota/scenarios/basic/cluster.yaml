# The node has room for all, but a job may hold only 64 cpu: two of its three pods. The lone pod is a job of
# its own.
apiVersion: v1
kind: Node
metadata:
  name: node-a
status:
  allocatable: {cpu: 128, memory: 512Gi, pods: 110}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: wide
spec: {minMember: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: wide-0
  annotations: {scheduling.k8s.io/group-name: wide}
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {cpu: 30}
---
apiVersion: v1
kind: Pod
metadata:
  name: wide-1
  annotations: {scheduling.k8s.io/group-name: wide}
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {cpu: 30}
---
apiVersion: v1
kind: Pod
metadata:
  name: wide-2
  annotations: {scheduling.k8s.io/group-name: wide}
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {cpu: 30}
---
apiVersion: v1
kind: Pod
metadata:
  name: lone
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {cpu: 30}
