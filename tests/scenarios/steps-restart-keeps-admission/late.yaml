apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: late}
spec: {queue: team, priorityClassName: high, minMember: 1, minResources: {cpu: 4}}
