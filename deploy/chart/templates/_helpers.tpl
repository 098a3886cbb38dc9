{{- define "davit.name" -}}
{{ contains "davit" .Release.Name | ternary .Release.Name (printf "%s-davit" .Release.Name) }}
{{- end }}

{{- define "davit.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (include "davit.name" .) }}
{{- end }}

{{- define "davit.labels" -}}
app.kubernetes.io/name: davit
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* It ends inside the labels, so that more can follow. */}}
{{- define "davit.metadata" -}}
name: {{ include "davit.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "davit.labels" . | nindent 2 }}
{{- end }}

{{- define "davit.args" -}}
{{- $v := .Values }}
{{- $tags := $v.discoveryTags }}
{{- if not (or $tags $v.groups) }}
  {{- $cluster := required "set clusterName, discoveryTags or groups, so that davit has groups to consider" $v.clusterName }}
  {{- $tags = list "k8s.io/cluster-autoscaler/enabled" (print "k8s.io/cluster-autoscaler/" $cluster) }}
{{- end }}
{{- $args := list "run" (print "--namespace=" .Release.Namespace) }}
{{- range $flag, $value := dict
  "cluster-name" $v.clusterName
  "node-group-auto-discovery" (and $tags (print "asg:tag=" (join "," $tags)))
  "leader-elect-resource-name" $v.leaseName
  "status-config-map-name" $v.statusConfigMapName
  "dry-run" $v.dryRun
  "interruption-queue" $v.interruptionQueue
  "policy" (and $v.policy "/etc/davit/policy.yaml")
  "expander" (and $v.priorities "priority,least-waste")
  "enable-provisioning-requests" $v.capacityAPIs.provisioningRequests
  "capacity-buffer-controller-enabled" $v.capacityAPIs.buffers
  "capacity-buffer-pod-injection-enabled" $v.capacityAPIs.buffers
  "capacity-quotas-enabled" $v.capacityAPIs.quotas }}
  {{- if $value }}{{ $args = append $args (printf "--%s=%v" $flag $value) }}{{ end }}
{{- end }}
{{- range $v.groups }}{{ $args = append $args (printf "--nodes=%d:%d:%s" (int .min) (int .max) .name) }}{{ end }}
{{- range $v.extraArgs }}
  {{- if regexMatch "^--(namespace|address|leader-elect-resource-name|status-config-map-name)(=|$)" . }}
    {{- fail (printf "extraArgs has %s, which the chart's rights or probes would not follow; use the release's namespace, leaseName or statusConfigMapName" .) }}
  {{- end }}
{{- end }}
{{- concat $args $v.extraArgs | toYaml }}
{{- end }}

{{/* A Lease keeps two autoscalers apart only within one namespace. Without a cluster, lookup finds nothing. */}}
{{- define "davit.refuseRival" -}}
{{- if not (or .Values.dryRun .Values.allowOtherAutoscalers) }}
{{- range $other := (lookup "apps/v1" "Deployment" "" "").items }}
  {{- range $other.spec.template.spec.containers }}
    {{- $program := print .image " " (first (.command | default (list ""))) }}
    {{- if and (contains "cluster-autoscaler" $program) $other.spec.replicas (ne $other.metadata.namespace $.Release.Namespace) }}
      {{- fail (printf "Deployment %s/%s runs Cluster Autoscaler, and would act beside davit; install davit in that namespace, scale that Deployment to 0, or set dryRun or allowOtherAutoscalers" $other.metadata.namespace $other.metadata.name) }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
