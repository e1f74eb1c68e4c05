# Whoever may view or edit a namespace's Services and StatefulSets may do the same with what makes them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: howdah-view
  labels:
    {{- include "howdah.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [listeners.kubedoop.dev], resources: [listeners, podlisteners, listenerclasses], verbs: [get, list, watch]}
  - {apiGroups: [hdfs.kubedoop.dev], resources: [hdfsclusters], verbs: [get, list, watch]}
  - {apiGroups: [howdah.dev], resources: [recordimports, recordexports], verbs: [get, list, watch]}
  - {apiGroups: [zookeeper.kubedoop.dev], resources: [zookeeperclusters, zookeeperznodes], verbs: [get, list, watch]}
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
  - {apiGroups: [hdfs.kubedoop.dev], resources: [hdfsclusters], verbs: [create, update, patch, delete, deletecollection]}
  - {apiGroups: [howdah.dev], resources: [recordimports, recordexports], verbs: [create, update, patch, delete, deletecollection]}
  - {apiGroups: [zookeeper.kubedoop.dev], resources: [zookeeperclusters, zookeeperznodes], verbs: [create, update, patch, delete, deletecollection]}
