"""A restraint controller with a recorder, on the kernel's ISO-TP. Usage: ecu.py INTERFACE.

It stands for a supplier's ECU, and has nothing in common with edrbench's simulated one. It counts
time in acceleration frames, and evaluates an event afterwards from its log of speeds.

Its one defect: discarding an event of LONG_EVENT_MS or more leaves the flash driver busy, and the
next record never gets its marker.
"""

import os
import select
import socket
import struct
import sys
import time
from dataclasses import dataclass, field

from key import key_for

IMU_ID, VEHICLE_ID = 0x0C010051, 0x18FEF100
REQUEST_ID, RESPONSE_ID = 0x18DA58F1, 0x18DAF158
RECORD_DIDS, RECORD_SIZE = (0x5A01, 0x5A02), 104
MARKER, NO_VALUE = b"\xde\xc0", 0x7FFF
START_KMH, START_MS = 0.8, 20
RECORD_KMH, RECORD_MS = 8.0, 150
AFTER_END_MS, WRITE_SECONDS, SESSION_SECONDS = 30, 0.45, 5.0
LONG_EVENT_MS, BUSY_MS = 300, 1100


def crc8_j1850(data: bytes) -> int:
    crc = 0xFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = (crc << 1 ^ 0x11D) if crc & 0x80 else crc << 1
    return crc ^ 0xFF


@dataclass(frozen=True)
class Vehicle:
    kmh: float = 0.0
    pedal: float = 0.0
    brake: int = 0
    powered: bool = False


@dataclass
class Entry:
    body: bytes
    sealed_at: float

    def read(self) -> bytes:
        return self.body + (MARKER if time.monotonic() >= self.sealed_at else b"\xff\xff")


