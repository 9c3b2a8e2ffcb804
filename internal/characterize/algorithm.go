package characterize

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

const (
	// largestLead, in km/h, keeps a probe about as gentle as a trial whose trivial event runs into the crash.
	largestLead = 2.4
	// markerWakingTime is the time in ms within which a marker wakes the ECU.
	markerWakingTime = 10
	// longestGap is the longest silence in ms that an event may outlast.
	longestGap = 5000
)

// marker is a rectangle's acceleration in g, and its delta-V in km/h.
type marker struct{ level, strength float64 }

// firstMarkers are tried in order. Steeper ones are for an algorithm that a gentle one does not wake. Stronger ones
// are for an ECU whose threshold is too high: that is a defect, and the other clauses can then still be checked.
func firstMarkers() []marker {
	return []marker{{5, leastStrength}, {14, leastStrength}, {7, 11.5}, {9, 15}, {12, 20}}
}

// firstCrash shows that the ECU records at all, how long it takes, and its gain.
func (s *study) firstCrash(ctx context.Context, c *candidates) error {
	var seen sighting
	for i, try := range firstMarkers() {
		if try.strength > s.Strongest {
			break
		}
		var err error
		s.strength = try.strength
		// The edge counts toward the strength, since later markers have none and must be recorded too.
		edge := softened(rectangle(try.level, softEdge))
		if seen, err = s.play(ctx, newProbe(edge, 0, try.level, s.strength-floats.Sum(edge)*edr.SpeedPerG).script(), true); err != nil {
			return err
		}
		if seen.records > 0 {
			// One step of the record is a tenth of this crash.
			s.gains = edr.Exactly(0.9 * seen.gain).Join(edr.Exactly(1.1 * seen.gain))
			s.model.RecordedAt, s.strengthInDoubt = s.strength, i > 0
			c.observe(seen)
			return nil
		}
	}
	if len(s.Tester.NewRecords(seen.recording)) > 0 {
		return &trial.Fault{Reason: trial.ReasonControlFailed, Detail: "the ECU stores records, but their delta-V does not follow the pulse"}
	}
	result := s.Tester.Judge.Decide(seen.recording)
	if result.SlotsFull {
		return s.Tester.FullStore(seen.recording, result.Detail)
	}
	return &trial.Fault{Reason: trial.ReasonControlFailed, Detail: fmt.Sprintf("crashes of up to %g km/h were played alone, and %s", s.strength, result.Detail)}
}

// findLevel finds the kind of algorithm, its level and its time zero, with probes that hardly depend on the filter.
func (s *study) findLevel(ctx context.Context, c *candidates) error {
	const limit = 22
	if err := s.narrow(ctx, c, s.levelProbes(), limit); err != nil {
		return err
	}
	c.keepLags(s.lagOfEdges())
	s.model.Detector, s.model.Unexplained = c.bounds()
	return s.findSoftZero(ctx)
}

// findSoftZero plays a crash that stays below a wake-up algorithm's level, if one fits well within the recording window.
func (s *study) findSoftZero(ctx context.Context) error {
	window := edr.Millis(s.rules.Recording.Window)
	soft := newProbe(nil, 0, 0.9*s.model.Level.Low, s.strength)
	if s.model.Kind != edr.WakeUp || len(soft.g) > window-2*edr.Millis(s.rules.Activation.Window) {
		return nil
	}
	seen, err := s.play(ctx, soft.script(), true)
	trigger := trial.Span{Start: 3 * len(soft.g) / 4, End: len(soft.g)}
	for _, zero := range []edr.TimeZero{edr.WindowStart, edr.ThresholdReached} {
		zeros := edr.Detector{SoftZero: zero}.SoftZeros(trigger, window)
		if explains([]edr.Range{{Low: float64(zeros.Start), High: float64(zeros.End)}}, seen.zeros) {
			s.model.SoftZero = zero
		}
	}
	return err
}

// levelProbes never let the acceleration fall before their end, so they say nothing about how an event ends.
func (s *study) levelProbes() (probes []probe) {
	for _, level := range ladder(0.6, 11, 1.07) {
		longest := int(largestLead / level / edr.SpeedPerG)
		for _, duration := range []int{longest, longest / 2} {
			probes = append(probes, newProbe(softened(rectangle(level, duration+2)), 0, max(5, 1.5*level), s.strength))
		}
		if level > 1.8 {
			probes = append(probes, newProbe(softened(rectangle(level, softEdge)), 0, level, s.strength))
		}
	}
	return probes
}

// confirmStrength plays the marker that the later probes use, and takes a stronger one if that has no record.
// A filter overshoots, so a steep marker may pass a threshold that a gentler one misses.
func (s *study) confirmStrength(ctx context.Context) error {
	if !s.strengthInDoubt {
		return nil
	}
	seen, err := s.play(ctx, s.parted(nil, 0).script(), true)
	markers := firstMarkers()
	next := slices.IndexFunc(markers, func(m marker) bool { return m.strength > s.strength && m.strength <= s.Strongest })
	if err == nil && seen.records == 0 && next >= 0 {
		s.strength, s.model.RecordedAt = markers[next].strength, markers[next].strength
	}
	return err
}

