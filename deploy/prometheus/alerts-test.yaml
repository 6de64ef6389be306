# promtool test rules alerts-test.yaml
# Each case lists all that fires, so an alert that fires needlessly fails it too.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy system, with a burst of bad messages and a short absence of workers
    interval: 1m
    input_series:
      - {series: newspop_redis_up, values: 1x3000}
      - {series: newspop_workers, values: 2x2997 0 0 2}
      - {series: 'newspop_state{state="stuck"}', values: 0x3000}
      - {series: 'newspop_state{state="working"}', values: 1x3000}
      - {series: newspop_clock_delay_seconds, values: 1x3000}
      - {series: newspop_unsent_batches, values: 3x3000}
      - {series: newspop_news_total, values: 0+10x3000}
      - {series: newspop_feedback_total, values: 0+100x3000}
      - {series: newspop_rejected_total, values: 0x2970 500x30}
      - {series: newspop_orphaned_total, values: 0+10x3000}
      - {series: newspop_examples_total, values: 0+10x3000}
      - {series: newspop_model_version, values: 1x1000 2x1000 3x1000}
      - {series: newspop_frozen, values: 0x3000}
      - {series: 'newspop_state{state="sources failing"}', values: 0x2995 1x5}
      - {series: 'newspop_checks{kind="feed", state="working"}', values: 9x3000}
      - {series: 'newspop_checks{kind="feed", state="failing"}', values: 0x2980 1x20}
      - {series: newspop_unmatched_ratio, values: 0.9x3000}
      - {series: newspop_recent_readings, values: 5000x3000}
      - {series: newspop_feedback_missing, values: 0x3000}
      - {series: newspop_model_lost, values: 0x3000}
      - {series: newspop_worker_warnings, values: 0x3000}
      - {series: newspop_misdated_timestamp_seconds, values: 60x3000}
      - {series: newspop_settings_in_dispute, values: 0x3000}
      - {series: newspop_input_gap_timestamp_seconds, values: 60x3000}
      - {series: newspop_drift_timestamp_seconds, values: 60x3000}
      - {series: newspop_accuracy_items, values: 1500x3000}
      - {series: 'newspop_accuracy{age="1h", figure="ndcg10", method="newspop"}', values: 0.7x3000}
      - {series: 'newspop_accuracy{age="1h", figure="ndcg10", method="count-so-far"}', values: 0.72x3000}
    promql_expr_test:
      - {expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 2999m, exp_samples: []}

  - name: frozen workers, no feedback ever, and few items to judge
    interval: 1m
    input_series:
      - {series: newspop_redis_up, values: 1x3000}
      - {series: newspop_feedback_total, values: 0x3000}
      - {series: newspop_feedback_missing, values: 1x3000}
      - {series: newspop_examples_total, values: 0+10x3000}
      - {series: newspop_model_version, values: 1x3000}
      - {series: newspop_frozen, values: 1x3000}
      - {series: newspop_accuracy_items, values: 50x3000}
      - {series: 'newspop_accuracy{age="1h", figure="ndcg10", method="newspop"}', values: 0.2x3000}
      - {series: 'newspop_accuracy{age="1h", figure="ndcg10", method="count-so-far"}', values: 0.7x3000}
    promql_expr_test:
      - {expr: *firing, eval_time: 3000m, exp_samples: []}

  - name: Redis goes, and then so does the exporter
    interval: 1m
    input_series:
      - {series: newspop_redis_up, values: 1 0x5 stale}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples: [{labels: '{alertname="NewspopRedisUnreachable"}', value: 1}]
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="NewspopUnmonitored"}', value: 1}]

  - name: the workers stick, then die, and retention overtakes them
    interval: 1m
    input_series:
      - {series: newspop_redis_up, values: 1x60}
      - {series: newspop_workers, values: 2x30 0x30}
      - {series: 'newspop_state{state="stuck"}', values: 1x30 0x30}
      - {series: newspop_clock_delay_seconds, values: 0+60x60}
      - {series: newspop_unsent_batches, values: 500x30 0x30}
      - {series: newspop_input_gap_timestamp_seconds, values: _x50 3000x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="NewspopStuck"}', value: 1}
          - {labels: '{alertname="NewspopOutputUnsent"}', value: 1}
      - expr: *firing
        eval_time: 55m
        exp_samples:
          - {labels: '{alertname="NewspopDead"}', value: 1}
          - {labels: '{alertname="NewspopBehind"}', value: 1}
          - {labels: '{alertname="NewspopInputLost"}', value: 1}

  - name: a producer renames its fields, so news is refused and feedback finds nothing; then that stops too
    interval: 1m
    input_series:
      - {series: newspop_redis_up, values: 1x600}
      - {series: newspop_news_total, values: 100x600}
      - {series: newspop_rejected_total, values: 0+1x600}
      - {series: newspop_feedback_total, values: 0+100x200 20000x400}
      - {series: newspop_orphaned_total, values: 0+90x200 18000x400}
    promql_expr_test:
      - expr: *firing
        eval_time: 170m
        exp_samples:
          - {labels: '{alertname="NewspopRejecting"}', value: 1}
          - {labels: '{alertname="NewspopOrphaning"}', value: 1}
      - expr: *firing
        eval_time: 400m
        exp_samples:
          - {labels: '{alertname="NewspopRejecting"}', value: 1}
          - {labels: '{alertname="NewspopNoNews"}', value: 1}
          - {labels: '{alertname="NewspopNoFeedback"}', value: 1}

  - name: all news arrives too old
    interval: 1m
    input_series:
      - {series: newspop_redis_up, values: 1x200}
      - {series: newspop_news_total, values: 0+5x200}
      - {series: newspop_expired_total, values: 0+5x200}
    promql_expr_test:
      - expr: *firing
        eval_time: 170m
        exp_samples:
          - {labels: '{alertname="NewspopNewsTooOld"}', value: 1}

  - name: the model goes stale
    interval: 1m
    input_series:
      - {series: newspop_redis_up, values: 1x2000}
      - {series: newspop_examples_total, values: 0+1x2000}
      - {series: newspop_model_version, values: 4x2000}
      - {series: newspop_frozen, values: 0x2000}
      - {series: newspop_settings_in_dispute, values: 1x2000}
      - {series: newspop_drift_timestamp_seconds, values: _x1000 60000x1000}
      - {series: newspop_accuracy_items, values: 1500x2000}
      - {series: 'newspop_accuracy{age="1h", figure="ndcg10", method="newspop"}', values: 0.5x2000}
      - {series: 'newspop_accuracy{age="1h", figure="ndcg10", method="count-so-far"}', values: 0.7x2000}
    promql_expr_test:
      - expr: *firing
        eval_time: 2000m
        exp_samples:
          - {labels: '{alertname="NewspopWorkersDisagree"}', value: 1}
          - {labels: '{alertname="NewspopNotLearning"}', value: 1}
          - {labels: '{alertname="NewspopDrift"}', value: 1}
          - {labels: '{alertname="NewspopBelowBaseline"}', value: 1}

  - name: the clocks go wrong
    interval: 1m
    input_series:
      - {series: newspop_redis_up, values: 1x60}
      - {series: 'newspop_state{state="paused"}', values: 1x10 0x50}
      - {series: 'newspop_state{state="clock ahead"}', values: 0x10 1x50}
      - {series: newspop_worker_warnings, values: 1x60}
      - {series: newspop_misdated_timestamp_seconds, values: _x20 1200x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 5m
        exp_samples:
          - {labels: '{alertname="NewspopPaused"}', value: 1}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="NewspopClockAhead"}', value: 1}
          - {labels: '{alertname="NewspopWallClockWrong"}', value: 1}
          - {labels: '{alertname="NewspopMisdated"}', value: 1}

  - name: every feed fails, so feedback finds no item, and the model is gone
    interval: 1m
    input_series:
      - {series: newspop_redis_up, values: 1x60}
      - {series: 'newspop_state{state="sources failing"}', values: 1x60}
      - {series: 'newspop_checks{kind="feed", state="failing"}', values: 3000x60}
      - {series: newspop_unmatched_ratio, values: 1x60}
      - {series: newspop_recent_readings, values: 500x60}
      - {series: newspop_feedback_missing, values: 1x60}
      - {series: newspop_frozen, values: 0x60}
      - {series: newspop_model_lost, values: 1x60}
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="NewspopSourcesFailing"}', value: 1}
          - {labels: '{alertname="NewspopCheckFailing"}', value: 1}
          - {labels: '{alertname="NewspopFeedbackUnmatched"}', value: 1}
          - {labels: '{alertname="NewspopFeedbackMissing"}', value: 1}
          - {labels: '{alertname="NewspopModelLost"}', value: 1}
