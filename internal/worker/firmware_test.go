package worker_test

import (
	"testing"
	"time"

	"edrbench/internal/diag/uds"
	"edrbench/internal/trial"
)

func TestFirmwareIsTheIdentificationWithoutTheSerialNumber(t *testing.T) {
	r, f := fronted(t, "ecu: {identification: [0xF18C, 0xF189]}")
	identify := func(serial, version string) trial.Target {
		f.handle = func(now time.Duration, request []byte) uds.Reply {
			reply := f.ecu.Handle(now, request)
			if request[0] == uds.ServiceReadData {
				reply.Data = append(reply.Data[:3:3], map[byte]string{0x8C: serial, 0x89: version}[request[2]]...)
			}
			return reply
		}
		target, err := r.Identify(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return target
	}
	first, otherUnit, flashed := identify("S001", "v1.0"), identify("S002", "v1.0"), identify("S001", "v1.1")
	if first.Same(otherUnit) || !first.SameFirmware(otherUnit) || first.SameFirmware(flashed) {
		t.Errorf("got %+v, %+v and %+v", first, otherUnit, flashed)
	}
}
