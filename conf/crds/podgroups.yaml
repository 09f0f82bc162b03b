# The PodGroup of Volcano's API. A cluster that has Volcano's own CRD needs no other.
# Fields that are not listed here are kept as they are. As in Volcano, status is not a subresource.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podgroups.scheduling.volcano.sh
spec:
  group: scheduling.volcano.sh
  scope: Namespaced
  names:
    kind: PodGroup
    listKind: PodGroupList
    plural: podgroups
    singular: podgroup
    shortNames: [pg, podgroup-v1beta1]
  versions:
    - name: v1beta1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Status, type: string, jsonPath: .status.phase}
        - {name: MinMember, type: integer, jsonPath: .spec.minMember}
        - {name: Running, type: integer, jsonPath: .status.running}
        - {name: Queue, type: string, jsonPath: .spec.queue}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Message, type: string, jsonPath: '.status.conditions[-1:].message', priority: 1}
      schema:
        openAPIV3Schema:
          description: Pods that start together. A pod joins with the annotation scheduling.k8s.io/group-name.
          type: object
          x-kubernetes-preserve-unknown-fields: true
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                minMember:
                  description: No pod is bound until this many can be.
                  type: integer
                  format: int32
                  minimum: 0
                minTaskMember:
                  description: The same for each role, which a pod states in volcano.sh/task-spec.
                  type: object
                  additionalProperties: {type: integer, format: int32}
                minResources:
                  description: What the queue must have free to admit the group, and then reserves for it.
                  type: object
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    pattern: '^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+\.?[0-9]*|\.[0-9]+))?$'
                queue:
                  description: The queue that is charged for the group's pods.
                  type: string
                  default: default
                  maxLength: 253
                  pattern: '^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$'
                priorityClassName:
                  description: The PriorityClass that orders the group among others.
                  type: string
                  maxLength: 253
                networkTopology: &network-topology
                  description: How far apart in the network the pods may be. Give the tier by number or by name.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    mode: {type: string, enum: [hard, soft], default: hard}
                    highestTierAllowed: {type: integer, minimum: 0}
                    highestTierName: {type: string, maxLength: 253}
                subGroupPolicy:
                  description: How the pods split into smaller gangs.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      name: {type: string, maxLength: 253}
                      labelSelector:
                        description: The pods that the policy covers.
                        type: object
                        x-kubernetes-map-type: atomic
                        x-kubernetes-preserve-unknown-fields: true
                      matchLabelKeys:
                        description: Pods that agree on these labels form one subgroup.
                        type: array
                        items: {type: string}
                      subGroupSize:
                        description: The pods that a subgroup needs.
                        type: integer
                        format: int32
                        minimum: 1
                        default: 1
                      minSubGroups:
                        description: The subgroups that the group needs.
                        type: integer
                        format: int32
                        minimum: 0
                        default: 0
                      networkTopology: *network-topology
            status:
              description: The scheduler writes this.
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                phase:
                  type: string
                  enum: [Pending, Inqueue, Running, Unknown, Completed]
                running: &pod-count {type: integer, format: int32, minimum: 0}
                succeeded: *pod-count
                failed: *pod-count
                conditions:
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
                      transitionID: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
