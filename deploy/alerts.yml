# Prometheus alert rules. Add this file to rule_files.
groups:
  - name: profit
    rules:
      # A target is ours if it has lately shown our metrics, so these work under any job name.
      - alert: ProfitServerDown
        expr: up == 0 and on (job, instance) max_over_time(profit_build_info[1d])
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A server does not answer Prometheus.
      - alert: ProfitNoServer
        expr: absent(profit_build_info)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Prometheus finds no server at all.
      - alert: ProfitDataLoss
        expr: increase(profit_calls_total{code="DATA_LOSS"}[10m]) > 0
        labels: { severity: critical }
        annotations:
          summary: A stored record is damaged. The log names its series; restore from a backup.
      - alert: ProfitStoreDown
        expr: profit_store_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: SeriesService cannot write to its store. The log says why.
      - alert: ProfitCallsRefused
        expr: sum without (method) (rate(profit_calls_total{code=~"UNAVAILABLE|RESOURCE_EXHAUSTED|UNAUTHENTICATED"}[5m])) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: More than one call a second is being refused.
      - alert: ProfitBatchesRefused
        expr: rate(profit_batches_refused_total[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: A feed's ticks are not being stored.
      - alert: ProfitExecutionsRefused
        expr: increase(profit_executions_refused_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: An execution was not stored, so a book's score may be wrong.
      - alert: ProfitMemoryNearBudget
        expr: profit_memory_used_bytes / profit_memory_budget_bytes > 0.6
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Large calls are refused from two thirds of the budget on.
      - alert: ProfitCommitsSlow
        expr: histogram_quantile(0.99, rate(profit_commit_seconds_bucket[5m])) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The store is delaying every acknowledgement.
      - alert: ProfitCertificateExpiring
        expr: profit_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: { severity: warning }
        annotations:
          summary: Replace the certificate within two weeks, and send SIGHUP.
