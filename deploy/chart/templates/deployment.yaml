{{- include "davit.refuseRival" . -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.dryRun | ternary 1 .Values.replicas }}
  selector:
    matchLabels:
      {{- include "davit.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "davit.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "davit.serviceAccount" . }}
      {{- range $field, $value := pick .Values "priorityClassName" "dnsPolicy" "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "davit.labels" . | nindent 20 }}
      {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: davit
          image: {{ required "set image to the one that you pushed with `make push`" .Values.image | quote }}
          args:
            {{- include "davit.args" . | nindent 12 }}
          {{- if or .Values.region .Values.extraEnv }}
          env:
            {{- with .Values.region }}
            - name: AWS_REGION
              value: {{ quote . }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- end }}
          ports:
            - name: http
              containerPort: 8085
          livenessProbe:
            httpGet: {path: /health-check, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          {{- $mounts := .Values.extraVolumeMounts }}
          {{- $volumes := .Values.extraVolumes }}
          {{- if .Values.policy }}
          {{- $mounts = append $mounts (dict "name" "policy" "mountPath" "/etc/davit" "readOnly" true) }}
          {{- $volumes = append $volumes (dict "name" "policy" "configMap" (dict "name" (include "davit.name" .))) }}
          {{- end }}
          {{- with $mounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      {{- with $volumes }}
      volumes:
        {{- toYaml . | nindent 8 }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "davit.labels" . | nindent 6 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "davit.metadata" . | nindent 2 }}
spec:
  # A replica that is not ready has the metrics that say why.
  publishNotReadyAddresses: true
  ports:
    - name: http
      port: 8085
      targetPort: http
  selector:
    {{- include "davit.labels" . | nindent 4 }}
