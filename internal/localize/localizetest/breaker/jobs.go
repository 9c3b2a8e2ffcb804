package breaker

func (u *unit) housekeeping() {
	os, check, bus := &u.os, &u.check, &u.bus
	u.add(os.cycles, 1)
	u.set(os.kick, os.kick.v^0xA5)
	u.set(os.runTime, 400+90*bit(u.eeprom.job.on())+40*u.flow.state.v+u.noise(25))
	u.set(os.longestRun, max(os.longestRun.v, os.runTime.v))
	u.set(os.stack[u.chance.IntN(len(os.stack))], u.chance.IntN(1<<16))
	if expires(os.awakeFor) && u.flow.state.v != surging {
		u.set(os.fastClock, 0)
	}
	if os.cycles.v%5 == 0 {
		u.add(bus.odometer, 1)
		u.set(bus.inbox[bus.received.v%len(bus.inbox)], bus.odometer.v*977+u.noise(3))
		u.add(bus.received, 1)
	}
	if check.paused.on() {
		if u.add(check.overdue, 2); u.when(check.overdue.v > 500, u.plausible.fault) {
			u.set(u.plausible.fault, 1)
		}
		return
	}
	u.set(check.overdue, 0)
	u.set(check.ramCursor, (check.ramCursor.v+24)%1200)
	u.set(check.romSum, check.romSum.v*31421+check.romBlock.v+6927)
	if u.add(check.romBlock, 1); check.romBlock.v >= 90 {
		u.set(check.romResult, check.romSum.v)
		u.set(check.romSum, 0)
		u.set(check.romBlock, 0)
	}
}

func (u *unit) watchPack() {
	p := &u.pack
	u.set(p.celsius, 310+u.flow.heat.v/20_000+u.noise(1))
	u.set(p.scan, (p.scan.v+1)%len(p.cells))
	u.set(p.cells[p.scan.v%len(p.cells)], cellVolts+u.noise(4))
	if !expires(p.hold) && !p.hold.on() {
		u.set(p.volts, packVolts-300*u.insulation.relay.v+u.noise(9))
		u.set(p.lowest, cellVolts-60*bit(p.bleeding.on())+u.noise(4))
	} else {
		u.set(p.volts, p.volts.v-bit(p.volts.v > packVolts-400)*10)
	}
	if u.when(expires(p.bleedWait), p.bleeding) {
		u.set(p.bleeding, 1-bit(p.bleeding.on()))
		u.set(p.bleedWait, 20*p.bleeding.v)
	}
}

// zeroShunt grounds the amplifier's input for a while, to learn its offset.
func (u *unit) zeroShunt() {
	z := &u.zero
	switch {
	case z.step.v == 1 && expires(z.wait):
		u.set(u.shunt.grounded, 1)
		u.set(u.shunt.smoothing, 0)
		u.set(z.sum, 0)
		u.set(z.samples, 0)
		u.set(z.step, 2)
	case z.step.v == 2:
		u.add(z.sum, u.shunt.raw.v)
		if u.add(z.samples, 1); u.when(z.samples.v >= 16, u.shunt.offset) {
			u.set(u.shunt.offset, z.sum.v/16)
			u.set(u.shunt.grounded, 0)
			u.set(u.shunt.fine, 0)
			u.set(z.step, 0)
		}
	}
}

// testInsulation ties the pack to the chassis for a while. The pyro fuse must not fire then.
func (u *unit) testInsulation() {
	test := &u.insulation
	if !test.step.on() || !expires(test.wait) {
		return
	}
	if u.when(test.step.v == 1, test.relay) {
		u.set(test.relay, 1)
		u.add(u.pyro.locks, 1)
		u.set(test.wait, 18)
		u.set(test.step, 2)
		return
	}
	u.set(test.kiloOhm, 5000+u.noise(200))
	u.set(test.relay, 0)
	u.add(u.pyro.locks, -1)
	u.set(test.step, 0)
}

// testPyro loads the firing capacitor for a while, within what it can spare.
func (u *unit) testPyro() {
	p := &u.pyro
	u.add(p.volts, (pyroVolts-p.volts.v)/16*(1-bit(p.load.on()))-40*p.load.v+u.noise(6))
	if !p.step.on() || !expires(p.wait) {
		return
	}
	u.set(p.load, bit(p.step.v == 1))
	u.set(p.wait, 15)
	u.set(p.step, 2*p.load.v)
}

func (u *unit) driveCoil() {
	c := &u.coil
	if u.when(expires(c.boostFor), c.flags) {
		u.set(c.flags, coilWarm)
	}
	u.set(c.duty, (40+50*(c.flags.v&coilBoosted))*bit(c.flags.v != coilOpening))
	if expires(c.openIn) && !c.duty.on() {
		u.opened = true
	}
}

