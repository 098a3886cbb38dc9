{{- with .Values.policy }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "davit.metadata" $ | nindent 2 }}
data:
  policy.yaml: |
    {{- merge (deepCopy .) (dict "version" 1) | toYaml | nindent 4 }}
{{- end }}
{{- with .Values.priorities }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-autoscaler-priority-expander
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "davit.labels" $ | nindent 4 }}
data:
  priorities: |
    {{- range $priority, $patterns := . }}
    {{ $priority }}: {{ toJson $patterns }}
    {{- end }}
{{- end }}
