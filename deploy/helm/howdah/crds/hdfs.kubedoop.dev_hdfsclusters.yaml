---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hdfsclusters.hdfs.kubedoop.dev
spec:
  group: hdfs.kubedoop.dev
  names:
    kind: HdfsCluster
    listKind: HdfsClusterList
    plural: hdfsclusters
    shortNames:
    - hdfs
    singular: hdfscluster
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.ready
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - jsonPath: .status.conditions[?(@.type=="Progressing")].reason
      name: Status
      type: string
    - jsonPath: .status.conditions[?(@.type=="Progressing")].message
      name: Message
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: HdfsCluster is one file system. Clients find it through the ConfigMap
          of its name.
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
            description: HdfsClusterSpec describes a file system. Each role has two
              spellings, of which one may be used.
            properties:
              clusterConfig:
                description: ClusterConfig applies to all roles.
                properties:
                  authentication:
                    description: Authentication is not built. A cluster that asks
                      for any of it is not deployed.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  clusterDomain:
                    description: ClusterDomain has no effect, since the chart has
                      it.
                    type: string
                  clusterName:
                    description: ClusterName has no effect.
                    type: string
                  dfsReplication:
                    description: DFSReplication is how many replicas a new file has.
                      The default is 1.
                    format: int32
                    maximum: 512
                    minimum: 1
                    type: integer
                  rackAwareness:
                    description: RackAwareness lists the labels whose values are the
                      levels of a DataNode's rack. Without it, each node is a rack.
                    items:
                      description: RackLevel names a label of either a DataNode's
                        node or its pod.
                      properties:
                        nodeLabel:
                          type: string
                        podLabel:
                          type: string
                      type: object
                    maxItems: 8
                    type: array
                  service:
                    description: Service has no effect, since listener classes decide.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  vectorAggregatorConfigMapName:
                    description: VectorAggregatorConfigMapName has no effect.
                    type: string
                  zookeeperConfigMapName:
                    description: ZookeeperConfigMapName names a ConfigMap in this
                      namespace, of which the key ZOOKEEPER is read.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - zookeeperConfigMapName
                type: object
              clusterOperation:
                description: ClusterOperation holds a cluster still.
                properties:
                  reconciliationPaused:
                    description: ReconciliationPaused has the controller change nothing.
                    type: boolean
                  stopped:
                    description: Stopped ends every pod, and keeps the data.
                    type: boolean
                type: object
              dataNode:
                description: Role is one kind of daemon.
                properties:
                  cliOverrides:
                    description: CLIOverrides has no effect.
                    items:
                      type: string
                    type: array
                  config:
                    description: Config is that of a daemon's pod.
                    properties:
                      affinity:
                        description: Affinity is a pod's. The default spreads a role
                          over nodes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      gracefulShutdownTimeout:
                        description: GracefulShutdownTimeout is a duration such as
                          30s.
                        type: string
                      listenerClass:
                        description: ListenerClass decides how clients reach a NameNode
                          or a DataNode. The default is cluster-internal.
                        type: string
                      logging:
                        description: Logging sets the levels of logs. Keys that it
                          does not know are tolerated.
                        properties:
                          containers:
                            additionalProperties:
                              description: ContainerLogging is the logging of one
                                program.
                              properties:
                                console:
                                  description: Console is the lowest level that reaches
                                    the pod's log.
                                  properties:
                                    level:
                                      enum:
                                      - FATAL
                                      - ERROR
                                      - WARN
                                      - INFO
                                      - DEBUG
                                      - TRACE
                                      type: string
                                  type: object
                                file:
                                  description: File has no effect, since there is
                                    no log file.
                                  properties:
                                    level:
                                      enum:
                                      - FATAL
                                      - ERROR
                                      - WARN
                                      - INFO
                                      - DEBUG
                                      - TRACE
                                      type: string
                                  type: object
                                loggers:
                                  additionalProperties:
                                    description: LogLevel is INFO unless it is given.
                                    properties:
                                      level:
                                        enum:
                                        - FATAL
                                        - ERROR
                                        - WARN
                                        - INFO
                                        - DEBUG
                                        - TRACE
                                        type: string
                                    type: object
                                  description: Loggers are by name. ROOT stands for
                                    all that are not named.
                                  type: object
                              type: object
                            type: object
                          enableVectorAgent:
                            description: EnableVectorAgent has no effect.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      resources:
                        description: Resources are those of one pod.
                        properties:
                          cpu:
                            description: CPU has no request and no limit if it is
                              given and empty.
                            properties:
                              max:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                              min:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                            type: object
                          memory:
                            description: Memory is both the request and the limit.
                            properties:
                              limit:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                            type: object
                          storage:
                            description: Storage is the claim for a pod's data.
                            properties:
                              capacity:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                              storageClass:
                                type: string
                            type: object
                        type: object
                    type: object
                  configOverrides:
                    additionalProperties:
                      additionalProperties:
                        type: string
                      type: object
                    description: ConfigOverrides holds values by a file's name and
                      a key.
                    type: object
                  envOverrides:
                    additionalProperties:
                      type: string
                    description: EnvOverrides holds variables by name.
                    type: object
                  jvmArgumentOverrides:
                    description: JVMArgumentOverrides edits the arguments of a JVM.
                    properties:
                      add:
                        description: Add comes last, and so wins.
                        items:
                          type: string
                        type: array
                      remove:
                        description: Remove lists generated arguments to leave out.
                        items:
                          type: string
                        type: array
                      removeRegex:
                        description: RemoveRegex lists patterns, each of which must
                          match a whole argument.
                        items:
                          type: string
                        type: array
                    type: object
                  podOverrides:
                    description: PodOverrides is a partial pod template, as a strategic
                      merge patch.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  roleConfig:
                    description: RoleConfig applies to a role as a whole.
                    properties:
                      podDisruptionBudget:
                        description: PodDisruptionBudget limits how many of a role's
                          pods are evicted at once.
                        properties:
                          enabled:
                            description: Enabled is true unless it is given.
                            type: boolean
                          maxUnavailable:
                            description: MaxUnavailable is 1 unless it is given.
                            format: int32
                            maximum: 10000
                            minimum: 0
                            type: integer
                        type: object
                    type: object
                  roleGroups:
                    additionalProperties:
                      description: RoleGroup is one StatefulSet.
                      properties:
                        cliOverrides:
                          description: CLIOverrides has no effect.
                          items:
                            type: string
                          type: array
                        config:
                          description: Config is that of a daemon's pod.
                          properties:
                            affinity:
                              description: Affinity is a pod's. The default spreads
                                a role over nodes.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            gracefulShutdownTimeout:
                              description: GracefulShutdownTimeout is a duration such
                                as 30s.
                              type: string
                            listenerClass:
                              description: ListenerClass decides how clients reach
                                a NameNode or a DataNode. The default is cluster-internal.
                              type: string
                            logging:
                              description: Logging sets the levels of logs. Keys that
                                it does not know are tolerated.
                              properties:
                                containers:
                                  additionalProperties:
                                    description: ContainerLogging is the logging of
                                      one program.
                                    properties:
                                      console:
                                        description: Console is the lowest level that
                                          reaches the pod's log.
                                        properties:
                                          level:
                                            enum:
                                            - FATAL
                                            - ERROR
                                            - WARN
                                            - INFO
                                            - DEBUG
                                            - TRACE
                                            type: string
                                        type: object
                                      file:
                                        description: File has no effect, since there
                                          is no log file.
                                        properties:
                                          level:
                                            enum:
                                            - FATAL
                                            - ERROR
                                            - WARN
                                            - INFO
                                            - DEBUG
                                            - TRACE
                                            type: string
                                        type: object
                                      loggers:
                                        additionalProperties:
                                          description: LogLevel is INFO unless it
                                            is given.
                                          properties:
                                            level:
                                              enum:
                                              - FATAL
                                              - ERROR
                                              - WARN
                                              - INFO
                                              - DEBUG
                                              - TRACE
                                              type: string
                                          type: object
                                        description: Loggers are by name. ROOT stands
                                          for all that are not named.
                                        type: object
                                    type: object
                                  type: object
                                enableVectorAgent:
                                  description: EnableVectorAgent has no effect.
                                  type: boolean
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            resources:
                              description: Resources are those of one pod.
                              properties:
                                cpu:
                                  description: CPU has no request and no limit if
                                    it is given and empty.
                                  properties:
                                    max:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                    min:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                  type: object
                                memory:
                                  description: Memory is both the request and the
                                    limit.
                                  properties:
                                    limit:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                  type: object
                                storage:
                                  description: Storage is the claim for a pod's data.
                                  properties:
                                    capacity:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                    storageClass:
                                      type: string
                                  type: object
                              type: object
                          type: object
                        configOverrides:
                          additionalProperties:
                            additionalProperties:
                              type: string
                            type: object
                          description: ConfigOverrides holds values by a file's name
                            and a key.
                          type: object
                        envOverrides:
                          additionalProperties:
                            type: string
                          description: EnvOverrides holds variables by name.
                          type: object
                        jvmArgumentOverrides:
                          description: JVMArgumentOverrides edits the arguments of
                            a JVM.
                          properties:
                            add:
                              description: Add comes last, and so wins.
                              items:
                                type: string
                              type: array
                            remove:
                              description: Remove lists generated arguments to leave
                                out.
                              items:
                                type: string
                              type: array
                            removeRegex:
                              description: RemoveRegex lists patterns, each of which
                                must match a whole argument.
                              items:
                                type: string
                              type: array
                          type: object
                        podOverrides:
                          description: PodOverrides is a partial pod template, as
                            a strategic merge patch.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        replicas:
                          description: Replicas is 1 unless it is given.
                          format: int32
                          maximum: 2000
                          minimum: 0
                          type: integer
                      type: object
                    description: RoleGroups are by name. Without any, there is the
                      group "default".
                    type: object
                type: object
              dataNodes:
                description: DataNodes are one unless it has role groups.
                properties:
                  cliOverrides:
                    description: CLIOverrides has no effect.
                    items:
                      type: string
                    type: array
                  config:
                    description: Config is that of a daemon's pod.
                    properties:
                      affinity:
                        description: Affinity is a pod's. The default spreads a role
                          over nodes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      gracefulShutdownTimeout:
                        description: GracefulShutdownTimeout is a duration such as
                          30s.
                        type: string
                      listenerClass:
                        description: ListenerClass decides how clients reach a NameNode
                          or a DataNode. The default is cluster-internal.
                        type: string
                      logging:
                        description: Logging sets the levels of logs. Keys that it
                          does not know are tolerated.
                        properties:
                          containers:
                            additionalProperties:
                              description: ContainerLogging is the logging of one
                                program.
                              properties:
                                console:
                                  description: Console is the lowest level that reaches
                                    the pod's log.
                                  properties:
                                    level:
                                      enum:
                                      - FATAL
                                      - ERROR
                                      - WARN
                                      - INFO
                                      - DEBUG
                                      - TRACE
                                      type: string
                                  type: object
                                file:
                                  description: File has no effect, since there is
                                    no log file.
                                  properties:
                                    level:
                                      enum:
                                      - FATAL
                                      - ERROR
                                      - WARN
                                      - INFO
                                      - DEBUG
                                      - TRACE
                                      type: string
                                  type: object
                                loggers:
                                  additionalProperties:
                                    description: LogLevel is INFO unless it is given.
                                    properties:
                                      level:
                                        enum:
                                        - FATAL
                                        - ERROR
                                        - WARN
                                        - INFO
                                        - DEBUG
                                        - TRACE
                                        type: string
                                    type: object
                                  description: Loggers are by name. ROOT stands for
                                    all that are not named.
                                  type: object
                              type: object
                            type: object
                          enableVectorAgent:
                            description: EnableVectorAgent has no effect.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      resources:
                        description: Resources are those of one pod.
                        properties:
                          cpu:
                            description: CPU has no request and no limit if it is
                              given and empty.
                            properties:
                              max:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                              min:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                            type: object
                          memory:
                            description: Memory is both the request and the limit.
                            properties:
                              limit:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                            type: object
                          storage:
                            description: Storage is the claim for a pod's data.
                            properties:
                              capacity:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                              storageClass:
                                type: string
                            type: object
                        type: object
                    type: object
                  configOverrides:
                    additionalProperties:
                      additionalProperties:
                        type: string
                      type: object
                    description: ConfigOverrides holds values by a file's name and
                      a key.
                    type: object
                  envOverrides:
                    additionalProperties:
                      type: string
                    description: EnvOverrides holds variables by name.
                    type: object
                  jvmArgumentOverrides:
                    description: JVMArgumentOverrides edits the arguments of a JVM.
                    properties:
                      add:
                        description: Add comes last, and so wins.
                        items:
                          type: string
                        type: array
                      remove:
                        description: Remove lists generated arguments to leave out.
                        items:
                          type: string
                        type: array
                      removeRegex:
                        description: RemoveRegex lists patterns, each of which must
                          match a whole argument.
                        items:
                          type: string
                        type: array
                    type: object
                  podOverrides:
                    description: PodOverrides is a partial pod template, as a strategic
                      merge patch.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  roleConfig:
                    description: RoleConfig applies to a role as a whole.
                    properties:
                      podDisruptionBudget:
                        description: PodDisruptionBudget limits how many of a role's
                          pods are evicted at once.
                        properties:
                          enabled:
                            description: Enabled is true unless it is given.
                            type: boolean
                          maxUnavailable:
                            description: MaxUnavailable is 1 unless it is given.
                            format: int32
                            maximum: 10000
                            minimum: 0
                            type: integer
                        type: object
                    type: object
                  roleGroups:
                    additionalProperties:
                      description: RoleGroup is one StatefulSet.
                      properties:
                        cliOverrides:
                          description: CLIOverrides has no effect.
                          items:
                            type: string
                          type: array
                        config:
                          description: Config is that of a daemon's pod.
                          properties:
                            affinity:
                              description: Affinity is a pod's. The default spreads
                                a role over nodes.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            gracefulShutdownTimeout:
                              description: GracefulShutdownTimeout is a duration such
                                as 30s.
                              type: string
                            listenerClass:
                              description: ListenerClass decides how clients reach
                                a NameNode or a DataNode. The default is cluster-internal.
                              type: string
                            logging:
                              description: Logging sets the levels of logs. Keys that
                                it does not know are tolerated.
                              properties:
                                containers:
                                  additionalProperties:
                                    description: ContainerLogging is the logging of
                                      one program.
                                    properties:
                                      console:
                                        description: Console is the lowest level that
                                          reaches the pod's log.
                                        properties:
                                          level:
                                            enum:
                                            - FATAL
                                            - ERROR
                                            - WARN
                                            - INFO
                                            - DEBUG
                                            - TRACE
                                            type: string
                                        type: object
                                      file:
                                        description: File has no effect, since there
                                          is no log file.
                                        properties:
                                          level:
                                            enum:
                                            - FATAL
                                            - ERROR
                                            - WARN
                                            - INFO
                                            - DEBUG
                                            - TRACE
                                            type: string
                                        type: object
                                      loggers:
                                        additionalProperties:
                                          description: LogLevel is INFO unless it
                                            is given.
                                          properties:
                                            level:
                                              enum:
                                              - FATAL
                                              - ERROR
                                              - WARN
                                              - INFO
                                              - DEBUG
                                              - TRACE
                                              type: string
                                          type: object
                                        description: Loggers are by name. ROOT stands
                                          for all that are not named.
                                        type: object
                                    type: object
                                  type: object
                                enableVectorAgent:
                                  description: EnableVectorAgent has no effect.
                                  type: boolean
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            resources:
                              description: Resources are those of one pod.
                              properties:
                                cpu:
                                  description: CPU has no request and no limit if
                                    it is given and empty.
                                  properties:
                                    max:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                    min:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                  type: object
                                memory:
                                  description: Memory is both the request and the
                                    limit.
                                  properties:
                                    limit:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                  type: object
                                storage:
                                  description: Storage is the claim for a pod's data.
                                  properties:
                                    capacity:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                    storageClass:
                                      type: string
                                  type: object
                              type: object
                          type: object
                        configOverrides:
                          additionalProperties:
                            additionalProperties:
                              type: string
                            type: object
                          description: ConfigOverrides holds values by a file's name
                            and a key.
                          type: object
                        envOverrides:
                          additionalProperties:
                            type: string
                          description: EnvOverrides holds variables by name.
                          type: object
                        jvmArgumentOverrides:
                          description: JVMArgumentOverrides edits the arguments of
                            a JVM.
                          properties:
                            add:
                              description: Add comes last, and so wins.
                              items:
                                type: string
                              type: array
                            remove:
                              description: Remove lists generated arguments to leave
                                out.
                              items:
                                type: string
                              type: array
                            removeRegex:
                              description: RemoveRegex lists patterns, each of which
                                must match a whole argument.
                              items:
                                type: string
                              type: array
                          type: object
                        podOverrides:
                          description: PodOverrides is a partial pod template, as
                            a strategic merge patch.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        replicas:
                          description: Replicas is 1 unless it is given.
                          format: int32
                          maximum: 2000
                          minimum: 0
                          type: integer
                      type: object
                    description: RoleGroups are by name. Without any, there is the
                      group "default".
                    type: object
                type: object
              image:
                description: Image chooses the image of a cluster's pods. The defaults
                  come from Howdah's chart.
                properties:
                  custom:
                    description: Custom is a whole reference, and wins. It must be
                      built on one of Howdah's images.
                    type: string
                  kubedoopVersion:
                    description: KubedoopVersion has no effect.
                    type: string
                  productVersion:
                    description: ProductVersion is one of those that the product's
                      pack has.
                    type: string
                  pullPolicy:
                    description: PullPolicy describes a policy for if/when to pull
                      a container image
                    enum:
                    - Always
                    - IfNotPresent
                    - Never
                    type: string
                  pullSecretName:
                    description: PullSecretName names a Secret in the cluster's namespace.
                    type: string
                  repo:
                    description: Repo is a registry and path to which `make images`
                      has pushed.
                    type: string
                type: object
              journalNode:
                description: Role is one kind of daemon.
                properties:
                  cliOverrides:
                    description: CLIOverrides has no effect.
                    items:
                      type: string
                    type: array
                  config:
                    description: Config is that of a daemon's pod.
                    properties:
                      affinity:
                        description: Affinity is a pod's. The default spreads a role
                          over nodes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      gracefulShutdownTimeout:
                        description: GracefulShutdownTimeout is a duration such as
                          30s.
                        type: string
                      listenerClass:
                        description: ListenerClass decides how clients reach a NameNode
                          or a DataNode. The default is cluster-internal.
                        type: string
                      logging:
                        description: Logging sets the levels of logs. Keys that it
                          does not know are tolerated.
                        properties:
                          containers:
                            additionalProperties:
                              description: ContainerLogging is the logging of one
                                program.
                              properties:
                                console:
                                  description: Console is the lowest level that reaches
                                    the pod's log.
                                  properties:
                                    level:
                                      enum:
                                      - FATAL
                                      - ERROR
                                      - WARN
                                      - INFO
                                      - DEBUG
                                      - TRACE
                                      type: string
                                  type: object
                                file:
                                  description: File has no effect, since there is
                                    no log file.
                                  properties:
                                    level:
                                      enum:
                                      - FATAL
                                      - ERROR
                                      - WARN
                                      - INFO
                                      - DEBUG
                                      - TRACE
                                      type: string
                                  type: object
                                loggers:
                                  additionalProperties:
                                    description: LogLevel is INFO unless it is given.
                                    properties:
                                      level:
                                        enum:
                                        - FATAL
                                        - ERROR
                                        - WARN
                                        - INFO
                                        - DEBUG
                                        - TRACE
                                        type: string
                                    type: object
                                  description: Loggers are by name. ROOT stands for
                                    all that are not named.
                                  type: object
                              type: object
                            type: object
                          enableVectorAgent:
                            description: EnableVectorAgent has no effect.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      resources:
                        description: Resources are those of one pod.
                        properties:
                          cpu:
                            description: CPU has no request and no limit if it is
                              given and empty.
                            properties:
                              max:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                              min:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                            type: object
                          memory:
                            description: Memory is both the request and the limit.
                            properties:
                              limit:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                            type: object
                          storage:
                            description: Storage is the claim for a pod's data.
                            properties:
                              capacity:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                              storageClass:
                                type: string
                            type: object
                        type: object
                    type: object
                  configOverrides:
                    additionalProperties:
                      additionalProperties:
                        type: string
                      type: object
                    description: ConfigOverrides holds values by a file's name and
                      a key.
                    type: object
                  envOverrides:
                    additionalProperties:
                      type: string
                    description: EnvOverrides holds variables by name.
                    type: object
                  jvmArgumentOverrides:
                    description: JVMArgumentOverrides edits the arguments of a JVM.
                    properties:
                      add:
                        description: Add comes last, and so wins.
                        items:
                          type: string
                        type: array
                      remove:
                        description: Remove lists generated arguments to leave out.
                        items:
                          type: string
                        type: array
                      removeRegex:
                        description: RemoveRegex lists patterns, each of which must
                          match a whole argument.
                        items:
                          type: string
                        type: array
                    type: object
                  podOverrides:
                    description: PodOverrides is a partial pod template, as a strategic
                      merge patch.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  roleConfig:
                    description: RoleConfig applies to a role as a whole.
                    properties:
                      podDisruptionBudget:
                        description: PodDisruptionBudget limits how many of a role's
                          pods are evicted at once.
                        properties:
                          enabled:
                            description: Enabled is true unless it is given.
                            type: boolean
                          maxUnavailable:
                            description: MaxUnavailable is 1 unless it is given.
                            format: int32
                            maximum: 10000
                            minimum: 0
                            type: integer
                        type: object
                    type: object
                  roleGroups:
                    additionalProperties:
                      description: RoleGroup is one StatefulSet.
                      properties:
                        cliOverrides:
                          description: CLIOverrides has no effect.
                          items:
                            type: string
                          type: array
                        config:
                          description: Config is that of a daemon's pod.
                          properties:
                            affinity:
                              description: Affinity is a pod's. The default spreads
                                a role over nodes.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            gracefulShutdownTimeout:
                              description: GracefulShutdownTimeout is a duration such
                                as 30s.
                              type: string
                            listenerClass:
                              description: ListenerClass decides how clients reach
                                a NameNode or a DataNode. The default is cluster-internal.
                              type: string
                            logging:
                              description: Logging sets the levels of logs. Keys that
                                it does not know are tolerated.
                              properties:
                                containers:
                                  additionalProperties:
                                    description: ContainerLogging is the logging of
                                      one program.
                                    properties:
                                      console:
                                        description: Console is the lowest level that
                                          reaches the pod's log.
                                        properties:
                                          level:
                                            enum:
                                            - FATAL
                                            - ERROR
                                            - WARN
                                            - INFO
                                            - DEBUG
                                            - TRACE
                                            type: string
                                        type: object
                                      file:
                                        description: File has no effect, since there
                                          is no log file.
                                        properties:
                                          level:
                                            enum:
                                            - FATAL
                                            - ERROR
                                            - WARN
                                            - INFO
                                            - DEBUG
                                            - TRACE
                                            type: string
                                        type: object
                                      loggers:
                                        additionalProperties:
                                          description: LogLevel is INFO unless it
                                            is given.
                                          properties:
                                            level:
                                              enum:
                                              - FATAL
                                              - ERROR
                                              - WARN
                                              - INFO
                                              - DEBUG
                                              - TRACE
                                              type: string
                                          type: object
                                        description: Loggers are by name. ROOT stands
                                          for all that are not named.
                                        type: object
                                    type: object
                                  type: object
                                enableVectorAgent:
                                  description: EnableVectorAgent has no effect.
                                  type: boolean
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            resources:
                              description: Resources are those of one pod.
                              properties:
                                cpu:
                                  description: CPU has no request and no limit if
                                    it is given and empty.
                                  properties:
                                    max:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                    min:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                  type: object
                                memory:
                                  description: Memory is both the request and the
                                    limit.
                                  properties:
                                    limit:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                  type: object
                                storage:
                                  description: Storage is the claim for a pod's data.
                                  properties:
                                    capacity:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                    storageClass:
                                      type: string
                                  type: object
                              type: object
                          type: object
                        configOverrides:
                          additionalProperties:
                            additionalProperties:
                              type: string
                            type: object
                          description: ConfigOverrides holds values by a file's name
                            and a key.
                          type: object
                        envOverrides:
                          additionalProperties:
                            type: string
                          description: EnvOverrides holds variables by name.
                          type: object
                        jvmArgumentOverrides:
                          description: JVMArgumentOverrides edits the arguments of
                            a JVM.
                          properties:
                            add:
                              description: Add comes last, and so wins.
                              items:
                                type: string
                              type: array
                            remove:
                              description: Remove lists generated arguments to leave
                                out.
                              items:
                                type: string
                              type: array
                            removeRegex:
                              description: RemoveRegex lists patterns, each of which
                                must match a whole argument.
                              items:
                                type: string
                              type: array
                          type: object
                        podOverrides:
                          description: PodOverrides is a partial pod template, as
                            a strategic merge patch.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        replicas:
                          description: Replicas is 1 unless it is given.
                          format: int32
                          maximum: 2000
                          minimum: 0
                          type: integer
                      type: object
                    description: RoleGroups are by name. Without any, there is the
                      group "default".
                    type: object
                type: object
              journalNodes:
                description: JournalNodes are three unless it has role groups.
                properties:
                  cliOverrides:
                    description: CLIOverrides has no effect.
                    items:
                      type: string
                    type: array
                  config:
                    description: Config is that of a daemon's pod.
                    properties:
                      affinity:
                        description: Affinity is a pod's. The default spreads a role
                          over nodes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      gracefulShutdownTimeout:
                        description: GracefulShutdownTimeout is a duration such as
                          30s.
                        type: string
                      listenerClass:
                        description: ListenerClass decides how clients reach a NameNode
                          or a DataNode. The default is cluster-internal.
                        type: string
                      logging:
                        description: Logging sets the levels of logs. Keys that it
                          does not know are tolerated.
                        properties:
                          containers:
                            additionalProperties:
                              description: ContainerLogging is the logging of one
                                program.
                              properties:
                                console:
                                  description: Console is the lowest level that reaches
                                    the pod's log.
                                  properties:
                                    level:
                                      enum:
                                      - FATAL
                                      - ERROR
                                      - WARN
                                      - INFO
                                      - DEBUG
                                      - TRACE
                                      type: string
                                  type: object
                                file:
                                  description: File has no effect, since there is
                                    no log file.
                                  properties:
                                    level:
                                      enum:
                                      - FATAL
                                      - ERROR
                                      - WARN
                                      - INFO
                                      - DEBUG
                                      - TRACE
                                      type: string
                                  type: object
                                loggers:
                                  additionalProperties:
                                    description: LogLevel is INFO unless it is given.
                                    properties:
                                      level:
                                        enum:
                                        - FATAL
                                        - ERROR
                                        - WARN
                                        - INFO
                                        - DEBUG
                                        - TRACE
                                        type: string
                                    type: object
                                  description: Loggers are by name. ROOT stands for
                                    all that are not named.
                                  type: object
                              type: object
                            type: object
                          enableVectorAgent:
                            description: EnableVectorAgent has no effect.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      resources:
                        description: Resources are those of one pod.
                        properties:
                          cpu:
                            description: CPU has no request and no limit if it is
                              given and empty.
                            properties:
                              max:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                              min:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                            type: object
                          memory:
                            description: Memory is both the request and the limit.
                            properties:
                              limit:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                            type: object
                          storage:
                            description: Storage is the claim for a pod's data.
                            properties:
                              capacity:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                              storageClass:
                                type: string
                            type: object
                        type: object
                    type: object
                  configOverrides:
                    additionalProperties:
                      additionalProperties:
                        type: string
                      type: object
                    description: ConfigOverrides holds values by a file's name and
                      a key.
                    type: object
                  envOverrides:
                    additionalProperties:
                      type: string
                    description: EnvOverrides holds variables by name.
                    type: object
                  jvmArgumentOverrides:
                    description: JVMArgumentOverrides edits the arguments of a JVM.
                    properties:
                      add:
                        description: Add comes last, and so wins.
                        items:
                          type: string
                        type: array
                      remove:
                        description: Remove lists generated arguments to leave out.
                        items:
                          type: string
                        type: array
                      removeRegex:
                        description: RemoveRegex lists patterns, each of which must
                          match a whole argument.
                        items:
                          type: string
                        type: array
                    type: object
                  podOverrides:
                    description: PodOverrides is a partial pod template, as a strategic
                      merge patch.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  roleConfig:
                    description: RoleConfig applies to a role as a whole.
                    properties:
                      podDisruptionBudget:
                        description: PodDisruptionBudget limits how many of a role's
                          pods are evicted at once.
                        properties:
                          enabled:
                            description: Enabled is true unless it is given.
                            type: boolean
                          maxUnavailable:
                            description: MaxUnavailable is 1 unless it is given.
                            format: int32
                            maximum: 10000
                            minimum: 0
                            type: integer
                        type: object
                    type: object
                  roleGroups:
                    additionalProperties:
                      description: RoleGroup is one StatefulSet.
                      properties:
                        cliOverrides:
                          description: CLIOverrides has no effect.
                          items:
                            type: string
                          type: array
                        config:
                          description: Config is that of a daemon's pod.
                          properties:
                            affinity:
                              description: Affinity is a pod's. The default spreads
                                a role over nodes.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            gracefulShutdownTimeout:
                              description: GracefulShutdownTimeout is a duration such
                                as 30s.
                              type: string
                            listenerClass:
                              description: ListenerClass decides how clients reach
                                a NameNode or a DataNode. The default is cluster-internal.
                              type: string
                            logging:
                              description: Logging sets the levels of logs. Keys that
                                it does not know are tolerated.
                              properties:
                                containers:
                                  additionalProperties:
                                    description: ContainerLogging is the logging of
                                      one program.
                                    properties:
                                      console:
                                        description: Console is the lowest level that
                                          reaches the pod's log.
                                        properties:
                                          level:
                                            enum:
                                            - FATAL
                                            - ERROR
                                            - WARN
                                            - INFO
                                            - DEBUG
                                            - TRACE
                                            type: string
                                        type: object
                                      file:
                                        description: File has no effect, since there
                                          is no log file.
                                        properties:
                                          level:
                                            enum:
                                            - FATAL
                                            - ERROR
                                            - WARN
                                            - INFO
                                            - DEBUG
                                            - TRACE
                                            type: string
                                        type: object
                                      loggers:
                                        additionalProperties:
                                          description: LogLevel is INFO unless it
                                            is given.
                                          properties:
                                            level:
                                              enum:
                                              - FATAL
                                              - ERROR
                                              - WARN
                                              - INFO
                                              - DEBUG
                                              - TRACE
                                              type: string
                                          type: object
                                        description: Loggers are by name. ROOT stands
                                          for all that are not named.
                                        type: object
                                    type: object
                                  type: object
                                enableVectorAgent:
                                  description: EnableVectorAgent has no effect.
                                  type: boolean
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            resources:
                              description: Resources are those of one pod.
                              properties:
                                cpu:
                                  description: CPU has no request and no limit if
                                    it is given and empty.
                                  properties:
                                    max:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                    min:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                  type: object
                                memory:
                                  description: Memory is both the request and the
                                    limit.
                                  properties:
                                    limit:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                  type: object
                                storage:
                                  description: Storage is the claim for a pod's data.
                                  properties:
                                    capacity:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                    storageClass:
                                      type: string
                                  type: object
                              type: object
                          type: object
                        configOverrides:
                          additionalProperties:
                            additionalProperties:
                              type: string
                            type: object
                          description: ConfigOverrides holds values by a file's name
                            and a key.
                          type: object
                        envOverrides:
                          additionalProperties:
                            type: string
                          description: EnvOverrides holds variables by name.
                          type: object
                        jvmArgumentOverrides:
                          description: JVMArgumentOverrides edits the arguments of
                            a JVM.
                          properties:
                            add:
                              description: Add comes last, and so wins.
                              items:
                                type: string
                              type: array
                            remove:
                              description: Remove lists generated arguments to leave
                                out.
                              items:
                                type: string
                              type: array
                            removeRegex:
                              description: RemoveRegex lists patterns, each of which
                                must match a whole argument.
                              items:
                                type: string
                              type: array
                          type: object
                        podOverrides:
                          description: PodOverrides is a partial pod template, as
                            a strategic merge patch.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        replicas:
                          description: Replicas is 1 unless it is given.
                          format: int32
                          maximum: 2000
                          minimum: 0
                          type: integer
                      type: object
                    description: RoleGroups are by name. Without any, there is the
                      group "default".
                    type: object
                type: object
              nameNode:
                description: Role is one kind of daemon.
                properties:
                  cliOverrides:
                    description: CLIOverrides has no effect.
                    items:
                      type: string
                    type: array
                  config:
                    description: Config is that of a daemon's pod.
                    properties:
                      affinity:
                        description: Affinity is a pod's. The default spreads a role
                          over nodes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      gracefulShutdownTimeout:
                        description: GracefulShutdownTimeout is a duration such as
                          30s.
                        type: string
                      listenerClass:
                        description: ListenerClass decides how clients reach a NameNode
                          or a DataNode. The default is cluster-internal.
                        type: string
                      logging:
                        description: Logging sets the levels of logs. Keys that it
                          does not know are tolerated.
                        properties:
                          containers:
                            additionalProperties:
                              description: ContainerLogging is the logging of one
                                program.
                              properties:
                                console:
                                  description: Console is the lowest level that reaches
                                    the pod's log.
                                  properties:
                                    level:
                                      enum:
                                      - FATAL
                                      - ERROR
                                      - WARN
                                      - INFO
                                      - DEBUG
                                      - TRACE
                                      type: string
                                  type: object
                                file:
                                  description: File has no effect, since there is
                                    no log file.
                                  properties:
                                    level:
                                      enum:
                                      - FATAL
                                      - ERROR
                                      - WARN
                                      - INFO
                                      - DEBUG
                                      - TRACE
                                      type: string
                                  type: object
                                loggers:
                                  additionalProperties:
                                    description: LogLevel is INFO unless it is given.
                                    properties:
                                      level:
                                        enum:
                                        - FATAL
                                        - ERROR
                                        - WARN
                                        - INFO
                                        - DEBUG
                                        - TRACE
                                        type: string
                                    type: object
                                  description: Loggers are by name. ROOT stands for
                                    all that are not named.
                                  type: object
                              type: object
                            type: object
                          enableVectorAgent:
                            description: EnableVectorAgent has no effect.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      resources:
                        description: Resources are those of one pod.
                        properties:
                          cpu:
                            description: CPU has no request and no limit if it is
                              given and empty.
                            properties:
                              max:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                              min:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                            type: object
                          memory:
                            description: Memory is both the request and the limit.
                            properties:
                              limit:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                            type: object
                          storage:
                            description: Storage is the claim for a pod's data.
                            properties:
                              capacity:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                              storageClass:
                                type: string
                            type: object
                        type: object
                    type: object
                  configOverrides:
                    additionalProperties:
                      additionalProperties:
                        type: string
                      type: object
                    description: ConfigOverrides holds values by a file's name and
                      a key.
                    type: object
                  envOverrides:
                    additionalProperties:
                      type: string
                    description: EnvOverrides holds variables by name.
                    type: object
                  jvmArgumentOverrides:
                    description: JVMArgumentOverrides edits the arguments of a JVM.
                    properties:
                      add:
                        description: Add comes last, and so wins.
                        items:
                          type: string
                        type: array
                      remove:
                        description: Remove lists generated arguments to leave out.
                        items:
                          type: string
                        type: array
                      removeRegex:
                        description: RemoveRegex lists patterns, each of which must
                          match a whole argument.
                        items:
                          type: string
                        type: array
                    type: object
                  podOverrides:
                    description: PodOverrides is a partial pod template, as a strategic
                      merge patch.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  roleConfig:
                    description: RoleConfig applies to a role as a whole.
                    properties:
                      podDisruptionBudget:
                        description: PodDisruptionBudget limits how many of a role's
                          pods are evicted at once.
                        properties:
                          enabled:
                            description: Enabled is true unless it is given.
                            type: boolean
                          maxUnavailable:
                            description: MaxUnavailable is 1 unless it is given.
                            format: int32
                            maximum: 10000
                            minimum: 0
                            type: integer
                        type: object
                    type: object
                  roleGroups:
                    additionalProperties:
                      description: RoleGroup is one StatefulSet.
                      properties:
                        cliOverrides:
                          description: CLIOverrides has no effect.
                          items:
                            type: string
                          type: array
                        config:
                          description: Config is that of a daemon's pod.
                          properties:
                            affinity:
                              description: Affinity is a pod's. The default spreads
                                a role over nodes.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            gracefulShutdownTimeout:
                              description: GracefulShutdownTimeout is a duration such
                                as 30s.
                              type: string
                            listenerClass:
                              description: ListenerClass decides how clients reach
                                a NameNode or a DataNode. The default is cluster-internal.
                              type: string
                            logging:
                              description: Logging sets the levels of logs. Keys that
                                it does not know are tolerated.
                              properties:
                                containers:
                                  additionalProperties:
                                    description: ContainerLogging is the logging of
                                      one program.
                                    properties:
                                      console:
                                        description: Console is the lowest level that
                                          reaches the pod's log.
                                        properties:
                                          level:
                                            enum:
                                            - FATAL
                                            - ERROR
                                            - WARN
                                            - INFO
                                            - DEBUG
                                            - TRACE
                                            type: string
                                        type: object
                                      file:
                                        description: File has no effect, since there
                                          is no log file.
                                        properties:
                                          level:
                                            enum:
                                            - FATAL
                                            - ERROR
                                            - WARN
                                            - INFO
                                            - DEBUG
                                            - TRACE
                                            type: string
                                        type: object
                                      loggers:
                                        additionalProperties:
                                          description: LogLevel is INFO unless it
                                            is given.
                                          properties:
                                            level:
                                              enum:
                                              - FATAL
                                              - ERROR
                                              - WARN
                                              - INFO
                                              - DEBUG
                                              - TRACE
                                              type: string
                                          type: object
                                        description: Loggers are by name. ROOT stands
                                          for all that are not named.
                                        type: object
                                    type: object
                                  type: object
                                enableVectorAgent:
                                  description: EnableVectorAgent has no effect.
                                  type: boolean
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            resources:
                              description: Resources are those of one pod.
                              properties:
                                cpu:
                                  description: CPU has no request and no limit if
                                    it is given and empty.
                                  properties:
                                    max:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                    min:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                  type: object
                                memory:
                                  description: Memory is both the request and the
                                    limit.
                                  properties:
                                    limit:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                  type: object
                                storage:
                                  description: Storage is the claim for a pod's data.
                                  properties:
                                    capacity:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                    storageClass:
                                      type: string
                                  type: object
                              type: object
                          type: object
                        configOverrides:
                          additionalProperties:
                            additionalProperties:
                              type: string
                            type: object
                          description: ConfigOverrides holds values by a file's name
                            and a key.
                          type: object
                        envOverrides:
                          additionalProperties:
                            type: string
                          description: EnvOverrides holds variables by name.
                          type: object
                        jvmArgumentOverrides:
                          description: JVMArgumentOverrides edits the arguments of
                            a JVM.
                          properties:
                            add:
                              description: Add comes last, and so wins.
                              items:
                                type: string
                              type: array
                            remove:
                              description: Remove lists generated arguments to leave
                                out.
                              items:
                                type: string
                              type: array
                            removeRegex:
                              description: RemoveRegex lists patterns, each of which
                                must match a whole argument.
                              items:
                                type: string
                              type: array
                          type: object
                        podOverrides:
                          description: PodOverrides is a partial pod template, as
                            a strategic merge patch.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        replicas:
                          description: Replicas is 1 unless it is given.
                          format: int32
                          maximum: 2000
                          minimum: 0
                          type: integer
                      type: object
                    description: RoleGroups are by name. Without any, there is the
                      group "default".
                    type: object
                type: object
              nameNodes:
                description: NameNodes are two unless it has role groups.
                properties:
                  cliOverrides:
                    description: CLIOverrides has no effect.
                    items:
                      type: string
                    type: array
                  config:
                    description: Config is that of a daemon's pod.
                    properties:
                      affinity:
                        description: Affinity is a pod's. The default spreads a role
                          over nodes.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      gracefulShutdownTimeout:
                        description: GracefulShutdownTimeout is a duration such as
                          30s.
                        type: string
                      listenerClass:
                        description: ListenerClass decides how clients reach a NameNode
                          or a DataNode. The default is cluster-internal.
                        type: string
                      logging:
                        description: Logging sets the levels of logs. Keys that it
                          does not know are tolerated.
                        properties:
                          containers:
                            additionalProperties:
                              description: ContainerLogging is the logging of one
                                program.
                              properties:
                                console:
                                  description: Console is the lowest level that reaches
                                    the pod's log.
                                  properties:
                                    level:
                                      enum:
                                      - FATAL
                                      - ERROR
                                      - WARN
                                      - INFO
                                      - DEBUG
                                      - TRACE
                                      type: string
                                  type: object
                                file:
                                  description: File has no effect, since there is
                                    no log file.
                                  properties:
                                    level:
                                      enum:
                                      - FATAL
                                      - ERROR
                                      - WARN
                                      - INFO
                                      - DEBUG
                                      - TRACE
                                      type: string
                                  type: object
                                loggers:
                                  additionalProperties:
                                    description: LogLevel is INFO unless it is given.
                                    properties:
                                      level:
                                        enum:
                                        - FATAL
                                        - ERROR
                                        - WARN
                                        - INFO
                                        - DEBUG
                                        - TRACE
                                        type: string
                                    type: object
                                  description: Loggers are by name. ROOT stands for
                                    all that are not named.
                                  type: object
                              type: object
                            type: object
                          enableVectorAgent:
                            description: EnableVectorAgent has no effect.
                            type: boolean
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      resources:
                        description: Resources are those of one pod.
                        properties:
                          cpu:
                            description: CPU has no request and no limit if it is
                              given and empty.
                            properties:
                              max:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                              min:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                            type: object
                          memory:
                            description: Memory is both the request and the limit.
                            properties:
                              limit:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                            type: object
                          storage:
                            description: Storage is the claim for a pod's data.
                            properties:
                              capacity:
                                description: Quantity is one of Kubernetes, such as
                                  500m or 2Gi.
                                x-kubernetes-int-or-string: true
                              storageClass:
                                type: string
                            type: object
                        type: object
                    type: object
                  configOverrides:
                    additionalProperties:
                      additionalProperties:
                        type: string
                      type: object
                    description: ConfigOverrides holds values by a file's name and
                      a key.
                    type: object
                  envOverrides:
                    additionalProperties:
                      type: string
                    description: EnvOverrides holds variables by name.
                    type: object
                  jvmArgumentOverrides:
                    description: JVMArgumentOverrides edits the arguments of a JVM.
                    properties:
                      add:
                        description: Add comes last, and so wins.
                        items:
                          type: string
                        type: array
                      remove:
                        description: Remove lists generated arguments to leave out.
                        items:
                          type: string
                        type: array
                      removeRegex:
                        description: RemoveRegex lists patterns, each of which must
                          match a whole argument.
                        items:
                          type: string
                        type: array
                    type: object
                  podOverrides:
                    description: PodOverrides is a partial pod template, as a strategic
                      merge patch.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  roleConfig:
                    description: RoleConfig applies to a role as a whole.
                    properties:
                      podDisruptionBudget:
                        description: PodDisruptionBudget limits how many of a role's
                          pods are evicted at once.
                        properties:
                          enabled:
                            description: Enabled is true unless it is given.
                            type: boolean
                          maxUnavailable:
                            description: MaxUnavailable is 1 unless it is given.
                            format: int32
                            maximum: 10000
                            minimum: 0
                            type: integer
                        type: object
                    type: object
                  roleGroups:
                    additionalProperties:
                      description: RoleGroup is one StatefulSet.
                      properties:
                        cliOverrides:
                          description: CLIOverrides has no effect.
                          items:
                            type: string
                          type: array
                        config:
                          description: Config is that of a daemon's pod.
                          properties:
                            affinity:
                              description: Affinity is a pod's. The default spreads
                                a role over nodes.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            gracefulShutdownTimeout:
                              description: GracefulShutdownTimeout is a duration such
                                as 30s.
                              type: string
                            listenerClass:
                              description: ListenerClass decides how clients reach
                                a NameNode or a DataNode. The default is cluster-internal.
                              type: string
                            logging:
                              description: Logging sets the levels of logs. Keys that
                                it does not know are tolerated.
                              properties:
                                containers:
                                  additionalProperties:
                                    description: ContainerLogging is the logging of
                                      one program.
                                    properties:
                                      console:
                                        description: Console is the lowest level that
                                          reaches the pod's log.
                                        properties:
                                          level:
                                            enum:
                                            - FATAL
                                            - ERROR
                                            - WARN
                                            - INFO
                                            - DEBUG
                                            - TRACE
                                            type: string
                                        type: object
                                      file:
                                        description: File has no effect, since there
                                          is no log file.
                                        properties:
                                          level:
                                            enum:
                                            - FATAL
                                            - ERROR
                                            - WARN
                                            - INFO
                                            - DEBUG
                                            - TRACE
                                            type: string
                                        type: object
                                      loggers:
                                        additionalProperties:
                                          description: LogLevel is INFO unless it
                                            is given.
                                          properties:
                                            level:
                                              enum:
                                              - FATAL
                                              - ERROR
                                              - WARN
                                              - INFO
                                              - DEBUG
                                              - TRACE
                                              type: string
                                          type: object
                                        description: Loggers are by name. ROOT stands
                                          for all that are not named.
                                        type: object
                                    type: object
                                  type: object
                                enableVectorAgent:
                                  description: EnableVectorAgent has no effect.
                                  type: boolean
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            resources:
                              description: Resources are those of one pod.
                              properties:
                                cpu:
                                  description: CPU has no request and no limit if
                                    it is given and empty.
                                  properties:
                                    max:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                    min:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                  type: object
                                memory:
                                  description: Memory is both the request and the
                                    limit.
                                  properties:
                                    limit:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                  type: object
                                storage:
                                  description: Storage is the claim for a pod's data.
                                  properties:
                                    capacity:
                                      description: Quantity is one of Kubernetes,
                                        such as 500m or 2Gi.
                                      x-kubernetes-int-or-string: true
                                    storageClass:
                                      type: string
                                  type: object
                              type: object
                          type: object
                        configOverrides:
                          additionalProperties:
                            additionalProperties:
                              type: string
                            type: object
                          description: ConfigOverrides holds values by a file's name
                            and a key.
                          type: object
                        envOverrides:
                          additionalProperties:
                            type: string
                          description: EnvOverrides holds variables by name.
                          type: object
                        jvmArgumentOverrides:
                          description: JVMArgumentOverrides edits the arguments of
                            a JVM.
                          properties:
                            add:
                              description: Add comes last, and so wins.
                              items:
                                type: string
                              type: array
                            remove:
                              description: Remove lists generated arguments to leave
                                out.
                              items:
                                type: string
                              type: array
                            removeRegex:
                              description: RemoveRegex lists patterns, each of which
                                must match a whole argument.
                              items:
                                type: string
                              type: array
                          type: object
                        podOverrides:
                          description: PodOverrides is a partial pod template, as
                            a strategic merge patch.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        replicas:
                          description: Replicas is 1 unless it is given.
                          format: int32
                          maximum: 2000
                          minimum: 0
                          type: integer
                      type: object
                    description: RoleGroups are by name. Without any, there is the
                      group "default".
                    type: object
                type: object
            required:
            - clusterConfig
            type: object
          status:
            description: ClusterStatus is the status of any product's cluster.
            properties:
              conditions:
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
              departed:
                description: Departed lists the workers that have left within the
                  last hour, which the masters still keep out.
                items:
                  description: Departure is a worker that has left.
                  properties:
                    endpoint:
                      description: Endpoint is the host:port by which the masters
                        knew it.
                      type: string
                    pod:
                      type: string
                    role:
                      type: string
                    time:
                      format: date-time
                      type: string
                  required:
                  - endpoint
                  - pod
                  - role
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              formed:
                description: Formed is true once all members have served together.
                type: boolean
              members:
                description: Members lists the pods that the spec asks for, and those
                  that have yet to leave.
                items:
                  description: Member is one pod's place in its cluster.
                  properties:
                    address:
                      description: Address is where clients last reached it, if it
                        has a Listener.
                      type: string
                    id:
                      description: ID tells it from the role's other members. It lasts
                        as long as the pod's data.
                      format: int32
                      type: integer
                    joined:
                      description: Joined means that the others count on it.
                      type: boolean
                    pod:
                      type: string
                    ports:
                      additionalProperties:
                        format: int32
                        type: integer
                      description: Ports has the number of each port at that address.
                      type: object
                    rack:
                      description: Rack is the one for which a worker's data has been
                        placed.
                      type: string
                    role:
                      type: string
                    roleGroup:
                      type: string
                  required:
                  - id
                  - pod
                  - role
                  - roleGroup
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - pod
                x-kubernetes-list-type: map
              observedGeneration:
                description: ObservedGeneration is that of the spec which the conditions
                  are about.
                format: int64
                type: integer
              productVersion:
                description: ProductVersion is the one that the pods are given.
                type: string
              ready:
                description: Ready counts the pods, as in 2/3.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
