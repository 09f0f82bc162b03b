# The small pod is moved to node-b, so that the wide one fits. Only the stored state says that its place there is
# kept, so after a restart a newcomer must still wait, until the time for the replacement has run out.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Node, metadata: {name: node-a}, status: {allocatable: {nvidia.com/gpu: 2, pods: 110}}}
- {apiVersion: v1, kind: Node, metadata: {name: node-b}, status: {allocatable: {nvidia.com/gpu: 2, pods: 110}}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: small
    annotations: {scoria/movable: "true"}
    ownerReferences: [{apiVersion: example.com/v1, kind: Service, name: s, uid: s, controller: true}]
  spec: {schedulerName: scoria, nodeName: node-a, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: fixed}
  spec: {schedulerName: scoria, nodeName: node-b, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}
- apiVersion: v1
  kind: Pod
  metadata: {name: wide}
  spec: {schedulerName: scoria, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 2}}}]}
