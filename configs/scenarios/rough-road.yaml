# Four seconds of road bumps, supply dips and lost frames before the crash, for stress testing.
scenario:
  supply: Power.Supply
  miss: EdrStatus.Headroom
  episode:
    steps: 8
    step: 500
    end: -500
    disturbances:
      - {name: bump, kind: bump, distribution: normal, sd: 0.47, limit: 4, duration: 40}
      - {name: dip, kind: dip, distribution: exponential, mean: 0.8, limit: 7, duration: 200}
      - {name: loss, kind: loss, distribution: exponential, mean: 20, limit: 150, message: Wheels}
search:
  strategy: ast-cem
sim:
  faults: [overload]
