# Made queues name no node groups. Made nodes are in the groups 1 and 2.
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: choosy}
spec:
  affinity:
    nodeGroupAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: ["1", "2"]
      preferredDuringSchedulingIgnoredDuringExecution: ["1"]
---
apiVersion: v1
kind: Pod
metadata: {name: choosy, annotations: {scheduling.volcano.sh/queue-name: choosy}}
spec: {schedulerName: scoria, containers: [{name: main}]}
