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
