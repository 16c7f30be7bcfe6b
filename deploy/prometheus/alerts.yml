groups:
  - name: twinsift
    rules:
      - alert: TwinsiftDown
        expr: up{job="twinsift"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The app or its database does not answer. Run twinsift doctor.

      - alert: TwinsiftProcessMissing
        expr: twinsift_processes{role=~"long worker|short worker|scheduler|matcher"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No {{ $labels.role }} is running.

      - alert: TwinsiftDiskNearlyFull
        expr: twinsift_disk_free_bytes / twinsift_disk_size_bytes < 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Less than a tenth of the data folder's disk is free.

      - alert: TwinsiftJobsWaiting
        expr: twinsift_queue_wait_seconds{queue="short"} > 600 or twinsift_queue_wait_seconds > 3 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Jobs wait too long in the {{ $labels.queue }} queue. Check the broker, or add workers.

      - alert: TwinsiftJobFailed
        expr: twinsift_last_job_failed{kind=~"load|run|report"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The last {{ $labels.kind }} job of {{ $labels.dataset }} failed.

      - alert: TwinsiftDailyPipelineLate
        expr: time() - twinsift_last_report_timestamp_seconds > 30 * 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.dataset }} has had no daily report for 30 hours."

      - alert: TwinsiftQualityBelowTarget
        expr: twinsift_quality{bound="high"} < ignoring (bound) twinsift_quality_target
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The whole interval of {{ $labels.figure }} in {{ $labels.dataset }} is below its target.

      - alert: TwinsiftIncidentOpen
        expr: twinsift_open_alerts{kind!="target"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.dataset }} has an open {{ $labels.kind }} alert. See its Quality page."

      - alert: TwinsiftStreamSilent
        expr: twinsift_stream_lag_age_seconds > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The stream of {{ $labels.dataset }} is not running, or cannot reach Kafka.

      - alert: TwinsiftStreamLagging
        expr: twinsift_stream_lag_messages > 10000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The stream of {{ $labels.dataset }} is over 10,000 messages behind.

      - alert: TwinsiftMatchingStalled
        expr: twinsift_unmatched_changes > 0 unless on (job, instance, dataset) changes(twinsift_last_run_timestamp_seconds[3h]) > 0
        for: 3h
        labels: {severity: warning}
        annotations:
          summary: Streamed records of {{ $labels.dataset }} have waited for 3 hours to be matched.

      - alert: TwinsiftOutboxStuck
        expr: twinsift_outbox_wait_seconds > 600
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Results of {{ $labels.dataset }} are not reaching Kafka.

      - alert: TwinsiftDeadLetters
        expr: increase(twinsift_stream_messages_total{outcome="rejected"}[15m]) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Messages for {{ $labels.dataset }} went to the dead-letter topic.
