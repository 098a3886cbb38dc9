---
# Source: davit/templates/deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: davit
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: davit
    app.kubernetes.io/instance: "davit"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: davit
      app.kubernetes.io/instance: "davit"
---
# Source: davit/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: davit
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: davit
    app.kubernetes.io/instance: "davit"
---
# Source: davit/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: davit
  labels:
    app.kubernetes.io/name: davit
    app.kubernetes.io/instance: "davit"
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
---
# Source: davit/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: davit
  labels:
    app.kubernetes.io/name: davit
    app.kubernetes.io/instance: "davit"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: davit
subjects:
  - kind: ServiceAccount
    name: davit
    namespace: "kube-system"
---
# Source: davit/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: davit
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: davit
    app.kubernetes.io/instance: "davit"
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["cluster-autoscaler-status", cluster-autoscaler-priority-expander]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["cluster-autoscaler-status"]
    verbs: [update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: ["cluster-autoscaler"]
    verbs: [get, update]
  # RBAC cannot narrow create to a name.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
---
# Source: davit/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: davit
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: davit
    app.kubernetes.io/instance: "davit"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: davit
subjects:
  - kind: ServiceAccount
    name: davit
    namespace: "kube-system"

---
# Source: davit/templates/deployment.yaml
apiVersion: v1
kind: Service
metadata:
  name: davit
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: davit
    app.kubernetes.io/instance: "davit"
spec:
  # A replica that is not ready has the metrics that say why.
  publishNotReadyAddresses: true
  ports:
    - name: http
      port: 8085
      targetPort: http
  selector:
    app.kubernetes.io/name: davit
    app.kubernetes.io/instance: "davit"

---
# Source: davit/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: davit
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: davit
    app.kubernetes.io/instance: "davit"
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: davit
      app.kubernetes.io/instance: "davit"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: davit
        app.kubernetes.io/name: davit
    spec:
      serviceAccountName: davit
      dnsPolicy: Default
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      tolerations:
      - key: CriticalAddonsOnly
        operator: Exists
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: davit
                    app.kubernetes.io/instance: "davit"
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: davit
          image: "DAVIT_IMAGE"
          args:
            - run
            - --namespace=kube-system
            - --cluster-name=CLUSTER_NAME
            - --leader-elect-resource-name=cluster-autoscaler
            - --node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/CLUSTER_NAME
            - --status-config-map-name=cluster-autoscaler-status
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
            requests:
              cpu: 100m
              memory: 200Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
