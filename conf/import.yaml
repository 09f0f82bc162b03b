# What `scoria config import`, and `scoria run` with vc-scheduler's flags, know about Volcano and HAMi. It is built
# into the binary. Which key becomes which argument is not here: each plugin says so itself, in `imported_from`.
#
# A setting that nothing takes is reported. These tables, wherever they appear, say how:
#   fixed    key: value    Scoria always behaves as with this value, so only the other one is reported
#   unused   reason: keys  A note among the last, since pods are scheduled as before
#   differs  reason: keys  A note among the first
#   needed   reason: keys  An error, unless the value is false, empty or "none"

# Arguments that start from the old scheduler's behaviour, and not from Scoria's default.
presets:
  gang: {evict_whole: false}
  nodegroup: {inherit: false}
  usage: {gpu_weight: 0, filter_estimates: false}
  fairshare: {half_life: 4h, among_queues: false}

# Neither old scheduler has these, so every import begins with them. The defaults are those of scoria.toml.
timeouts:
  gang_timeout:
    default: 2m
    note: the pods of a gang that stays partly bound for this long are deleted. "0s" turns it off
  starvation_timeout:
    default: 5m
    note: the first job in a queue's line gets a reservation at once if time limits say when it can start, and otherwise
      once it is this old. "0s" turns reservations off
  admission_timeout:
    default: 10m
    note: an admitted job that has not started by then gives its reservation back. "0s" turns it off
  hold_timeout:
    default: 1m
    note: room that is freed by eviction stays held for its job until this long after the victims' grace periods
  longest_grace_wait:
    default: 1h
    note: a victim's grace period is cut to this. "0s" turns it off
  replacement_timeout:
    default: 10m
    note: a running gang gives up its room if a lost member's replacement has waited this long. "0s" turns it off
  prebind_timeout:
    default: 10m
    note: a gang whose volumes or claims are not ready by then is placed again. "0s" turns it off
  owner_wait:
    default: 2s
    note: a pod waits up to this long for its owner to be seen

