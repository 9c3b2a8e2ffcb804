# An automated drive that ends badly: the system is activated, asks the driver to take over at t_start,
# begins a minimum risk manoeuvre at t_end, and is overridden. The crash at 0 triggers the EDR.
scenario:
  parameters:
    - {name: activation_time, min: -6200, max: -5100, type: int}
    - {name: override_delay, min: 1, max: 2000, type: int}
    - {name: demand_reason, min: 1, max: 4, type: int, nominal: true}
    - {name: override_reason, min: 5, max: 7, type: int, nominal: true}
  dssad:
    clock: AutomatedDriving.Clock
    occurrences:
      - {name: activation, flag: 1, signal: AutomatedDriving.Activation, at: activation_time}
      - {name: transition_demand, flag: 2, signal: AutomatedDriving.TransitionDemand, at: t_start, reason: demand_reason}
      - {name: minimum_risk, flag: 3, signal: AutomatedDriving.MinimumRisk, at: t_end}
      - {name: override, flag: 4, signal: AutomatedDriving.Override, after: minimum_risk, at: override_delay, reason: override_reason}
      - {name: edr_trigger, flag: 5}
restbus:
  - message: AutomatedDriving
  - message: Wheels
    signals:
      - {name: VehicleSpeed, sweep: [20, 60], period: 12s, element: speed}
sim:
  faults: [dssad-coalesce, dssad-late-stamp, dssad-reorder, dssad-stale-reason]
