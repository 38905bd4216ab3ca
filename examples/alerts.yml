# Prometheus alerts on what `partingest metrics` writes. The thresholds suit a pipeline that runs at
# least hourly, with daily or hourly partitions.
groups:
  - name: partingest
    rules:
      - alert: PartingestLateWrites
        expr: increase(partingest_objects_late_total[6h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} received objects for dates that had closed"
          description: >-
            They are loaded, but results computed earlier lack them. `partingest status
            --changed-since` names the dates and `partingest lateness` suggests a window.

      - alert: PartingestStale
        expr: time() - partingest_last_success_timestamp_seconds > 3 * 3600
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pipeline }} has had no successful run for three hours"
          description: See `partingest history`, and the scheduler.

      - alert: PartingestCompletenessBehind
        expr: >-
          time() - partingest_complete_through_timestamp_seconds
          > partingest_lateness_window_seconds + 30 * 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} has a date that should be complete by now and is not"
          description: "`partingest status` shows which."

      - alert: PartingestSweepBehind
        expr: partingest_late_file_wait_seconds{age="6d"} > 36 * 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pipeline }} would be slow to find a file that comes six days late"
          description: Raise source.sweep to partingest_sweep_pages_needed.

      - alert: PartingestMetricsStale
        expr: time() - partingest_snapshot_timestamp_seconds > 3 * 3600
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The metrics of {{ $labels.pipeline }} are no longer being written"
          description: "`partingest metrics` is not running, or cannot reach the ledger."

      - alert: PartingestFailuresStand
        expr: partingest_partitions{state="failed"} > 0
        for: 30m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pipeline }} holds a failed object or a refusal"
          description: "`partingest rejects` gives the keys and reasons."

      - alert: PartingestRunErrors
        expr: sum by (pipeline) (increase(partingest_runs_total{outcome="error"}[3h])) >= 2
        labels: {severity: warning}
        annotations:
          summary: "Runs of {{ $labels.pipeline }} keep ending in errors"
          description: "`partingest history` gives the messages."

      - alert: PartingestUnusualDay
        expr: delta(partingest_flagged_days[6h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A day of {{ $labels.pipeline }} closed with {{ $labels.flag }} volume"
          description: "`partingest status` names it. Ask the producer."
