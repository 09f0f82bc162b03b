# Made pods have no resource claims.
apiVersion: v1
kind: Node
metadata: {name: with-devices}
status: {capacity: {cpu: 64, memory: 256Gi, pods: 110}}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu.example.com}
spec: {selectors: [{cel: {expression: device.driver == 'gpu.example.com'}}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: with-devices}
spec:
  driver: gpu.example.com
  nodeName: with-devices
  pool: {name: with-devices, generation: 1, resourceSliceCount: 1}
  devices: [{name: a}, {name: b}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: one}
spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.example.com}}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: claimants}
spec:
  replicas: 3
  template:
    spec:
      schedulerName: scoria
      containers: [{name: main}]
      resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: narrow}
spec: {capability: {deviceclass/gpu.example.com: 1}}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: two}
spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.example.com, count: 2}}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: greedy, annotations: {scheduling.volcano.sh/queue-name: narrow}}
spec:
  schedulerName: scoria
  containers: [{name: main}]
  resourceClaims: [{name: gpu, resourceClaimName: two}]
