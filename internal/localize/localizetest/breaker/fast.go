package breaker

// unit is the firmware with the hardware around it.
type unit struct {
	machine
	ram
	hardware
}

// The states of the flow of current, which are also the kinds of a record.
const (
	steady = iota
	surging
	tripped
)

// The news from the 1 ms task to the 10 ms task.
const (
	newsSurge = 1 << iota
	newsCalm
	newsTrip
	newsMeasured
)

// Currents are in amperes.
const (
	surgeLevel, calmLevel, fineRange = 150, 90, 900
	waveLength, measuringTime        = 64, 128
)

// everyMillisecond measures the current and follows its flow.
func (u *unit) everyMillisecond() {
	u.add(u.os.clock, 1)
	u.measure()
	flow, current := &u.flow, u.shunt.current.v
	u.add(flow.heat, current*current/256-flow.heat.v/512)
	switch {
	case u.comparator && flow.state.v != tripped && !u.record.number.on():
		u.trip()
	case flow.state.v == steady && current > surgeLevel:
		u.begin()
		u.set(flow.state, surging)
		u.set(flow.news, flow.news.v|newsSurge)
	}
	if flow.state.v != steady {
		u.follow(current)
	}
	u.fire()
}

func (u *unit) measure() {
	s := &u.shunt
	raw := u.amperes*(1-bit(s.grounded.on())) + amplifierOffset + u.noise(14)
	if s.fine.on() {
		raw = min(raw, fineRange)
	}
	u.set(s.raw, raw)
	u.add(s.current, (s.raw.v-s.offset.v-s.current.v)/(1+s.smoothing.v))
	u.set(s.history[s.head.v], s.current.v)
	u.add(s.head, 1)
}

// begin starts the measurement of a surge or of a short circuit.
func (u *unit) begin() {
	flow, wave := &u.flow, &u.wave
	u.set(flow.length, 0)
	u.set(flow.calm, 0)
	u.set(flow.charge, 0)
	u.set(flow.peak, 0)
	u.set(u.arc.energy, 0)
	u.set(u.arc.ripple, 0)
	u.set(u.arc.listenFor, 45)
	u.set(flow.heatBefore, flow.heat.v)
	u.set(flow.began, u.os.clock.v)
	if u.when(flow.surges.on(), flow.pause) {
		u.set(flow.pause, flow.began.v-flow.ended.v)
	}
	u.set(wave.slot, bit(wave.busy[0].on()))
	u.set(wave.busy[wave.slot.v%2], 1)
	u.set(wave.fill, 0)
	u.set(u.os.awakeFor, 70)
	u.set(u.os.fastClock, 1)
	u.set(u.shunt.grounded, 0)
	u.set(u.zero.step, 0)
}

// trip takes back what the jobs have borrowed and cannot wait for the 10 ms task.
func (u *unit) trip() {
	u.begin()
	u.set(u.flow.state, tripped)
	u.set(u.flow.news, u.flow.news.v|newsTrip)
	u.set(u.shunt.fine, 0)
	u.set(u.shunt.smoothing, 0)
	u.set(u.pyro.load, 0)
	u.set(u.pyro.step, 0)
	u.set(u.pyro.fuse, 30)
	if u.when(u.insulation.relay.on(), u.pyro.locks) {
		u.add(u.pyro.locks, -1)
		u.set(u.insulation.relay, 0)
	}
	u.set(u.insulation.step, 0)
}

func (u *unit) follow(current int) {
	flow, wave := &u.flow, &u.wave
	u.add(flow.length, 1)
	u.add(flow.charge, current)
	if u.when(current > flow.peak.v, flow.peak) {
		u.set(flow.peak, current)
	}
	if wave.fill.v < waveLength {
		u.set(wave.samples[wave.slot.v%2*waveLength+wave.fill.v], current)
		u.add(wave.fill, 1)
	}
	u.set(flow.calm, (flow.calm.v+1)*bit(current < calmLevel))
	switch {
	case flow.state.v == tripped && flow.length.v == measuringTime:
		u.set(flow.news, flow.news.v|newsMeasured)
	case flow.state.v == surging && flow.calm.v >= calmTime:
		u.set(flow.state, steady)
		u.set(flow.ended, u.os.clock.v)
		u.add(flow.surges, 1)
		u.set(flow.news, flow.news.v|newsCalm)
	}
}

func (u *unit) fire() {
	if !u.pyro.fuse.on() {
		return
	}
	if u.add(u.pyro.fuse, -1); !u.pyro.fuse.on() && !u.pyro.locks.on() {
		u.ignite()
	}
}
