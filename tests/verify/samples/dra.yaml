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
