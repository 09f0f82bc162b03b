apiVersion: v1
kind: Pod
metadata: {name: newcomer}
spec: {schedulerName: scoria, containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}
