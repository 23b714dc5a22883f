# Each rule meets a model named bad that must trip it, and one named ok that comes close.
rule_files: [alerts.yml]

tests:
  - name: service
    interval: 1m
    input_series:
      - {series: 'up{job="wick", instance="a"}', values: 0x60}
      - {series: 'up{job="wick", instance="b"}', values: 1x58 0 0}

      - {series: 'wick_ready{model="ok"}', values: 1x60}
      - {series: 'wick_role{model="ok", role="leader"}', values: 1x60}
      - {series: 'wick_ready{model="bad"}', values: 1x50 0x9}
      - {series: 'wick_role{model="bad", role="leader"}', values: 1x60}
      - {series: 'wick_ready{model="gone"}', values: 1x10 stale}
      - {series: 'wick_role{model="gone", role="leader"}', values: 1x10 stale}

      - {series: 'wick_takeovers_total{model="ok"}', values: 0x55 1x4}
      - {series: 'wick_takeovers_total{model="bad"}', values: 0+1x60}
      - {series: 'wick_takeovers_total{model="loop", instance="c"}', values: 1x60}
      - {series: 'wick_ready{model="loop", instance="c"}', values: 1x60}
      - {series: 'wick_role{model="loop", role="leader", instance="c"}', values: 1x60}
      - {series: 'process_start_time_seconds{instance="c"}', values: 0+60x60}

      - {series: 'wick_input_lag_messages{model="ok"}', values: 9000-100x60}
      - {series: 'wick_input_lag_messages{model="bad"}', values: 0+100x60}

      - {series: 'wick_limit_used{model="ok", limit="nodes"}', values: 100x60}
      - {series: 'wick_limit_cap{model="ok", limit="nodes"}', values: 100x60}
      - {series: 'wick_limit_used{model="bad", limit="input_bytes"}', values: 90x60}
      - {series: 'wick_limit_cap{model="bad", limit="input_bytes"}', values: 100x60}

      - {series: 'wick_checkpoints_total{model="ok", result="failed"}', values: 0x50 1x9}
      - {series: 'wick_checkpoints_total{model="ok", result="written"}', values: 0x55 1x4}
      - {series: 'wick_checkpoints_total{model="bad", result="failed"}', values: 0x50 1x9}
      - {series: 'wick_checkpoints_total{model="bad", result="written"}', values: 7x60}

      - {series: 'wick_damaged_objects_total{model="ok", instance="a"}', values: 1x60}
      - {series: 'process_start_time_seconds{instance="a"}', values: -9000x60}
      - {series: 'wick_damaged_objects_total{model="bad", instance="b"}', values: _x50 1x10}
      - {series: 'process_start_time_seconds{instance="b"}', values: _x50 3000x10}

      - {series: 'wick_diverged{model="ok"}', values: 0x58 1 1}
      - {series: 'wick_diverged{model="bad"}', values: 1x60}

      - {series: 'wick_jobs_total{model="ok", result="declined"}', values: 0+1x60}
      - {series: 'wick_jobs_total{model="bad", result="failed"}', values: 0+1x60}

      - {series: 'wick_requests_total{model="ok", endpoint="predict", result="refused"}', values: 0x57 9x2}
      - {series: 'wick_requests_total{model="bad", endpoint="predict", result="refused"}', values: 0+1x60}
    promql_expr_test:
      - expr: group by (alertname, model, instance) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {value: 1, labels: '{alertname="WickDown", instance="a"}'}
          - {value: 1, labels: '{alertname="WickNoLeader", model="bad"}'}
          - {value: 1, labels: '{alertname="WickNoLeader", model="gone"}'}
          - {value: 1, labels: '{alertname="WickLeaderFlapping", model="bad"}'}
          - {value: 1, labels: '{alertname="WickLeaderFlapping", model="loop"}'}
          - {value: 1, labels: '{alertname="WickFallingBehind", model="bad"}'}
          - {value: 1, labels: '{alertname="WickInputFilling", model="bad"}'}
          - {value: 1, labels: '{alertname="WickCheckpointsFailing", model="bad"}'}
          - {value: 1, labels: '{alertname="WickDamagedStorage", model="bad"}'}
          - {value: 1, labels: '{alertname="WickDiverged", model="bad"}'}
          - {value: 1, labels: '{alertname="WickJobsFailing", model="bad"}'}
          - {value: 1, labels: '{alertname="WickRequestsRefused", model="bad"}'}

  - name: learning
    interval: 1m
    input_series:
      - {series: 'wick_points_total{model="ok"}', values: 0+100x60}
      - {series: 'wick_rejected_total{model="ok"}', values: 0+4x60}
      - {series: 'wick_points_total{model="bad"}', values: 0x60}
      - {series: 'wick_rejected_total{model="bad"}', values: 0+4x60}

      - {series: 'wick_limit_dropped_total{model="ok", limit="window"}', values: 0+1x60}
      - {series: 'wick_limit_dropped_total{model="bad", limit="waiting"}', values: 0+1x60}

      - {series: 'wick_live_error_ratio{model="ok"}', values: 0.3x60}
      - {series: 'wick_baseline_error_ratio{model="ok"}', values: 0.2x60}
      - {series: 'wick_labels_scored{model="ok"}', values: 20x60}
      - {series: 'wick_live_error_ratio{model="bad"}', values: 0.3x60}
      - {series: 'wick_baseline_error_ratio{model="bad"}', values: 0.2x60}
      - {series: 'wick_labels_scored{model="bad"}', values: 900x60}

      - {series: 'wick_coverage_ratio{model="ok"}', values: 0.1x60}
      - {series: 'wick_labels{model="ok"}', values: 2x60}
      - {series: 'wick_coverage_ratio{model="bad"}', values: 0.1x60}
      - {series: 'wick_labels{model="bad"}', values: 900x60}

      - {series: 'wick_coverage_ratio{model="strict"}', values: 0.1x60}
      - {series: 'wick_labels{model="strict"}', values: 900x60}
      - {series: 'wick_labels_scored{model="strict"}', values: 900x60}
      - {series: 'wick_precision_asked_ratio{model="strict"}', values: 0.95x60}
      - {series: 'wick_precision_ratio{model="strict"}', values: 0.8x60}
      - {series: 'wick_precision_asked_ratio{model="ok"}', values: 0.95x60}
      - {series: 'wick_precision_ratio{model="ok"}', values: 0.8x60}
      - {series: 'wick_labels_needed{model="ok"}', values: 0x60}
      - {series: 'wick_labels_needed{model="bad"}', values: 40x60}

      - {series: 'wick_estimated_error_low_ratio{model="ok"}', values: 0.05x30 0.1x29}
      - {series: 'wick_estimated_error_high_ratio{model="ok"}', values: 0.15x30 0.2x29}
      - {series: 'wick_estimated_error_low_ratio{model="bad"}', values: 0.05x30 0.2x29}
      - {series: 'wick_estimated_error_high_ratio{model="bad"}', values: 0.15x30 0.3x29}

      - {series: 'wick_drifts_total{model="ok"}', values: 2x60}
      - {series: 'wick_drifts_total{model="bad"}', values: 2x30 3x29}
    promql_expr_test:
      - expr: group by (alertname, model) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {value: 1, labels: '{alertname="WickInputRejected", model="bad"}'}
          - {value: 1, labels: '{alertname="WickLabelsDropped", model="bad"}'}
          - {value: 1, labels: '{alertname="WickWorseThanLabelsAlone", model="bad"}'}
          - {value: 1, labels: '{alertname="WickLowCoverage", model="bad"}'}
          - {value: 1, labels: '{alertname="WickAnsweringNothing", model="bad"}'}
          - {value: 1, labels: '{alertname="WickPrecisionMissed", model="strict"}'}
          - {value: 1, labels: '{alertname="WickErrorRising", model="bad"}'}
          - {value: 1, labels: '{alertname="WickDrift", model="bad"}'}
