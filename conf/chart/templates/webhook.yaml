{{- if .Values.webhook.enabled }}
{{- $name := printf "%s-webhook" (include "scoria.name" .) }}
{{- $webhook := list . "webhook" }}
{{- $authority := b64enc .Values.webhook.authority }}
{{- if not .Values.webhook.secretName }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace $name).data }}
{{- if not $data }}
{{- $signer := genCA "scoria-webhook-authority" 3650 }}
{{- $pair := genSignedCert "scoria-webhook" nil (list (printf "%s.%s.svc" $name .Release.Namespace)) 3650 $signer }}
{{- $data = dict "ca.crt" (b64enc $signer.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) }}
{{- end }}
{{- $authority = get $data "ca.crt" }}
apiVersion: v1
kind: Secret
metadata: {{- include "scoria.metadata" (list . "-webhook") | nindent 2 }}
type: kubernetes.io/tls
data: {{- toYaml $data | nindent 2 }}
{{- else if not (or $authority .Values.webhook.annotations) }}
{{- fail "webhook.secretName needs webhook.authority, or webhook.annotations that have it injected" }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "scoria.metadata" (list . "-webhook") | nindent 2 }}
spec:
  replicas: {{ .Values.webhook.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "scoria.selector" $webhook | nindent 6 }}
  template:
    metadata:
      labels: {{- include "scoria.podLabels" $webhook | nindent 8 }}
      {{- /* The webhook reads its configuration only when it starts. */}}
      {{- $checksum := list .Values.config .Values.trial | toJson | sha256sum }}
      annotations: {{ merge (dict "checksum/config" $checksum) .Values.pods.annotations | toJson }}
    spec:
      automountServiceAccountToken: false
      {{- include "scoria.podSpec" $webhook | nindent 6 }}
      containers:
      - name: webhook
        {{- include "scoria.image" . | nindent 8 }}
        args:
        - webhook
        {{- include "scoria.commonArgs" (list . 8443) | nindent 8 }}
        - --cert=/etc/scoria-tls/tls.crt
        - --key=/etc/scoria-tls/tls.key
        ports:
        - {name: https, containerPort: 8443}
        livenessProbe:
          httpGet: {path: /healthz, port: https, scheme: HTTPS}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {path: /healthz, port: https, scheme: HTTPS}
          periodSeconds: 5
          timeoutSeconds: 5
        {{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}
        # API servers go on calling a pod for a moment after it is deleted.
        lifecycle:
          preStop:
            sleep: {seconds: 5}
        {{- end }}
        resources: {{- toYaml .Values.webhook.resources | nindent 10 }}
        {{- include "scoria.confinement" . | nindent 8 }}
        volumeMounts:
        {{- include "scoria.mounts" . | nindent 8 }}
        - {name: tls, mountPath: /etc/scoria-tls, readOnly: true}
      volumes:
      {{- include "scoria.volumes" . | nindent 6 }}
      - {name: tls, secret: {secretName: {{ .Values.webhook.secretName | default $name | quote }}}}
---
{{ include "scoria.budget" $webhook }}
---
apiVersion: v1
kind: Service
metadata: {{- include "scoria.metadata" (list . "-webhook") | nindent 2 }}
spec:
  selector: {{- include "scoria.selector" $webhook | nindent 4 }}
  ports:
  - {name: https, port: 443, targetPort: https}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "scoria.clusterMetadata" . | nindent 2 }}
  annotations: {{ toJson .Values.webhook.annotations }}
webhooks:
- name: devices.scoria.example
  admissionReviewVersions: [v1]
  clientConfig:
    service: {name: {{ $name }}, namespace: {{ quote .Release.Namespace }}, path: /webhook, port: 443}
    {{- with $authority }}
    caBundle: {{ . }}
    {{- end }}
  rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods], scope: Namespaced}
  # Scoria's pods have this label. They, and the pod network that they need, must start without the webhook.
  objectSelector:
    matchExpressions:
    - {key: hami.io/webhook, operator: NotIn, values: [ignore]}
  namespaceSelector:
    matchExpressions:
    - {key: hami.io/webhook, operator: NotIn, values: [ignore]}
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
  {{- if .Values.trial.enabled }}
  # It would otherwise send to the trial every pod with cards that names no scheduler.
  matchConditions:
  - name: names-scoria
    expression: has(object.spec.schedulerName) && object.spec.schedulerName == "scoria"
  {{- end }}
  failurePolicy: {{ .Values.webhook.failurePolicy }}
  reinvocationPolicy: IfNeeded
  sideEffects: None
  timeoutSeconds: 10
{{- end }}
