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
	start, end int
	lowest     float64
	ongoing    bool
}

func (d dip) drained() bool { return d.lowest < drainingVolts && d.end-d.start >= drainingTime }
func (d dip) emptied() bool { return d.lowest < emptyingVolts && d.end-d.start >= emptyingTime }

func (r *recorder) measureSupply(tick int, volts float64) {
	d := &r.dip
	switch {
	case volts < lowSupply && !d.ongoing:
		*d = dip{start: tick, end: tick, lowest: volts, ongoing: true}
	case volts < lowSupply:
		d.end, d.lowest = tick, min(d.lowest, volts)
	case d.ongoing:
		d.end, d.ongoing = tick, false
		r.backlog.add(tick, (lowSupply-d.lowest)*float64(d.end-d.start)/1000)
	}
}

// backlog is the queue of bumps, dips and bad frames that the ECU has yet to file.
type backlog struct {
	entries []incident
	load    float64
}

type incident struct {
	tick int
	load float64
}

func (b *backlog) add(tick int, load float64) {
	b.entries, b.load = append(b.entries, incident{tick, load}), b.load+load
}

func (b *backlog) expire(before int) {
	for len(b.entries) > 0 && b.entries[0].tick < before {
		b.entries, b.load = b.entries[1:], b.load-b.entries[0].load
	}
}

func (b *backlog) headroom() float64 { return max(queueSize-b.load, 0) }
