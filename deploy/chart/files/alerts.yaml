# Each alert is per value of the label `cluster`, if your Prometheus sets one.
groups:
  - name: davit
    rules:
      - alert: DavitHasNoLeader
        # The second arm finds one silent cluster among many, and the third a Prometheus that has never seen davit.
        expr: |
          max by (cluster) (davit_leader) == 0
          or (max by (cluster) (max_over_time(davit_leader[1d])) unless max by (cluster) (davit_leader))
          or absent(max_over_time(davit_leader[1d]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No davit replica is acting, so no node is launched.
          description: Look at davit's pods, and at who holds the Lease cluster-autoscaler.
      - alert: DavitIsStuck
        expr: time() - max by (cluster) (cluster_autoscaler_last_activity{activity="main"}) > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: davit has made no plan for {{ $value | humanizeDuration }}.
          description: Read the leader's log and its /readyz.
      - alert: DavitCannotScale
        expr: min by (cluster) (cluster_autoscaler_cluster_safe_to_autoscale) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: davit manages no group, cannot reach AWS or its state, or sees an outage of nodes.
          description: Run `davit status`.
      - alert: DavitFault
        expr: max by (cluster, code) (davit_findings{severity="fault"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: davit reports the fault {{ $labels.code }}.
          description: Its log has the remedy, and so has `davit doctor`.
      - alert: DavitPodsStayPending
        expr: max by (cluster) (cluster_autoscaler_unschedulable_pods_count{type="unschedulable"}) > 0
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: Pods have been unschedulable for 20 minutes; there are {{ $value }} now.
          description: Run `davit explain pod/NAME`.
      - alert: DavitLaunchesKeepFailing
        expr: sum by (cluster) (increase(cluster_autoscaler_failed_scale_ups_total[1h])) >= 3
        labels: {severity: warning}
        annotations:
          summary: At least three launches failed in the last hour.
          description: Run `davit status` for the back-offs and AWS's reasons.
      - alert: DavitLeftPaused
        expr: max by (cluster, direction) (davit_paused) > 0
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.direction }} has been paused for six hours."
          description: Run `davit resume` if the pause was forgotten.
      - alert: DavitSavingsAreBlocked
        expr: |
          sum by (cluster) (davit_blocked_savings_dollars_per_hour) / sum by (cluster) (davit_cost_dollars_per_hour) > 0.25
        for: 12h
        labels: {severity: info}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the bill is little-used nodes that something keeps."
          description: The dashboard shows the blockers, and `davit explain node/NAME` what would free a node.
