package sim

// The supply, in volts and milliseconds.
const (
	// Below lowSupply the ECU lives on its energy reserve.
	lowSupply = 12.0
	// A dip drains the reserve if it is this deep and this long, and empties it at the second pair.
	drainingVolts, drainingTime = 8.5, 150
	emptyingVolts, emptyingTime = 6.5, 350
)

// The queue of minor incidents. A bump weighs its delta-V in km/h, and a dip its volt-seconds below lowSupply.
const (
	queueSize      = 12.0
	loadOfBadFrame = 0.5
)

// dip is the latest spell of low supply.
type dip struct {
	start, end stamp
	lowest     float64
	ongoing    bool
	_          [7]byte
}

func (d dip) drained() bool { return d.lowest < drainingVolts && d.end-d.start >= drainingTime }
func (d dip) emptied() bool { return d.lowest < emptyingVolts && d.end-d.start >= emptyingTime }

func (f *firmware) measureSupply(volts float64) {
	d, now := &f.dip, f.os.clock
	switch {
	case volts < lowSupply && !d.ongoing:
		*d = dip{start: now, end: now, lowest: volts, ongoing: true}
	case volts < lowSupply:
		d.end, d.lowest = now, min(d.lowest, volts)
	case d.ongoing:
		d.end, d.ongoing = now, false
		f.addIncident((lowSupply - d.lowest) * float64(d.end-d.start) / 1000)
	}
}

// incident is a bump, a dip or a bad frame that the ECU has yet to file.
type incident struct {
	at   stamp
	load float64
}

func (f *firmware) addIncident(load float64) {
	f.incidents, f.load = append(f.incidents, incident{f.os.clock, load}), f.load+load
}

func (f *firmware) expireIncidents() {
	for len(f.incidents) > 0 && f.os.clock-f.incidents[0].at > f.cal.memory {
		f.incidents, f.load = f.incidents[1:], f.load-f.incidents[0].load
	}
}

func (f *firmware) headroom() float64 { return max(queueSize-f.load, 0) }
