"""Decodes a tester's CAN frames with scapy: hex frames on standard input, one line per request out."""

import sys

from scapy.contrib.automotive.uds import UDS
from scapy.contrib.isotp import ISOTPMessageBuilder
from scapy.layers.can import CAN


def text(value: int | bytes | list[int]) -> str:
    if isinstance(value, list):
        return ",".join(text(item) for item in value)
    return value.hex() if isinstance(value, bytes) else f"{value:x}"


def describe(request: bytes) -> str:
    if len(request) == 1:
        return str(UDS.services[request[0]])
    words: list[str] = []
    for layer in UDS(request).payload.iterpayloads():
        words.append(layer.name)
        words += [f"{name}={text(value)}" for name, value in layer.fields.items() if value not in (None, b"")]
    return " ".join(words)


def main() -> None:
    builder = ISOTPMessageBuilder(use_ext_address=False)
    for line in sys.stdin:
        builder.feed(CAN(identifier=0x7F1, data=bytes.fromhex(line)))
    for message in builder:
        print(describe(message.data))


if __name__ == "__main__":
    main()
