# From public summaries and tables, not from the regulation's full text. Check the figures against your copy.
title: UN R160, 01 series
layout: gb39732
activation: {delta_v: 0.8, window: 20ms}
recording: {delta_v: 8, window: 150ms}
locking: {delta_v: 25, window: 150ms}
time_zero: window_start
# No figure of the regulation's own is known; this is that of GB 39732.
time_zero_tolerance: 5ms
crash:
  span: 250ms
  max_span: 300ms
  after_end: 30ms
  accuracy: 0.1
  time_of_max_tolerance: 3ms
pre_crash:
  window: 5s
  interval: 500ms
  # The regulation's 100 ms, plus one interval of a sampler that runs free.
  early: 600ms
  late: 1s
  elements:
    - {name: speed, accuracy: 1}
    - {name: pedal, accuracy: 5}
    - {name: throttle, accuracy: 5}
    - {name: engine_speed, accuracy: 100}
    - {name: steering_angle, relative: 0.05}
    # 10 % of the full range of 150 deg/s.
    - {name: yaw_rate, accuracy: 15}
# Demands on the record's fields, beyond those that all regulations share.
format:
  - {fields: [speed], series: pre_crash, range: [0, 250], resolution: 1, unit: km/h}
  - {fields: [yaw_rate], series: pre_crash, range: [-75, 75], resolution: 0.1, unit: deg/s}
  - {fields: [acceleration_x, acceleration_y], series: crash, interval: 2ms, range: [-50, 50], resolution: 1, unit: g}
  - {fields: [traction_control, emergency_braking, cruise_control, adaptive_cruise], series: pre_crash}
# What `edrbench conform` checks, and where the regulation demands it. An id is a clause or a whole topic.
conformance:
  multi_event: 5s
  gap_accuracy: 100ms
  counter_accuracy: 1
  events: 3
  lateral_always: true
  elements: [speed, pedal, service_brake, engine_speed, steering_angle, yaw_rate, anti_lock, stability_control, driver_belt]
  clauses:
    - {ids: [trigger], cite: "5.3.1.1, 5.3.1.2", source: secondary}
    - {ids: [time_zero], cite: "5.3.3", source: secondary}
    - {ids: [multi_event.records], cite: "2.21", source: secondary}
    - {ids: [delta_v, acceleration, pre_crash, counters, multi_event, format], cite: "Annex 4, Table 1", source: secondary}
    - {ids: [overwrite.slots], cite: "5.3", source: secondary}
    - {ids: [overwrite], cite: "5.3.4", source: secondary}
    - {ids: [power_loss], cite: "5.3.5", source: secondary}
    - {ids: [locking], cite: "5.3.2, 5.3.4", source: secondary}
