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
