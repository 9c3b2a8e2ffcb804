package breaker

// ram is the firmware's variables, by module.
type ram struct {
	arc   struct{ energy, ripple, listenFor, strikes *cell }
	pump  struct{ goal, speed, runFor, drawn *cell }
	probe struct{ channel, wait, reading, settling *cell }
	pool  struct{ free, held, holdFor, owners *cell }
	os    struct {
		clock, cycles, kick, runTime, longestRun, fastClock, awakeFor *cell
		stack                                                         []*cell
	}
	check struct{ romSum, romResult, romBlock, ramCursor, paused, overdue *cell }
	shunt struct {
		raw, offset, current, head, fine, grounded, smoothing *cell
		history                                               []*cell
	}
	zero struct{ step, wait, sum, samples *cell }
	flow struct{ state, length, calm, charge, peak, began, ended, pause, surges, news, heat, heatBefore *cell }
	wave struct {
		slot, fill, wiped, wait *cell
		busy, samples           []*cell
	}
	pack struct {
		volts, scan, bleeding, bleedWait, lowest, hold, celsius *cell
		cells                                                   []*cell
	}
	insulation struct{ step, wait, relay, kiloOhm *cell }
	pyro       struct{ volts, load, wait, step, fuse, locks *cell }
	coil       struct{ duty, openIn, boostFor, flags *cell }
	bus        struct {
		first, waiting, segment, reportIn, backOff, alive, received, odometer *cell
		queue, inbox                                                          []*cell
	}
	plausible struct{ count, fault, derate, derateFor *cell }
	record    struct {
		kind, number, celsius, surge, peak, charge, heat, pause, volts, lowest, slot, valid *cell
		wave                                                                                []*cell
	}
	eeprom struct{ job, next, cursor, sum, bank, statsIn, erasing, writes *cell }
	stats  struct {
		entries            *cell
		lengths, byCurrent []*cell
	}
}

