# Sends new pods to `scoria webhook`, behind a Service scoria-webhook in the namespace scoria-system.
# Set caBundle to the base64 of the authority that signed the certificate, or have cert-manager inject it.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: scoria
webhooks:
- name: devices.scoria.example
  admissionReviewVersions: [v1]
  clientConfig:
    service: {namespace: scoria-system, name: scoria-webhook, path: /webhook, port: 443}
    caBundle: ""
  rules:
  - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods], scope: Namespaced}
  namespaceSelector:
    matchExpressions:
    - {key: hami.io/webhook, operator: NotIn, values: [ignore]}
    # The webhook's own pods must be able to start without it.
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [scoria-system]}
  # Scheduling is correct without the webhook. Use Fail if you rely on its denials or on overwrite_env.
  failurePolicy: Ignore
  # Containers that later webhooks add need the same changes.
  reinvocationPolicy: IfNeeded
  sideEffects: None
  timeoutSeconds: 10
