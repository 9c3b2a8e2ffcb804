# From public excerpts, not from the standard's full text. Check the figures against your copy.
title: GB 39732-2020
layout: gb39732
activation: {delta_v: 0.8, window: 20ms}
recording: {delta_v: 8, window: 150ms}
locking: {delta_v: 25, window: 150ms}
# The wording can also be read as threshold_reached, 20 ms later. Set ecu.time_zero to match the ECU.
time_zero: window_start
time_zero_tolerance: 5ms
# The accuracies, but for that of the yaw rate, are those of UN R160.
crash:
  span: 250ms
  max_span: 300ms
  after_end: 30ms
  accuracy: 0.1
  time_of_max_tolerance: 3ms
pre_crash:
  window: 5s
  interval: 500ms
  early: 1100ms
  late: 0ms
  elements:
    - {name: speed, accuracy: 1}
    - {name: pedal, accuracy: 5}
    - {name: throttle, accuracy: 5}
    - {name: engine_speed, accuracy: 100}
    - {name: steering_angle, relative: 0.05}
    - {name: yaw_rate, relative: 0.1}
# Demands on the record's fields, beyond those that all regulations share.
format:
  - {fields: [yaw_rate], series: pre_crash, range: [-75, 75], resolution: 0.1, unit: deg/s}
  - {fields: [brake_pedal], series: pre_crash, range: [0, 100], resolution: 5, unit: "%"}
  - {fields: [acceleration_x, acceleration_y], series: crash, interval: 2ms, range: [-50, 50], resolution: 1, unit: g}
  - {fields: [gear, parking_system, turn_signal, traction_control, emergency_braking, cruise_control, adaptive_cruise], series: pre_crash}
# What `edrbench conform` checks, and where the regulation demands it. An id is a clause or a whole topic.
conformance:
  multi_event: 5s
  gap_accuracy: 100ms
  counter_accuracy: 1
  events: 3
  elements: [speed, pedal, service_brake, engine_speed, driver_belt]
  # Only 4.1.1 to 4.1.3 are known in the standard's own words. These are not the bench tests of its clause 5.
  clauses:
    - {ids: [trigger], cite: "4.1.1", source: primary}
    - {ids: [locking], cite: "4.1.2", source: primary}
    - {ids: [time_zero], cite: "4.1.3", source: primary}
    - {ids: [delta_v], cite: "the record's table; the accuracy is that of UN R160", source: inferred}
    - {ids: [acceleration, pre_crash, counters, multi_event, format], cite: "the record's table", source: secondary}
    - {ids: [overwrite], cite: "public descriptions of the record store", source: secondary}
    - {ids: [power_loss], cite: "as in 49 CFR 563 and UN R160", source: inferred}
