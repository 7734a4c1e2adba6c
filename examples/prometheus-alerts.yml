# Alerts on the metrics of `gpu-policy status --prometheus`. Name this file under rule_files.
groups:
  - name: gpu-policy
    rules:
      - alert: GpuPolicyNotInForce
        expr: gpu_policy_in_force == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The controller has no GPU policy in force. Run gpu-policy status.

      - alert: GpuPolicySwitchedOff
        expr: gpu_policy_switched_off == 1
        labels: {severity: warning}
        annotations:
          summary: The GPU policy is switched off, and no job is judged. Run gpu-policy on.

      - alert: GpuPolicyFileNotLoaded
        expr: gpu_policy_file_differs == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The saved GPU policy is not the one in force. Run gpu-policy check.

      - alert: GpuPolicyDrift
        expr: gpu_policy_drifts + gpu_policy_stale_backups > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The GPU policy differs from the cluster, or from a backup's. Run gpu-policy status.

      - alert: GpuPolicyRefusesMostJobs
        expr: |
          sum without (verdict) (increase(gpu_policy_decisions_total{verdict="refuse"}[30m]))
            > 20 + sum without (verdict) (increase(gpu_policy_decisions_total{verdict!="refuse"}[30m]))
        labels: {severity: warning}
        annotations:
          summary: Most GPU jobs are being refused. Run gpu-policy report.

      - alert: GpusStranded
        expr: gpu_policy_stranded_gpus > 0
        for: 2h
        labels: {severity: info}
        annotations:
          summary: "{{ $value }} idle GPUs have too few CPUs or too little memory left. Run gpu-policy status."

      - alert: GpuPolicyMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*gpu_policy.prom"} > 600
        labels: {severity: warning}
        annotations:
          summary: gpu-policy status --prometheus has not run for ten minutes.
