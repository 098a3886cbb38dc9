{{- $labels := merge (include "davit.labels" . | fromYaml) .Values.monitoring.labels }}
{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "davit.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- toYaml $labels | nindent 4 }}
spec:
  endpoints:
    - port: http
  selector:
    matchLabels:
      {{- include "davit.labels" . | nindent 6 }}
{{- end }}
{{- if and .Values.monitoring.alerts (not .Values.dryRun) }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "davit.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- toYaml $labels | nindent 4 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "davit.name" . }}-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (include "davit.labels" . | fromYaml) .Values.monitoring.dashboardLabels | toYaml | nindent 4 }}
data:
  davit.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
