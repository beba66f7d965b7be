# promtool test rules alerts.test.yml. Each check lists all alerts that fire at its time, so no other may.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a database that restarts, and one that stays away
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1 0 1 1 0x10 }
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 2m
        exp_samples: []
      - expr: *firing
        eval_time: 7m
        exp_samples:
          - { labels: '{alertname="ParafDatabaseUnreachable"}', value: 1 }

  - name: no replica is left
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1 1 stale }
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 8m
        exp_samples:
          - { labels: '{alertname="ParafAbsent"}', value: 1 }

  - name: gauges that cannot be read
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_reading_age_seconds{job="paraf", instance="a"}', values: 0+60x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="ParafGaugesStale"}', value: 1 }

  - name: commits that become slow
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_commit_duration_seconds_bucket{job="paraf", instance="a", le="1.0"}', values: 0+100x15 1500x30 }
      - { series: 'paraf_commit_duration_seconds_bucket{job="paraf", instance="a", le="2.5"}', values: 0+100x46 }
      - { series: 'paraf_commit_duration_seconds_bucket{job="paraf", instance="a", le="+Inf"}', values: 0+100x46 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: []
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - { labels: '{alertname="ParafCommitsSlow"}', value: 1 }

  - name: server errors count, and refusals do not
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_http_requests_total{job="paraf", instance="a", status="404"}', values: 0+100x46 }
      - { series: 'paraf_http_requests_total{job="paraf", instance="a", status="503"}', values: 0+1x15 15+50x30 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: []
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - { labels: '{alertname="ParafRequestsFailing"}', value: 1 }

  - name: work that nobody takes, seen by two replicas
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_jobs_due_oldest_age_seconds{job="paraf", instance="a", kind="timer"}', values: 0+60x45 }
      - { series: 'paraf_jobs_due_oldest_age_seconds{job="paraf", instance="b", kind="timer"}', values: 0+60x45 }
      - { series: 'paraf_external_tasks_due_oldest_age_seconds{job="paraf", instance="a", topic="ship"}', values: 0+60x45 }
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="ParafJobsStuck"}', value: 1 }
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="ParafJobsStuck"}', value: 1 }
          - { labels: '{alertname="ParafExternalTasksWaiting"}', value: 1 }

  - name: timers that become late
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_timer_lag_seconds_bucket{job="paraf", instance="a", le="60.0"}', values: 0+10x15 150x30 }
      - { series: 'paraf_timer_lag_seconds_bucket{job="paraf", instance="a", le="300.0"}', values: 0+10x46 }
      - { series: 'paraf_timer_lag_seconds_bucket{job="paraf", instance="a", le="+Inf"}', values: 0+10x46 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: []
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - { labels: '{alertname="ParafTimersLate"}', value: 1 }

  - name: a storm in a definition that had no incident, which then passes
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_incidents_open{job="paraf", instance="a", definition="order", version="1", kind="failedJob"}', values: _x5 40x50 }
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: []
      - expr: *firing
        eval_time: 9m
        exp_samples:
          - { labels: '{alertname="ParafIncidentStorm"}', value: 1 }
      - expr: *firing
        eval_time: 20m
        exp_samples: []
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="ParafIncidentsOpen"}', value: 1 }

  - name: two replicas that see the same few incidents are no storm
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_incidents_open{job="paraf", instance="a", definition="order", version="1", kind="failedJob"}', values: 20x20 }
      - { series: 'paraf_incidents_open{job="paraf", instance="b", definition="order", version="1", kind="failedJob"}', values: 20x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []

  - name: direct messages that find nobody count, and early ones in the inbox do not
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_refusals_total{job="paraf", instance="a", command="DeliverMessage", code="NO_SUBSCRIBER"}', values: 0+50x46 }
      - { series: 'paraf_refusals_total{job="paraf", instance="a", command="SendMessage", code="NO_SUBSCRIBER"}', values: 0x15 5+5x30 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: []
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - { labels: '{alertname="ParafCorrelationFailing"}', value: 1 }

  - name: an unknown outcome alerts once, and not as a block too
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_requests_unknown{job="paraf", instance="a", definition="PO", legal_entity="NL01"}', values: 1x45 }
      - { series: 'paraf_requests_blocked{job="paraf", instance="a", definition="PO", reason="OUTCOME_UNKNOWN"}', values: 1x45 }
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: []
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="ParafOutcomeUnknown"}', value: 1 }

  - name: requests that wait
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_requests_blocked{job="paraf", instance="a", definition="PO", reason="RULE_FAILED"}', values: 1x45 }
      - { series: 'paraf_requests_pending_oldest_age_seconds{job="paraf", instance="a", definition="PO", legal_entity="NL01"}', values: 1300000+60x45 }
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: []
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="ParafRequestsBlocked"}', value: 1 }
          - { labels: '{alertname="ParafRequestsAging"}', value: 1 }

  - name: a replica that is saturated
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_database_connection_waiters{job="paraf", instance="a"}', values: 0x15 9x30 }
      - { series: 'paraf_executor_slots{job="paraf", instance="a"}', values: 512x46 }
      - { series: 'paraf_executor_slots_busy{job="paraf", instance="a"}', values: 20x15 500x30 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: []
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - { labels: '{alertname="ParafPoolSaturated"}', value: 1 }
          - { labels: '{alertname="ParafExecutorSaturated"}', value: 1 }

  - name: one executor is enough
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_executor_running{job="paraf", instance="a"}', values: 0x46 }
      - { series: 'paraf_executor_running{job="paraf", instance="b"}', values: 1x15 0x30 }
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples: []
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="ParafNoExecutor"}', value: 1 }

  - name: a dead letter
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_inbox_dead_letters{job="paraf", instance="a"}', values: 0x10 1x20 }
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="ParafDeadLetters"}', value: 1 }

  - name: a receiver that fails until its events park
    interval: 1m
    input_series:
      - { series: 'paraf_database_up{job="paraf", instance="a"}', values: 1x60 }
      - { series: 'paraf_outbox_receiver_failing{job="paraf", instance="a", receiver="erp"}', values: 1x45 }
      - { series: 'paraf_outbox_oldest_age_seconds{job="paraf", instance="a", receiver="erp"}', values: 0+60x45 }
      - { series: 'paraf_outbox_parked{job="paraf", instance="a", receiver="erp"}', values: 0x30 3x14 }
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: []
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - { labels: '{alertname="ParafReceiverFailing"}', value: 1 }
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="ParafReceiverFailing"}', value: 1 }
          - { labels: '{alertname="ParafOutboxBehind"}', value: 1 }
          - { labels: '{alertname="ParafEventsParked"}', value: 1 }
