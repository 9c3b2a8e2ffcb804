#!/bin/sh
# An example of a program for injection.mode command. It plays the waveform with canplayer, as the message
# CrashSensor of the reference bench, and sends the marker 0x07F at the first row:
#
#   injection:
#     mode: command
#     rig: {command: [/path/to/canplayer.sh, vcan0], marker_id: 0x07F, marks: start, mirror: can, lateral: true}
#
# edrbench adds two arguments: the waveform, and a file for `mirror: file`, which this rig does not need.
set -eu
interface=$1 waveform=$2
log=$waveform.log

awk -F, -v interface="$interface" '
  # Not every awk has xor().
  function differ(a, b,    bit, sum) {
    for (bit = 1; bit < 256; bit *= 2) if (int(a / bit) % 2 != int(b / bit) % 2) sum += bit
    return sum + 0
  }
  # The CRC-8 of SAE J1850.
  function crc(bytes, count,    i, n, sum) {
    sum = 255
    for (i = 1; i <= count; i++) {
      sum = differ(sum, bytes[i])
      for (n = 0; n < 8; n++) sum = sum < 128 ? 2 * sum : differ(2 * sum - 256, 29)
    }
    return 255 - sum
  }
  # A signed value of 16 bits, in steps of 0.005 g.
  function raw(g) { return (int(g / 0.005 + (g < 0 ? -0.5 : 0.5)) + 65536) % 65536 }
  function payload(x, y, counter,    bytes) {
    split(x % 256 " " int(x / 256) " " y % 256 " " int(y / 256) " " counter, bytes, " ")
    return sprintf("%02X%02X%02X%02X%02X%02X", bytes[1], bytes[2], bytes[3], bytes[4], bytes[5], crc(bytes, 5))
  }
  NR > 1 {
    row = NR - 2
    time = sprintf("(%d.%03d000)", 1 + int(row / 1000), row % 1000)
    if (row == 0) print time, interface, "07F#"
    key = $2 "," $3 "," row % 16
    if (!(key in known)) known[key] = payload(raw($2), raw($3), row % 16)
    print time, interface, "080#" known[key]
  }
' "$waveform" >"$log"

# Without -g 0, canplayer sleeps a millisecond at a time, and sends frames late or in pairs.
exec canplayer -g 0 -I "$log"
