---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: recordimports.howdah.dev
spec:
  group: howdah.dev
  names:
    kind: RecordImport
    listKind: RecordImportList
    plural: recordimports
    singular: recordimport
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.record
      name: Record
      type: string
    - jsonPath: .status.server
      name: Server
      type: string
    - jsonPath: .status.conditions[?(@.type=="Available")].reason
      name: Status
      type: string
    - jsonPath: .status.conditions[?(@.type=="Degraded")].reason
      name: Content
      type: string
    - jsonPath: .status.conditions[?(@.type=="Available")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          RecordImport keeps a Howdah server's discovery record as the ConfigMap of its name.
          Keys that hold secrets are left out.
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
            description: RecordImportSpec names a record and its server.
            properties:
              record:
                description: Record is CLUSTER/NAME, as `howdah discovery get` takes
                  it.
                maxLength: 128
                type: string
                x-kubernetes-validations:
                - message: write CLUSTER/NAME, such as storage/hdfs
                  rule: self.matches('^[a-z][a-z0-9-]*/[a-z][a-z0-9_-]*$')
              secretName:
                description: SecretName names a Secret in this namespace with HOWDAH_SERVER,
                  HOWDAH_TOKEN and the server's CA as ca.crt.
                maxLength: 253
                pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                type: string
            required:
            - record
            - secretName
            type: object
          status:
            description: Status is that of a RecordImport or a RecordExport.
            properties:
              conditions:
                description: |-
                  Conditions has Available, which is true while both sides are known to agree, and
                  Degraded, which is true if something was left out or held back when they last did.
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
              server:
                description: Server is the URL in the Secret.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