// fillStore plays on until a record has been overwritten or dropped, which the last probe of a full store shows.
func (s *study) fillStore(ctx context.Context) error {
	slots := s.Tester.Judge.Layout.SlotCount()
	for first := true; first || s.model.Overwrites && s.model.Probes <= min(slots+1, MaxProbes/4); first = false {
		seen, err := s.play(ctx, s.parted(nil, 0).script(), true)
		if err != nil {
			return err
		}
		s.markerZeros = seen.zeros
	}
	s.storeKnown = true
	// Until it is measured, the hold is taken to be short, which keeps the next probes short.
	s.model.Hold = edr.Exactly(1)
	s.adoptRough()
	return nil
}

// adoptRough adopts a model that has no trivial event yet. If that cannot be played, the probes do without the model.
func (s *study) adoptRough() {
	s.model.Trivial = s.waveforms()[0]
	_ = s.adopt()
}

// parted is a probe whose marker wakes this ECU at once.
func (s *study) parted(lead []float64, gap int) probe {
	least, _ := s.model.LeastLevel(edr.Trivial{Waveform: edr.Rectangle}, markerWakingTime)
	return newProbe(lead, gap, max(5, 1.2*least), s.strength)
}

// gentlestBurst surely wakes the ECU, or is nil. It adds to the marker's delta-V, and the sum must not fire a
// restraint, so a dull ECU gets a shorter one.
func gentlestBurst(detector edr.Detector) (gentlest []float64) {
	for _, duration := range []int{16, 12, 8, 6, 4} {
		least, wakes := detector.LeastLevel(edr.Trivial{Waveform: edr.Rectangle}, duration)
		level := max(1.05*least, min(1.2*least, largestLead/float64(duration)/edr.SpeedPerG))
		if burst := rectangle(level, duration); wakes && (gentlest == nil || floats.Sum(burst) < floats.Sum(gentlest)) {
			gentlest = burst
		}
		if gentlest != nil && floats.Sum(gentlest)*edr.SpeedPerG <= largestLead {
			break
		}
	}
	return gentlest
}

// findHoldAndFilter brackets the longest silence that an event outlasts. A short spike then shows the filter,
// if the event that it starts lasts until the marker.
func (s *study) findHoldAndFilter(ctx context.Context, c *candidates) error {
	burst := gentlestBurst(s.model.Detector)
	if burst == nil {
		return refusal("no gentle pulse wakes this ECU")
	}
	joined, parted, err := s.bracketGap(ctx, burst)
	if err != nil {
		return err
	}
	c.setHold(s.holdBetween(s.parted(burst, joined), s.parted(burst, parted)))
	var spikes []probe
	for _, duration := range []int{2, 3, 5, 8} {
		for _, level := range ladder(1, largestLead/float64(duration)/edr.SpeedPerG, 1.12) {
			if gap := min(joined/2, 20); level <= 30 && gap > 0 {
				spikes = append(spikes, s.parted(rectangle(level, duration), gap))
			}
		}
	}
	joinedProbe, partedProbe := s.parted(burst, joined), s.parted(burst, parted)
	if err := s.narrow(ctx, c, spikes, 10); err != nil {
		return err
	}
	// Filters of other kinds weaken a spike by other amounts, so the spikes must not move the level.
	box, misses := c.bounds()
	s.model.Lag, s.model.Unexplained = box.Lag, misses
	s.model.Hold = s.holdBetween(joinedProbe, partedProbe)
	s.adoptRough()
	return nil
}

// bracketGap finds the longest gap after a burst that is still one event with the marker, and the shortest that is not.
func (s *study) bracketGap(ctx context.Context, burst []float64) (joined, parted int, _ error) {
	const firstGap, growth, closeEnough, mostLost = 16, 3, 4, 2
	for gap, lost := firstGap, 0; ; {
		next := s.parted(burst, gap)
		if gap > edr.Millis(s.rules.Recording.Window) {
			// A record may now end before the marker. The other sign keeps its burst from passing for the marker's end.
			floats.Scale(-1, next.g[:len(burst)])
		}
		seen, err := s.play(ctx, next.script(), false)
		switch {
		case err != nil:
			return 0, 0, err
		case seen.records == 0:
			// A lost record is a defect, and tells nothing about the algorithm. Another gap may not lose it.
			if lost++; parted > 0 && lost > mostLost {
				return joined, parted, nil
			}
			gap = max(joined+1, (gap+joined)/2+lost)
			if parted == 0 {
				gap += firstGap * growth * lost
			}
			continue
		case s.startsWithMarker(seen) || s.triggeredAsleep(seen, next, len(burst)):
			parted = gap
		default:
			joined = gap
		}
		switch {
		case joined >= longestGap:
			return 0, 0, refusal("this ECU stays awake for more than %d ms after a trivial event, so no trial could part it from the crash", longestGap)
		case parted == 0:
			gap = min(growth*gap, longestGap)
		case parted-joined <= max(closeEnough, joined/20):
			return joined, parted, nil
		default:
			gap = (joined + parted) / 2
		}
	}
}

