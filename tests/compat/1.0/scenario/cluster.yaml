# One case for each hook of ../plugins. Their predicate keeps a pod on the nodes whose names have the initial of
# its namespace, so the cases do not meet. A node has room for one pod, unless it says otherwise.
apiVersion: v1
kind: List
items:

# The node with the highest number scores best.
- &node
  apiVersion: v1
  kind: Node
  metadata: {name: score-1}
  status: {allocatable: {cpu: 1, pods: 9}}
- {<<: *node, metadata: {name: score-3}}
- {<<: *node, metadata: {name: score-2}}
- &pod
  apiVersion: v1
  kind: Pod
  metadata: {namespace: score, name: any}
  spec: &spec {schedulerName: scoria, containers: [{name: main, resources: {limits: {cpu: 1}}}]}
- {<<: *pod, metadata: {namespace: nowhere, name: any}}

# Of queues, jobs and pods, the one with the longer name goes first.
- {<<: *node, metadata: {name: queues-1}}
- &queue
  apiVersion: scheduling.volcano.sh/v1beta1
  kind: Queue
  metadata: {name: q}
- {<<: *queue, metadata: {name: qq}}
- {<<: *pod, metadata: {namespace: queues, name: a, annotations: {scheduling.volcano.sh/queue-name: q}}}
- {<<: *pod, metadata: {namespace: queues, name: b, annotations: {scheduling.volcano.sh/queue-name: qq}}}
- {<<: *node, metadata: {name: jobs-1}}
- &podgroup
  apiVersion: scheduling.volcano.sh/v1beta1
  kind: PodGroup
  metadata: {namespace: jobs, name: j}
  spec: {minMember: 1}
- {<<: *podgroup, metadata: {namespace: jobs, name: jj}}
- {<<: *pod, metadata: {namespace: jobs, name: a, annotations: {scheduling.k8s.io/group-name: j}}}
- {<<: *pod, metadata: {namespace: jobs, name: b, annotations: {scheduling.k8s.io/group-name: jj}}}
- {<<: *node, metadata: {name: pods-1}}
- {<<: *podgroup, metadata: {namespace: pods, name: both}}
- {<<: *pod, metadata: {namespace: pods, name: p, annotations: {scheduling.k8s.io/group-name: both}}}
- {<<: *pod, metadata: {namespace: pods, name: pp, annotations: {scheduling.k8s.io/group-name: both}}}

# A gang needs its minMember, and a paired pod needs another.
- {<<: *node, metadata: {name: gang-1}}
- {<<: *node, metadata: {name: gang-2}}
- {<<: *podgroup, metadata: {namespace: gang, name: two}, spec: {minMember: 2}}
- {<<: *pod, metadata: {namespace: gang, name: alone, annotations: {scheduling.k8s.io/group-name: two}}}
- {<<: *podgroup, metadata: {namespace: gang, name: mixed}}
- {<<: *pod, metadata: {namespace: gang, name: half, labels: {paired: "yes"}, annotations: {scheduling.k8s.io/group-name: mixed}}}
- {<<: *pod, metadata: {namespace: gang, name: single, annotations: {scheduling.k8s.io/group-name: mixed}}}

# A racked pod stays in a rack.
- {<<: *node, metadata: {name: domain-1, labels: {rack: a}}}
- {<<: *node, metadata: {name: domain-2}}
- {<<: *pod, metadata: {namespace: domain, name: racked, labels: {racked: "yes"}}}

# A kept pod is no victim, though it would be the cheaper one.
- {<<: *node, metadata: {name: victim-1}}
- {<<: *node, metadata: {name: victim-2}}
- <<: *pod
  metadata: {namespace: victim, name: kept, labels: {kept: "yes"}}
  spec: {<<: *spec, nodeName: victim-1}
- <<: *pod
  metadata: {namespace: victim, name: spare}
  spec: {<<: *spec, nodeName: victim-2, priority: 1}
- {<<: *pod, metadata: {namespace: victim, name: urgent}, spec: {<<: *spec, priority: 2}}

# No job reserves, and no pod is charged, more than cpu_limit.
- {<<: *node, metadata: {name: limit-1}, status: {allocatable: {cpu: 9, pods: 9}}}
- <<: *podgroup
  metadata: {namespace: limit, name: greedy}
  spec: {minMember: 1, minResources: {cpu: 3}}
- {<<: *pod, metadata: {namespace: limit, name: member, annotations: {scheduling.k8s.io/group-name: greedy}}}
- <<: *pod
  metadata: {namespace: limit, name: large}
  spec: {<<: *spec, containers: [{name: main, resources: {limits: {cpu: 3}}}]}

# A queue with a share reclaims from one without.
- {<<: *node, metadata: {name: reclaim-1}}
- {<<: *queue, metadata: {name: owed}, spec: {deserved: {cpu: 1}}}
- <<: *pod
  metadata: {namespace: reclaim, name: borrower}
  spec: {<<: *spec, nodeName: reclaim-1}
- {<<: *pod, metadata: {namespace: reclaim, name: owner, annotations: {scheduling.volcano.sh/queue-name: owed}}}

# A bind switches the socket on first. That of the pod with the UID "faulty" is given up.
- {<<: *node, metadata: {name: bind-1}, status: {allocatable: {cpu: 2, pods: 9}}}
- {apiVersion: example.com/v1, kind: Socket, metadata: {namespace: bind, name: wall}, spec: {live: false}}
- {<<: *pod, metadata: {namespace: bind, name: lamp}}
- {<<: *pod, metadata: {namespace: bind, name: toaster, uid: faulty}}

# The card with the highest number ranks best, if its tenants leave room.
- <<: *node
  metadata:
    name: cards-1
    annotations:
      example.com/register: >-
        [{"id": "npu-0", "count": 4, "devmem": 1000, "health": true},
        {"id": "npu-1", "count": 4, "devmem": 1000, "health": true}]
  status: {allocatable: {pods: 9, example.com/npu: 8}}
- <<: *pod
  metadata: {namespace: cards, name: tenant, annotations: {hami.io/npu-devices-allocated: "npu-1,NPU,600,0:;"}}
  spec:
    <<: *spec
    nodeName: cards-1
    containers: [{name: main, resources: {limits: {example.com/npu: 1, example.com/npu-memory: 600}}}]
- <<: *pod
  metadata: {namespace: cards, name: crumb}
  spec:
    <<: *spec
    containers: [{name: main, resources: {limits: {example.com/npu: 1, example.com/npu-memory: 100}}}]
- <<: *pod
  metadata: {namespace: cards, name: slice}
  spec:
    <<: *spec
    containers: [{name: main, resources: {limits: {example.com/npu: 1, example.com/npu-memory: 700}}}]
- <<: *pod
  metadata: {namespace: cards, name: giant}
  spec:
    <<: *spec
    containers: [{name: main, resources: {limits: {example.com/npu: 1, example.com/npu-memory: 1100}}}]
