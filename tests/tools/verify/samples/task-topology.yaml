# Made groups say nothing about their roles.
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: roles
  annotations:
    volcano.sh/task-topology-affinity: ps,worker
    volcano.sh/task-topology-anti-affinity: ps
    volcano.sh/task-topology-task-order: ps,worker
spec: {minMember: 1}
---
apiVersion: v1
kind: Pod
metadata: {name: ps, annotations: {scheduling.k8s.io/group-name: roles, volcano.sh/task-spec: ps}}
spec: {schedulerName: scoria, containers: [{name: main, resources: {limits: {cpu: 1}}}]}
---
apiVersion: v1
kind: Pod
metadata: {name: worker, annotations: {scheduling.k8s.io/group-name: roles, volcano.sh/task-spec: worker}}
spec: {schedulerName: scoria, containers: [{name: main, resources: {limits: {cpu: 1}}}]}
