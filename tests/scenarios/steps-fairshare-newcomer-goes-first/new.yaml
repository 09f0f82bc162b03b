apiVersion: apps/v1
kind: Deployment
metadata: {name: new}
spec:
  replicas: 1
  selector: {matchLabels: {app: new}}
  template:
    metadata:
      labels: {app: new}
      annotations: {scheduling.volcano.sh/queue-name: newcomer}
    spec:
      schedulerName: scoria
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: 4}}}]
