{{- $name := include "scoria.name" . -}}
{{- $scheduler := list . "scheduler" -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "scoria.metadata" (list . "") | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "scoria.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ .Values.scheduler.replicas }}
  # A pod with a bad image or configuration never becomes ready, and so replaces none that works.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "scoria.selector" $scheduler | nindent 6 }}
  template:
    metadata:
      labels: {{- include "scoria.podLabels" $scheduler | nindent 8 }}
      annotations: {{ toJson .Values.pods.annotations }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "scoria.podSpec" $scheduler | nindent 6 }}
      containers:
      - name: scheduler
        {{- include "scoria.image" . | nindent 8 }}
        args:
        - run
        {{- include "scoria.commonArgs" (list . 8080) | nindent 8 }}
        - --leader-elect
        - --leader-elect-resource-name={{ $name }}
        - --leader-elect-resource-namespace={{ .Release.Namespace }}
        {{- with .Values.metrics.series }}
        - --metrics={{ . }}
        {{- end }}
        {{- if .Values.metrics.tokenSecret }}
        - --metrics-token-file=/etc/scoria-metrics/token
        {{- end }}
        {{- range .Values.scheduler.extraArgs }}
        - {{ quote . }}
        {{- end }}
        ports:
        - {name: http, containerPort: 8080}
        livenessProbe:
          httpGet: {path: /healthz, port: http}
          periodSeconds: 10
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /readyz, port: http}
          periodSeconds: 5
          timeoutSeconds: 5
        resources: {{- toYaml .Values.scheduler.resources | nindent 10 }}
        {{- include "scoria.confinement" . | nindent 8 }}
        volumeMounts: {{- include "scoria.mounts" . | nindent 8 }}
        {{- if .Values.metrics.tokenSecret }}
        - {name: metrics-token, mountPath: /etc/scoria-metrics, readOnly: true}
        {{- end }}
        {{- range $index, $name := .Values.scheduler.secrets }}
        - {name: secret-{{ $index }}, mountPath: /etc/scoria-secrets/{{ $name }}, readOnly: true}
        {{- end }}
      volumes: {{- include "scoria.volumes" . | nindent 6 }}
      {{- with .Values.metrics.tokenSecret }}
      - {name: metrics-token, secret: {secretName: {{ quote . }}}}
      {{- end }}
      {{- range $index, $name := .Values.scheduler.secrets }}
      - {name: secret-{{ $index }}, secret: {secretName: {{ quote $name }}}}
      {{- end }}
---
{{ include "scoria.budget" $scheduler }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "scoria.metadata" (list . "-metrics") | nindent 2 }}
  annotations: {{ toJson .Values.metrics.annotations }}
spec:
  # Each pod is scraped by itself, and all the more when it is not ready.
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "scoria.selector" $scheduler | nindent 4 }}
  ports:
  - {name: metrics, port: 8080, targetPort: http}
