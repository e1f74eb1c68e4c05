---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podlisteners.listeners.kubedoop.dev
spec:
  group: listeners.kubedoop.dev
  names:
    kind: PodListeners
    listKind: PodListenersList
    plural: podlisteners
    singular: podlisteners
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.ownerReferences[0].name
      name: Pod
      type: string
    - jsonPath: .spec.listeners.*.scope
      name: Scope
      type: string
    - jsonPath: .spec.listeners.*.listenerIngresses[0].address
      name: Address
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          PodListeners records the addresses in one pod's listener volumes. The controller
          writes it, under the name pod-<the pod's UID>, and it goes with the pod.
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
            description: PodListenersSpec holds a pod's addresses.
            properties:
              listeners:
                additionalProperties:
                  description: PodListener is where one volume of a pod is published.
                  properties:
                    listenerIngresses:
                      description: ListenerIngresses are the addresses. The first
                        is the default.
                      items:
                        description: IngressAddress is one place at which clients
                          reach a Listener.
                        properties:
                          address:
                            description: Address is a host name or an IP address,
                              with no brackets around IPv6.
                            type: string
                          addressType:
                            description: AddressType is the form that Address has.
                            enum:
                            - Hostname
                            - IP
                            type: string
                          ports:
                            additionalProperties:
                              format: int32
                              type: integer
                            description: Ports has the number of each port at this
                              address.
                            type: object
                        required:
                        - address
                        - addressType
                        - ports
                        type: object
                      type: array
                    scope:
                      default: Cluster
                      description: Scope is Node for a node port on the pod's own
                        node, and otherwise Cluster.
                      enum:
                      - Node
                      - Cluster
                      type: string
                  type: object
                description: Listeners has an entry for each listener volume that
                  has addresses, by its name in the pod.
                type: object
            type: object
          status:
            description: PodListenersStatus is empty.
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
