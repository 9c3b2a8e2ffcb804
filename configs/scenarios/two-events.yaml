# Two trivial events before the crash, in any gear.
scenario:
  parameters:
    - {name: event2_start, min: -5000, max: -500, type: int}
    - {name: event2_duration, min: 1, max: 490, type: int}
    - {name: selected_gear, min: 0, max: 3, type: int, nominal: true}
  bindings:
    - {parameter: selected_gear, to: Engine.Gear}
