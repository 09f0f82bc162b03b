{{- $name := include "scoria.name" . -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "scoria.metadata" (list . "") | nindent 2 }}
rules:
# RBAC cannot limit a create to one name.
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $name }}], verbs: [get, update]}
# The leader's state, and the daily sums of each month.
- {apiGroups: [""], resources: [configmaps], verbs: [create]}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames:
  - {{ $name }}-state
  {{- range until 12 }}
  - {{ printf "%s-usage-%02d" $name (add1 .) }}
  {{- end }}
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "scoria.metadata" (list . "") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
- {kind: ServiceAccount, name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
{{- if .Values.flowSchema.enabled }}
---
# All of a service account's requests are otherwise one flow, in which renewals would wait behind binds.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {{- include "scoria.clusterMetadata" . | nindent 2 }}
spec:
  priorityLevelConfiguration: {name: leader-election}
  matchingPrecedence: 250
  distinguisherMethod: {type: ByUser}
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount: {name: {{ $name }}, namespace: {{ quote .Release.Namespace }}}
    resourceRules:
    - apiGroups: [coordination.k8s.io]
      resources: [leases]
      namespaces: [{{ quote .Release.Namespace }}]
      verbs: [get, create, update]
{{- end }}
