"""Prints the key for a seed. Usage: key.py LEVEL SEED, both in hex."""

import sys


def key_for(seed: bytes) -> bytes:
    return bytes(byte ^ 0x5C for byte in reversed(seed))


if __name__ == "__main__":
    print(key_for(bytes.fromhex(sys.argv[2])).hex())
