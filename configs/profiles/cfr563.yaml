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
