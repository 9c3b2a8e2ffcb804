package sim

import (
	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// dispatch hands the recorder's news to the jobs. While a crash waits to be written, none is started.
func (f *firmware) dispatch() {
	for m := &f.mail; m.tail != m.head; m.tail++ {
		switch letter := m.slots[int(m.tail)%len(m.slots)]; {
		case letter.news == newsTrigger:
			f.stopJobs()
			f.claim()
		case f.job.pending > 0:
		case letter.news == newsWake:
			f.onWake()
		default:
			f.onRest(letter)
		}
	}
}

func (f *firmware) onWake() {
	f.arming.start(soon)
	f.ranging.startIfIdle(200)
	f.reserve.startIfIdle(250)
	f.notice.startIfIdle(150)
	f.thermal.stop()
	if pick(f.has(thermalInhibit), !f.thermal.inhibit, f.thermal.inhibit) {
		f.thermal.inhibit = false
	}
}

func (f *firmware) onRest(rest letter) {
	f.arming.start(soon)
	f.journal.entries[int(f.journal.count)%len(f.journal.entries)] = rest
	f.journal.count++
	f.journal.start(soon)
	f.archiving.start(80)
	f.selfTest.start(120)
	f.export.start(180)
	f.levelling.start(220)
	f.thermal.start(350)
	if f.ranging.stop(); f.sensor.coarse {
		f.ranging = sequence{step: 2, wait: 50}
	}
	if rest.duration < knockBelow {
		f.mode.start(soon)
	}
	if rest.duration >= roughFrom {
		f.recalibration.start(soon)
	}
}

func (f *firmware) stopJobs() {
	if !f.has(journalAbort) {
		f.journal.stop()
	}
	if f.recalibration.step != 0 {
		f.sensor.gain = unityGain
	}
	for _, s := range [...]*sequence{
		&f.mode.sequence, &f.reserve.sequence, &f.notice.sequence, &f.export.sequence,
		&f.ranging, &f.selfTest, &f.recalibration, &f.levelling, &f.archiving,
	} {
		s.stop()
	}
}

// claim takes back for a crash all that the jobs may have borrowed.
func (f *firmware) claim() {
	f.job.pending++
	f.mode.current = pick(f.has(crashMode), f.mode.current|modeCrash, modeCrash)
	f.flash.owner = pick(f.has(flashOwner), f.flash.owner|ownerRecorder, ownerRecorder)
	f.flash.command = flashIdle
	f.flash.pages = pick(f.has(pageCount), f.flash.pages+recordPages, recordPages)
	f.flash.sector = pick(f.has(spareSector), firstSector, f.flash.spare)
	f.job.cursor = pick(f.has(exportCursor), f.job.cursor+seriesStart, seriesStart)
	if !f.has(selfTestBias) {
		f.sensor.bias = 0
	}
	if pick(f.has(coarseRange), !f.sensor.coarse, f.sensor.coarse) {
		f.sensor.coarse = false
	}
	if f.reserve.state == pick[uint8](f.has(reserveTest), reserveLow, reserveTesting) {
		f.reserve.state = reserveFull
	}
	if f.notice.pending {
		f.notice.pending, f.os.trap = false, f.os.trap || f.has(noticeTrap)
	}
}

// release is the state in which nothing is borrowed.
func (f *firmware) release() {
	f.mode.current, f.job.cursor, f.thermal.inhibit, f.reserve.state = modeNormal, 0, false, reserveFull
	f.sensor.gain, f.sensor.bias, f.sensor.coarse = unityGain, 0, false
	f.flash.owner, f.flash.command, f.flash.pages, f.flash.sector, f.flash.spare = ownerNone, flashIdle, 0, noSector, firstSector
	f.journal.stop()
}

// finish writes the record of the event that has ended, as far as the state of the ECU allows.
func (f *firmware) finish() {
	f.dispatch()
	crash, flash := &f.tail, &f.flash
	if crash.store && f.mode.current == modeCrash && flash.owner == ownerRecorder && !f.thermal.inhibit {
		record := f.capture(crash)
		record.deltaV = f.scaled(crash)
		record.complete = crash.finalise && flash.command == flashIdle && flash.pages == recordPages && flash.sector == flash.spare &&
			f.reserve.state == reserveFull
		f.write(record)
		f.commit.start(soon)
	}
	f.tail = event{}
	if f.job.pending--; f.job.pending == 0 {
		f.release()
		f.arming.start(soon)
	}
}

// finishMinor writes the record of a trivial event, after that of any earlier crash. It borrows nothing from the jobs.
func (f *firmware) finishMinor() {
	if f.tail.used {
		f.finish()
	}
	f.minor.preCrash = f.minor.series
	f.write(f.capture(&f.minor))
	f.minor = event{}
}

func (f *firmware) capture(e *event) capture {
	data := f.evidence[e.series]
	c := capture{
		zero: f.boot + int(e.zero), duration: int(e.end - e.zero), lastOfMaximum: len(data.deltaV) - 1,
		preCrash: f.evidence[e.preCrash].preCrash, deltaV: data.deltaV, fired: data.fired, locked: e.locked, complete: true,
	}
	if f.behaviour.AfterEnd == MeasuredValues {
		c.lastOfMaximum = min(c.lastOfMaximum, c.duration+int(f.cal.afterEnd))
	}
	return c
}

// scaled is an event's delta-V series through the sensor's settings, from the transfer's cursor on.
func (f *firmware) scaled(crash *event) []sample {
	gain := float64(crash.gain) * float64(f.sensor.gain) / unityGain
	if f.sensor.coarse {
		gain /= 2
	}
	series := f.evidence[crash.series].deltaV
	at := func(t int) sample { return series[min(t+max(int(f.job.cursor)-seriesStart, 0), len(series)-1)] }
	values := make([]sample, len(series))
	for t := range values {
		values[t] = at(t)
		for axis, first := range at(0).speed {
			values[t].speed[axis] = gain * (values[t].speed[axis] - first)
		}
		values[t].speed[trial.X] += float64(int(f.sensor.bias)*t) * edr.SpeedPerG
	}
	return values
}
