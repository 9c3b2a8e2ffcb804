# The bench of the edrbench service. What is not set here is as on the reference bench, whose file
# `edrbench init` writes with every key explained. After a change:
#
#   edrbench check --config /etc/edrbench/bench.yaml && sudo systemctl restart edrbench

data: /var/lib/edrbench
listen: 127.0.0.1:9732

bus:
  kind: socketcan # never falls back to the simulated ECU. The unit sets this too, with EDRBENCH_BUS.
  interface: "" # such as can0. The service refuses to start until one is named.

profile: gb39732 # or cfr563, cfr563-20s, r160, or a file
layout: "" # your ECU's record layout; empty takes the profile's
dbc: "" # your bench's DBC; empty takes the reference bench's

campaign:
  trials: 0 # no limit
  # duration: 60h
