# Every replica reports the gauges of stored state for the whole database, so those are taken with max and never summed
# over replicas.
groups:
  - name: paraf-server
    rules:
      - alert: ParafAbsent
        expr: absent(paraf_database_up)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No replica of Paraf can be scraped"
          runbook: docs/runbook.md#the-server-or-its-database

      - alert: ParafDatabaseUnreachable
        expr: paraf_database_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database"
          runbook: docs/runbook.md#the-server-or-its-database

      - alert: ParafGaugesStale
        expr: paraf_reading_age_seconds > 300 and paraf_database_up == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The gauges of {{ $labels.instance }} are {{ $value | humanizeDuration }} old, so other alerts may be wrong"
          runbook: docs/runbook.md#the-server-or-its-database

      - alert: ParafCommitsSlow
        expr: histogram_quantile(0.99, sum by (job, le) (rate(paraf_commit_duration_seconds_bucket[5m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "One commit in a hundred takes over {{ $value | humanizeDuration }}"
          runbook: docs/runbook.md#the-server-or-its-database

      - alert: ParafRequestsFailing
        expr: |
          sum by (job) (rate(paraf_http_requests_total{status=~"5.."}[5m]))
            / sum by (job) (rate(paraf_http_requests_total[5m])) > 0.05
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of HTTP requests fail on the server"
          runbook: docs/runbook.md#the-server-or-its-database

      - alert: ParafPoolSaturated
        expr: avg_over_time(paraf_database_connection_waiters[5m]) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} keeps waiting for database connections"
          runbook: docs/runbook.md#the-server-or-its-database

  - name: paraf-jobs
    rules:
      - alert: ParafJobsStuck
        expr: max by (job, kind) (paraf_jobs_due_oldest_age_seconds) > 300
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "A job of the kind {{ $labels.kind }} has been due for {{ $value | humanizeDuration }}"
          runbook: docs/runbook.md#stuck-jobs

      - alert: ParafTimersLate
        expr: histogram_quantile(0.95, sum by (job, le) (rate(paraf_timer_lag_seconds_bucket[5m]))) > 60
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "One timer in twenty fires over {{ $value | humanizeDuration }} late"
          runbook: docs/runbook.md#stuck-jobs

      - alert: ParafNoExecutor
        expr: max by (job) (paraf_executor_running) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "No replica runs jobs"
          runbook: docs/runbook.md#stuck-jobs

      - alert: ParafExecutorSaturated
        expr: avg_over_time(paraf_executor_slots_busy[5m]) / paraf_executor_slots > 0.7
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The job slots of {{ $labels.instance }} are nearly all in use"
          runbook: docs/runbook.md#stuck-jobs

      - alert: ParafExternalTasksWaiting
        expr: max by (job, topic) (paraf_external_tasks_due_oldest_age_seconds) > 1800
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "No worker has taken a task of {{ $labels.topic }} for {{ $value | humanizeDuration }}"
          runbook: docs/runbook.md#stuck-jobs

      - alert: ParafIncidentStorm
        expr: |
          max by (job, definition, version, kind) (paraf_incidents_open) - (
            max by (job, definition, version, kind) (paraf_incidents_open offset 10m)
              or 0 * max by (job, definition, version, kind) (paraf_incidents_open)
          ) > 25
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.definition }} has {{ $value }} more incidents than ten minutes ago"
          runbook: docs/runbook.md#an-incident-storm

      - alert: ParafIncidentsOpen
        expr: sum by (job, definition) (max by (job, definition, version, kind) (paraf_incidents_open)) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.definition }} has {{ $value }} open incidents"
          runbook: docs/runbook.md#an-incident-storm

  - name: paraf-messages
    rules:
      - alert: ParafCorrelationFailing
        expr: sum by (job, code) (increase(paraf_refusals_total{command="SendMessage", code=~"NO_SUBSCRIBER|AMBIGUOUS_MESSAGE"}[10m])) > 10
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Messages keep being refused with {{ $labels.code }}"
          runbook: docs/runbook.md#failed-correlation

      - alert: ParafDeadLetters
        expr: max by (job) (paraf_inbox_dead_letters) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} messages are on the dead-letter list"
          runbook: docs/runbook.md#failed-correlation

      - alert: ParafReceiverFailing
        expr: max by (job, receiver) (paraf_outbox_receiver_failing) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Deliveries to {{ $labels.receiver }} fail"
          runbook: docs/runbook.md#a-failing-receiver

      - alert: ParafOutboxBehind
        expr: max by (job, receiver) (paraf_outbox_oldest_age_seconds) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "An event has waited {{ $value | humanizeDuration }} for {{ $labels.receiver }}"
          runbook: docs/runbook.md#a-failing-receiver

      - alert: ParafEventsParked
        expr: max by (job, receiver) (paraf_outbox_parked) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} events for {{ $labels.receiver }} are parked"
          runbook: docs/runbook.md#a-failing-receiver

  - name: paraf-approvals
    rules:
      - alert: ParafOutcomeUnknown
        expr: max by (job, definition, legal_entity) (paraf_requests_unknown) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Whether {{ $value }} requests of {{ $labels.definition }} were executed is not known"
          runbook: docs/runbook.md#an-unknown-outcome

      - alert: ParafRequestsBlocked
        expr: max by (job, definition, reason) (paraf_requests_blocked{reason!="OUTCOME_UNKNOWN"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} requests of {{ $labels.definition }} are blocked as {{ $labels.reason }}"
          runbook: docs/runbook.md#requests-that-wait

      - alert: ParafRequestsAging
        expr: max by (job, definition, legal_entity) (paraf_requests_pending_oldest_age_seconds) > 14 * 86400
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "A request of {{ $labels.definition }} has been pending for {{ $value | humanizeDuration }}"
          runbook: docs/runbook.md#requests-that-wait
