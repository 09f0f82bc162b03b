# Made pods have no claims. One here is bound, and one waits for its pod.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: taken}
spec:
  csi: {driver: disks.example.com, volumeHandle: taken}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-1]}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: free}
spec:
  storageClassName: local
  capacity: {storage: 10Gi}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-2]}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: bound, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
spec: {volumeName: taken}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: late}
spec: {storageClassName: local, resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: reader}
spec:
  schedulerName: scoria
  containers: [{name: main}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: bound}}]
---
apiVersion: v1
kind: Pod
metadata: {name: writer}
spec:
  schedulerName: scoria
  containers: [{name: main}]
  volumes: [{name: data, persistentVolumeClaim: {claimName: late}}]
