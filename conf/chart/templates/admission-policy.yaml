{{- /* `helm upgrade --reuse-values` from a chart without these values leaves them unset, so each has its default here. */ -}}
{{- $values := .Values.admissionPolicy | default dict -}}
{{- if and (dig "enabled" true $values) (semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version) -}}
{{- $keyLine := "(?m)^[^#\\s]+" -}}
{{- $exact := list -}}
{{- $patterns := list -}}
{{- range concat (regexFindAll $keyLine (.Files.Get "grant-keys.txt") -1) (dig "extraKeys" list $values) -}}
  {{- if contains "*" . -}}
    {{- $patterns = append $patterns (regexQuoteMeta . | replace "\\*" ".*") -}}
  {{- else -}}
    {{- $exact = append $exact . -}}
  {{- end -}}
{{- end -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- include "scoria.clusterMetadata" . | nindent 2 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    # A write to the status can change annotations and labels too.
    - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [pods, pods/status]}
  matchConditions:
  - name: not-exempt
    expression: |-
      !(request.userInfo.username in {{ dig "exemptUsers" list $values | toJson }})
  {{- if .Values.trial.enabled }}
  - name: on-trial
    expression: object.spec.schedulerName == "scoria"
  {{- end }}
  variables:
  {{- range list "annotations" "labels" }}
  - name: {{ . }}
    expression: "has(object.metadata.{{ . }}) ? object.metadata.{{ . }} : {}"
  - name: old_{{ . }}
    expression: "oldObject != null && has(oldObject.metadata.{{ . }}) ? oldObject.metadata.{{ . }} : {}"
  - name: changed_{{ . }}
    expression: >-
      variables.{{ . }}.filter(key, !(key in variables.old_{{ . }}) || variables.old_{{ . }}[key] != variables.{{ . }}[key])
      + variables.old_{{ . }}.filter(key, !(key in variables.{{ . }}))
  {{- end }}
  - name: grants
    expression: |-
      (variables.changed_annotations + variables.changed_labels).filter(key,
        key in {{ toJson $exact }} ||
        key.matches({{ printf "^(%s)$" (join "|" $patterns) | toJson }}))
  - name: frozen
    expression: |-
      (variables.changed_annotations + variables.changed_labels).filter(key,
        key in {{ regexFindAll $keyLine (.Files.Get "frozen-keys.txt") -1 | toJson }})
  - name: bound
    expression: has(object.spec.nodeName) && object.spec.nodeName != ""
  # These write the grants anew when they bind, so a restored or copied pod may still carry old ones.
  - name: awaits_grants
    expression: |-
      !variables.bound && object.spec.schedulerName in {{ dig "schedulerNames" (list "scoria" "volcano" "hami-scheduler") $values | toJson }}
  # Device plugins act on these even while the pod is unbound, so no pod may bring them along.
  - name: unsafe_grants
    expression: |-
      variables.changed_annotations.filter(key, key in variables.annotations &&
        key in ["volcano.sh/vgpu-node", "volcano.sh/devices-to-allocate", "huawei.com/AscendReal"])
  # Device plugins, schedulers and Volcano's controller may change pods in all namespaces, and tenants may not.
  - name: edits_all_pods
    expression: >-
      authorizer.group("").resource("pods").check("patch").allowed() ||
      authorizer.group("").resource("pods").check("update").allowed()
  # Controllers create pods from tenants' templates, so for a new pod only a scheduler's right will do.
  - name: binds_all_pods
    expression: authorizer.group("").resource("pods").subresource("binding").check("create").allowed()
  - name: may_grant
    expression: "oldObject == null ? variables.binds_all_pods : variables.edits_all_pods"
  validations:
  - expression: "!variables.awaits_grants || size(variables.unsafe_grants) == 0 || variables.may_grant"
    messageExpression: >-
      string(variables.unsafe_grants[0]) + " is read by device plugins even on a pod that waits. Remove the annotations volcano.sh/vgpu-node, volcano.sh/devices-to-allocate and huawei.com/AscendReal from the pod"
    reason: Forbidden
  - expression: size(variables.grants) == 0 || variables.awaits_grants || variables.may_grant
    messageExpression: >-
      string(variables.grants[0]) + " records what the pod was granted, so only a scheduler or a device plugin may set, change or remove it"
    reason: Forbidden
  - expression: oldObject == null || !variables.bound || size(variables.frozen) == 0 || variables.edits_all_pods
    messageExpression: string(variables.frozen[0]) + " cannot be set, changed or removed once the pod is bound"
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{- include "scoria.clusterMetadata" . | nindent 2 }}
spec:
  policyName: {{ include "scoria.clusterName" . }}
  validationActions: [Deny]
{{- end }}
