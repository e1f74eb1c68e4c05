{{/* The driver's name is fixed, so a cluster has one release, and its objects have fixed names too. */}}

{{- define "howdah.selector" -}}
app.kubernetes.io/name: howdah
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "howdah.labels" -}}
{{ include "howdah.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* What the pods of both parts have. It takes the chart as "root", and the part's name as "part". */}}
{{- define "howdah.podMetadata" -}}
labels:
  {{- include "howdah.labels" .root | nindent 2 }}
  app.kubernetes.io/component: {{ .part }}
annotations: {{ toJson (get .root.Values .part).podAnnotations }}
{{- end }}

{{- define "howdah.podSpec" -}}
{{- $settings := get .root.Values .part -}}
serviceAccountName: howdah-{{ .part }}
priorityClassName: {{ $settings.priorityClassName | quote }}
nodeSelector: {{ toJson $settings.nodeSelector }}
tolerations: {{ toJson $settings.tolerations }}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{/* It ends with the arguments, so that a part can add its own. */}}
{{- define "howdah.container" -}}
{{- $image := .root.Values.image -}}
name: {{ .part }}
image: {{ printf "%s/howdah-operator:%s" (trimSuffix "/" $image.registry) (default .root.Chart.AppVersion $image.tag) | quote }}
imagePullPolicy: {{ $image.pullPolicy }}
resources: {{ toJson (get .root.Values .part).resources }}
terminationMessagePolicy: FallbackToLogsOnError
ports:
  - {name: metrics, containerPort: 8080}
  - {name: probes, containerPort: 8081}
startupProbe:
  httpGet: {path: /healthz, port: probes}
  periodSeconds: 1
  failureThreshold: 120
livenessProbe:
  httpGet: {path: /healthz, port: probes}
  timeoutSeconds: 5
readinessProbe:
  httpGet: {path: /readyz, port: probes}
  periodSeconds: 3
  timeoutSeconds: 3
args:
  - {{ .part }}
  - --metrics-listen=:8080
  - --probes-listen=:8081
  - --log-level={{ .root.Values.logLevel }}
{{- end }}
