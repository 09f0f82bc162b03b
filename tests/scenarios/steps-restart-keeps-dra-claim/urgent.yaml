apiVersion: v1
kind: Pod
metadata: {name: urgent}
spec:
  schedulerName: scoria
  priority: 100
  preemptionPolicy: Never
  resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]
  containers: [{name: main, resources: {claims: [{name: gpu}]}}]
