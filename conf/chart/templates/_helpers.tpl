{{/* The name of the release's objects. Suffixes have to fit in a Service's 63 characters too. */}}
{{- define "scoria.name" -}}
{{- $name := ternary .Release.Name (printf "%s-scoria" .Release.Name) (contains "scoria" .Release.Name) -}}
{{- $name | trunc 55 | trimSuffix "-" -}}
{{- end -}}

{{- define "scoria.labels" -}}
app.kubernetes.io/name: scoria
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* Takes the root and a name's suffix. */}}
{{- define "scoria.metadata" -}}
{{- $root := first . -}}
name: {{ include "scoria.name" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- include "scoria.labels" $root | nindent 2 }}
{{- end -}}

{{/* For objects outside namespaces, where releases of one name in two namespaces would meet. */}}
{{- define "scoria.clusterName" -}}
{{ include "scoria.name" . }}.{{ .Release.Namespace }}
{{- end -}}

{{- define "scoria.clusterMetadata" -}}
name: {{ include "scoria.clusterName" . }}
labels: {{- include "scoria.labels" . | nindent 2 }}
{{- end -}}

{{/* Takes the root and a component. */}}
{{- define "scoria.selector" -}}
app.kubernetes.io/name: scoria
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "scoria.podLabels" -}}
{{- $labels := include "scoria.selector" . | fromYaml -}}
{{- /* Neither Scoria's webhook nor HAMi's may stand between these pods and their start. */ -}}
{{- merge $labels (dict "hami.io/webhook" "ignore") (first .).Values.pods.labels | toYaml -}}
{{- end -}}

{{- define "scoria.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end -}}

{{- define "scoria.confinement" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
terminationMessagePolicy: FallbackToLogsOnError
{{- end -}}

{{/* Takes the root and a port. */}}
{{- define "scoria.commonArgs" -}}
{{- $values := (first .).Values -}}
- --config=/etc/scoria/scoria.toml
- {{ printf "--listen=%s:%d" (replace "::" "[::]" $values.listenHost) (last .) | quote }}
- --log-level={{ $values.log.level }}
- --log-format={{ $values.log.format }}
{{- end -}}

{{/* Whole folders, since a kubelet never updates a subPath. */}}
{{- define "scoria.mounts" -}}
- {name: config, mountPath: /etc/scoria, readOnly: true}
{{- if .Values.plugins }}
- {name: vendors, mountPath: /opt/scoria, readOnly: true}
{{- end }}
{{- end -}}

{{- define "scoria.volumes" -}}
- {name: config, configMap: {name: {{ include "scoria.name" . }}}}
{{- if .Values.plugins }}
- {name: vendors, emptyDir: {}}
{{- end }}
{{- end -}}

{{/* Takes the root and a component. */}}
{{- define "scoria.copyStep" -}}
{{- $root := first . -}}
{{ include "scoria.confinement" $root }}
resources: {{- (get $root.Values (last .)).resources | toYaml | nindent 2 }}
volumeMounts:
- {name: vendors, mountPath: /opt/scoria-volume}
{{- end -}}

{{/* What the pod specs of both components share. Takes the root and a component. */}}
{{- define "scoria.podSpec" -}}
{{- $root := first . -}}
{{- $both := . -}}
{{- pick $root.Values.pods "priorityClassName" "nodeSelector" "tolerations" "affinity" "securityContext" | toYaml }}
imagePullSecrets: {{ toJson $root.Values.imagePullSecrets }}
enableServiceLinks: false
topologySpreadConstraints:
{{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
- topologyKey: {{ . }}
  maxSkew: 1
  whenUnsatisfiable: ScheduleAnyway
  matchLabelKeys: [pod-template-hash]
  labelSelector:
    matchLabels: {{- include "scoria.selector" $both | nindent 6 }}
{{- end }}
{{- if $root.Values.plugins }}
{{- /* No image need have a shell or cp: Scoria's hands a static copier to the vendors'. */}}
initContainers:
- name: copier
  {{- include "scoria.image" $root | nindent 2 }}
  command: [/usr/libexec/scoria/scoria-copy, /usr/libexec/scoria, /opt/scoria-volume/bin]
  {{- include "scoria.copyStep" $both | nindent 2 }}
{{- range $root.Values.plugins }}
- name: plugins-{{ .name }}
  image: {{ quote .image }}
  imagePullPolicy: {{ .pullPolicy | default $root.Values.image.pullPolicy }}
  command: [/opt/scoria-volume/bin/scoria-copy, {{ .path | default "/plugins" | quote }}, /opt/scoria-volume/plugins-{{ .name }}]
  {{- include "scoria.copyStep" $both | nindent 2 }}
{{- end }}
{{- end }}
{{- end -}}

{{/* Takes the root and a component. */}}
{{- define "scoria.budget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "scoria.metadata" (list (first .) (printf "-%s" (last .))) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "scoria.selector" . | nindent 6 }}
{{- end -}}
