apiVersion: apps/v1
kind: Deployment
metadata: {name: second}
spec:
  replicas: 1
  selector: {matchLabels: {app: second}}
  template:
    metadata:
      labels: {app: second}
      annotations: {scheduling.volcano.sh/queue-name: early}
    spec:
      schedulerName: scoria
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]
