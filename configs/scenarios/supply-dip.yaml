# A trivial event of any strength, a crash of any severity, and a dip of the supply before it.
scenario:
  supply: Power.Supply
  parameters:
    - {name: amplitude, min: 1.06, max: 1.25, type: float}
    - {name: crash_delta_v, min: 10, max: 20, type: float}
    - {name: dip_start, min: -4500, max: -500, type: int}
    - {name: dip_duration, min: 10, max: 400, type: int}
    - {name: dip_voltage, min: 6, max: 11.5, type: float}
sim:
  faults: [brown-out]
