---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: listenerclasses.listeners.kubedoop.dev
spec:
  group: listeners.kubedoop.dev
  names:
    kind: ListenerClass
    listKind: ListenerClassList
    plural: listenerclasses
    singular: listenerclass
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.serviceType
      name: Type
      type: string
    - jsonPath: .spec.preferredAddressType
      name: Addresses
      type: string
    - jsonPath: .spec.serviceExternalTrafficPolicy
      name: Traffic
      type: string
    - jsonPath: .spec.pinnedNodePorts
      name: Pinned
      priority: 1
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ListenerClass says how the Listeners that name it are reached.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ListenerClassSpec describes the Service behind each Listener
              of a class.
            properties:
              loadBalancerAllocateNodePorts:
                default: true
                description: LoadBalancerAllocateNodePorts can be false for a load
                  balancer that reaches pods directly.
                type: boolean
              loadBalancerClass:
                description: LoadBalancerClass chooses among a cluster's load balancers.
                type: string
              pinnedNodePorts:
                description: |-
                  PinnedNodePorts ties each new volume of a NodePort class to its first node. The
                  address then lasts as long as the claim, and the pod cannot leave that node.
                type: boolean
              preferredAddressType:
                default: HostnameConservative
                description: |-
                  PreferredAddressType is the form to publish where both exist.
                  HostnameConservative is IP for NodePort, and Hostname otherwise.
                enum:
                - HostnameConservative
                - Hostname
                - IP
                type: string
              serviceAnnotations:
                additionalProperties:
                  type: string
                description: ServiceAnnotations are copied to the Service.
                type: object
              serviceExternalTrafficPolicy:
                default: Local
                description: |-
                  ServiceExternalTrafficPolicy applies to NodePort and LoadBalancer. Some load
                  balancers work only with Cluster, which hides the client's address.
                enum:
                - Local
                - Cluster
                type: string
              serviceOverrides:
                description: ServiceOverrides is a partial Service, merged over the
                  generated one.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              serviceType:
                description: ServiceType is the type of the Service.
                enum:
                - ClusterIP
                - NodePort
                - LoadBalancer
                type: string
            required:
            - serviceType
            type: object
          status:
            description: ListenerClassStatus is empty. A Listener's conditions report
              any fault of its class.
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
