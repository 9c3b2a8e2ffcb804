"""Print as JSON how canmatrix reads a DBC file, and what it encodes and decodes for random values."""

import contextlib
import decimal
import json
import math
import random
import struct
import sys
from typing import Optional, TypedDict

with contextlib.redirect_stdout(sys.stderr):
    import canmatrix
    import canmatrix.formats

SAMPLES = 20
decimal.getcontext().prec = 60


class Encoded(TypedDict):
    value: str
    payload: str


class Signal(TypedDict):
    name: str
    encoded: list[Encoded]


class Decoded(TypedDict):
    payload: str
    values: dict[str, str]


class Message(TypedDict):
    name: str
    id: int
    extended: bool
    length: int
    selects: bool
    signals: list[Signal]
    decoded: list[Decoded]


def fits(frame: canmatrix.Frame, signal: canmatrix.Signal) -> bool:
    return 0 < signal.size and signal.start_bit + signal.size <= 8 * frame.size


def random_value(signal: canmatrix.Signal, rng: random.Random) -> Optional[decimal.Decimal]:
    """Return a value on a step, since canmatrix truncates, or None if the declared range has no step."""
    low, high = signal.calculate_raw_range()
    if signal.is_float:
        low, high = -1_000_000, 1_000_000
    if signal.min != 0 or signal.max != 0:
        ends = sorted((end - signal.offset) / signal.factor for end in (signal.min, signal.max))
        low, high = max(low, ends[0]), min(high, ends[1])
    if signal.is_float:
        (single,) = struct.unpack("f", struct.pack("f", rng.uniform(float(low), float(high))))
        return signal.raw2phys(decimal.Decimal(single))
    if signal.factor != 1 or signal.offset != 0:
        # A scaled value passes through a float64, which cannot tell more steps apart.
        low, high = max(low, -(2**48)), min(high, 2**48)
    low, high = math.ceil(low), math.floor(high)
    return signal.raw2phys(rng.randint(low, high)) if low <= high else None


def encode(frame: canmatrix.Frame, signal: canmatrix.Signal, rng: random.Random) -> Signal:
    values = [random_value(signal, rng) for _ in range(SAMPLES if fits(frame, signal) else 0)]
    return Signal(
        name=signal.name,
        encoded=[
            Encoded(value=f"{value:f}", payload=frame.signals_to_bytes({signal.name: signal.phys2raw(value)}).hex())
            for value in values
            if value is not None
        ],
    )


def random_payload(frame: canmatrix.Frame, rng: random.Random) -> bytes:
    """Give each multiplexer a value that the file uses, which chance alone would rarely do."""
    payload = rng.randbytes(frame.size)
    selectors = [s.mux_val for s in frame.signals if s.mux_val is not None]
    selectors += [end for s in frame.signals for span in s.mux_val_grp for end in span]
    for multiplexer in (s for s in frame.signals if s.is_multiplexer and selectors):
        mask = frame.signals_to_bytes({multiplexer.name: -1})
        bits = frame.signals_to_bytes({multiplexer.name: rng.choice(selectors)})
        payload = bytes(p & ~m | b for p, m, b in zip(payload, mask, bits))
    return payload


def selects(frame: canmatrix.Frame) -> bool:
    """Say whether canmatrix can tell which signals a payload holds.

    Once a message has any SG_MUL_VAL_, it drops the multiplexed signals that have none, and it
    follows only the first of several independent multiplexers.
    """
    roots = [s for s in frame.signals if s.is_multiplexer and s.muxer_for_signal is None]
    unlinked = [s for s in frame.signals if s.mux_val is not None and s.muxer_for_signal is None]
    return not frame.is_complex_multiplexed or (len(roots) == 1 and not unlinked)


def decode(frame: canmatrix.Frame, rng: random.Random) -> Decoded:
    payload = random_payload(frame, rng)
    present = frame.decode(payload) if selects(frame) else frame.unpack(payload)
    values = {name: str(float(decoded.phys_value)) for name, decoded in present.items()}
    return Decoded(payload=payload.hex(), values=values)


def describe(frame: canmatrix.Frame, rng: random.Random) -> Message:
    signals = [encode(frame, signal, rng) for signal in frame.signals]
    # One signal that does not fit would keep canmatrix from decoding the others.
    frame.signals = [signal for signal in frame.signals if fits(frame, signal)]
    return Message(
        name=frame.name,
        id=frame.arbitration_id.id,
        extended=bool(frame.arbitration_id.extended),
        length=frame.size,
        selects=selects(frame),
        signals=signals,
        decoded=[decode(frame, rng) for _ in range(SAMPLES)],
    )


def main(path: str) -> None:
    with contextlib.redirect_stdout(sys.stderr):
        matrix = canmatrix.formats.loadp_flat(path, import_type="dbc")
    rng = random.Random(1)
    frames = [frame for frame in matrix.frames if frame.name != "VECTOR__INDEPENDENT_SIG_MSG"]
    print(json.dumps([describe(frame, rng) for frame in frames]))


if __name__ == "__main__":
    main(sys.argv[1])
