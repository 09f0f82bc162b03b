# The queue has room for one group. The one that was admitted has no pods yet, and its phase is all that tells a
# restarted scheduler so. A group of higher priority must wait until that admission has expired.
apiVersion: v1
kind: Node
metadata: {name: node-a}
status:
  allocatable: {cpu: 8, memory: 32Gi, pods: 110}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 100
preemptionPolicy: Never
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: team}
spec: {capability: {cpu: 4}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: early}
spec: {queue: team, minMember: 1, minResources: {cpu: 4}}
