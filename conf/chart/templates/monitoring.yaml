{{- /* `helm upgrade --reuse-values` from an earlier chart leaves these values out. */ -}}
{{- $monitor := .Values.metrics.serviceMonitor | default dict -}}
{{- $rule := .Values.metrics.prometheusRule | default dict -}}
{{- $dashboard := .Values.metrics.dashboard | default dict -}}
{{- $job := printf "%s/%s" .Release.Namespace (include "scoria.name" .) -}}
{{- if $monitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "scoria.metadata" (list . "") | nindent 2 }}
  {{- with $monitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: scoria
      app.kubernetes.io/instance: {{ .Release.Name | quote }}
  endpoints:
  - port: metrics
    path: /metrics
    interval: {{ $monitor.interval | default "30s" }}
    # The label `namespace` of a series is a tenant's, and must not give way to the release's.
    honorLabels: true
    relabelings:
    - {action: replace, targetLabel: job, replacement: {{ quote $job }}}
    {{- with $monitor.metricRelabelings }}
    metricRelabelings: {{ toJson . }}
    {{- end }}
    {{- with .Values.metrics.tokenSecret }}
    authorization:
      credentials: {name: {{ quote . }}, key: token}
    {{- end }}
{{- end }}
{{- if $rule.enabled }}
{{- $groups := (.Files.Get "monitoring/rules.yaml" | replace `job="scoria"` (printf "job=%q" ($rule.job | default $job)) | fromYaml).groups }}
{{- $unknown := $rule.disabled | default list }}
{{- range $group := $groups }}
{{- $kept := list }}
{{- range $group.rules }}
{{- if not (has .alert $unknown) }}{{ $kept = append $kept . }}{{ end }}
{{- $unknown = without $unknown .alert }}
{{- end }}
{{- $_ := set $group "rules" $kept }}
{{- end }}
{{- with $unknown }}{{ fail (printf "metrics.prometheusRule.disabled: there is no alert %s" (first .)) }}{{ end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "scoria.metadata" (list . "") | nindent 2 }}
  {{- with $rule.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  groups: {{- toYaml $groups | nindent 2 }}
{{- end }}
{{- if $dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "scoria.metadata" (list . "-dashboard") | nindent 2 }}
  {{- $dashboard.labels | default (dict "grafana_dashboard" "1") | toYaml | nindent 4 }}
data:
  scoria.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
