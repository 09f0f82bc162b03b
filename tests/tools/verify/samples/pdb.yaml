apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: all}
spec: {selector: {}, maxUnavailable: 1}
status: {disruptionsAllowed: 1}