volcano:
  default_conf:
    actions: enqueue, allocate, backfill
    tiers:
      - plugins: [{name: priority}, {name: gang}, {name: conformance}]
      - plugins: [{name: overcommit}, {name: drf}, {name: predicates}, {name: proportion}, {name: nodeorder}]

  # as        Scoria's action
  # defaults  its arguments, which plugins can import as <action>.<argument>
  actions:
    enqueue: {as: enqueue}
    allocate: {as: allocate}
    backfill: {as: backfill}
    preempt: {as: preempt}
    reclaim: {as: reclaim}
    gangpreempt: {as: preempt, defaults: {allowWholeBundle: true}}
    gangreclaim: {as: reclaim, defaults: {allowWholeBundle: true}}
    shuffle: {note: "Scoria evicts for a waiting job or a maintenance window, and only with preempt or reclaim"}
    elect: &reservation
      note: Scoria reserves nodes for the first job in line by itself; if its start is not known, then only once it is
        as old as starvation_timeout
    reserve: *reservation
  action_arguments:
    unused:
      Scoria's search for nodes and victims needs no tuning:
        [predicateErrorCacheEnable, enableTopologyAwarePreemption, topologyAwarePreemptWorkerNum, maxDomains,
         minCandidateNodesPercentage, minCandidateNodesAbsolute, maxCandidateNodesAbsolute]

  # Volcano's gang plugin keeps preempt and reclaim from taking a gang below its minimum, unless it is absent or the
  # action's switch is false. The gang actions go by an argument of their own.
  gang_guard:
    plugin: gang
    argument: evict_whole
    switches: {preempt: enablePreemptable, reclaim: enableReclaimable}
    action_argument: allowWholeBundle
    spared_note: no gang is taken below its minimum, whatever a later tier would allow. But a pod that is a job by
      itself may be evicted, which Volcano's gang plugin forbids

  # Volcano ignores the rules of a plugin that it does not load, but Scoria makes the pods that depend on them wait.
  always: [gang, predicates]

  # What may stand beside any plugin's name.
  plugin_flags:
    fixed: {enableJobOrder: true, enableTaskOrder: true, enableQueueOrder: true, enableJobReady: true,
            enableJobPipelined: true, enableJobStarving: true, enableJobEnqueued: true, enablePreemptable: true,
            enableReclaimable: true, enablePreemptive: true, enablePredicate: true, enableNodeOrder: true,
            enableBestNode: true, enableTargetJob: true, enableReservedNodes: true, enableHierarchy: false,
            enabledOverused: true, enabledAllocatable: true, enabledVictim: true, enabledHyperNodeOrder: true,
            enabledHyperNodeGradient: true, enabledSubJobReady: true, enabledSubJobPipelined: true,
            enabledSubJobOrder: true, enabledClusterOrder: false}

  # A plugin becomes the installed one of the same name. If there is none, that is an error, unless it is harmless.
  #   harmless     it only orders, scores or evicts,
  #   filters_with unless one of these arguments is set, or has `enable: true`
  #   harmless_unfiltered  the same, once enablePredicate is false
  #   with         further plugins that do part of its work
  #   switches     argument: the device backend that it turns on
  #   weight       the argument that weighs those backends' node scores, which is 0 unless given
  #   weight_parts the arguments whose sum is the plugin's weight, with their defaults. A table counts if enabled
  #   default_weight  its weight unless it is given one
  #   metrics_type it also takes the top-level `metrics`, as metrics.<key>, and is left out unless they are of this type
  #   zones        it becomes maintenance windows: `prefix` starts the argument of each zone, and nodes have `label`
  #   config_map   the arguments that name the ConfigMap with device-config.yaml, and their defaults
  #   backend      the device backend that takes its place, and the weight of that one's node scores
  #   note, notes  how Scoria's plugin differs
  # A name that ends in * stands for all that start so.
  plugins:
    predicates:
      with: [volumes, dra]
      # Before deviceshare existed.
      switches: {predicate.GPUSharingEnable: volcano-gpushare, predicate.GPUNumberEnable: volcano-gpushare,
                 predicate.VGPUEnable: volcano-vgpu}
      fixed: {predicate.NodeAffinityEnable: true, predicate.TaintTolerationEnable: true,
              predicate.NodePortsEnable: true, predicate.PodAffinityEnable: true, predicate.VolumeZoneEnable: true,
              predicate.NodeVolumeLimitsEnable: true, predicate.PodTopologySpreadEnable: true,
              predicate.VolumeBindingEnable: true, predicate.DynamicResourceAllocationEnable: true}
      unused:
        Scoria always caches what it can: [predicate.CacheEnable]
      differs:
        set prebind_timeout in [scheduler] instead: [volumebinding.bindTimeoutSeconds]
      needed:
        write it as the argument proportional of the plugin resource-strategy-fit: [predicate.ProportionalEnable]
    deviceshare:
      only_switches: true
      switches:
        deviceshare.VGPUEnable: volcano-vgpu
        deviceshare.GPUSharingEnable: volcano-gpushare
        deviceshare.GPUNumberEnable: volcano-gpushare
        deviceshare.AscendHAMiVNPUEnable: ascend
        deviceshare.AscendMindClusterVNPUEnable: ascend
      weight: deviceshare.ScheduleWeight
      config_map:
        name: {argument: deviceshare.KnownGeometriesCMName, default: volcano-vgpu-device-config}
        namespace: {argument: deviceshare.KnownGeometriesCMNamespace, default: kube-system}
      fixed: {deviceshare.NodeLockEnable: true}
    # Huawei's own, whose name ends in its version. It multiplies its scores by 100.
    volcano-npu_*:
      backend: {name: ascend, weight: 100}
      notes:
      - a job with the annotation sp-block, or with a schedule_policy for super-pods, soft sharing or the newest chips,
        waits, because Scoria lacks those layouts
      - the job label tor-affinity is ignored; describe the switches as HyperNodes instead
      - Scoria does not reschedule a job after a fault, whatever its label fault-scheduling says, and does not delete a
        pod whose vNPU could not be cut. A pod whose chip fails gets the event DeviceFailed
      - the reports of NodeD and ClusterD are not read, only each node's own ConfigMap
      - pods get no hccl/rankIndex and no distributed-job annotation
      - huawei.com/Ascend310 and huawei.com/npu are only counted, so their device plugins need -volcanoType=false
    proportion:
      note: a queue may borrow idle resources beyond its share, where Volcano holds it to that share. Only the action
        reclaim takes them back, and only `capability` is a hard limit
    capacity:
      fixed: {enableHierarchy: true, ancestorReclaimLevel: 0}
    drf:
      fixed: {enablePreemptable: false, enableReclaimable: false}
    sla:
      note: it only orders jobs. One that is past its deadline is not admitted beyond its queue's limits
    fairshare:
      note: it orders the namespaces of a queue, as Volcano's does. Set among_queues = true to order the queues too. The
        usage that Volcano has stored is not read
      fixed: {fairshare.enableEnqueueGate: false}
      unused:
        Scoria always stores usage, with the rest of its state:
          [fairshare.persistState, fairshare.stateNamespace, fairshare.stateConfigMap, fairshare.flushIntervalSeconds]
      differs:
        a pod counts by its accelerators, or without any by its cpu. The argument costs changes that for all queues:
          [fairshare.resourceKey, fairshare.resourceKey.*]
    task-topology:
      harmless: true
      note: a node scores by the job's pods that are on it and by its room for the rest. Pods are not dealt into buckets
    rescheduling: {harmless: true}
    resource-strategy-fit:
      harmless: true
      filters_with: [proportional]
      weight_parts: {resourceStrategyFitWeight: 10, sra: {weight: 10}}
      notes:
      - proportional, if enabled, counts whole idle cards and holds for pods with cards too
      - sra, if enabled, weighs 10 unless it has a weight, and prefers busy cards to idle ones
    extender:
      harmless: true
      filters_with: [extender.predicateVerb, extender.preemptableVerb, extender.reclaimableVerb, extender.jobReadyVerb,
                     extender.jobEnqueueableVerb, extender.queueOverusedVerb, extender.allocateFuncVerb]
    usage:
      harmless_unfiltered: true
      default_weight: 5
      metrics_type: prometheus
      note: the estimate for a new pod fades over the ten minutes that are averaged, where Volcano drops it after one
        interval. Raise gpu_weight to count GPU load too
      needed:
        Scoria always verifies the certificate of Prometheus; give its authority as ca_file: [metrics.tls.insecureSkipVerify]
      unused:
        only Elasticsearch needs it:
          [metrics.elasticsearch.index, metrics.elasticsearch.username, metrics.elasticsearch.password,
           metrics.elasticsearch.hostnameFieldName]
    numa-aware:
      harmless_unfiltered: true
      note: a pod's policy holds whatever its QoS class, and a NodeResourceTopology goes before a Numatopology
    tdm:
      harmless_unfiltered: true
      zones:
        prefix: tdm.revocable-zone.
        label: volcano.sh/revocable-zone
        without_eviction: "tdm: no pod is evicted when its zone shuts, unless you add the action preempt or reclaim"
      notes:
      - each zone is under daily maintenance while it is shut. The times are taken as UTC, so shift them if Volcano ran
        in another time zone
      - any pod may run in an open zone, and not only a revocable one, and none prefers it. To keep others out, taint
        those nodes and let the revocable pods tolerate that
      - a zone without an argument is always open, where Volcano keeps it shut; cordon its nodes
      - preemptable pods leave in time for the window, all at once. volcano.sh/jdb-min-available and jdb-max-unavailable
        are not read, but the plugin pdb honours PodDisruptionBudgets
      - a gang leaves whole or stays, so with evict_whole = false its needed pods stay in a shut zone
      - jobs are not ordered by volcano.sh/preemptable, and priority alone says who may preempt
      differs:
        Scoria empties a zone at once, and asks again each minute for pods that a guard protects: [tdm.evict.period]

  # Entries of `configurations` that belong to no action.
  configurations:
    # MindCluster's.
    init-params:
      fixed: {self-maintain-available-card: true, useClusterInfoManager: false, forceEnqueue: false,
              prefer-previous-node: false}
      unused:
        Scoria tells each node's mode from the resources that it lists: [presetVirtualDevice]
      differs:
        Scoria does not reschedule a job after a fault: [grace-over-time]
        Scoria has no switch affinity for Ascend chips: [nslb-version, shared-tor-num]
        Scoria does not place jobs in super-pods: [super-pod-size, reserve-nodes]

  # A device-config.yaml with one of these in its name or text is in Volcano's dialect, and any other in HAMi's.
  device_file_marks: [volcano.sh/, volcano-vgpu, gpuMemoryFactor]

  # Every flag of vc-scheduler is in `flags`. Those in `booleans` need no value.
  booleans: [--version, --leader-elect, --enable-metrics, --enable-healthz, --enable-pprof, --priority-class,
             --csi-storage, --cache-dumper, --disable-default-scheduler-config, --logtostderr, --alsologtostderr,
             --add-dir-header, --skip-headers, --skip-log-headers, --one-output, --legacy-stderr-threshold-behavior]
  flags:
    imported: [--scheduler-conf, --scheduler-name, --default-queue, --node-selector]
    operating: [--version, --kubeconfig, --master, --enable-metrics, --listen-address, --enable-healthz,
                --healthz-address, --leader-elect, --leader-elect-resource-name, --leader-elect-resource-namespace,
                --lock-object-namespace, --leader-elect-lease-duration, --leader-elect-renew-deadline,
                --leader-elect-retry-period]
    fixed: {--priority-class: true, --csi-storage: true, --disable-default-scheduler-config: true,
            --enable-pprof: false, --cache-dumper: false, --leader-elect-resource-lock: leases}
    unused:
      Scoria logs to standard error, as much as --log-level says:
        [--v, --vmodule, --logtostderr, --alsologtostderr, --stderrthreshold, --alsologtostderrthreshold, --log-dir,
         --log-file, --log-file-max-size, --log-flush-frequency, --log-backtrace-at, --add-dir-header, --skip-headers,
         --skip-log-headers, --one-output, --legacy-stderr-threshold-behavior]
      Scoria bounds its requests in flight, and slows down when the server says so: [--kube-api-qps, --kube-api-burst]
      Scoria has no cycle and no pools of workers, and starts when its first lists are complete:
        [--schedule-period, --resync-period, --resource-sync-timeout, --node-worker-threads, --gate-removal-worker-num]
      "`scoria snapshot` dumps the state": [--cache-dump-dir]
      it matters only beside a flag that Scoria refuses: [--scheduler-sharding-name, --ca-cert-file, --tls-private-key-file]
    differs:
      Scoria always finds the best of all nodes:
        [--minimum-feasible-nodes, --minimum-percentage-nodes-to-find, --percentage-nodes-to-find]
      Scoria counts every volume against its node's limit: [--ignored-provisioners]
      Scoria has no feature gates, and always removes the queue gate from a gang that passes quota: [--feature-gates]
    needed:
      Scoria does not read NodeShards; --node-selector gives an instance its own nodes: [--scheduler-sharding-mode]
      Scoria cannot load Go plugins: [--plugins-dir]
      Scoria answers health checks without TLS, so an HTTPS probe would fail: [--tls-cert-file]
  # Like `needed`, for variables.
  environment:
    MULTI_SCHEDULER_ENABLE: Scoria does not share out jobs by hash; --node-selector gives an instance its own nodes
  other_variables:
    unused:
      Scoria has no debug socket: [DEBUG_SOCKET_DIR]