// judgeCurrent blames the sensor for a current that lasts longer than the pack could give it.
func (u *unit) judgeCurrent() {
	p := &u.plausible
	if u.when(u.shunt.current.v > surgeLevel, p.count) {
		u.add(p.count, 2)
	} else {
		u.add(p.count, -min(p.count.v, 3))
	}
	if u.when(p.count.v > 400, p.fault) {
		u.set(p.fault, 1)
	}
	if u.when(expires(p.derateFor), p.derate) {
		u.set(p.derate, 0)
	}
}

// wipeWave clears the first slot after a surge, two samples in each period.
func (u *unit) wipeWave() {
	w := &u.wave
	if !expires(w.wait) {
		return
	}
	for range 2 {
		u.set(w.samples[w.wiped.v%len(w.samples)], 0)
		u.add(w.wiped, 1)
	}
	if u.when(w.wiped.v < waveLength, w.wait) {
		u.set(w.wait, 1)
	} else {
		u.set(w.busy[0], 0)
	}
}

func (u *unit) transmit() {
	b := &u.bus
	u.set(b.alive, (b.alive.v+1)%15)
	if expires(b.reportIn) {
		for range 3 {
			u.set(b.queue[(b.first.v+b.waiting.v)%8], report)
			u.add(b.waiting, 1)
		}
	}
	if expires(b.backOff); b.backOff.on() || !b.waiting.on() {
		return
	}
	message := b.queue[b.first.v%8].v
	u.send(message, b.segment.v)
	if u.add(b.segment, 1); b.segment.v >= reportSegments || message == alarm && b.segment.v >= alarmSegments {
		u.set(b.segment, 0)
		u.set(b.first, (b.first.v+1)%8)
		u.add(b.waiting, -1)
		u.set(b.backOff, 10)
	}
}

func (u *unit) startWriting(job int) {
	e := &u.eeprom
	u.set(e.job, job)
	u.set(e.next, 0)
	u.set(e.cursor, 0)
	u.set(e.sum, 0)
	u.set(e.bank, job%banks)
	u.set(e.erasing, 5)
}

func (u *unit) program() {
	e := &u.eeprom
	if expires(e.statsIn) {
		u.startWriting(writeStats)
	}
	if expires(e.erasing) && u.when(e.next.on(), e.job) {
		u.startWriting(e.next.v)
	}
	if !e.job.on() || e.erasing.on() {
		return
	}
	u.add(e.sum, 7+e.cursor.v)
	u.add(e.writes, 1)
	u.writePage(e.job.v, e.bank.v, e.cursor.v, e.sum.v)
	if u.add(e.cursor, 1); e.cursor.v >= statsPages || e.job.v == writeRecord && e.cursor.v >= recordPages {
		u.set(e.job, 0)
	}
}

// cool runs the coolant pump after a surge. It draws on the supply that fires the pyro fuse.
func (u *unit) cool() {
	p := &u.pump
	if u.when(expires(p.runFor), p.goal) {
		u.set(p.goal, 0)
	}
	u.add(p.speed, min(max(p.goal.v-p.speed.v, -2), 4))
	u.set(p.drawn, 100+8*p.speed.v+u.noise(15))
}

// The channels of the temperature probe, and the temperature of the first in tenths of a degree.
const busbar, reference, busbarCelsius = 0, 2, 450

// readProbe checks the probe against a reference for a while after a surge.
func (u *unit) readProbe() {
	p := &u.probe
	if expires(p.wait) {
		u.set(p.channel, reference-p.channel.v)
		u.set(p.wait, 11*p.channel.v)
		u.set(p.settling, 3)
	}
	if expires(p.settling); !p.settling.on() {
		u.add(p.reading, (busbarCelsius+200*p.channel.v+u.noise(8)-p.reading.v)/2)
	}
}

// The blocks of the memory pool, and the log's bit among its owners.
const poolBlocks, recordBlocks, poolOfLog = 20, 12, 4

// sharePool lends blocks to the log of a surge, one in each period.
func (u *unit) sharePool() {
	p := &u.pool
	if u.when(expires(p.holdFor), p.free) {
		u.add(p.free, p.held.v)
		u.set(p.held, 0)
		u.set(p.owners, 0)
	}
	if u.when(p.holdFor.on() && p.holdFor.v < 16, p.held) {
		u.add(p.held, 1)
		u.add(p.free, -1)
		u.set(p.owners, poolOfLog)
	}
}

// listenForArc sums the current and its ripple for a while after each onset. Both sums leak away.
func (u *unit) listenForArc() {
	a, current := &u.arc, max(u.shunt.current.v, 0)
	expires(a.listenFor)
	u.add(a.energy, 4*current*bit(a.listenFor.on())-a.energy.v/40)
	u.add(a.ripple, (current/4+u.noise(2)+2)*bit(a.listenFor.on() && u.flow.state.v != steady)-(a.ripple.v+15)/16)
	if u.when(a.ripple.v > 2300, a.strikes) {
		u.add(a.strikes, 1)
	}
}
