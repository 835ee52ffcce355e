# Alerts for Allot's metrics. List this file under `rule_files` in prometheus.yml. The counts are the
# whole project's, so scrape one address, as the job "allot".
groups:
  - name: allot
    rules:
      - alert: AllotDown
        expr: up{job="allot"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The scheduler does not answer.

      # These two follow the findings, and so end when the cause does.
      - alert: AllotError
        expr: allot_findings{severity="error"} > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Work is stopped by {{ $labels.name }}. `allot check` gives the evidence and the cure."

      - alert: AllotWarning
        expr: allot_findings{severity="warning"} > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} needs a look. `allot check` gives the evidence and the cure."

      # The rest are about trends, in a project that works.
      - alert: AllotSlow
        expr: histogram_quantile(0.95, rate(allot_request_duration_seconds_bucket[10m])) > 2.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One request in twenty takes over 2.5 seconds.

      - alert: AllotQueueRunningOut
        expr: allot_tasks_unsent < sum by (app, job, instance) (increase(allot_tasks_sent_total[1h]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.app }} has less than an hour of work left."

      - alert: AllotTasksRunLong
        expr: >
          increase(allot_estimate_ratio_bucket{le=~"2|2.0"}[6h])
          / ignoring (le) (increase(allot_estimate_ratio_count[6h]) >= 20) < 0.5
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Most tasks of a version of {{ $labels.app }} take over twice their estimate."
