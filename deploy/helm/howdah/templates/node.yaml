{{- $part := dict "root" . "part" "node" }}
{{- $kubelet := clean .Values.kubeletDir }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: howdah-node
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "howdah.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "howdah.selector" . | nindent 6 }}
      app.kubernetes.io/component: node
  updateStrategy:
    rollingUpdate: {maxUnavailable: 25%}
  template:
    metadata: {{- include "howdah.podMetadata" $part | nindent 6 }}
    spec:
      {{- include "howdah.podSpec" $part | nindent 6 }}
      affinity: {{ toJson .Values.node.affinity }}
      containers:
        - {{ include "howdah.container" $part | indent 10 | trim }}
            - {{ printf "--kubelet-dir=%s" $kubelet | quote }}
          env:
            - name: NODE_NAME
              valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
          securityContext:
            runAsUser: 0 # the kubelet's directories are root's
            privileged: false
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # Without these two, a directory that a pod has made in its volume could not be removed.
            capabilities: {drop: [ALL], add: [DAC_OVERRIDE, FOWNER]}
            seccompProfile: {type: RuntimeDefault}
            seLinuxOptions: {type: spc_t}
          volumeMounts:
            - {name: plugin, mountPath: {{ printf "%s/plugins/listeners.kubedoop.dev" $kubelet | quote }}}
            - {name: registry, mountPath: {{ printf "%s/plugins_registry" $kubelet | quote }}}
            # With no propagation, this container would keep other pods' volumes mounted after they end.
            - {name: pods, mountPath: {{ printf "%s/pods" $kubelet | quote }}, mountPropagation: HostToContainer}
      volumes:
        - name: plugin
          hostPath: {path: {{ printf "%s/plugins/listeners.kubedoop.dev" $kubelet | quote }}, type: DirectoryOrCreate}
        - name: registry
          hostPath: {path: {{ printf "%s/plugins_registry" $kubelet | quote }}, type: Directory}
        - name: pods
          hostPath: {path: {{ printf "%s/pods" $kubelet | quote }}, type: Directory}
