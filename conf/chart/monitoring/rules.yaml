# Scoria's alerts, as a rule file of Prometheus. The chart puts the name of its own job in place of job="scoria".
groups:
- name: scoria
  rules:
  - alert: ScoriaHasNoLeader
    expr: absent(scoria_leader{job="scoria"} == 1)
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: No replica of Scoria is scheduling.
      description: No pod is being placed, or Prometheus cannot reach Scoria. Look at its pods, its logs and its Lease.
  - alert: ScoriaHasSeveralLeaders
    expr: sum by (job) (scoria_leader{job="scoria"}) > 1
    for: 2m
    labels: {severity: critical}
    annotations:
      summary: Several replicas of Scoria are scheduling.
      description: They can give a card out twice. All replicas need --leader-elect with the same Lease.
  - alert: ScoriaReplicaIsDown
    expr: up{job="scoria"} == 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: A replica of Scoria cannot be scraped.
      description: "{{ $labels.instance }} does not answer, and may be unable to take over."
  - alert: ScoriaConfigurationIsRefused
    expr: scoria_config_valid{job="scoria"} == 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: Scoria refuses its configuration.
      description: "{{ $labels.instance }} runs on with the last good one, but no new pod of Scoria can start. Its log names the line."
  - alert: ScoriaStateIsNotSaved
    expr: scoria_state_failing{job="scoria"} == 1
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Scoria cannot read or save its state.
      description: A restart or a failover would lose recent usage and reservations. The log of {{ $labels.instance }} has the cause.
  - alert: ScoriaPluginCrashed
    expr: max by (job, plugin) (scoria_plugin_incidents{job="scoria"}) > 0
    labels: {severity: warning}
    annotations:
      summary: A plugin has crashed or hung, and objects are quarantined.
      description: The log and the events name what is kept from {{ $labels.plugin }}. A new version of the plugin lifts the quarantine.
  - alert: ScoriaPluginIsTakenOut
    expr: max by (job, plugin) (scoria_plugin_taken_out{job="scoria"}) > 0
    labels: {severity: critical}
    annotations:
      summary: A plugin has failed so often that it is no longer used.
      description: The pods that need {{ $labels.plugin }} wait until it is replaced.
  - alert: ScoriaPluginFaults
    expr: sum by (job, plugin) (rate(scoria_plugin_faults_total{job="scoria"}[10m])) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Calls into a plugin keep failing.
      description: The answers of {{ $labels.plugin }} are discarded, and the pods concerned wait. The log names the hook.
  - alert: ScoriaSourceIsDown
    expr: min by (job, source) (scoria_source_up{job="scoria"}) == 0
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: Scoria cannot poll a plugin's source.
      description: The plugin decides without fresh data from {{ $labels.source }}. The log has the cause.
  - alert: ScoriaBindsFail
    expr: >-
      sum by (job) (rate(scoria_bind_failures_total{job="scoria"}[10m]))
      > 0.1 * sum by (job) (rate(scoria_binds_total{job="scoria"}[10m]))
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: More than one bind fails for every ten that succeed.
      description: The events of the waiting pods have the cause.
  - alert: ScoriaRequestsFail
    expr: >-
      sum by (job) (rate(scoria_api_errors_total{job="scoria", status!~"404|409"}[10m]))
      > 0.1 * sum by (job) (rate(scoria_api_requests_total{job="scoria"}[10m]))
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Over a tenth of Scoria's requests to the API server fail.
      description: The status 403 is a missing permission, 429 is throttling, and 0 means that no answer came.
  - alert: ScoriaWatchesFail
    expr: rate(scoria_watch_failures_total{job="scoria"}[10m]) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Scoria's watches keep breaking.
      description: "{{ $labels.instance }} decides nothing while a watch fails. Its log names the kind."
  - alert: ScoriaJobWaitsLong
    expr: max by (job, queue) (scoria_oldest_waiting_job_seconds{job="scoria"}) > 24 * 3600
    for: 15m
    labels: {severity: info}
    annotations:
      summary: A job that is more than a day old cannot start.
      description: It is in the queue "{{ $labels.queue }}". The events of its pods say why it waits.
  - alert: ScoriaAcceleratorsAreUnusable
    expr: >-
      max by (job, model) (scoria_accelerators{job="scoria", state="unusable"})
      > 0.1 * max by (job, model) (sum without (state) (scoria_accelerators{job="scoria"}))
    for: 1h
    labels: {severity: warning}
    annotations:
      summary: Over a tenth of a model's accelerators cannot be used.
      description: "{{ $value }} of {{ $labels.model }} are unhealthy, or on nodes that take no pods."
  - alert: ScoriaEvictionsWasteWork
    # Each leader continues these counters from the stored state. They may step back a little then, which
    # increase() would take for a reset.
    expr: >-
      sum by (job) (delta(max by (job, queue, namespace, model) (scoria_accelerator_lost_seconds_total{job="scoria"})[6h:1m]))
      > 0.1 * sum by (job) (delta(max by (job, queue, namespace, model) (scoria_accelerator_seconds_total{job="scoria"})[6h:1m]))
    for: 15m
    labels: {severity: info}
    annotations:
      summary: Evictions have ended work worth over a tenth of the accelerator time of the last six hours.
      description: The dashboard shows which queues lost it. Check their shares, and the priorities of their jobs.
