---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: listeners.listeners.kubedoop.dev
spec:
  group: listeners.kubedoop.dev
  names:
    kind: Listener
    listKind: ListenerList
    plural: listeners
    singular: listener
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.className
      name: Class
      type: string
    - jsonPath: .status.serviceType
      name: Type
      type: string
    - jsonPath: .status.ingressAddresses[0].address
      name: Address
      type: string
    - jsonPath: .status.ingressAddresses[0].ports
      name: Ports
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Status
      type: string
    - jsonPath: .status.serviceName
      name: Service
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Listener exposes the ports of the pods that mount it, in the
          way that its class says.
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
            description: ListenerSpec says what to expose.
            properties:
              className:
                description: ClassName names a ListenerClass. An empty or unknown
                  one gives a ClusterIP Service.
                type: string
              extraPodSelectorLabels:
                additionalProperties:
                  type: string
                description: ExtraPodSelectorLabels narrow the pods that mount the
                  Listener to those that get its traffic.
                type: object
              listenOnNodePorts:
                description: |-
                  ListenOnNodePorts sends the traffic of each node port to that same number in the pod. It is
                  for programs that tell their clients the port on which they listen.
                type: boolean
              objectOverrides:
                description: ObjectOverrides are partial Services, merged over the
                  result of the class in order.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              ports:
                description: Ports are the pods' ports to expose.
                items:
                  description: Port is a named port of a pod.
                  properties:
                    name:
                      description: Name is also the name of the port's file in a listener
                        volume.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    port:
                      description: Port is the number that the pod listens on.
                      format: int32
                      maximum: 65535
                      minimum: 1
                      type: integer
                    protocol:
                      description: Protocol is TCP unless it is given.
                      enum:
                      - TCP
                      - UDP
                      - SCTP
                      type: string
                  required:
                  - name
                  - port
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              publishNotReadyAddresses:
                default: true
                description: PublishNotReadyAddresses sends traffic to pods before
                  they are ready.
                type: boolean
            required:
            - className
            type: object
          status:
            description: ListenerStatus says where a Listener is reached.
            properties:
              conditions:
                description: Conditions are Ready and ClassResolved.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              ingressAddresses:
                description: IngressAddresses are where clients reach the Listener,
                  in a stable order.
                items:
                  description: IngressAddress is one place at which clients reach
                    a Listener.
                  properties:
                    address:
                      description: Address is a host name or an IP address, with no
                        brackets around IPv6.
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
                      description: Ports has the number of each port at this address.
                      type: object
                  required:
                  - address
                  - addressType
                  - ports
                  type: object
                type: array
              nodePorts:
                additionalProperties:
                  format: int32
                  type: integer
                description: NodePorts has each port's number on the nodes, for a
                  NodePort Service only.
                type: object
              serviceName:
                description: ServiceName is the Listener's own name, or one derived
                  from it if no Service may have that.
                type: string
              serviceType:
                description: ServiceType is the type that the Service has.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
