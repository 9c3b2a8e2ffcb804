# A trivial event and a supply dip at any time, with the simulated ECU's states, for path coverage.
scenario:
  supply: Power.Supply
  state_signal: EdrStatus.State
  parameters:
    - {name: dip_start, min: -5000, max: 200, type: int}
    - {name: dip_duration, min: 10, max: 400, type: int}
    - {name: dip_voltage, min: 6, max: 13.5, type: float}
search:
  path:
    graph:
      - {state: Idle, next: [Awake, Reserve]}
      - {state: Awake, next: [Sustained, Rearming, Triggered, AwakeOnReserve]}
      - {state: Sustained, next: [Overlong, Rearming, Triggered, AwakeOnReserve]}
      - {state: Overlong, next: [Rearming, Triggered, AwakeOnReserve]}
      - {state: Rearming, next: [Idle, Awake, Reserve]}
      - {state: Triggered, next: [Writing, WritingOnReserve]}
      - {state: Writing, next: [Idle, WritingOnReserve]}
      - {state: WritingOnReserve, next: [Writing, Reserve, Depleted]}
      - {state: Reserve, next: [Idle, Rearming, AwakeOnReserve, Depleted]}
      - {state: AwakeOnReserve, next: [Awake, Sustained, Overlong, Reserve, Triggered, Depleted]}
      - {state: Depleted, next: [Idle, Awake, Sustained, Overlong, Rearming, Triggered]}
