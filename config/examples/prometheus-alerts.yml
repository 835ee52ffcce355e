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

      - alert: AllotDatabaseDown
        expr: allot_database_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The scheduler cannot reach its database.

      - alert: AllotDatabaseErrors
        expr: increase(allot_database_errors_total[15m]) > 5
        labels: {severity: warning}
        annotations:
          summary: Database errors are ending requests. Look for [CRITICAL] in scheduler.log.

      - alert: AllotSlow
        expr: histogram_quantile(0.95, rate(allot_request_duration_seconds_bucket[10m])) > 2.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One request in twenty takes over 2.5 seconds.

      - alert: AllotConfigFault
        expr: allot_config_faults > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A file of the project has a fault. Run `allot check`.

      - alert: AllotQueueRunningOut
        expr: allot_tasks_unsent < sum by (app, job, instance) (increase(allot_tasks_sent_total[1h]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.app }} has less than an hour of work left."

      - alert: AllotWorkNotGoingOut
        expr: >
          allot_tasks_unsent > 0
          unless on (app) sum by (app) (increase(allot_tasks_sent_total[1h])) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.app }} has jobs that no host takes. Run `allot explain --job`."

      - alert: AllotVersionFailing
        expr: >
          sum without (outcome) (increase(allot_tasks_reported_total{outcome="error"}[1h]))
          / (sum without (outcome) (increase(allot_tasks_reported_total[1h])) >= 10) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of the tasks of {{ $labels.app }} AV#{{ $labels.version_id }} fail."

      - alert: AllotTasksRunLong
        expr: >
          increase(allot_estimate_ratio_bucket{le=~"2|2.0"}[6h])
          / ignoring (le) (increase(allot_estimate_ratio_count[6h]) >= 20) < 0.5
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Most tasks of {{ $labels.app }} AV#{{ $labels.version_id }} take over twice their estimate."
