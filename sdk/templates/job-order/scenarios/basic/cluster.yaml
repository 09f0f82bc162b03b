# The node has room for one of two jobs. The short one gets it, though the long one came first.
apiVersion: v1
kind: Node
metadata:
  name: node-a
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: long
  annotations: {example.com/minutes: "600"}
spec: {minMember: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: long-0
  annotations: {scheduling.k8s.io/group-name: long}
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {cpu: 8}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: short
  annotations: {example.com/minutes: "5"}
spec: {minMember: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: short-0
  annotations: {scheduling.k8s.io/group-name: short}
spec:
  schedulerName: scoria
  containers:
  - name: main
    image: work
    resources:
      limits: {cpu: 8}
