apiVersion: v1
kind: Pod
metadata: {name: urgent}
spec:
  schedulerName: scoria
  priority: 100
  containers: [{name: main, resources: {requests: {cpu: 4}}}]
