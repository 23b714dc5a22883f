# Prometheus alert rules for wick. They group by model, and a model's standbys
# and replicas report too. If two clusters use one model name, add the label
# that tells them apart to each "by". WickDown expects a scrape job named wick.
#
#   promtool check rules deploy/alerts.yml
#   promtool test rules deploy/alerts_test.yml
groups:
  - name: wick-service
    rules:
      - alert: WickDown
        expr: up{job="wick"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: WickNoLeader
        # A model whose processes have all gone has no series, so look back a day.
        expr: |
          group by (model) (last_over_time(wick_ready[1d]))
          unless on (model) (wick_role{role="leader"} == 1 and ignoring (role) wick_ready == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Nothing is learning model {{ $labels.model }}."

      - alert: WickLeaderFlapping
        # In a crash loop each process counts one takeover, so the counter never moves.
        expr: |
          sum by (model) (increase(wick_takeovers_total[15m])) > 3
          or sum by (model) (
            changes(process_start_time_seconds[15m])
            * on (job, instance) group_right group by (job, instance, model) (last_over_time(wick_ready[15m]))
          ) > 3
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} keeps changing its leader, or restarting."

      - alert: WickFallingBehind
        expr: max by (model) (min_over_time(wick_input_lag_messages[5m]) > 100 and deriv(wick_input_lag_messages[5m]) >= 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} has a backlog that is not shrinking."

      - alert: WickInputFilling
        expr: max by (model) (wick_limit_used{limit="input_bytes"} / wick_limit_cap > 0.8)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The input of model {{ $labels.model }} is over 80% full. When it is full, publishers are refused."

      - alert: WickCheckpointsFailing
        expr: |
          sum by (model) (increase(wick_checkpoints_total{result="failed"}[30m])) > 0
          unless sum by (model) (increase(wick_checkpoints_total{result="written"}[30m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "Model {{ $labels.model }} cannot write a checkpoint, so its input is not trimmed."

      - alert: WickDamagedStorage
        # Damage is mostly found at a start, before the first scrape.
        expr: |
          group by (model) (
            increase(wick_damaged_objects_total[1h]) > 0
            or (wick_damaged_objects_total > 0 and on (job, instance) (time() - process_start_time_seconds < 3600))
          )
        labels: {severity: warning}
        annotations:
          summary: "A checkpoint or snapshot of model {{ $labels.model }} failed to load. The log names it."

      - alert: WickDiverged
        expr: wick_diverged == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} answers differently from the leader of model {{ $labels.model }}."

      - alert: WickJobsFailing
        expr: sum by (model) (increase(wick_jobs_total{result="failed"}[1h])) > 1
        labels: {severity: warning}
        annotations:
          summary: "Batch jobs of model {{ $labels.model }} are failing."

      - alert: WickRequestsRefused
        expr: sum by (model, endpoint) (rate(wick_requests_total{result="refused"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} is too busy for some {{ $labels.endpoint }} requests."

  - name: wick-learning
    rules:
      - alert: WickInputRejected
        expr: max by (model) (rate(wick_rejected_total[5m]) / (rate(wick_rejected_total[5m]) + rate(wick_points_total[5m]))) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} rejects over 5% of its input. learner watch shows why."

      - alert: WickLabelsDropped
        expr: max by (model, limit) (increase(wick_limit_dropped_total{limit=~"labels|waiting|classes"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} is dropping labels at its cap on {{ $labels.limit }}."

      - alert: WickWorseThanLabelsAlone
        expr: max by (model) (wick_live_error_ratio - wick_baseline_error_ratio > 0.05 and wick_labels_scored >= 500)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} errs 5 points more than a classifier that has only the labels."

      - alert: WickLowCoverage
        expr: min by (model) (wick_coverage_ratio < 0.5 and wick_labels >= 100 unless wick_precision_asked_ratio)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} abstains on most points. learner queries lists what to label."

      - alert: WickAnsweringNothing
        expr: max by (model) (wick_labels_needed) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} needs about {{ $value }} more labels to answer at the precision asked."

      - alert: WickPrecisionMissed
        expr: max by (model) (wick_precision_asked_ratio - wick_precision_ratio > 0.05 and wick_labels_scored >= 200)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Labels bear out 5 points fewer of the answers of model {{ $labels.model }} than was asked. The answers or the labels are wrong."

      - alert: WickErrorRising
        expr: max by (model) (wick_estimated_error_low_ratio) > max by (model) (min_over_time(wick_estimated_error_high_ratio[1d]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Model {{ $labels.model }} errs clearly more than it did within the last day."

      - alert: WickDrift
        expr: max by (model) (increase(wick_drifts_total[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: "Labels of model {{ $labels.model }} have changed their meaning, and the old ones are fading."
