"""Decode XCP commands with Scapy: one frame's data in hex per line, in the byte order of the argument."""

import sys

from scapy.config import conf
from scapy.contrib.automotive.xcp.xcp import CTORequest
from scapy.packet import Packet


def describe(packet: Packet) -> str:
    command = packet.payload
    words = [packet.sprintf("%pid%")]
    while command and command.name not in ("Raw", "Padding"):
        for field in command.fields_desc:
            value = command.getfieldval(field.name)
            if field.name != "reserved":
                words.append(f"{field.name}={value.hex() if isinstance(value, bytes) else format(int(value), 'x')}")
        command = command.payload
    return " ".join(words)


conf.contribs["XCP"].update(byte_order=int(sys.argv[1] == "big"), MAX_CTO=8, MAX_DTO=8, Address_Granularity_Byte=1)
for line in sys.stdin:
    print(describe(CTORequest(bytes.fromhex(line))))
