package trial

import "testing"

func TestSameFirmware(t *testing.T) {
	unit := func(firmware, serial string) Target {
		return Target{Bus: BusSocketCAN, Interface: "can" + serial, ECU: firmware + ", " + serial, Firmware: firmware}
	}
	simulated := func(name string) Target { return Target{Bus: BusSim, Simulated: true, ECU: name} }
	older := unit("1.0", "1")
	older.Firmware = ""
	for _, c := range []struct {
		name string
		a, b Target
		same bool
	}{
		{"serial numbers and interfaces", unit("1.0", "1"), unit("1.0", "2"), true},
		{"firmware", unit("1.0", "1"), unit("1.1", "1"), false},
		{"a campaign that stored no firmware", older, unit("1.0", "1"), true},
		{"simulated faults", simulated("sim (faults: none)"), simulated("sim (faults: late)"), true},
		{"simulated variants", simulated("sim variant 1 (faults: none)"), simulated("sim variant 2 (faults: none)"), false},
		{"a simulation and hardware", simulated("1.0"), Target{Bus: BusSocketCAN, ECU: "1.0"}, false},
	} {
		if got := c.a.SameFirmware(c.b); got != c.same {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}
