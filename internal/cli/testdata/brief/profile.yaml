# The levels and accuracies of the regulations, with a pre-crash window that keeps a trial under two seconds.
title: One second of pre-crash data
layout: gb39732
activation: {delta_v: 0.8, window: 20ms}
recording: {delta_v: 8, window: 150ms}
locking: {delta_v: 25, window: 150ms}
time_zero: window_start
time_zero_tolerance: 5ms
crash: {span: 250ms, max_span: 300ms, after_end: 30ms, accuracy: 0.1, time_of_max_tolerance: 3ms}
pre_crash:
  window: 1s
  interval: 500ms
  early: 500ms
  late: 0ms
  elements:
    - {name: speed, accuracy: 1}
    - {name: pedal, accuracy: 5}