hami:
  # What does the work of the kube-scheduler in HAMi's pod.
  actions: [enqueue, allocate, backfill, preempt]
  plugins: [priority, gang, conformance, pdb, resourcequota, predicates, volumes, dra, nodeorder]
  # Those of them that enforce a limit, and so are loaded beside Volcano's plugins too.
  limits:
    resourcequota: HAMi holds each namespace to the card memory and cores of its ResourceQuotas
  # HAMi's node policy alone picks the node for a pod with cards, so it must outweigh the other scores.
  device_weight: 100
  # Backends that HAMi runs only with a flag.
  switches: {--enable-ascend: ascend, --enable-iluvatar: iluvatar}
  note: HAMi's webhook is part of its scheduler and stops with it. Run `scoria webhook` in its place, or pods that do
    not name this scheduler go to the default one

  flags:
    fixed: {--force-overwrite-default-scheduler: true, --profiling: false}
    unused:
      "`scoria run` and `scoria webhook` have options of their own for this":
        [--http-bind, --cert-file, --key-file, --metrics-bind-address, --legacy-metrics, --kubeconfig, --debug, --v,
         --leader-elect, --leader-elect-resource-name, --leader-elect-resource-namespace, leaderElection]
      Scoria bounds its requests in flight, and slows down when the server says so:
        [--kube-qps, --kube-burst, --kube-timeout, --kube-api-qps, --kube-api-burst]
    differs:
      pods queue for a node's lock without a time limit: [--node-lock-retry-timeout]

