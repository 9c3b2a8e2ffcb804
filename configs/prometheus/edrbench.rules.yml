groups:
  - name: edrbench
    rules:
      # Exists while a campaign should be getting results from the rig: not paused, finished or manual.
      - record: instance:edrbench_campaign_active:info
        expr: |
          sum without (state) (edrbench_campaign_state{state=~"starting|running|pausing|recovering|waiting"}) == 1
          unless on (job, instance) edrbench_bus_info{bus="manual"} == 1

      - alert: EdrbenchDown
        expr: up{job="edrbench"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          description: Look at `systemctl status edrbench`. After exit status 2 it waits for someone to correct its settings.

      - alert: EdrbenchRestarting
        expr: changes(process_start_time_seconds{job="edrbench"}[1h]) >= 4
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps restarting"
          description: No result is lost, but rig time is. `journalctl -u edrbench` has the cause.

      # Trouble that lasts has an alert of its own, below.
      - alert: EdrbenchStalled
        expr: |
          changes(edrbench_campaign_trials[5m]) == 0
          and on (job, instance) instance:edrbench_campaign_active:info
          unless on (job, instance) min_over_time(edrbench_campaign_problem[5m]) == 1
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: The campaign on {{ $labels.instance }} gets no results
          description: No proposed test has had a pass or a fail for at least 10 minutes.

      - alert: EdrbenchRigDown
        expr: |
          edrbench_campaign_problem{kind!="disk_full"} == 1
          and on (job, instance) instance:edrbench_campaign_active:info
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The rig on {{ $labels.instance }} is down ({{ $labels.kind }})
          description: The daemon keeps probing, and goes on by itself once the rig works. Its log says what it sees.

      # The campaign goes on with the other rigs of the fleet.
      - alert: EdrbenchFleetRigDown
        expr: |
          sum without (state) (edrbench_rig_state{state=~"outage|refused|absent"}) == 1
          and on (job, instance) instance:edrbench_campaign_active:info
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Rig {{ $labels.rig }} of {{ $labels.instance }} takes no jobs
          description: It is in an outage, was refused, or has lost its worker. `edrbench status` says which.

      - alert: EdrbenchFleetRigUndecided
        expr: |
          (sum without (verdict) (increase(edrbench_rig_trials_total{verdict=~"inconclusive|error"}[15m])) > 3)
          / sum without (verdict) (increase(edrbench_rig_trials_total[15m])) > 0.1
          and on (job, instance, rig) edrbench_rig_state{state="ready"} == 1
          and on (job, instance) instance:edrbench_campaign_active:info
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Rig {{ $labels.rig }} of {{ $labels.instance }} wastes trials
          description: Over a tenth of its trials get no verdict. The console lists their reasons.

      # The counter starts at zero with the process, so failures that a resume reads are not new.
      - alert: EdrbenchNewFailure
        expr: |
          (increase(edrbench_failures_total[10m]) > 0)
          * on (job, instance) group_left (simulated)
          count_values by (job, instance) ("simulated", max_over_time(edrbench_simulated[10m]))
          unless on (job, instance) edrbench_bus_info{bus="manual"} == 1
        labels:
          severity: info
        annotations:
          summary: >-
            The {{ if eq $labels.simulated "1" }}SIMULATED {{ end }}ECU on {{ $labels.instance }}
            failed a test ({{ $labels.reason }})
          description: The console and `edrbench export` list the failing tuples.

      - alert: EdrbenchTimingDegraded
        expr: |
          (sum without (kind, verdict, reason) (increase(edrbench_trials_total{reason="late_frames"}[15m])) > 3)
          / sum without (kind, verdict, reason) (increase(edrbench_trials_total[15m])) > 0.1
          and on (job, instance) instance:edrbench_campaign_active:info
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Frames leave late on {{ $labels.instance }}
          description: Over a tenth of the trials are run again for it. Check edrbench_realtime_priority and the machine's load.

      - alert: EdrbenchDiskLow
        expr: |
          edrbench_disk_free_bytes < 1e9
          and on (job, instance) instance:edrbench_campaign_active:info
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Under 1 GB is free for the data folder on {{ $labels.instance }}
          description: Free some room, or lower campaign.evidence_mb.

      - alert: EdrbenchDiskFull
        expr: |
          edrbench_campaign_problem{kind="disk_full"} == 1
          and on (job, instance) instance:edrbench_campaign_active:info
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The disk on {{ $labels.instance }} is full
          description: The campaign waits, and goes on by itself when there is room.

      - alert: EdrbenchSimulatedECU
        expr: |
          edrbench_simulated == 1
          and on (job, instance) instance:edrbench_campaign_active:info
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The campaign on {{ $labels.instance }} runs on the SIMULATED ECU
          description: Its results say nothing about a real ECU. Set bus.kind to socketcan and name the interface.