// startsWithMarker reports whether a record's time zero is one that the marker alone could give.
func (s *study) startsWithMarker(seen sighting) bool {
	// What is left of a burst in the window lets a continuous algorithm start sooner.
	earliest := -float64(s.model.Window) - s.model.Lag.High/2
	if s.model.TimeZero == edr.ThresholdReached {
		earliest += float64(s.model.Window)
	}
	expected := edr.Range{Low: earliest, High: markerWakingTime + s.model.Lag.High}
	if len(s.markerZeros) > 0 && !explains([]edr.Range{expected}, s.markerZeros) {
		// This ECU's time zero is wrong even for the marker alone. That is judged later, and must not stop the probes.
		alone := float64(s.markerZeros[len(s.markerZeros)/2])
		expected = edr.Range{Low: alone + earliest - zeroTolerance, High: alone + markerWakingTime}
	}
	return explains([]edr.Range{expected}, seen.zeros)
}

// triggeredAsleep reports whether a record starts a whole recording window before the marker, and not with the burst.
// The two together then reached the recording level while the ECU was asleep, before the marker had woken it.
func (s *study) triggeredAsleep(seen sighting, p probe, burstTime int) bool {
	window, burstStart := float64(edr.Millis(s.rules.Recording.Window)), -float64(p.marker)
	return s.model.Kind == edr.WakeUp &&
		explains([]edr.Range{{Low: -window, High: float64(len(p.g)-p.marker) - window}}, seen.zeros) &&
		!explains([]edr.Range{{Low: burstStart - s.model.Lag.High/2, High: burstStart + float64(burstTime)}}, seen.zeros)
}

// holdBetween is the range of holds with which one probe can be a single event, and another can be two.
func (s *study) holdBetween(joined, parted probe) edr.Range {
	sleeps := func(p probe, hold int, awake func(*edr.Activity, int) bool) bool {
		d := s.model.Detector
		d.Hold = edr.Exactly(float64(hold))
		activity, woken := d.Follow(0, trial.Axes[[]float64]{p.g}, 0), false
		for t := range len(p.g) {
			if woken && !awake(activity, t) {
				return true
			}
			woken = woken || awake(activity, t)
		}
		return false
	}
	low := sort.Search(2*longestGap, func(hold int) bool { return !sleeps(joined, hold, (*edr.Activity).MayBeAwake) })
	high := sort.Search(2*longestGap, func(hold int) bool { return !sleeps(parted, hold, (*edr.Activity).SurelyAwake) })
	const clockError = 0.01
	return edr.Range{
		Low:  max(1, math.Floor(float64(low)*(1-clockError))-zeroTolerance),
		High: math.Ceil(float64(max(low, high))*(1+clockError)) + zeroTolerance,
	}
}

// findOffsetRemoval holds an acceleration that is too weak to wake the ECU. If the ECU takes it for an offset,
// the record of the crash after it drifts. The same acceleration backward then takes that offset out again.
func (s *study) findOffsetRemoval(ctx context.Context) error {
	least, _ := s.model.LeastLevel(edr.Trivial{Waveform: edr.Rectangle}, 200)
	level := 0.5 * min(least, 1.3)
	if s.model.Kind == edr.WakeUp {
		level = min(level, 0.7*s.model.Level.Low)
	}
	// The offset takes away from the crash, which must still be recorded.
	const stronger = 1.2
	marker := s.parted(nil, 0)
	script := probe{g: rectangle(marker.g[0], int(stronger*float64(len(marker.g))))}.script()
	script.Bumps = []trial.Bump{{Span: trial.Span{Start: -4600, End: -150}, G: -level}, {Span: trial.Span{Start: 400, End: 3400}, G: level}}
	s.model.OffsetRate = edr.Range{High: 1}
	seen, err := s.play(ctx, script, true)
	if err != nil || len(s.Tester.NewRecords(seen.recording)) == 0 {
		return err
	}
	record := s.Tester.NewRecords(seen.recording)[0].Data
	series := s.Tester.Judge.Layout.Find(edr.FieldDeltaV).Series(record, edr.Millis(s.rules.Crash.Span))
	rates := append([]float64{0}, ladder(0.005, 1, 1.2)...)
	misfits := make([]float64, len(rates))
	for i, rate := range rates {
		sensed, offset := slices.Clone(seen.sent), 0.0
		for k := range sensed {
			sensed[k] -= offset
			offset += sensed[k] * rate / 1000
		}
		motion := edr.Integrate(seen.first, sensed)
		misfits[i] = math.Inf(1)
		for zero := -2 * s.model.Window; zero < 40; zero++ {
			misfit, _ := series.Misfit(motion, zero, s.gains)
			misfits[i] = min(misfits[i], misfit)
		}
	}
	best := slices.Min(misfits)
	s.model.OffsetRate = edr.Exactly(rates[slices.Index(misfits, best)])
	for i, misfit := range misfits {
		if misfit <= best+math.Pow(series.Field.Resolution(), 2) {
			s.model.OffsetRate = s.model.OffsetRate.Join(edr.Exactly(rates[i]))
		}
	}
	return nil
}
