# The Queue of Volcano's API. A cluster that has Volcano's own CRD needs no other.
# Fields that are not listed here are kept as they are.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queues.scheduling.volcano.sh
spec:
  group: scheduling.volcano.sh
  scope: Cluster
  names:
    kind: Queue
    listKind: QueueList
    plural: queues
    singular: queue
    shortNames: [q, queue-v1beta1]
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Parent, type: string, jsonPath: .spec.parent}
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Weight, type: integer, jsonPath: .spec.weight}
        - {name: Allocated, type: string, jsonPath: .status.allocated, priority: 1}
        - {name: Deserved, type: string, jsonPath: .spec.deserved, priority: 1}
        - {name: Capability, type: string, jsonPath: .spec.capability, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A share of the cluster, with its limits. Jobs are submitted to a queue.
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                parent:
                  description: The queue above this one in the tree. Without it, that is root.
                  type: string
                  maxLength: 253
                  pattern: '^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$'
                weight:
                  description: The queue's part when resources are divided among queues.
                  type: integer
                  format: int32
                  minimum: 1
                  maximum: 65535
                  default: 1
                priority:
                  description: A higher queue is served first and evicted last.
                  type: integer
                  format: int32
                  minimum: 0
                capability:
                  description: The most that the queue's pods may hold together.
                  type: object
                  additionalProperties: &quantity
                    x-kubernetes-int-or-string: true
                    pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+\.?[0-9]*|\.[0-9]+))?$'
                deserved:
                  description: The queue's share. Others may borrow what it leaves unused, until it reclaims that.
                  type: object
                  additionalProperties: *quantity
                guarantee:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    resource:
                      description: What is kept for this queue even while unused.
                      type: object
                      additionalProperties: *quantity
                reclaimable:
                  description: False keeps other queues from evicting this one's pods. Absent means true.
                  type: boolean
                affinity:
                  description: The node groups that the queue's pods seek and avoid.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    nodeGroupAffinity: &node-groups
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        requiredDuringSchedulingIgnoredDuringExecution: {type: array, items: {type: string}}
                        preferredDuringSchedulingIgnoredDuringExecution: {type: array, items: {type: string}}
                    nodeGroupAntiAffinity: *node-groups
                dequeueStrategy:
                  description: Accepted for compatibility with Volcano.
                  type: string
                  enum: [fifo, traverse]
                  default: traverse
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                state:
                  description: Only an open queue admits jobs. A queue with no state is open.
                  type: string
                  enum: [Open, Closing, Closed, Unknown]
                allocated:
                  description: What the pods of this queue and of those below it hold. The scheduler writes it.
                  type: object
                  additionalProperties: *quantity
