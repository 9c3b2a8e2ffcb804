# An edrbench bench file. The values are those of the reference bench, and the defaults.
# Keep what differs on your bench. `edrbench check --config FILE` finds mistakes without hardware.
# Paths are relative to this file. Times have a unit, but for those of the search, which are in ms.

bus:
  kind: auto # the interface below, or the simulated ECU if none is named; or socketcan, sim or process
  interface: "" # such as can0. Nothing is sent on a physical interface that is not named here.
  diagnostics_interface: "" # if the ECU is read on another bus
  monitor_interface: "" # a second adapter on the same bus, to time the frames
  command: [] # for the process bus: the ECU as a program in virtual time, such as [./firmware]
  timeout: 10s # of real time, for each answer of that program
  bitrate: 500000 # for the bus load, where the interface does not tell its own
  data_bitrate: 2000000
  max_load: 0.8

profile: gb39732 # or cfr563, cfr563-20s, r160, or a file
layout: "" # a file, or a shipped layout; empty takes the profile's
dbc: "" # a file; empty takes the reference bench's
encoding: "" # of your DBC, CSV and A2L files, such as utf-8 or gbk; empty is windows-1252 for a DBC and utf-8 for others

ecu:
  characterize: auto # learn the algorithm by probes, unless the ECU is the ideal simulated one; or always, or never
  # What the supplier tells you outranks what is learnt, and is checked against it.
  algorithm: "" # continuous, or wake_up with the next two
  wake_level: 0 # g
  reset_time: 0s
  time_zero: "" # window_start or threshold_reached
  write_timeout: 750ms # from the end of the crash pulse to a complete record
  empty_slot_nrcs: [0x31]
  identification: [0xF187, 0xF189, 0xF18C, 0xF195]
  power_cycle:
    command: [] # such as [/usr/local/bin/relay, cycle, "1"]
    timeout: 30s
    off_time: 5s # between power_off and power_on, which stand in if there is no command above
    boot_time: 3s
  power_off:
    command: [] # such as [/usr/local/bin/relay, "off", "1"]
  power_on:
    command: [] # goes with power_off.command

diagnostics:
  request_id: 0x7F1
  response_id: 0x7F9
  session: 0 # 3 for the extended session

# Diagnostic steps, such as [{session: 3}, {write: {did: 0x4100, data: "01"}}] to erase the simulated ECU.
steps:
  before_trial: []
  after_trial: []
  erase: [] # run when the record store is full

# How records are read. {slot} is the slot's number as one byte in hex, from 01.
readout:
  before: [] # steps between a crash and its reading, such as [{reset: true}]
  each: [] # steps before each slot, such as [{routine: {id: 0xE210, arguments: "01 {slot}"}}]
  method: did # the layout's dids; or upload (services 35, 36 and 37), or command
  slots: 0 # 0 is as many as the layout has dids
  upload:
    address: 0 # of the record in the ECU's memory
    size: 0 # 0 is the layout's
  command: [] # a tool that prints a slot's bytes, such as [/opt/edr/read, "{slot}"]
  timeout: 30s # of that tool

stimulus:
  margin: 0.15 # of the trivial event above the activation level
  waveform: "" # rectangle, or alternating for ecu.algorithm wake_up; empty takes the one that is learnt, or a rectangle
  half_period: 2ms
  crash: # a frontal half-sine, or a CSV file of time_ms and acceleration_g
    delta_v: 9 # km/h: just enough to force a record, because a deployment locks one for good
    duration: 120ms
    file: ""
  allow_locking: false
  timing_tolerance: 1ms # at the trivial event's edges and through the crash
  max_lateness: 25ms # everywhere else

injection:
  mode: stream # or, for another rig that plays the pulse: parameters, or command
  acceleration:
    message: CrashSensor
    signal: AccelX # positive forward; set `invert: true` if not
    lateral_signal: AccelY # positive to the right, or set `invert_lateral: true`; empty if the bench has none
    counter: Counter
    checksum: Checksum
    algorithm: crc8_j1850
  parameters:
    message: PulseRequest
    t_start: TrivialStart
    t_end: TrivialEnd
    trivial_level: TrivialLevel
    crash_delta_v: CrashDeltaV
    crash_duration: CrashDuration
    delay: 5100ms # from that frame to the crash
  rig: # for the mode command
    command: [] # plays a waveform. It gets two more arguments: that CSV file, and a file for what it played
    timeout: 10s # beyond the waveform's length
    marker_id: 0 # of the frame with which the rig marks its moment; 0 if the program prints the moment
    marks: crash # or start, for the waveform's first row
    uncertainty: 2ms # of that moment
    mirror: none # how the rig tells what it played: file, or can for the message of injection.acceleration
    lateral: false # whether the rig can play a lateral acceleration

# Messages that are sent all the time. A signal has a value, a sweep or states. Its `element` is the
# field of the record that must show it.
restbus:
  - message: Wheels
    counter: Counter
    checksum: Checksum
    algorithm: e2e_profile1
    data_id: 0x100
    signals:
      - {name: VehicleSpeed, sweep: [20, 140], period: 24s, element: speed}
      - {name: BrakeSwitch, states: [Released, Pressed], period: 5300ms, element: service_brake}
  - message: Engine
    signals:
      - {name: EngineSpeed, sweep: [800, 6000], period: 17s, element: engine_speed}
      - {name: Pedal, sweep: [0, 100], period: 11s, element: pedal}
      - {name: Throttle, sweep: [5, 95], period: 13s, element: throttle}
      - {name: Gear, value: Drive, element: gear}
  - message: Steering
    signals:
      - {name: SteeringAngle, sweep: [-120, 120], period: 9s, element: steering_angle}
      - {name: YawRate, sweep: [-30, 30], period: 7s, element: yaw_rate}
  - message: Power
    signals:
      - {name: Supply, value: 13.5}
  - message: Body
    signals:
      - {name: Ignition, value: Run}
      - {name: DriverBelt, states: [Fastened, Open], recorded: [0, 1], period: 19s, element: driver_belt}

# More parameters than t_start and t_end, and pass conditions of your own.
scenario:
  name: "" # a shipped scenario, such as supply-dip
  # conditions: ["max_delta_v <= -8"]

search:
  strategy: ea # or boundary, or random
  # seed: 1
  # T_Start: -5000 # follows the profile

# The first budget reached ends the campaign. With none, it ends after 240 trials.
campaign:
  # trials: 1000
  # duration: 60h

# How `edrbench localize` reads the ECU's memory, on the diagnostic bus.
xcp:
  command_id: 0x7A0
  response_id: 0x7A1
  event: 0 # the channel of the task to follow
  period: 10ms # of that task
  symbols: "" # the A2L or ELF file of this build; the simulated ECU needs none
  regions: [] # such as [{symbol: "edr_*"}, {address: 0x20000000, size: 512}]; empty takes every variable
  key_command: [] # if DAQ is locked
  max_load: 0.7 # of the bus, with the cyclic frames

# The simulated ECU, where one is used.
sim:
  # faults: [none] # the default follows the scenario
  variant: 0 # any other number draws a lawful ECU with its own algorithm, filter and timing
  write_time: 150ms
