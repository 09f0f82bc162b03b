apiVersion: apps/v1
kind: Deployment
metadata: {name: train}
spec:
  replicas: 4
  selector: {matchLabels: {app: train}}
  template:
    metadata:
      labels: {app: train}
      annotations: {scheduling.volcano.sh/queue-name: research}
    spec:
      schedulerName: scoria
      containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]
