# The 772-byte record of GB 39732-2020. The standard leaves the byte order open.
#
# A field's value is raw * scale + offset. `byte` counts from 0, after the echoed DID.
# `first` is the time of the first sample from time zero, and `interval` the step to the next.
# The two highest raw values of an unsigned field (FE and FF) mean "no value", unless `fill` lists others.
# The judge reads delta_v, max_delta_v, time_of_max_delta_v and complete by their names, and any
# other field that a signal of the bench file names as its `element`.
size: 772
dids: [0xFA13, 0xFA14, 0xFA15]
byte_order: big
complete_value: 1
fields:
  - {name: delta_v, byte: 0, count: 26, first: 0ms, interval: 10ms, offset: -127, unit: km/h}
  - {name: max_delta_v, byte: 26, offset: -127, unit: km/h}
  - {name: time_of_max_delta_v, byte: 27, scale: 2.5, unit: ms}
  - {name: first_clipping_x, byte: 28, unit: ms}
  - {name: first_clipping_y, byte: 29, unit: ms}
  - {name: speed, byte: 30, count: 11, first: -5s, interval: 500ms, unit: km/h}
  - {name: service_brake, byte: 41, count: 11, first: -5s, interval: 500ms}
  - {name: driver_belt, byte: 52, first: -1s} # 0 is fastened
  - {name: pedal, byte: 53, count: 11, first: -5s, interval: 500ms, unit: "%"}
  - {name: engine_speed, byte: 64, count: 11, first: -5s, interval: 500ms, scale: 100, unit: rpm}
  - {name: power_cycle_at_event, byte: 75, size: 2}
  - {name: power_cycle_at_readout, byte: 77, size: 2, volatile: true}
  - {name: complete, byte: 79}
  - {name: time_since_previous_event, byte: 80, scale: 0.1, unit: s}
  - {name: vin, byte: 81, size: 17, type: text}
  - {name: hardware_number, byte: 98, size: 64, type: text}
  - {name: serial_number, byte: 162, size: 64, type: text}
  - {name: software_number, byte: 226, size: 64, type: text}
  - {name: acceleration_x, byte: 290, count: 126, first: 0ms, interval: 2ms, offset: -127, unit: g}
  - {name: acceleration_y, byte: 416, count: 126, first: 0ms, interval: 2ms, offset: -127, unit: g}
  - {name: delta_v_y, byte: 542, count: 26, first: 0ms, interval: 10ms, offset: -127, unit: km/h}
  - {name: max_delta_v_y, byte: 568, offset: -127, unit: km/h}
  - {name: max_resultant_squared, byte: 569, size: 2, unit: (km/h)^2}
  - {name: time_of_max_delta_v_y, byte: 571, scale: 2.5, unit: ms}
  - {name: time_of_max_resultant, byte: 572, scale: 2.5, unit: ms}
  - {name: yaw_rate, byte: 573, size: 2, count: 11, first: -5s, interval: 500ms, scale: 0.1, offset: -300, unit: deg/s}
  - {name: steering_angle, byte: 595, size: 2, count: 11, first: -5s, interval: 500ms, scale: 5, offset: -780, unit: deg}
  - {name: end_of_event, byte: 617, scale: 2.5, unit: ms}
  - {name: year, byte: 618, offset: 2000}
  - {name: month, byte: 619}
  - {name: day, byte: 620}
  - {name: hour, byte: 621}
  - {name: minute, byte: 622}
  - {name: second, byte: 623}
  - {name: gear, byte: 624, count: 11, first: -5s, interval: 500ms} # P, R, N, D
  - {name: throttle, byte: 635, count: 11, first: -5s, interval: 500ms, unit: "%"}
  - {name: brake_pedal, byte: 646, count: 11, first: -5s, interval: 500ms, scale: 5, unit: "%"}
  - {name: parking_system, byte: 657, count: 11, first: -5s, interval: 500ms} # on, fault, off
  - {name: turn_signal, byte: 668, count: 11, first: -5s, interval: 500ms} # off, left, right, both
  - {name: driver_pretensioner_time, byte: 679, size: 2, unit: ms}
  - {name: driver_front_stage_1_time, byte: 681, size: 2, unit: ms}
  - {name: driver_front_stage_2_time, byte: 683, size: 2, unit: ms}
  - {name: driver_side_time, byte: 685, size: 2, unit: ms}
  - {name: driver_curtain_time, byte: 687, size: 2, unit: ms}
  - {name: passenger_belt, byte: 689, first: -1s}
  - {name: passenger_pretensioner_time, byte: 690, size: 2, unit: ms}
  - {name: passenger_airbag_suppressed, byte: 692, first: -1s}
  - {name: passenger_front_stage_1_time, byte: 693, size: 2, unit: ms}
  - {name: passenger_front_stage_2_time, byte: 695, size: 2, unit: ms}
  - {name: passenger_side_time, byte: 697, size: 2, unit: ms}
  - {name: passenger_curtain_time, byte: 699, size: 2, unit: ms}
  - {name: restraint_warning, byte: 701, first: -1s}
  - {name: tyre_pressure_warning, byte: 702, first: -1s}
  - {name: brake_warning, byte: 703, first: -1s}
  # The assistance systems' states are idle, acting, switched off and fault; those of ABS are idle, acting and fault.
  - {name: cruise_control, byte: 704, count: 11, first: -5s, interval: 500ms}
  - {name: adaptive_cruise, byte: 715, count: 11, first: -5s, interval: 500ms}
  - {name: anti_lock, byte: 726, count: 11, first: -5s, interval: 500ms}
  - {name: emergency_braking, byte: 737, count: 11, first: -5s, interval: 500ms}
  - {name: stability_control, byte: 748, count: 11, first: -5s, interval: 500ms}
  - {name: traction_control, byte: 759, count: 11, first: -5s, interval: 500ms}
  - {name: sync_timer, byte: 770, size: 2, unit: ms}