// link gives each variable its type and its place.
func (r *ram) link(m *machine) {
	u8, u16, i16, i32 := types()

	r.arc.energy = m.scalar(i32, "arc.energy")
	r.arc.ripple = m.scalar(u16, "arc.ripple")
	r.arc.listenFor = m.scalar(u8, "arc.listenFor")
	r.arc.strikes = m.scalar(u8, "arc.strikes")

	r.pump.goal = m.scalar(u8, "pump.goal")
	r.pump.speed = m.scalar(u8, "pump.speed")
	r.pump.runFor = m.scalar(u8, "pump.runFor")
	r.pump.drawn = m.scalar(u16, "pump.drawn")

	r.probe.channel = m.scalar(u8, "probe.channel")
	r.probe.wait = m.scalar(u8, "probe.wait")
	r.probe.reading = m.scalar(i16, "probe.reading")
	r.probe.settling = m.scalar(u8, "probe.settling")

	r.pool.free = m.scalar(u8, "pool.free")
	r.pool.held = m.scalar(u8, "pool.held")
	r.pool.holdFor = m.scalar(u8, "pool.holdFor")
	r.pool.owners = m.scalar(u8, "pool.owners")

	r.os.clock = m.scalar(i32, "os.clock")
	r.os.cycles = m.scalar(u16, "os.cycles")
	r.os.kick = m.scalar(u8, "os.kick")
	r.os.runTime = m.scalar(u16, "os.runTime")
	r.os.longestRun = m.scalar(u16, "os.longestRun")
	r.os.stack = m.array(u16, "os.stack[%d]", 48)
	r.os.fastClock = m.scalar(u8, "os.fastClock")
	r.os.awakeFor = m.scalar(u8, "os.awakeFor")

	r.check.romSum = m.scalar(u16, "check.romSum")
	r.check.romResult = m.scalar(u16, "check.romResult")
	r.check.romBlock = m.scalar(u8, "check.romBlock")
	r.check.ramCursor = m.scalar(u16, "check.ramCursor")
	r.check.overdue = m.scalar(u16, "check.overdue")
	r.check.paused = m.scalar(u8, "check.paused")

	r.shunt.raw = m.scalar(i16, "shunt.raw")
	r.shunt.offset = m.scalar(i16, "shunt.offset")
	r.shunt.current = m.scalar(i16, "shunt.current")
	r.shunt.history = m.array(i16, "shunt.history[%d]", 256)
	r.shunt.head = m.scalar(u8, "shunt.head")
	r.shunt.fine = m.scalar(u8, "shunt.fine")
	r.shunt.grounded = m.scalar(u8, "shunt.grounded")
	r.shunt.smoothing = m.scalar(u8, "shunt.smoothing")

	r.zero.step = m.scalar(u8, "zero.step")
	r.zero.wait = m.scalar(u8, "zero.wait")
	r.zero.sum = m.scalar(i16, "zero.sum")
	r.zero.samples = m.scalar(u8, "zero.samples")

	r.flow.state = m.scalar(u8, "flow.state")
	r.flow.length = m.scalar(u16, "flow.length")
	r.flow.calm = m.scalar(u8, "flow.calm")
	r.flow.charge = m.scalar(i32, "flow.charge")
	r.flow.peak = m.scalar(i16, "flow.peak")
	r.flow.began = m.scalar(i32, "flow.began")
	r.flow.ended = m.scalar(i32, "flow.ended")
	r.flow.pause = m.scalar(u16, "flow.pause")
	r.flow.surges = m.scalar(u8, "flow.surges")
	r.flow.news = m.scalar(u8, "flow.news")
	r.flow.heat = m.scalar(i32, "flow.heat")
	r.flow.heatBefore = m.scalar(i32, "flow.heatBefore")

	r.wave.slot = m.scalar(u8, "wave.slot")
	r.wave.busy = m.array(u8, "wave.busy[%d]", 2)
	r.wave.fill = m.scalar(u8, "wave.fill")
	r.wave.samples = m.array(i16, "wave.samples[%d]", 128)
	r.wave.wiped = m.scalar(u8, "wave.wiped")
	r.wave.wait = m.scalar(u8, "wave.wait")

	r.pack.volts = m.scalar(u16, "pack.volts")
	r.pack.cells = m.array(u16, "pack.cells[%d]", 12)
	r.pack.scan = m.scalar(u8, "pack.scan")
	r.pack.bleeding = m.scalar(u8, "pack.bleeding")
	r.pack.bleedWait = m.scalar(u8, "pack.bleedWait")
	r.pack.lowest = m.scalar(u16, "pack.lowest")
	r.pack.hold = m.scalar(u8, "pack.hold")
	r.pack.celsius = m.scalar(i16, "pack.celsius")

	r.insulation.step = m.scalar(u8, "insulation.step")
	r.insulation.wait = m.scalar(u8, "insulation.wait")
	r.insulation.relay = m.scalar(u8, "insulation.relay")
	r.insulation.kiloOhm = m.scalar(u16, "insulation.kiloOhm")

	r.pyro.volts = m.scalar(u16, "pyro.volts")
	r.pyro.load = m.scalar(u8, "pyro.load")
	r.pyro.wait = m.scalar(u8, "pyro.wait")
	r.pyro.step = m.scalar(u8, "pyro.step")
	r.pyro.fuse = m.scalar(u8, "pyro.fuse")
	r.pyro.locks = m.scalar(u8, "pyro.locks")

	r.coil.duty = m.scalar(u8, "coil.duty")
	r.coil.openIn = m.scalar(u8, "coil.openIn")
	r.coil.boostFor = m.scalar(u8, "coil.boostFor")
	r.coil.flags = m.scalar(u8, "coil.flags")

	r.bus.queue = m.array(u8, "bus.queue[%d]", 8)
	r.bus.first = m.scalar(u8, "bus.first")
	r.bus.waiting = m.scalar(u8, "bus.waiting")
	r.bus.segment = m.scalar(u8, "bus.segment")
	r.bus.reportIn = m.scalar(u8, "bus.reportIn")
	r.bus.backOff = m.scalar(u8, "bus.backOff")
	r.bus.alive = m.scalar(u8, "bus.alive")
	r.bus.inbox = m.array(u16, "bus.inbox[%d]", 64)
	r.bus.received = m.scalar(u8, "bus.received")
	r.bus.odometer = m.scalar(u16, "bus.odometer")

	r.plausible.count = m.scalar(u16, "plausible.count")
	r.plausible.fault = m.scalar(u8, "plausible.fault")
	r.plausible.derate = m.scalar(u8, "plausible.derate")
	r.plausible.derateFor = m.scalar(u8, "plausible.derateFor")

	r.record.kind = m.scalar(u8, "record.kind")
	r.record.number = m.scalar(u8, "record.number")
	r.record.celsius = m.scalar(i16, "record.celsius")
	r.record.surge = m.scalar(u16, "record.surge")
	r.record.peak = m.scalar(i16, "record.peak")
	r.record.charge = m.scalar(i32, "record.charge")
	r.record.heat = m.scalar(i32, "record.heat")
	r.record.pause = m.scalar(u16, "record.pause")
	r.record.volts = m.scalar(u16, "record.volts")
	r.record.lowest = m.scalar(u16, "record.lowest")
	r.record.slot = m.scalar(u8, "record.slot")
	r.record.valid = m.scalar(u8, "record.valid")
	r.record.wave = m.array(i16, "record.wave[%d]", 64)

	r.eeprom.job = m.scalar(u8, "eeprom.job")
	r.eeprom.next = m.scalar(u8, "eeprom.next")
	r.eeprom.cursor = m.scalar(u8, "eeprom.cursor")
	r.eeprom.sum = m.scalar(u16, "eeprom.sum")
	r.eeprom.bank = m.scalar(u8, "eeprom.bank")
	r.eeprom.statsIn = m.scalar(u8, "eeprom.statsIn")
	r.eeprom.erasing = m.scalar(u8, "eeprom.erasing")
	r.eeprom.writes = m.scalar(u16, "eeprom.writes")

	r.stats.lengths = m.array(u16, "stats.lengths[%d]", 32)
	r.stats.byCurrent = m.array(u16, "stats.byCurrent[%d]", 8)
	r.stats.entries = m.scalar(u8, "stats.entries")
}
