apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "scoria.clusterMetadata" . | nindent 2 }}
rules:
# What it reads.
- apiGroups: [""]
  resources: [namespaces, nodes, persistentvolumeclaims, persistentvolumes, pods, resourcequotas]
  verbs: [list, watch]
- {apiGroups: [apps], resources: [daemonsets, replicasets, statefulsets], verbs: [list, watch]}
- {apiGroups: [batch, batch.volcano.sh], resources: [jobs], verbs: [list, watch]}
- {apiGroups: [nodeinfo.volcano.sh], resources: [numatopologies], verbs: [list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
- {apiGroups: [resource.k8s.io], resources: [deviceclasses, devicetaintrules, resourceclaims, resourceslices], verbs: [list, watch]}
- {apiGroups: [scheduling.k8s.io], resources: [podgroups, priorityclasses, workloads], verbs: [list, watch]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups, queues], verbs: [list, watch]}
- {apiGroups: [scheduling.x-k8s.io], resources: [podgroups], verbs: [list, watch]}
- apiGroups: [storage.k8s.io]
  resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
  verbs: [list, watch]
- {apiGroups: [topology.node.k8s.io], resources: [noderesourcetopologies], verbs: [list, watch]}
- {apiGroups: [topology.volcano.sh], resources: [hypernodes], verbs: [list, watch]}
- {nonResourceURLs: ["/api/*", /apis, "/apis/*"], verbs: [get]}
# Binds, the steps before them, and evictions.
- {apiGroups: [""], resources: [pods/binding], verbs: [create]}
- {apiGroups: [""], resources: [pods], verbs: [get, patch, delete]}
- {apiGroups: [""], resources: [nodes], verbs: [patch]}
- {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumes], verbs: [update]}
- {apiGroups: [resource.k8s.io], resources: [resourceclaims, resourceclaims/status, resourceclaims/binding], verbs: [update]}
- {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, create, delete]}
# Status.
- {apiGroups: [""], resources: [events], verbs: [create]}
- {apiGroups: [""], resources: [pods/status], verbs: [update]}
- {apiGroups: [scheduling.k8s.io], resources: [podgroups/status], verbs: [update]}
- {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [update]}
{{- if not .Values.trial.enabled }}
- {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [create, update]}
- {apiGroups: [scheduling.volcano.sh], resources: [queues/status], verbs: [update]}
{{- end }}
{{- with .Values.rbac.extraRules }}
{{ toYaml . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "scoria.clusterMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "scoria.clusterName" . }}}
subjects:
- {kind: ServiceAccount, name: {{ include "scoria.name" . }}, namespace: {{ quote .Release.Namespace }}}
{{- /* `helm upgrade --reuse-values` from a chart without this value leaves it unset. */}}
{{- if dig "mindcluster" true .Values.rbac }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "scoria.clusterMetadata" . | nindent 2 }}
  namespace: kube-system
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "scoria.clusterMetadata" . | nindent 2 }}
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "scoria.clusterName" . }}}
subjects:
- {kind: ServiceAccount, name: {{ include "scoria.name" . }}, namespace: {{ quote .Release.Namespace }}}
{{- end }}
