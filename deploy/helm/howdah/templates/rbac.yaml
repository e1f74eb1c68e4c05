{{- range $part := list "controller" "node" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: howdah-{{ $part }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "howdah.labels" $ | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: howdah-{{ $part }}
  labels: {{- include "howdah.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: howdah-{{ $part }}}
subjects: [{kind: ServiceAccount, name: howdah-{{ $part }}, namespace: {{ $.Release.Namespace | quote }}}]
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: howdah-node
  labels: {{- include "howdah.labels" . | nindent 4 }}
rules:
  - {apiGroups: [listeners.kubedoop.dev], resources: [podlisteners], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: howdah-controller
  labels: {{- include "howdah.labels" . | nindent 4 }}
rules:
  - {apiGroups: [listeners.kubedoop.dev], resources: [listenerclasses], verbs: [list, watch, create]}
  - {apiGroups: [listeners.kubedoop.dev], resources: [podlisteners], verbs: [list, watch, create, update]}
  # Where owner references are policed, adding one takes "delete".
  - {apiGroups: [listeners.kubedoop.dev], resources: [listeners], verbs: [list, watch, create, update, delete]}
  - {apiGroups: [listeners.kubedoop.dev], resources: [listeners/status], verbs: [update]}
  - {apiGroups: [""], resources: [services, persistentvolumes], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, patch]}
  - {apiGroups: [""], resources: [nodes, persistentvolumeclaims], verbs: [list, watch]}
  {{- if not .Values.listenersOnly }}
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [patch]}
  - {apiGroups: [zookeeper.kubedoop.dev], resources: [zookeeperclusters], verbs: [list, watch]}
  - {apiGroups: [zookeeper.kubedoop.dev], resources: [zookeeperznodes], verbs: [list, watch, update]}
  - {apiGroups: [zookeeper.kubedoop.dev], resources: [zookeeperclusters/status, zookeeperznodes/status], verbs: [update]}
  - {apiGroups: [hdfs.kubedoop.dev], resources: [hdfsclusters], verbs: [list, watch]}
  - {apiGroups: [hdfs.kubedoop.dev], resources: [hdfsclusters/status], verbs: [update]}
  - {apiGroups: [""], resources: [configmaps, serviceaccounts], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [services], verbs: [get]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, create, patch, delete]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [howdah.dev], resources: [recordimports, recordexports], verbs: [list, watch]}
  - {apiGroups: [howdah.dev], resources: [recordimports/status, recordexports/status], verbs: [update]}
  # Its UID tells this cluster's exports from another's.
  - {apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get]}
  {{- end }}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list, watch]}
  - {apiGroups: ["", events.k8s.io], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: howdah-controller
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "howdah.labels" . | nindent 4 }}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [howdah-operator], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: howdah-controller
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "howdah.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: howdah-controller}
subjects: [{kind: ServiceAccount, name: howdah-controller, namespace: {{ .Release.Namespace | quote }}}]
