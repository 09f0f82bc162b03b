{{- if and .Values.trial.enabled (not .Values.trial.nodeSelector) }}
{{- fail "trial.enabled needs trial.nodeSelector: the label of nodes that the other scheduler leaves alone" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "scoria.metadata" (list . "") | nindent 2 }}
data:
  config.toml: {{ toJson .Values.config }}
  scoria.toml: |
    # The value `config`, and what the chart's other values lay over it.
    extends = "config.toml"

    [scheduler]
    {{- with .Values.plugins }}
    plugin_dirs = [{{ range . }}"/opt/scoria/plugins-{{ .name }}", {{ end }}]
    {{- end }}
    {{- if .Values.trial.enabled }}
    names = ["scoria"]
    trial = true
    {{- range $label, $value := .Values.trial.nodeSelector }}
    node_selector = [{{ printf "%s=%s" $label $value | toJson }}]
    {{- end }}
    {{- end }}
