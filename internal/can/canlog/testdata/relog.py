"""Reads a log or ASC file from standard input with python-can, and prints its frames as a candump log."""

import sys

import can


def main(kind: str) -> None:
    if kind == "asc":
        reader = can.ASCReader(sys.stdin, relative_timestamp=False)
    else:
        reader = can.CanutilsLogReader(sys.stdin)
    for message in reader:
        digits = 8 if message.is_extended_id else 3
        separator = f"##{int(message.bitrate_switch)}" if message.is_fd else "#"
        frame = f"{message.arbitration_id:0{digits}X}{separator}{message.data.hex()}"
        print(f"({message.timestamp:.6f}) can0 {frame} {'R' if message.is_rx else 'T'}")


main(sys.argv[1])
