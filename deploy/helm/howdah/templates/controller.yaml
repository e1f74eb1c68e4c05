{{- $part := dict "root" . "part" "controller" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: howdah-controller
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "howdah.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.controller.replicas }}
  selector:
    matchLabels:
      {{- include "howdah.selector" . | nindent 6 }}
      app.kubernetes.io/component: controller
  template:
    metadata: {{- include "howdah.podMetadata" $part | nindent 6 }}
    spec:
      {{- include "howdah.podSpec" $part | nindent 6 }}
      {{- if .Values.controller.affinity }}
      affinity: {{ toJson .Values.controller.affinity }}
      {{- else }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app.kubernetes.io/name: howdah, app.kubernetes.io/component: controller}
      {{- end }}
      containers:
        - {{ include "howdah.container" $part | indent 10 | trim }}
            - --leader-election-namespace={{ .Release.Namespace }}
            - --listeners-only={{ .Values.listenersOnly }}
            - --image-registry={{ .Values.image.registry }}
            - --image-tag={{ default .Chart.AppVersion .Values.image.tag }}
            - --image-pull-policy={{ .Values.image.pullPolicy }}
            - --cluster-domain={{ .Values.clusterDomain }}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
