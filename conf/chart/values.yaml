# The chart's settings. docs/install.md explains them, and values.schema.json refuses any other.

image:
  # Where you pushed the result of `./dev image`.
  repository: scoria
  # Empty means the chart's version.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The TOML configuration. The scheduler takes a change without a restart.
config: |
  extends = "default"

# To run beside another scheduler: Scoria answers only to the name scoria, uses only the nodes that have this
# one label, and has no right to write Queues.
trial:
  enabled: false
  nodeSelector: {}

# Vendors' images with plugins. The files in each `path` are copied to a folder that Scoria searches.
# - name: acme
#   image: acme/scoria-plugins:1.0
#   path: /plugins
#   pullPolicy: IfNotPresent
plugins: []

rbac:
  # More rules for the scheduler's ClusterRole, for the kinds that vendors' plugins use.
  extraRules: []
  # Let the scheduler list and watch the ConfigMaps of kube-system, where Huawei's MindCluster reports its chips.
  # RBAC cannot limit that to a label.
  mindcluster: true

# Keeps tenants from changing what their pods were granted. It needs Kubernetes 1.30, and is left out before that.
admissionPolicy:
  enabled: true
  # The annotations and labels that vendors' plugins write, besides those in grant-keys.txt. A * stands for any text.
  extraKeys: []
  # The schedulers that write the grants anew when they bind. A pod that waits for one may carry old ones.
  schedulerNames: [scoria, volcano, hami-scheduler]
  # Users to whom it does not apply, such as system:serviceaccount:NAMESPACE:NAME.
  exemptUsers: []

crds:
  # Create the CRDs that the cluster lacks. None is ever changed or deleted.
  install: true

flowSchema:
  # Give lease renewals a queue of their own in the API server.
  enabled: true

log:
  level: info
  format: text

# "::" on a cluster whose pods have only IPv6 addresses.
listenHost: 0.0.0.0

scheduler:
  # One leads, and the others stand by.
  replicas: 2
  extraArgs: []
  # Secrets of your own, each mounted at /etc/scoria-secrets/NAME, such as the token and authority of a plugin's source.
  secrets: []
  # Memory grows with the cluster, and so has no limit.
  resources:
    requests: {cpu: 500m, memory: 512Mi}

metrics:
  # The optional series, as for --metrics. Empty means cards,volcano,hami. The dashboard and the alerts need none of
  # them, so "none" is the way to a small scrape.
  series: ""
  # A Secret of your own with the key `token`. A scraper that sends it as its bearer token also gets the series that
  # name tenants' pods.
  tokenSecret: ""
  # For the Service.
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8080"
    prometheus.io/path: /metrics
  # These two need the CRDs of the Prometheus Operator. `labels` are those by which your Prometheus selects them.
  serviceMonitor:
    enabled: false
    labels: {}
    interval: 30s
    metricRelabelings: []
  prometheusRule:
    enabled: false
    labels: {}
    # The scrape job, if it is not that of the ServiceMonitor above.
    job: ""
    # The names of alerts to leave out.
    disabled: []
  # A ConfigMap for Grafana's sidecar. Without `labels`, it has grafana_dashboard: "1".
  dashboard:
    enabled: false
    labels: {}

webhook:
  enabled: false
  replicas: 2
  # With Fail, no pod is created while the webhook is down, except Scoria's own and those of kube-system.
  failurePolicy: Ignore
  resources:
    requests: {cpu: 50m, memory: 64Mi}
  # A TLS Secret of your own, and its authority as PEM. Without it the chart makes one, valid for ten years.
  secretName: ""
  authority: ""
  # For the MutatingWebhookConfiguration, such as cert-manager.io/inject-ca-from in place of `authority`.
  annotations: {}

# For the scheduler's and the webhook's own pods.
pods:
  priorityClassName: system-cluster-critical
  nodeSelector: {}
  tolerations: []
  affinity: {}
  labels: {}
  annotations: {}
  securityContext:
    runAsNonRoot: true
    runAsUser: 65532
    runAsGroup: 65532
    seccompProfile: {type: RuntimeDefault}
