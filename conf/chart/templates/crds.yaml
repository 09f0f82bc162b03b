{{- /*
definitions/ is a link to conf/crds. As hooks the CRDs are no part of the release, so no upgrade, rollback or
uninstall touches them. Without a cluster to ask, as in `helm template`, none is known to be absent.
*/}}
{{- if and .Values.crds.install (lookup "v1" "Namespace" "" "kube-system") }}
{{- range $path, $_ := .Files.Glob "definitions/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- if not (lookup $crd.apiVersion $crd.kind "" $crd.metadata.name) }}
---
{{ merge $crd (dict "metadata" (dict "annotations" (dict "helm.sh/hook" "pre-install,pre-upgrade"))) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