@dataclass
class Recorder:
    vehicle: Vehicle = Vehicle()
    # One item for each millisecond: the integral of the acceleration, and the vehicle's state.
    speeds: list[float] = field(default_factory=lambda: [0.0] * 2000)
    states: list[Vehicle] = field(default_factory=lambda: [Vehicle()] * 2000)
    began: int | None = None
    # Time zero and end of a crash whose last samples are still to come.
    closing: tuple[int, int] | None = None
    flash_busy_until: int = 0
    entries: list[Entry] = field(default_factory=list)

    def sample(self, metres_per_s2: float) -> None:
        now = len(self.speeds)
        self.speeds.append(self.speeds[-1] + metres_per_s2 * 0.0036)
        self.states.append(self.vehicle)
        moving = abs(self.speeds[now] - self.speeds[now - START_MS]) > START_KMH
        if moving and self.began is None and self.vehicle.powered:
            self.began = now - START_MS
        elif not moving and self.began is not None:
            self.close(self.began, now)
            self.began = None
        if self.closing and now == self.closing[1] + AFTER_END_MS:
            self.store(self.closing[0], now)
            self.closing = None

    def close(self, zero: int, end: int) -> None:
        speeds = self.speeds
        if any(abs(speeds[t] - speeds[max(t - RECORD_MS, zero)]) >= RECORD_KMH for t in range(zero, end + 1)):
            self.closing = (zero, end)
        elif end - zero >= LONG_EVENT_MS:
            self.flash_busy_until = end + BUSY_MS

    def store(self, zero: int, last: int) -> None:
        delta = [speed - self.speeds[zero] for speed in self.speeds[zero : min(last, zero + 300) + 1]]
        peak = max(delta, key=abs)
        body = struct.pack("<H", len(self.entries) + 1)
        for age in range(0, 1001, 100):
            state = self.states[(zero - age) // 100 * 100]
            body += struct.pack("<HBB", round(state.kmh * 10), round(state.pedal * 2), state.brake)
        series = [round(delta[t] * 10) if t < len(delta) else NO_VALUE for t in range(0, 251, 10)]
        body += struct.pack("<Hh26h", delta.index(peak), round(peak * 10), *series)
        sealed_at = float("inf") if zero < self.flash_busy_until else time.monotonic() + WRITE_SECONDS
        self.entries.insert(0, Entry(body, sealed_at))


@dataclass
class Receiver:
    recorder: Recorder
    counters: dict[int, int] = field(default_factory=dict)
    # The same few payloads come a thousand times a second.
    checked: set[bytes] = field(default_factory=set)

    def take(self, frame: bytes) -> None:
        can_id, length = struct.unpack_from("=IB", frame)
        can_id, data = can_id & socket.CAN_EFF_MASK, frame[8 : 8 + length]
        if data not in self.checked and crc8_j1850(data[:-1]) != data[-1]:
            print(f"rejected {can_id:08X}: CRC", flush=True)
            return
        self.checked.add(data)
        counter, previous = data[-2] & 0xF, self.counters.get(can_id)
        self.counters[can_id] = counter
        if previous is not None and counter != (previous + 1) % 16:
            print(f"rejected {can_id:08X}: counter", flush=True)
        elif can_id == IMU_ID:
            self.recorder.sample((int.from_bytes(data[:2], "big") - 0x8000) * 0.02)
        else:
            speed, pedal, terminals = struct.unpack_from(">HHB", data)
            self.recorder.vehicle = Vehicle((speed >> 4) * 0.09, (pedal >> 6) * 0.1, speed >> 3 & 1, terminals >= 0x80)


@dataclass
class Diagnostics:
    recorder: Recorder
    link: socket.socket
    extended: bool = False
    unlocked: bool = False
    seed: bytes = b""
    last_request: float = 0.0

    def serve(self) -> None:
        request = self.link.recv(4095)
        if time.monotonic() - self.last_request > SESSION_SECONDS:
            self.extended = self.unlocked = False
        self.last_request = time.monotonic()
        reply = self.answer(request)
        if isinstance(reply, int):
            self.link.send(bytes([0x7F, request[0], reply]))
        elif request != b"\x3e\x80":
            self.link.send(bytes([request[0] + 0x40]) + reply)

    def answer(self, request: bytes) -> bytes | int:
        """Returns a positive reply's data, or a refusal's code."""
        match list(request):
            case [0x3E, 0x00 | 0x80]:
                return b"\x00"
            case [0x10, 0x01 | 0x03 as session]:
                self.extended, self.unlocked = session == 0x03, False
                return struct.pack(">BHH", session, 50, 200)
            case [0x27, *_] if not self.extended:
                return 0x7F
            case [0x27, 0x61]:
                self.seed = bytes(4) if self.unlocked else b"\x01" + os.urandom(3)
                return b"\x61" + self.seed
            case [0x27, 0x62, *key]:
                self.unlocked = bool(self.seed) and bytes(key) == key_for(self.seed)
                return b"\x62" if self.unlocked else 0x35
            case [0x22, 0xF1, 0x87]:
                return request[1:] + b"RCM-4711-B  "
            case [0x22, high, low] if high << 8 | low in RECORD_DIDS:
                return request[1:] + self.record(RECORD_DIDS.index(high << 8 | low)) if self.unlocked else 0x33
            case [0x22, *_]:
                return 0x31
        return 0x11

    def record(self, slot: int) -> bytes:
        for _ in range(2):
            self.link.send(b"\x7f\x22\x78")
            time.sleep(0.01)
        entries = self.recorder.entries
        return entries[slot].read() if slot < len(entries) else b"\xff" * RECORD_SIZE


def main(interface: str) -> None:
    extended = socket.CAN_EFF_FLAG & 0xFFFFFFFF
    raw = socket.socket(socket.AF_CAN, socket.SOCK_RAW, socket.CAN_RAW)
    filters = (struct.pack("=II", extended | can_id, extended | socket.CAN_EFF_MASK) for can_id in (IMU_ID, VEHICLE_ID))
    raw.setsockopt(socket.SOL_CAN_RAW, socket.CAN_RAW_FILTER, b"".join(filters))
    raw.bind((interface,))
    raw.setblocking(False)
    link = socket.socket(socket.AF_CAN, socket.SOCK_DGRAM, socket.CAN_ISOTP)
    link.bind((interface, extended | REQUEST_ID, extended | RESPONSE_ID))
    recorder = Recorder()
    receiver, diagnostics = Receiver(recorder), Diagnostics(recorder, link)
    print("ready", flush=True)
    while True:
        requested, _, _ = select.select([link], [], [], 0.02)
        try:
            while True:
                receiver.take(raw.recv(16))
        except BlockingIOError:
            pass
        if requested:
            diagnostics.serve()


if __name__ == "__main__":
    main(sys.argv[1])
