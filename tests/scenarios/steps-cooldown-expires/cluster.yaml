# The first pod is safe for four minutes from its bind, and a restart does not start them again. The urgent pod
# comes after one minute, and must get the node after three more.
apiVersion: v1
kind: Node
metadata: {name: node-a}
status:
  allocatable: {cpu: 8, memory: 32Gi, pods: 110}
---
apiVersion: v1
kind: Pod
metadata: {name: batch, annotations: {volcano.sh/cooldown-time: 4m}}
spec:
  schedulerName: scoria
  priority: 1
  containers: [{name: main, resources: {requests: {cpu: 8}}}]
