# Made nodes have no NUMA report, so here is a node with each kind.
apiVersion: v1
kind: Node
metadata: {name: zoned}
status: {allocatable: {cpu: 16, memory: 64Gi, pods: 110}}
---
apiVersion: topology.node.k8s.io/v1alpha2
kind: NodeResourceTopology
metadata: {name: zoned}
attributes: [{name: topologyManagerPolicy, value: restricted}]
zones:
- {name: node-0, type: Node, resources: [{name: cpu, capacity: "8", allocatable: "8", available: "4"}]}
- {name: node-1, type: Node, resources: [{name: cpu, capacity: "8", allocatable: "8", available: "6"}]}
---
apiVersion: v1
kind: Node
metadata: {name: pinned}
status: {allocatable: {cpu: 4, memory: 64Gi, pods: 110}}
---
apiVersion: nodeinfo.volcano.sh/v1alpha1
kind: Numatopology
metadata: {name: pinned}
spec:
  policies: {CPUManagerPolicy: static, TopologyManagerPolicy: restricted}
  numares: {cpu: {allocatable: 0-3, capacity: 4}}
  cpuDetail: {"0": {}, "1": {core: 1}, "2": {numa: 1, core: 2}, "3": {numa: 1, core: 3}}
---
apiVersion: v1
kind: Pod
metadata: {name: aligned, annotations: {volcano.sh/numa-topology-policy: restricted}}
spec: {schedulerName: scoria, containers: [{name: main, resources: {limits: {cpu: 2, memory: 1Gi}}}]}
