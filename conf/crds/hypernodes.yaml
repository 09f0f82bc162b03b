# The HyperNode of Volcano's API. A cluster that has Volcano's own CRD needs no other.
# Fields that are not listed here are kept as they are.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hypernodes.topology.volcano.sh
spec:
  group: topology.volcano.sh
  scope: Cluster
  names:
    kind: HyperNode
    listKind: HyperNodeList
    plural: hypernodes
    singular: hypernode
    shortNames: [hn]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Tier, type: integer, jsonPath: .spec.tier}
        - {name: TierName, type: string, jsonPath: .spec.tierName}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Nodes that are close to each other in the network, such as those behind one switch.
          type: object
          x-kubernetes-preserve-unknown-fields: true
          required: [spec]
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [tier]
              properties:
                tier:
                  description: The lower it is, the closer its members are.
                  type: integer
                  format: int32
                  minimum: 0
                tierName:
                  description: What a PodGroup's highestTierName may call this tier.
                  type: string
                  maxLength: 253
                members:
                  type: array
                  minItems: 1
                  items:
                    type: object
                    required: [type, selector]
                    properties:
                      type: {type: string, enum: [Node, HyperNode]}
                      selector:
                        description: One way to select. HyperNodes are selected by exactMatch only.
                        type: object
                        minProperties: 1
                        maxProperties: 1
                        properties:
                          exactMatch:
                            type: object
                            required: [name]
                            properties:
                              name: {type: string, minLength: 1, maxLength: 253}
                          regexMatch:
                            type: object
                            required: [pattern]
                            properties:
                              pattern:
                                description: In RE2 syntax. It may match any part of a node's name.
                                type: string
                                minLength: 1
                          labelMatch:
                            description: A label selector.
                            type: object
                            x-kubernetes-map-type: atomic
                            x-kubernetes-preserve-unknown-fields: true
            status:
              description: The scheduler neither reads nor writes this.
              type: object
              x-kubernetes-preserve-unknown-fields: true
