# A record with 20 s of pre-crash data at 10 Hz. 49 CFR 563 fixes no layout: this one is edrbench's
# own, for the simulated ECU and as a start for yours.
size: 2338
dids: [0xFA13, 0xFA14]
byte_order: big
complete_value: 1
fields:
  - {name: complete, byte: 0}
  - {name: delta_v, byte: 1, count: 26, first: 0ms, interval: 10ms, offset: -127, unit: km/h}
  - {name: max_delta_v, byte: 27, offset: -127, unit: km/h}
  - {name: time_of_max_delta_v, byte: 28, scale: 2.5, unit: ms}
  - {name: driver_belt, byte: 29, first: -1s} # 0 is fastened
  - {name: power_cycle_at_event, byte: 30, size: 2}
  - {name: power_cycle_at_readout, byte: 32, size: 2, volatile: true}
  - {name: max_delta_v_y, byte: 34, offset: -127, unit: km/h}
  - {name: time_of_max_delta_v_y, byte: 35, scale: 2.5, unit: ms}
  - {name: max_resultant_squared, byte: 36, size: 2, unit: (km/h)^2}
  - {name: time_of_max_resultant, byte: 38, scale: 2.5, unit: ms}
  - {name: first_clipping_x, byte: 39, unit: ms}
  - {name: first_clipping_y, byte: 40, unit: ms}
  - {name: event_number, byte: 41}
  - {name: time_since_previous_event, byte: 42, scale: 0.1, unit: s}
  - {name: locked, byte: 43}
  - {name: speed, byte: 50, count: 201, first: -20s, interval: 100ms, unit: km/h}
  - {name: pedal, byte: 251, count: 201, first: -20s, interval: 100ms, unit: "%"}
  - {name: throttle, byte: 452, count: 201, first: -20s, interval: 100ms, unit: "%"}
  - {name: service_brake, byte: 653, count: 201, first: -20s, interval: 100ms}
  - {name: engine_speed, byte: 854, count: 201, first: -20s, interval: 100ms, scale: 100, unit: rpm}
  - {name: gear, byte: 1055, count: 201, first: -20s, interval: 100ms}
  - {name: steering_angle, byte: 1256, size: 2, count: 201, first: -20s, interval: 100ms, offset: -780, unit: deg}
  - {name: yaw_rate, byte: 1658, size: 2, count: 201, first: -20s, interval: 100ms, scale: 0.1, offset: -300, unit: deg/s}
  - {name: delta_v_y, byte: 2060, count: 26, first: 0ms, interval: 10ms, offset: -127, unit: km/h}
  - {name: acceleration_x, byte: 2086, count: 126, first: 0ms, interval: 2ms, offset: -127, unit: g}
  - {name: acceleration_y, byte: 2212, count: 126, first: 0ms, interval: 2ms, offset: -127, unit: g}
