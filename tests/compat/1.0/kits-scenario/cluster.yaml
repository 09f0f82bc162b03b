# One case for each kit that ../plugins/kits.cpp uses. A pod selects the nodes of its case by the label `case`.
apiVersion: v1
kind: List
items:

# Node affinity and its selectors.
- &node
  apiVersion: v1
  kind: Node
  metadata: {name: affinity-1, labels: {case: affinity, generation: "3"}}
  status: {allocatable: {cpu: 16, pods: 9}}
- {<<: *node, metadata: {name: affinity-2, labels: {case: affinity, generation: "12"}}}
- &pod
  apiVersion: v1
  kind: Pod
  metadata: {namespace: affinity, name: recent}
  spec:
    schedulerName: scoria
    containers: &containers [{name: main, resources: {limits: {cpu: 1}}}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: generation, operator: Gt, values: ["4"]}]}]

# Tolerations.
- <<: *node
  metadata: {name: taints-1, labels: {case: taints}}
  spec: {taints: [{key: soft, effect: PreferNoSchedule}]}
- <<: *node
  metadata: {name: taints-2, labels: {case: taints}}
  spec: {taints: [{key: team, value: a, effect: NoSchedule}]}
- <<: *pod
  metadata: {namespace: taints, name: plain}
  spec: &spec {schedulerName: scoria, containers: *containers, nodeSelector: {case: taints}}
- {<<: *pod, metadata: {namespace: taints, name: tolerant}, spec: {<<: *spec, tolerations: [{key: team, value: a}]}}

# Durations, and what is remembered of each node.
- {<<: *node, metadata: {name: time-1, labels: {case: time, time: 89m59s}}}
- {<<: *node, metadata: {name: time-2, labels: {case: time, time: 1h30m}}}
- {<<: *pod, metadata: {namespace: time, name: long, labels: {time: 1.5h}}, spec: {<<: *spec, nodeSelector: {case: time}}}

# Spread. The second zone is full after one pod, so the first may have two.
- {<<: *node, metadata: {name: spread-1, labels: {case: spread, zone: a}}}
- {<<: *node, metadata: {name: spread-2, labels: {case: spread, zone: b}}, status: {allocatable: {cpu: 1, pods: 9}}}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {namespace: spread, name: web}
  spec:
    replicas: 4
    template:
      metadata: {labels: {app: web}}
      spec:
        <<: *spec
        nodeSelector: {case: spread}
        topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, labelSelector: {matchLabels: {app: web}}}]

# Pod selectors and topology. The rival's namespace is selected by its label, and its rack has two nodes.
- {apiVersion: v1, kind: Namespace, metadata: {name: rivals, labels: {side: other}}}
- {<<: *node, metadata: {name: racks-1, labels: {case: racks, rack: a}}}
- {<<: *node, metadata: {name: racks-2, labels: {case: racks, rack: a}}}
- <<: *pod
  metadata: {namespace: rivals, name: first, labels: {app: db}}
  spec: {<<: *spec, nodeSelector: {case: racks}, nodeName: racks-1}
- <<: *pod
  metadata: {namespace: racks, name: second}
  spec:
    <<: *spec
    nodeSelector: {case: racks}
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: rack
          labelSelector: {matchLabels: {app: db}}
          namespaceSelector: {matchLabels: {side: other}}

# A queue's capability and share, and a shortfall in the plugin's own words.
- {<<: *node, metadata: {name: quota-1, labels: {case: quota}}}
- apiVersion: scheduling.volcano.sh/v1beta1
  kind: Queue
  metadata: {name: small}
  spec: {capability: {cpu: 1}, deserved: {cpu: 500m}}
- <<: *pod
  metadata: {namespace: quota, name: a, annotations: &small {scheduling.volcano.sh/queue-name: small}}
  spec: &quota {<<: *spec, nodeSelector: {case: quota}}
- {<<: *pod, metadata: {namespace: quota, name: b, annotations: *small}, spec: *quota}
- <<: *pod
  metadata: {namespace: quota, name: large}
  spec: {<<: *quota, containers: [{name: main, resources: {limits: {cpu: 9}}}]}
