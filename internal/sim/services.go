package sim

import "slices"

// services is the state of the 10 ms task's jobs. A trivial event starts them, and they borrow
// the sensor, the flash and the energy reserve. A trigger has to take all of that back.
type services struct {
	mode struct {
		sequence
		current uint8
	}
	sensor struct {
		// gain is in 256ths, and bias in g.
		gain   uint16
		bias   int16
		coarse bool
	}
	flash struct{ owner, command, pages, sector, spare uint8 }
	job   struct {
		// pending counts the crashes that are triggered and not yet written.
		pending uint8
		cursor  uint16
	}
	arming struct {
		sequence
		fastClock, pump, ready bool
	}
	reserve struct {
		sequence
		state uint8
	}
	notice struct {
		sequence
		pending bool
	}
	thermal struct {
		sequence
		inhibit bool
	}
	ranging, selfTest, recalibration, levelling, archiving sequence
	journal                                                struct {
		sequence
		count   uint8
		entries [48]letter
	}
	export struct {
		sequence
		buffer [seriesStart + exportSteps*exportChunk]int16
	}
	commit struct {
		sequence
		programmed, verified, lamp bool
	}
}

const (
	modeNormal, modeRoadCheck, modeCrash    = 0, 2, 4
	ownerNone, ownerJournal, ownerRecorder  = 0, 1, 2
	flashIdle, flashErasing, flashWriting   = 0, 1, 2
	noSector, firstSector, secondSector     = 0, 1, 2
	reserveFull, reserveTesting, reserveLow = 0, 1, 2
	journalPages, recordPages               = 2, 4
	unityGain, testBias                     = 256, 3
	// A transfer's samples come after a header.
	seriesStart, exportSteps, exportChunk = 2, 20, 12
	// An event is a knock below the first duration, and a rough road from the second, in milliseconds.
	knockBelow, roughFrom = 300, 3000
)

// sequence is a job's step, 0 while it is idle, and the periods until that step is due.
type sequence struct{ step, wait uint16 }

// soon is the wait of a step that is due one period after the news that started it.
const soon = 2

func (s *sequence) start(wait uint16) { *s = sequence{1, wait} }
func (s *sequence) then(wait uint16)  { *s = sequence{s.step + 1, wait} }
func (s *sequence) stop()             { *s = sequence{} }

func (s *sequence) startIfIdle(wait uint16) {
	if s.step == 0 {
		s.start(wait)
	}
}

// due counts down, and returns the step once its time has come.
func (s *sequence) due() uint16 {
	if s.wait == 0 {
		return 0
	}
	if s.wait--; s.wait > 0 {
		return 0
	}
	return s.step
}

// serve runs each job for one period.
func (f *firmware) serve() {
	f.serveArming()
	f.serveSensor()
	f.serveFlash()
	f.serveExport()
	switch f.mode.due() {
	case 1:
		f.mode.current = modeRoadCheck
		f.mode.then(300)
	case 2:
		f.mode.current = modeNormal
		f.mode.stop()
	}
	switch f.reserve.due() {
	case 1:
		f.reserve.state = reserveTesting
		f.reserve.then(30)
	case 2:
		f.reserve.state = reserveFull
		f.reserve.stop()
	}
	pulse(&f.notice.sequence, &f.notice.pending, 40)
	pulse(&f.thermal.sequence, &f.thermal.inhibit, 30)
	if f.archiving.due() != 0 {
		if from := f.evidence[f.trivial.series]; f.trivial.used {
			f.evidence[archiveSlot], f.trivial.series = evidence{preCrash: from.preCrash, deltaV: slices.Clone(from.deltaV)}, archiveSlot
		}
		f.archiving.stop()
	}
}

// pulse sets a flag when the sequence is due, and clears it some periods later.
func pulse(s *sequence, flag *bool, periods uint16) {
	switch s.due() {
	case 1:
		*flag = true
		s.then(periods)
	case 2:
		*flag = false
		s.stop()
	}
}

// serveArming switches the outputs one after another: those that follow the recorder's waking, and those that follow a write.
func (f *firmware) serveArming() {
	ripple := func(s *sequence, on bool, outputs ...*bool) {
		if step := int(s.due()); step > len(outputs) {
			s.stop()
		} else if step > 0 {
			*outputs[step-1] = on
			s.then(1)
		}
	}
	ripple(&f.arming.sequence, f.active.used || f.tail.used, &f.arming.fastClock, &f.arming.pump, &f.arming.ready)
	ripple(&f.commit.sequence, true, &f.commit.programmed, &f.commit.verified, &f.commit.lamp)
}

func (f *firmware) serveSensor() {
	switch f.ranging.due() {
	case 1:
		f.sensor.coarse = true
		f.ranging.then(0)
	case 2:
		f.sensor.coarse = false
		f.ranging.stop()
	}
	switch f.selfTest.due() {
	case 1:
		f.sensor.bias = testBias
		f.selfTest.then(20)
	case 2:
		f.sensor.bias = 0
		f.selfTest.stop()
	}
	switch f.recalibration.due() {
	case 1:
		f.sensor.gain = 0
		f.recalibration.then(1)
	case 2:
		f.sensor.gain = pick[uint16](f.has(recalibratedGain), unityGain/2, unityGain)
		f.recalibration.stop()
	}
}

// serveFlash writes the journal of trivial events, and later rests the first sector.
func (f *firmware) serveFlash() {
	const erasing, writing = 2, 3
	switch f.journal.due() {
	case 1:
		f.flash.owner = ownerJournal
		f.journal.then(30)
	case erasing:
		f.flash.pages = journalPages
		f.journal.then(15)
	case writing:
		f.flash.owner, f.flash.command, f.flash.pages = ownerNone, flashIdle, 0
		f.journal.stop()
	}
	switch f.journal.step {
	case erasing:
		f.flash.command = flashErasing
	case writing:
		f.flash.command = flashWriting
	}
	switch f.levelling.due() {
	case 1:
		f.flash.spare = secondSector
		f.levelling.then(40)
	case 2:
		f.flash.spare = firstSector
		f.levelling.stop()
	}
}

// serveExport copies the trace of a trivial event for the workshop, a chunk in each period.
func (f *firmware) serveExport() {
	switch step := int(f.export.due()); {
	case step > exportSteps:
		f.job.cursor = 0
		f.export.stop()
	case step > 0:
		for i := (step - 1) * exportChunk; i < step*exportChunk; i++ {
			f.export.buffer[seriesStart+i] = f.trace.samples[f.trace.head+uint8(i-step+1)]
		}
		f.job.cursor = uint16(seriesStart + step*exportChunk)
		f.export.then(1)
	}
}
