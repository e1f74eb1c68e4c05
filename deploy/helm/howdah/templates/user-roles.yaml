# Whoever may view or edit a namespace's Services may do the same with its Listeners.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: howdah-view
  labels:
    {{- include "howdah.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [listeners.kubedoop.dev], resources: [listeners, podlisteners, listenerclasses], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: howdah-edit
  labels:
    {{- include "howdah.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - {apiGroups: [listeners.kubedoop.dev], resources: [listeners], verbs: [create, update, patch, delete, deletecollection]}
