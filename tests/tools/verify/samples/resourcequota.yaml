apiVersion: v1
kind: ResourceQuota
metadata: {name: limits}
spec: {hard: {requests.cpu: 20, requests.memory: 64Gi}}
status: {hard: {requests.cpu: 20, requests.memory: 64Gi}}
