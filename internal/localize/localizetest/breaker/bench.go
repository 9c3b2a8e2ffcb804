package breaker

import (
	"math"
	"math/rand/v2"

	"edrbench/internal/localize/capture"
	"edrbench/internal/trial"
)

const (
	amplifierOffset                  = 11
	surgeAmperes, shortAmperes       = 240, 2000
	shortTime, calmTime              = 60, 12
	packVolts, cellVolts, pyroVolts  = 8000, 3700, 2400
	period, before, after, alarmTime = 10, 300, 500, 80
)

// hardware is what lies outside the RAM. The verdict is made from it.
type hardware struct {
	now, amperes int
	comparator   bool
	// fired, opened and stored are set once each has been done rightly.
	fired, opened, stored bool
	alarmSegments, pages  int
	// pause is the true time from the end of the surge to the short circuit, and surge its true length.
	pause, surge int
}

func (u *unit) ignite() {
	u.fired = u.pyro.volts.v > 1600 && u.pump.drawn.v < 300 && u.now < 40 && !u.insulation.relay.on()
}

func (u *unit) send(message, segment int) {
	if message == alarm && segment == u.alarmSegments && u.now < alarmTime {
		u.alarmSegments++
	}
}

// writePage works only at the fast clock. The record's last page holds its checksum.
func (u *unit) writePage(job, bank, page, sum int) {
	if job != writeRecord || bank != 0 || page != u.pages || !u.os.fastClock.on() {
		return
	}
	if u.pages++; u.pages == recordPages {
		u.stored = sum == 7*recordPages+recordPages*(recordPages-1)/2 && u.recordIsRight()
	}
}

func (u *unit) recordIsRight() bool {
	const charge, heat = shortAmperes * shortTime * 2 / math.Pi, 385_000
	near := func(value int, want, tolerance float64) bool { return math.Abs(float64(value)-want) <= tolerance }
	r, wave := &u.record, 0
	for _, sample := range r.wave {
		wave += sample.v
	}
	arcIsRight := u.arc.listenFor.on() && !u.arc.strikes.on() && u.arc.energy.v < 24_000
	return arcIsRight && r.kind.v == tripped && r.number.v == 1 && r.valid.v == 1 && near(r.peak.v, shortAmperes, 60) &&
		near(r.charge.v, charge, 0.04*charge) && near(wave, charge, 0.04*charge) && near(r.heat.v, heat, 0.08*heat) &&
		near(r.celsius.v, busbarCelsius, 30) && near(r.surge.v, float64(u.surge), 12) &&
		near(r.pause.v, float64(u.pause), 12) && near(r.volts.v, packVolts, 50) && near(r.lowest.v, cellVolts, 20)
}

// drive is one test. It has no surge if the tuple is empty.
type drive struct {
	trial.Point
	// age is the time from power-on to time zero, which also sets the phase of the tasks. The seed sets the noise.
	age  int
	seed uint64
}

// play runs a drive. It dumps the RAM from frames periods before time zero, if that is more than 0.
func (u *unit) play(d drive, frames int) (passed bool, dump []byte) {
	u.chance = rand.New(rand.NewPCG(d.seed, 0))
	u.link(&u.machine)
	u.shunt.offset.v, u.pyro.volts.v, u.pool.free.v = amplifierOffset, pyroVolts, poolBlocks
	if d.Start != d.End {
		u.pause, u.surge = -d.End-calmTime, d.End-d.Start+calmTime
	}
	for u.now = 1 - d.age; u.now <= after; u.now++ {
		u.amperes, u.comparator = surgeAmperes*bit(u.now >= d.Start && u.now < d.End), u.now >= 1 && u.now < shortTime
		if u.comparator {
			u.amperes = int(shortAmperes * math.Sin(math.Pi*float64(u.now)/shortTime))
		}
		u.everyMillisecond()
		if (u.now+d.age)%period != 0 {
			continue
		}
		u.every10Milliseconds()
		if frames > 0 && u.now > -period*(frames+1) {
			dump = u.appendFrame(dump)
		}
	}
	return u.fired && u.opened && u.stored && u.alarmSegments == alarmSegments, dump
}

func (m mutant) boot() *unit { return &unit{machine: machine{mutant: m}} }

func (m mutant) passes(d drive) bool {
	passed, _ := m.boot().play(d, 0)
	return passed
}

// record dumps a drive, whatever its verdict.
func (m mutant) record(d drive, role capture.Role, zero int) capture.Run {
	run := capture.Run{Role: role, Zero: zero}
	_, run.Dump = m.boot().play(d, zero)
	input := func(name string, at int) {
		nextTask := at + (period-(at+d.age)%period)%period
		run.Inputs = append(run.Inputs, capture.Input{Name: name, Frame: (nextTask + period*(zero+1) - 1) / period})
	}
	if role == capture.Single {
		run.Function = "short"
	} else {
		run.Tuple = &d.Point
		input("surge", d.Start)
		input("calm", d.End)
	}
	input("short", 1)
	return run
}
