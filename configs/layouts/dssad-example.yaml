# The log of a DSSAD. UN R157 fixes no layout: this one is edrbench's own, for the simulated ECU and
# as a start for yours. Each DID holds `header` bytes and then entries of `size` bytes.
size: 16
dids: [0xFA80]
header: 0
newest_first: true
fields:
  - {name: flag, byte: 0}
  - {name: reason, byte: 1}
  - {name: year, byte: 2, offset: 2000}
  - {name: month, byte: 3}
  - {name: day, byte: 4}
  - {name: hour, byte: 5}
  - {name: minute, byte: 6}
  - {name: second, byte: 7}
  - {name: software_identity, byte: 8, size: 8, type: text}
