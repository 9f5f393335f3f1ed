rule_files: [../deploy/alerts.yml]
tests:
  - name: the first damaged record fires its alert
    interval: 1m
    input_series:
      - { series: 'profit_calls_total{code="DATA_LOSS"}', values: 0 0 0 1 1 }
    alert_rule_test:
      - { eval_time: 2m, alertname: ProfitDataLoss, exp_alerts: [] }
      - eval_time: 4m
        alertname: ProfitDataLoss
        exp_alerts:
          - exp_labels: { severity: critical, code: DATA_LOSS }
            exp_annotations:
              summary: A stored record is damaged. The log names its series; restore from a backup.
  - name: a dead server fires its alerts, and another program does not
    interval: 1m
    input_series:
      - { series: 'up{job="any", instance="ours"}', values: 1 1 0x20 }
      - { series: 'profit_build_info{job="any", instance="ours", version="1"}', values: 1 1 stale }
      - { series: 'up{job="any", instance="other"}', values: 0x22 }
    alert_rule_test:
      - { eval_time: 1m, alertname: ProfitServerDown, exp_alerts: [] }
      - eval_time: 4m
        alertname: ProfitServerDown
        exp_alerts:
          - exp_labels: { severity: critical, job: any, instance: ours }
            exp_annotations:
              summary: A server does not answer Prometheus.
      - eval_time: 8m
        alertname: ProfitNoServer
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Prometheus finds no server at all.
