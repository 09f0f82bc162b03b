# What operators and their webhooks add to a pod's template, when their gang scheduling with Volcano is on.
# A patch is merged into the template: objects member by member, and lists by appending. A key that ends in "?"
# yields to the template's own value. A <word> is filled in by the code for that kind.

in-group:
  metadata: {annotations: {scheduling.k8s.io/group-name: <group>}}
in-role:
  metadata: {annotations: {volcano.sh/task-spec: <role>}}

# Kubernetes' own controllers.

job:
  metadata: {labels: {job-name: <job>, batch.kubernetes.io/job-name: <job>}}
indexed-job:
  metadata:
    labels: &completion-index {batch.kubernetes.io/job-completion-index: <index>}
    annotations: *completion-index
stateful-set:
  metadata: {labels: {statefulset.kubernetes.io/pod-name: <pod>, apps.kubernetes.io/pod-index: <index>}}

# Kubeflow's Training Operator 1.9 and MPI Operator.

kubeflow:
  metadata: {labels: {training.kubeflow.org/operator-name: <operator>, training.kubeflow.org/job-name: <name>}}
kubeflow-index:
  metadata: {labels: {training.kubeflow.org/replica-index: <index>}}
training-operator:
  metadata: {labels: {training.kubeflow.org/replica-type: <role>}}
  spec: {"schedulerName?": volcano}
training-master:
  metadata: {labels: {training.kubeflow.org/job-role: master}}
pytorch-waits-for-master:
  spec:
    initContainers:
      - {name: init-pytorch, resources: {requests: {cpu: 50m, memory: 10Mi}, limits: {cpu: 100m, memory: 20Mi}}}
mpi-kubectl-delivery:
  spec:
    initContainers:
      - {name: kubectl-delivery, resources: {limits: {cpu: 100m, memory: 512Mi, ephemeral-storage: 5Gi}}}
mpi-operator:
  metadata: {labels: {training.kubeflow.org/job-role: <role>}}
  spec: {schedulerName: volcano}

# KubeRay.

ray:
  spec: {schedulerName: volcano}
ray-node:
  metadata:
    labels:
      ray.io/cluster: <cluster>
      ray.io/node-type: <node-type>
      ray.io/group: <role>
      "ray.io/is-ray-node?": "yes"
      "ray.io/identifier?": <cluster>-<node-type>
      "app.kubernetes.io/name?": kuberay
      "app.kubernetes.io/created-by?": kuberay-operator
ray-worker:
  metadata: {labels: {ray.io/worker-group-replica-index: <replica>}}
ray-multi-host:
  metadata: {labels: {ray.io/worker-group-replica-name: <role>-<replica>, ray.io/replica-host-index: <host>}}
ray-autoscaler:
  spec:
    containers:
      - {name: autoscaler, resources: {limits: {cpu: 500m, memory: 512Mi}}}
ray-submitter:
  spec:
    containers:
      - {name: ray-job-submitter, resources: {requests: {cpu: 500m, memory: 200Mi}, limits: {cpu: "1", memory: 1Gi}}}

# JobSet. Its webhook sends a Job's later pods to the domain of the first, and here the affinity does that.

jobset:
  metadata:
    labels: &jobset
      jobset.sigs.k8s.io/jobset-name: <name>
      jobset.sigs.k8s.io/replicatedjob-name: <role>
      jobset.sigs.k8s.io/replicatedjob-replicas: <replicas>
      jobset.sigs.k8s.io/global-replicas: <global-replicas>
      jobset.sigs.k8s.io/job-index: <job-index>
      jobset.sigs.k8s.io/job-global-index: <global-index>
      jobset.sigs.k8s.io/job-key: <key>
      jobset.sigs.k8s.io/group-name: <job-group>
    annotations: *jobset
jobset-exclusive:
  metadata: {labels: {jobset.sigs.k8s.io/priority: <priority>}}
  spec:
    affinity:
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: <topology>
            namespaceSelector: {}
            labelSelector: {matchLabels: {jobset.sigs.k8s.io/job-key: <key>}}
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: <topology>
            namespaceSelector: {}
            labelSelector:
              matchExpressions:
                - {key: jobset.sigs.k8s.io/job-key, operator: Exists}
                - {key: jobset.sigs.k8s.io/job-key, operator: NotIn, values: [<key>]}
                - {key: jobset.sigs.k8s.io/priority, operator: In, values: [<priority>]}
jobset-labelled-nodes:
  spec:
    nodeSelector: {alpha.jobset.sigs.k8s.io/namespaced-job: <namespace>_<job>}
    tolerations: [{key: alpha.jobset.sigs.k8s.io/no-schedule, operator: Exists, effect: NoSchedule}]

# LeaderWorkerSet. Its controller sends workers to their leader's domain, and here the affinity does that.

lws:
  metadata:
    labels:
      leaderworkerset.sigs.k8s.io/name: <name>
      leaderworkerset.sigs.k8s.io/group-index: <replica>
      leaderworkerset.sigs.k8s.io/worker-index: <worker>
      leaderworkerset.sigs.k8s.io/group-key: <key>
    annotations: {leaderworkerset.sigs.k8s.io/size: <size>}
lws-exclusive:
  spec:
    affinity:
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: <topology>, labelSelector: {matchLabels: {leaderworkerset.sigs.k8s.io/group-key: <key>}}}
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: <topology>
            labelSelector:
              matchExpressions:
                - {key: leaderworkerset.sigs.k8s.io/group-key, operator: Exists}
                - {key: leaderworkerset.sigs.k8s.io/group-key, operator: NotIn, values: [<key>]}
lws-subgroup:
  metadata:
    labels:
      leaderworkerset.sigs.k8s.io/subgroup-index: <subgroup>
      leaderworkerset.sigs.k8s.io/subgroup-key: <subgroup-key>
lws-subgroup-exclusive:
  spec:
    affinity:
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: <subgroup-topology>
            labelSelector: {matchLabels: {leaderworkerset.sigs.k8s.io/subgroup-key: <subgroup-key>}}
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: <subgroup-topology>
            labelSelector:
              matchExpressions:
                - {key: leaderworkerset.sigs.k8s.io/subgroup-key, operator: Exists}
                - {key: leaderworkerset.sigs.k8s.io/subgroup-key, operator: NotIn, values: [<subgroup-key>]}
