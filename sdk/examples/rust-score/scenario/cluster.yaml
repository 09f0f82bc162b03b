# The first pod finds both of its data sets on node-b, and one on node-a and node-c. Only node-c has the data set
# of the second. The last two name none, and run anywhere.
apiVersion: v1
kind: Node
metadata:
  name: node-a
  annotations: {example.com/cached: imagenet}
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Node
metadata:
  name: node-b
  annotations: {example.com/cached: "coco, imagenet"}
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Node
metadata:
  name: node-c
  annotations: {example.com/cached: "coco,pile"}
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Node
metadata:
  name: node-d
status:
  allocatable: {cpu: 8, memory: 64Gi, pods: 110}
---
apiVersion: v1
kind: Pod
metadata:
  name: vision
  annotations: {example.com/reads: "imagenet,coco"}
spec:
  schedulerName: scoria
  containers: [{name: main, image: work, resources: {limits: {cpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: language
  annotations: {example.com/reads: pile}
spec:
  schedulerName: scoria
  containers: [{name: main, image: work, resources: {limits: {cpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: blank
  annotations: {example.com/reads: ","}
spec:
  schedulerName: scoria
  containers: [{name: main, image: work, resources: {limits: {cpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: plain
spec:
  schedulerName: scoria
  containers: [{name: main, image: work, resources: {limits: {cpu: 1}}}]
