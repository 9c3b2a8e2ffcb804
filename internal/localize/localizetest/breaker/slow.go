package breaker

// The coil's flags.
const coilBoosted, coilWarm, coilOpening = 1, 2, 4

// The messages on the bus, and the jobs of the EEPROM.
const (
	report, alarm                  = 1, 2
	writeStats, writeRecord        = 1, 2
	reportSegments, alarmSegments  = 6, 3
	statsPages, recordPages, banks = 24, 16, 2
)

// every10Milliseconds hands the news to the jobs, and runs each of them for one period.
func (u *unit) every10Milliseconds() {
	news := u.flow.news.v
	u.set(u.flow.news, 0)
	for i, handle := range []func(){u.onSurge, u.onCalm, u.onTrip, u.onMeasured} {
		if news&(1<<i) != 0 {
			handle()
		}
	}
	u.housekeeping()
	u.watchPack()
	u.zeroShunt()
	u.testInsulation()
	u.testPyro()
	u.driveCoil()
	u.judgeCurrent()
	u.wipeWave()
	u.cool()
	u.listenForArc()
	u.readProbe()
	u.sharePool()
	u.transmit()
	u.program()
}

func (u *unit) onSurge() {
	u.set(u.check.paused, 1)
	u.set(u.pack.bleeding, 0)
	u.set(u.pack.hold, 90)
	u.set(u.coil.boostFor, 60)
	u.set(u.coil.flags, u.coil.flags.v|coilBoosted)
	u.set(u.shunt.fine, 1)
	u.set(u.pyro.step, 1)
	u.set(u.pyro.wait, 110)
}

func (u *unit) onCalm() {
	stats := &u.stats
	u.set(stats.lengths[stats.entries.v%len(stats.lengths)], u.flow.length.v)
	u.add(stats.entries, 1)
	u.add(stats.byCurrent[u.flow.peak.v/128&7], 1)
	u.set(u.check.paused, 0)
	u.set(u.shunt.smoothing, 7)
	u.set(u.zero.step, 1)
	u.set(u.zero.wait, 30)
	u.set(u.insulation.step, 1)
	u.set(u.insulation.wait, 55)
	u.set(u.pack.bleedWait, 75)
	u.set(u.bus.reportIn, 12)
	u.set(u.eeprom.statsIn, 42)
	u.set(u.wave.wait, 8)
	u.set(u.wave.wiped, 0)
	u.set(u.pump.goal, 60)
	u.set(u.pump.runFor, 35)
	u.set(u.probe.wait, 62)
	u.set(u.pool.holdFor, 50)
	if u.when(u.flow.length.v > 600, u.plausible.derate) {
		u.set(u.plausible.derate, 1)
		u.set(u.plausible.derateFor, 50)
	}
}

func (u *unit) onTrip() {
	u.set(u.check.paused, 1)
	u.set(u.pack.bleeding, 0)
	u.set(u.pack.bleedWait, 0)
	u.set(u.pack.hold, 0)
	u.set(u.plausible.derate, 0)
	u.set(u.coil.boostFor, 0)
	u.set(u.coil.flags, coilOpening)
	u.set(u.coil.openIn, 4)
	u.set(u.eeprom.statsIn, 0)
	u.set(u.bus.backOff, 0)
	u.set(u.bus.segment, 0)
	u.set(u.bus.first, (u.bus.first.v+7)%8)
	u.set(u.bus.queue[u.bus.first.v%8], alarm)
	u.add(u.bus.waiting, 1)
	u.add(u.record.number, 1)
	u.set(u.pump.goal, 0)
	u.set(u.pump.speed, u.pump.speed.v/4)
	u.set(u.probe.channel, busbar)
	u.set(u.probe.wait, 0)
	u.set(u.probe.settling, 3)
	u.add(u.pool.free, u.pool.held.v)
	u.set(u.pool.held, 0)
	u.set(u.pool.holdFor, 0)
	u.set(u.pool.owners, u.pool.owners.v&^poolOfLog)
}

func (u *unit) onMeasured() {
	r, flow := &u.record, &u.flow
	u.set(r.kind, flow.state.v+u.plausible.derate.v)
	u.set(r.peak, flow.peak.v)
	u.set(r.charge, flow.charge.v)
	u.set(r.heat, flow.heat.v-flow.heatBefore.v*4/5)
	u.set(r.pause, flow.pause.v)
	u.set(r.volts, u.pack.volts.v)
	u.set(r.lowest, u.pack.lowest.v)
	u.set(r.slot, u.wave.slot.v)
	u.set(r.valid, 1-u.plausible.fault.v)
	u.set(r.celsius, u.probe.reading.v)
	if u.when(u.stats.entries.on(), r.surge) {
		u.set(r.surge, u.stats.lengths[(u.stats.entries.v-1)&31].v)
	}
	if u.when(u.pool.free.v < recordBlocks || u.pool.owners.on(), r.valid) {
		u.set(r.valid, 0)
	}
	for i, c := range r.wave {
		u.set(c, u.wave.samples[r.slot.v%2*waveLength+i].v)
	}
	// A page that is being erased must be finished first.
	if u.when(u.eeprom.erasing.on(), u.eeprom.next) {
		u.set(u.eeprom.next, writeRecord)
	} else {
		u.startWriting(writeRecord)
	}
}

// expires counts a timer down, and reports whether it has just run out. It is library code, and is not mutated.
func expires(timer *cell) bool {
	if !timer.on() {
		return false
	}
	timer.v--
	return !timer.on()
}
