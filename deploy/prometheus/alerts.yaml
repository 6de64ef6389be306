# docs/monitoring.md says what to do about each. Test: promtool test rules alerts-test.yaml
groups:
  - name: newspop
    rules:
      - alert: NewspopUnmonitored
        expr: absent(newspop_redis_up)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "newspop serve is not being scraped."}

      - alert: NewspopRedisUnreachable
        expr: newspop_redis_up == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "Redis does not answer."}

      - alert: NewspopDead
        expr: newspop_workers == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No worker is reporting."}

      - alert: NewspopStuck
        expr: newspop_state{state="stuck"} == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The clock has stopped."}

      - alert: NewspopClockAhead
        expr: newspop_state{state="clock ahead"} == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The stored clock is ahead of the present."}

      - alert: NewspopPaused
        expr: newspop_state{state="paused"} == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "A worker waits for a clock that it can believe."}

      - alert: NewspopWallClockWrong
        expr: newspop_worker_warnings > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The wall clock of a worker or of Redis is wrong."}

      - alert: NewspopSourcesFailing
        expr: newspop_state{state="sources failing"} == 1
        for: 10m
        labels: {severity: critical}
        annotations: {summary: "Every source of news fails."}

      # One alert for each kind, however many feeds there are.
      - alert: NewspopCheckFailing
        expr: newspop_checks{state="failing"} > 0
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Failing {{ $labels.kind }}s: {{ $value }}."}

      # By the clock alone, so that it also catches workers that crash and start again for ever.
      - alert: NewspopBehind
        expr: newspop_clock_delay_seconds > 300
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The boards are {{ $value | humanizeDuration }} behind."}

      - alert: NewspopInputLost
        expr: time() - newspop_input_gap_timestamp_seconds < 3600
        labels: {severity: critical}
        annotations: {summary: "Input was lost to retention or a recreated topic."}

      - alert: NewspopMisdated
        expr: time() - newspop_misdated_timestamp_seconds < 86400
        labels: {severity: warning}
        annotations: {summary: "A producer gives its Kafka records wrong times."}

      - alert: NewspopOutputUnsent
        expr: newspop_unsent_batches > 100
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "{{ $value }} batches of output wait in Redis."}

      - alert: NewspopNoNews
        expr: changes(newspop_news_total[3h]) == 0 and newspop_news_total offset 3h > 0
        labels: {severity: warning}
        annotations: {summary: "No news has come for three hours."}

      - alert: NewspopNoFeedback
        expr: changes(newspop_feedback_total[3h]) == 0 and newspop_feedback_total offset 3h > 0
        labels: {severity: warning}
        annotations: {summary: "No feedback has come for three hours."}

      # A frozen model may be meant to score from content alone.
      - alert: NewspopFeedbackMissing
        expr: newspop_feedback_missing == 1 and newspop_frozen == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "No item has ever had feedback, so nothing can be learned."}

      - alert: NewspopFeedbackUnmatched
        expr: newspop_unmatched_ratio >= 0.98 and newspop_recent_readings >= 100
        for: 30m
        labels: {severity: warning}
        annotations: {summary: "Nearly all feedback matches no item."}

      # Against news alone: feedback is so much more plentiful that it would hide the loss of every item.
      - alert: NewspopRejecting
        expr: rate(newspop_rejected_total[30m]) > 0.05 * rate(newspop_news_total[30m])
        for: 35m
        labels: {severity: warning}
        annotations: {summary: "Many messages are being refused."}

      - alert: NewspopNewsTooOld
        expr: rate(newspop_expired_total[1h]) > 0.9 * rate(newspop_news_total[1h])
        for: 2h
        labels: {severity: warning}
        annotations: {summary: "Nearly all news arrives too old to be ranked. Check its published_at."}

      - alert: NewspopOrphaning
        expr: rate(newspop_orphaned_total[1h]) > 0.5 * rate(newspop_feedback_total[1h])
        for: 2h
        labels: {severity: warning}
        annotations: {summary: "Most feedback meets no item."}

      - alert: NewspopWorkersDisagree
        expr: newspop_settings_in_dispute > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "The workers run with different settings."}

      - alert: NewspopModelLost
        expr: newspop_model_lost == 1
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The learned model has been lost."}

      # A round is due after 750 settled items at the most, and each makes a version.
      - alert: NewspopNotLearning
        expr: >
          newspop_examples_total - newspop_examples_total offset 1d > 750
          and changes(newspop_model_version[1d]) == 0
          and newspop_frozen == 0
        for: 2h
        labels: {severity: warning}
        annotations: {summary: "Items settle, but the model has not changed for a day."}

      - alert: NewspopDrift
        expr: time() - newspop_drift_timestamp_seconds < 86400
        labels: {severity: info}
        annotations: {summary: "The model's errors have risen."}

      - alert: NewspopBelowBaseline
        expr: >
          newspop_accuracy{age="1h", figure="ndcg10", method="newspop"}
          < ignoring (method) (newspop_accuracy{age="1h", figure="ndcg10", method="count-so-far"} - 0.05)
          and ignoring (age, figure) newspop_accuracy_items >= 1000
        for: 1d
        labels: {severity: warning}
        annotations: {summary: "Ranking by the count so far would do better."}
