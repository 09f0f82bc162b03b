apiVersion: v1
kind: Pod
metadata: {name: delayed}
spec:
  schedulerName: scoria
  priority: 1
  containers: [{name: main, resources: {requests: {cpu: 4}}}]
