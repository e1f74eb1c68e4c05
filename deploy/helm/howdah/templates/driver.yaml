apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata:
  name: listeners.kubedoop.dev
  labels: {{- include "howdah.labels" . | nindent 4 }}
spec:
  attachRequired: false
  podInfoOnMount: true
  fsGroupPolicy: File
  volumeLifecycleModes: [Ephemeral, Persistent]
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: listeners.kubedoop.dev
  labels: {{- include "howdah.labels" . | nindent 4 }}
provisioner: listeners.kubedoop.dev
volumeBindingMode: WaitForFirstConsumer