# The sections and keys of either dialect of device-config.yaml.
device_file:
  unused:
    only the node's device plugin reads this, so leave the file in place:
      [deviceSplitCount, deviceMemoryScaling, deviceCoreScaling, preConfiguredDeviceMemory, enableNumaTopology,
       libCudaLogLevel, disableCoreLimit, migProfileAllowlist]
  differs:
    Scoria cuts MIG instances from the profiles that a node registers, as HAMi 2.10 does, and not by a table:
      [nvidia.knownMigGeometries]
    Scoria shares an Enflame card in DRS slices, as HAMi 2.10 does, and not by per cent:
      [enflame.resourceCountName, enflame.resourcePercentageName, enflame.resourceNameVGCUPercentage]
  # Sections for which Scoria has no backend, and which HAMi's chart wrote whether or not a cluster had such cards. One
  # that is as `shipped` is a note. One that was edited is in use, and is an error.
  retired:
    iluvatar:
      shipped: {resourceCountName: iluvatar.ai/vgpu, resourceMemoryName: iluvatar.ai/vcuda-memory,
                resourceCoreName: iluvatar.ai/vcuda-core}
      note: Scoria gives out no Iluvatar cards by these resources of HAMi 2.7.0 and earlier. If you have such cards, first
        move to the device plugin and the `iluvatars` table of a later HAMi
