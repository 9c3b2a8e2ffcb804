title: 49 CFR 563, 5 s at 2 Hz
layout: gb39732
activation: {delta_v: 0.8, window: 20ms}
recording: {delta_v: 8, window: 150ms}
# The rule locks a record when an airbag fires, and names no level. This one only guards the bench.
locking: {delta_v: 25, window: 150ms}
time_zero: window_start
# The rule gives no figure; this is that of GB 39732.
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
  # The rule's 100 ms, plus one interval of a sampler that runs free.
  early: 600ms
  late: 1s
  elements:
    - {name: speed, accuracy: 1}
    - {name: pedal, accuracy: 5}
    - {name: throttle, accuracy: 5}
    - {name: engine_speed, accuracy: 100}
    - {name: steering_angle, relative: 0.05}
# What `edrbench conform` checks, and where the regulation demands it. An id is a clause or a whole topic.
conformance:
  multi_event: 5s
  gap_accuracy: 100ms
  counter_accuracy: 1
  events: 2
  elements: [speed, pedal, service_brake, driver_belt]
  clauses:
    - {ids: [trigger, time_zero, multi_event.records, power_loss], cite: "563.5(b)", source: primary}
    - {ids: [delta_v, pre_crash, counters, multi_event, format], cite: "563.7 Tables I and II, 563.8 Table III", source: primary}
    - {ids: [acceleration.clipping_x, acceleration.clipping_y], cite: "563.8 Table III, note 1", source: primary}
    - {ids: [acceleration], cite: "563.7 Table II; the maker states the accuracy, and 10 % is taken", source: inferred}
    # A full store may overwrite any record without a deployment, or drop the new event, so no order is demanded.
    - {ids: [overwrite.slots, overwrite.empty_first, overwrite.others_unchanged], cite: "563.9(b)", source: primary}
    - {ids: [locking], cite: "563.9(a), 563.9(b)(3)", source: primary}
