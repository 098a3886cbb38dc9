{{- $acts := not .Values.dryRun }}
{{- $apis := .Values.capacityAPIs }}
{{- $custom := compact (list ($apis.provisioningRequests | ternary "provisioningrequests" "") ($apis.buffers | ternary "capacitybuffers" "") ($apis.quotas | ternary "capacityquotas" "")) }}
{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "davit.serviceAccount" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "davit.labels" . | nindent 4 }}
  {{- $role := dict }}
  {{- with .Values.serviceAccount.roleArn }}{{ $role = dict "eks.amazonaws.com/role-arn" . }}{{ end }}
  {{- with merge $role .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
---
{{- end }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "davit.name" . }}
  labels:
    {{- include "davit.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [nodes, pods, namespaces, services, replicationcontrollers, persistentvolumeclaims, persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaims, resourceslices, deviceclasses]
    verbs: [list, watch]
  {{- if $acts }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [pods/eviction, events]
    verbs: [create]
  # Nominations, which lead the scheduler to the packing that was paid for.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [update]
  {{- if .Values.startFirst }}
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, update]
  {{- end }}
  {{- end }}
  {{- range $custom }}
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [{{ . }}]
    verbs: [list, watch]
  {{- if $acts }}
  - apiGroups: [autoscaling.x-k8s.io]
    resources: [{{ . }}/status]
    verbs: [patch]
  {{- end }}
  {{- end }}
  {{- if or $apis.provisioningRequests $apis.buffers }}
  - apiGroups: [""]
    resources: [podtemplates]
    verbs: [list, watch]
  {{- end }}
  {{- if $apis.buffers }}
  - apiGroups: ["", apps, batch]
    resources: [deployments, replicasets, statefulsets, jobs, replicationcontrollers]
    verbs: [get]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ quote .Values.statusConfigMapName }}, cluster-autoscaler-priority-expander]
    verbs: [get, list, watch]
  {{- if $acts }}
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ quote .Values.statusConfigMapName }}]
    verbs: [update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ quote .Values.leaseName }}]
    verbs: [get, update]
  # RBAC cannot narrow create to a name.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  {{- end }}
{{- range list "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}Binding
metadata:
  name: {{ include "davit.name" $ }}
  {{- if eq . "Role" }}
  namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
  labels:
    {{- include "davit.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ . }}
  name: {{ include "davit.name" $ }}
subjects:
  - kind: ServiceAccount
    name: {{ include "davit.serviceAccount" $ }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
