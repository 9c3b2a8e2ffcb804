package stimulus

import (
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/edr"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/trial"
)

// A variation has two parts. Its low bits select the phases at which the drive started. The bits above
// count the milliseconds that it has run on since, and keep the whole exact in floating point.
const (
	phaseBits  = 32
	longestRun = 1 << (53 - phaseBits) * time.Millisecond
)

const (
	// leastRest runs from a crash to the next acceleration. A trial that waits for a lost record fits into it.
	leastRest = 1250 * time.Millisecond
	// multiEvent is the regulations' time within which a second crash belongs to the first, and gapAccuracy that time's accuracy.
	multiEvent, gapAccuracy = 5 * time.Second, 100 * time.Millisecond
	// heldFor is about the age of the third record before a trial's own.
	heldFor = 20 * time.Second
)

// ranOn is the time for which a variation's drive has run on.
func ranOn(variation uint64) time.Duration {
	return time.Duration(variation>>phaseBits) * time.Millisecond % longestRun
}

// RunOn is the variation of the same drive some whole milliseconds later, unless it has run for too long.
func RunOn(variation uint64, gap time.Duration) (later uint64, ok bool) {
	return variation + uint64(gap/time.Millisecond)<<phaseBits, ranOn(variation)+gap < longestRun
}

// CanRunOn reports whether the profile and the signals let one trial's drive serve as the next one's lead-in.
func (s *Stimulus) CanRunOn() bool { return s.canRunOn }

func (s *Stimulus) checkRunOn() bool {
	// Another rig needs the lead-in to get ready, and the frames of the last crash are not kept for the next.
	if s.Wiring.Acceleration == nil || len(s.Wiring.Acceleration.Message.Drives) > 0 {
		return false
	}
	// A longer pre-crash window would reach back over several crashes. A much shorter one is sooner filled anew.
	preCrash := s.rules.PreCrash
	if preCrash.Window > s.multiEvent() || preCrash.Window+preCrash.Early < s.multiEvent() {
		return false
	}
	// The pre-crash data of the records that the ECU still holds must fail a trial.
	elements := s.Wiring.Elements()
	for age := s.multiEvent(); age <= max(heldFor, 3*s.multiEvent()); age += gapAccuracy {
		if !slices.ContainsFunc(elements, func(d *wiring.Drive) bool { return d.Differs(age, preCrash.Early+preCrash.Late) }) {
			return false
		}
	}
	return true
}

func (s *Stimulus) multiEvent() time.Duration { return max(multiEvent, s.rules.Conformance.MultiEvent) }

// Plain reports whether a script has the bench's crash at its origin, and leaves the restbus alone.
// Only such a script can take over a drive, or hand one on.
func Plain(script trial.Script) bool {
	pulses := script.Pulses
	return len(script.Overrides)+len(script.Silences) == 0 && len(pulses) == 1 && pulses[0].At == 0 && pulses[0].G == nil
}

// Script is what the plan plays.
func (p *Plan) Script() trial.Script { return p.script }

// Variation is that of the plan's drive.
func (p *Plan) Variation() uint64 { return p.variation }

// Gap is the least time from the crash before to this plan's, whatever the bus did in between. No time
// zero that the ECU may take lies within the multi-event time of that crash.
func (p *Plan) Gap() time.Duration {
	const ms = time.Millisecond
	s := p.stimulus
	apart := s.multiEvent() + max(gapAccuracy, s.rules.Conformance.GapAccuracy) + time.Duration(len(s.Pulse)-p.earliestWake())*ms + s.zeroSlack()
	return max(apart, leastRest-time.Duration(p.first)*ms)
}

// earliestWake is the time from which an ECU may have been awake without a break when the crash starts.
func (p *Plan) earliestWake() int {
	s := p.stimulus
	if s.earliestZero(p.script) == 0 {
		return 0
	}
	// The frames may be off their times, and the judge allows as much again.
	activity := s.rules.Detector().Follow(p.first, p.samples, 2*max(edr.Millis(s.TimingTolerance), 1))
	t := 0
	for activity.MayBeAwake(t) {
		t--
	}
	return t
}

// After moves the plan to a gap after the last one, whose drive then runs on. The events are those since that one's
// lead-in. It returns nil if that leaves too little time, or unless the events show the whole lead-in so far.
func (p *Plan) After(last *Plan, gap, now time.Duration, events []can.Event) *Plan {
	s, moved := p.stimulus, *p
	by := last.Origin + gap - p.Origin
	moved.Origin, moved.Onset, moved.Quiet, moved.End = p.Origin+by, p.Onset+by, p.Quiet+by, p.End+by
	variation, ok := RunOn(last.variation, gap)
	if !ok || moved.Onset < p.Begin {
		return nil
	}
	// The latest frames may still be on their way. They are checked with the plan's own.
	moved.variation, moved.Begin = variation, now-s.MaxLateness
	moved.since = min(moved.Begin, moved.Origin-s.preCrashLead(p.earliestWake())-s.zeroSlack())
	onTime := func(e *can.Event) bool {
		return e.Played && e.Due >= moved.since && e.Due < moved.Begin && (e.At-e.Due).Abs() <= s.MaxLateness
	}
	if last.missing(moved.sinceLeadIn(events), onTime, moved.since, moved.Begin) != "" {
		return nil
	}
	return &moved
}

// sinceLeadIn leaves out the events up to the last frame that was played before the plan's lead-in.
func (p *Plan) sinceLeadIn(events []can.Event) []can.Event {
	first := len(events)
	for first > 0 && (!events[first-1].Played || events[first-1].Due >= p.since) {
		first--
	}
	return events[first:]
}

// Inherit keeps those of the last plan's events that are this plan's lead-in. A trace must not show the last
// crash or its reading, which would look like a trial of their own.
func (p *Plan) Inherit(last *Plan, events []can.Event) []can.Event {
	acceleration := p.stimulus.Wiring.Acceleration.Message.ID
	kept := events[:0]
	events = p.sinceLeadIn(events)
	for i := range events {
		if e := &events[i]; e.Played && e.Due >= p.since && (e.Frame.ID != acceleration || e.Due >= min(last.End, p.Begin)) {
			kept = append(kept, *e)
		}
	}
	return kept
}
