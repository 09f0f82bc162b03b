# Made groups have no limit. Made nodes are in three zones.
apiVersion: topology.volcano.sh/v1alpha1
kind: HyperNode
metadata: {name: zone-1}
spec:
  tier: 1
  members: [{type: Node, selector: {labelMatch: {matchLabels: {topology.kubernetes.io/zone: zone-1}}}}]
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: close}
spec: {minMember: 1, networkTopology: {highestTierAllowed: 1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: close}
spec:
  replicas: 3
  template:
    metadata: {annotations: {scheduling.k8s.io/group-name: close}}
    spec:
      schedulerName: scoria
      containers: [{name: main, resources: {requests: {cpu: 1}}}]
