# promtool test rules edrbench.rules.test.yml
# Each check lists every alert that fires at that time.
rule_files:
  - edrbench.rules.yml
evaluation_interval: 1m

tests:
  - name: a healthy campaign
    interval: 1m
    input_series:
      - series: 'up{job="edrbench", instance="bench"}'
        values: 1x60
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="running"}'
        values: 1x60
      - series: 'edrbench_campaign_trials{job="edrbench", instance="bench"}'
        values: 0+10x60
      - series: 'edrbench_campaign_problem{job="edrbench", instance="bench", kind="rig_fault"}'
        values: 0x60
      - series: 'edrbench_trials_total{job="edrbench", instance="bench", kind="search", verdict="pass", reason="ok"}'
        values: 0+10x60
      - series: 'edrbench_trials_total{job="edrbench", instance="bench", kind="search", verdict="inconclusive", reason="late_frames"}'
        values: 0x20 1x40
      - series: 'edrbench_failures_total{job="edrbench", instance="bench", reason="no_record"}'
        values: 0x60
      - series: 'edrbench_disk_free_bytes{job="edrbench", instance="bench"}'
        values: 50000000000x60
      - series: 'edrbench_simulated{job="edrbench", instance="bench"}'
        values: 0x60
    promql_expr_test:
      - eval_time: 30m
        expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []

  - name: a paused campaign, whatever its rig does
    interval: 1m
    input_series:
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="running"}'
        values: 0x60
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="paused"}'
        values: 1x60
      - series: 'edrbench_campaign_trials{job="edrbench", instance="bench"}'
        values: 50x60
      - series: 'edrbench_campaign_problem{job="edrbench", instance="bench", kind="rig_fault"}'
        values: 1x60
      - series: 'edrbench_disk_free_bytes{job="edrbench", instance="bench"}'
        values: 100000000x60
      - series: 'edrbench_simulated{job="edrbench", instance="bench"}'
        values: 1x60
      - series: 'edrbench_trials_total{job="edrbench", instance="bench", kind="search", verdict="inconclusive", reason="late_frames"}'
        values: 0+5x60
    promql_expr_test:
      - eval_time: 30m
        expr: *firing
        exp_samples: []

  - name: a finished campaign
    interval: 1m
    input_series:
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="running"}'
        values: 0x60
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="finished"}'
        values: 1x60
      - series: 'edrbench_campaign_trials{job="edrbench", instance="bench"}'
        values: 50x60
      - series: 'edrbench_campaign_problem{job="edrbench", instance="bench", kind="rig_fault"}'
        values: 1x60
      - series: 'edrbench_disk_free_bytes{job="edrbench", instance="bench"}'
        values: 100000000x60
      - series: 'edrbench_simulated{job="edrbench", instance="bench"}'
        values: 1x60
      - series: 'edrbench_trials_total{job="edrbench", instance="bench", kind="search", verdict="inconclusive", reason="late_frames"}'
        values: 0+5x60
    promql_expr_test:
      - eval_time: 30m
        expr: *firing
        exp_samples: []

  - name: a manual campaign
    interval: 1m
    input_series:
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="running"}'
        values: 1x30 0x30
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="awaiting_verdicts"}'
        values: 0x30 1x30
      - series: 'edrbench_bus_info{job="edrbench", instance="bench", bus="manual"}'
        values: 1x60
      - series: 'edrbench_failures_total{job="edrbench", instance="bench", reason="no_record"}'
        values: 0+1x60
      - series: 'edrbench_campaign_trials{job="edrbench", instance="bench"}'
        values: 50x60
      - series: 'edrbench_campaign_problem{job="edrbench", instance="bench", kind="rig_fault"}'
        values: 1x60
      - series: 'edrbench_disk_free_bytes{job="edrbench", instance="bench"}'
        values: 100000000x60
      - series: 'edrbench_simulated{job="edrbench", instance="bench"}'
        values: 1x60
      - series: 'edrbench_trials_total{job="edrbench", instance="bench", kind="search", verdict="inconclusive", reason="late_frames"}'
        values: 0+5x60
    promql_expr_test:
      - eval_time: 30m
        expr: *firing
        exp_samples: []
      - eval_time: 60m
        expr: *firing
        exp_samples: []

  - name: a resume after a long pause
    interval: 1m
    input_series:
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="running"}'
        values: 0x40 1x20
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="paused"}'
        values: 1x40 0x20
      - series: 'edrbench_campaign_trials{job="edrbench", instance="bench"}'
        values: 50x42 60+10x17
    promql_expr_test:
      - eval_time: 41m
        expr: *firing
        exp_samples: []
      - eval_time: 42m
        expr: *firing
        exp_samples: []
      - eval_time: 55m
        expr: *firing
        exp_samples: []

  - name: a restart, with failures from before
    interval: 1m
    input_series:
      - series: 'up{job="edrbench", instance="bench"}'
        values: 1x20 0 0 1x37
      - series: 'process_start_time_seconds{job="edrbench", instance="bench"}'
        values: 0x20 stale _ 1380x37
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="running"}'
        values: 1x20 stale _ 0 1x36
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="starting"}'
        values: 0x20 stale _ 1 0x36
      - series: 'edrbench_campaign_trials{job="edrbench", instance="bench"}'
        values: 0+10x20 stale _ 0 200+10x36
      - series: 'edrbench_failures_total{job="edrbench", instance="bench", reason="no_record"}'
        values: 7x20 stale _ 0x37
      - series: 'edrbench_simulated{job="edrbench", instance="bench"}'
        values: 0x20 stale _ 0x37
      - series: 'edrbench_trials_total{job="edrbench", instance="bench", kind="search", verdict="pass", reason="ok"}'
        values: 0+10x20 stale _ 0+10x37
      - series: 'edrbench_trials_total{job="edrbench", instance="bench", kind="search", verdict="inconclusive", reason="late_frames"}'
        values: 9x20 stale _ 0x37
    promql_expr_test:
      - eval_time: 22m
        expr: *firing
        exp_samples: []
      - eval_time: 23m
        expr: *firing
        exp_samples: []
      - eval_time: 25m
        expr: *firing
        exp_samples: []
      - eval_time: 40m
        expr: *firing
        exp_samples: []

  - name: a daemon that is down
    interval: 1m
    input_series:
      - series: 'up{job="edrbench", instance="bench"}'
        values: 1x10 0x50
    promql_expr_test:
      - eval_time: 14m
        expr: *firing
        exp_samples: []
      - eval_time: 17m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EdrbenchDown"}', value: 1}

  - name: a daemon that keeps restarting
    interval: 1m
    input_series:
      - series: 'process_start_time_seconds{job="edrbench", instance="bench"}'
        values: 0x9 600x9 1200x9 1800x9 2400x9
    promql_expr_test:
      - eval_time: 35m
        expr: *firing
        exp_samples: []
      - eval_time: 45m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EdrbenchRestarting"}', value: 1}

  - name: a stall
    interval: 1m
    input_series:
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="running"}'
        values: 1x60
      - series: 'edrbench_campaign_trials{job="edrbench", instance="bench"}'
        values: 0+10x10 100x29 110+10x20
      - series: 'edrbench_campaign_problem{job="edrbench", instance="bench", kind="rig_fault"}'
        values: 0x60
    promql_expr_test:
      - eval_time: 20m
        expr: *firing
        exp_samples: []
      - eval_time: 27m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EdrbenchStalled"}', value: 1}
      - eval_time: 43m
        expr: *firing
        exp_samples: []

  - name: a rig that comes and goes without a result
    interval: 1m
    input_series:
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="running"}'
        values: 1x60
      - series: 'edrbench_campaign_trials{job="edrbench", instance="bench"}'
        values: 50x60
      - series: 'edrbench_campaign_problem{job="edrbench", instance="bench", kind="rig_fault"}'
        values: 0 1 1 0 1 1 0 1 1 0 1 1 0 1 1 0 1 1 0
    promql_expr_test:
      - eval_time: 17m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EdrbenchStalled"}', value: 1}

  - name: an outage is one alert, which ends with it
    interval: 1m
    input_series:
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="running"}'
        values: 1x10 0x29 1x20
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="waiting"}'
        values: 0x10 1x29 0x20
      - series: 'edrbench_campaign_trials{job="edrbench", instance="bench"}'
        values: 0+10x10 100x29 110+10x20
      - series: 'edrbench_campaign_problem{job="edrbench", instance="bench", kind="rig_fault"}'
        values: 0x10 1x29 0x20
    promql_expr_test:
      - eval_time: 14m
        expr: *firing
        exp_samples: []
      - eval_time: 17m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EdrbenchRigDown"}', value: 1}
      - eval_time: 39m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EdrbenchRigDown"}', value: 1}
      - eval_time: 42m
        expr: *firing
        exp_samples: []

  - name: a new failure
    interval: 1m
    input_series:
      - series: 'edrbench_failures_total{job="edrbench", instance="bench", reason="no_record"}'
        values: 0x19 1x40
      - series: 'edrbench_simulated{job="edrbench", instance="bench"}'
        values: 0x60
    promql_expr_test:
      - eval_time: 19m
        expr: *firing
        exp_samples: []
      - eval_time: 21m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EdrbenchNewFailure"}', value: 1}
      - eval_time: 35m
        expr: *firing
        exp_samples: []
    alert_rule_test:
      - eval_time: 21m
        alertname: EdrbenchNewFailure
        exp_alerts:
          - exp_labels: {job: edrbench, instance: bench, reason: no_record, severity: info, simulated: "0"}
            exp_annotations:
              summary: The ECU on bench failed a test (no_record)
              description: The console and `edrbench export` list the failing tuples.

  - name: a new failure of the simulated ECU says so
    interval: 1m
    input_series:
      - series: 'edrbench_failures_total{job="edrbench", instance="bench", reason="no_record"}'
        values: 0x19 1x40
      - series: 'edrbench_simulated{job="edrbench", instance="bench"}'
        values: 1x60
    promql_expr_test:
      - eval_time: 21m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EdrbenchNewFailure"}', value: 1}
    alert_rule_test:
      - eval_time: 21m
        alertname: EdrbenchNewFailure
        exp_alerts:
          - exp_labels: {job: edrbench, instance: bench, reason: no_record, severity: info, simulated: "1"}
            exp_annotations:
              summary: The SIMULATED ECU on bench failed a test (no_record)
              description: The console and `edrbench export` list the failing tuples.

  - name: late frames
    interval: 1m
    input_series:
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="running"}'
        values: 1x60
      - series: 'edrbench_campaign_trials{job="edrbench", instance="bench"}'
        values: 0+7x60
      - series: 'edrbench_trials_total{job="edrbench", instance="bench", kind="search", verdict="pass", reason="ok"}'
        values: 0+7x60
      - series: 'edrbench_trials_total{job="edrbench", instance="bench", kind="search", verdict="inconclusive", reason="late_frames"}'
        values: 0x20 3+3x40
    promql_expr_test:
      - eval_time: 22m
        expr: *firing
        exp_samples: []
      - eval_time: 40m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EdrbenchTimingDegraded"}', value: 1}

  - name: a disk that fills up
    interval: 1m
    input_series:
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="running"}'
        values: 1x29 0x30
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="waiting"}'
        values: 0x29 1x30
      - series: 'edrbench_campaign_trials{job="edrbench", instance="bench"}'
        values: 0+10x29 290x30
      - series: 'edrbench_disk_free_bytes{job="edrbench", instance="bench"}'
        values: 2000000000x9 500000000x19 0x30
      - series: 'edrbench_campaign_problem{job="edrbench", instance="bench", kind="disk_full"}'
        values: 0x29 1x30
    promql_expr_test:
      - eval_time: 15m
        expr: *firing
        exp_samples: []
      - eval_time: 25m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EdrbenchDiskLow"}', value: 1}
      - eval_time: 55m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EdrbenchDiskLow"}', value: 1}
          - {labels: '{alertname="EdrbenchDiskFull"}', value: 1}

  - name: a campaign on the simulated ECU
    interval: 1m
    input_series:
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="running"}'
        values: 1x60
      - series: 'edrbench_campaign_trials{job="edrbench", instance="bench"}'
        values: 0+10x60
      - series: 'edrbench_simulated{job="edrbench", instance="bench"}'
        values: 1x60
    promql_expr_test:
      - eval_time: 5m
        expr: *firing
        exp_samples: []
      - eval_time: 11m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="EdrbenchSimulatedECU"}', value: 1}

  - name: a fleet with a healthy, a broken and a wasteful rig
    interval: 1m
    input_series:
      - series: 'edrbench_campaign_state{job="edrbench", instance="bench", state="running"}'
        values: 1x60
      - series: 'edrbench_rig_state{job="edrbench", instance="bench", rig="a", state="ready"}'
        values: 1x60
      - series: 'edrbench_rig_state{job="edrbench", instance="bench", rig="a", state="outage"}'
        values: 0x60
      - series: 'edrbench_rig_trials_total{job="edrbench", instance="bench", rig="a", verdict="pass"}'
        values: 0+10x60
      - series: 'edrbench_rig_state{job="edrbench", instance="bench", rig="b", state="outage"}'
        values: 1x60
      - series: 'edrbench_rig_trials_total{job="edrbench", instance="bench", rig="b", verdict="error"}'
        values: 0+1x60
      - series: 'edrbench_rig_state{job="edrbench", instance="bench", rig="c", state="ready"}'
        values: 1x60
      - series: 'edrbench_rig_trials_total{job="edrbench", instance="bench", rig="c", verdict="pass"}'
        values: 0+7x60
      - series: 'edrbench_rig_trials_total{job="edrbench", instance="bench", rig="c", verdict="inconclusive"}'
        values: 0+3x60
    promql_expr_test:
      - eval_time: 30m
        expr: count by (alertname, rig) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="EdrbenchFleetRigDown", rig="b"}', value: 1}
          - {labels: '{alertname="EdrbenchFleetRigUndecided", rig="c"}', value: 1}
