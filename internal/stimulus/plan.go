package stimulus

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"edrbench/internal/can"
	"edrbench/internal/can/dbc"
	"edrbench/internal/edr"
)

// armingTime lets a plan reach the sending thread before it begins.
const armingTime = 5 * time.Millisecond

// Plan is one trial on the bus's clock. It never changes, so the sending thread may read it.
type Plan struct {
	// The lead-in starts at Begin and the crash at Origin. By End the record's data have all been sent.
	Begin, Origin, End time.Duration
	// Onset is when the lead-in's quiet part ends. Until then the ECU may be read, and the trial called off.
	Onset time.Duration
	// Severity is the largest planned change of speed within the profile's locking window.
	Severity float64

	stimulus  *Stimulus
	script    Script
	variation uint64
	// precursor is the planned motion without the crash.
	precursor edr.Motion
	// samples holds the acceleration in g from the millisecond first on, and raws the same encoded.
	first   int
	samples []float64
	raws    []uint64
	// order is the frame that asks another rig to play the samples.
	order can.Frame
}

// Plan lays out a trial that begins soon after now, with its crash at a multiple of grid. The
// variation selects the drive before the crash.
func (s *Stimulus) Plan(script Script, variation uint64, now, grid time.Duration) (*Plan, error) {
	p := &Plan{stimulus: s, script: script, variation: variation}
	pulse := s.Pulse
	if script.CrashDeltaV != 0 {
		pulse = pulse.Scaled(script.CrashDeltaV)
	}
	start, precursor := s.precursor(script)
	if len(precursor) > 0 {
		p.precursor = edr.Integrate(start, precursor)
	}
	p.first = min(start, 0)
	p.samples = make([]float64, max(start+len(precursor), len(pulse))-p.first)
	copy(p.samples[-p.first:], pulse)
	floats.Add(p.samples[start-p.first:][:len(precursor)], precursor)

	// The bus already holds the next frame, which the plan can no longer change.
	p.Begin = now + s.shortestCycle() + armingTime
	p.Origin = (p.Begin + s.leadIn(script) + grid - 1) / grid * grid
	p.Onset = p.Origin + time.Duration(min(p.first, script.reach().Start))*time.Millisecond - s.MaxLateness
	if request := s.Wiring.Request; request != nil {
		p.Onset = min(p.Onset, p.Origin-request.Delay-s.MaxLateness)
	}
	_, window, hold := s.rules.Trigger()
	last := max(p.first+len(p.samples), script.reach().End)
	settled := time.Duration(last+window+hold)*time.Millisecond + s.rules.Crash.AfterEnd + s.MaxLateness
	p.End = p.Origin + max(settled, s.rules.Crash.MaxSpan)

	p.Severity = edr.Integrate(p.first, p.samples).Peak(edr.Millis(s.rules.Locking.Window), math.MaxInt)
	err := p.checkLocking()
	switch {
	case err != nil:
	case s.Wiring.Acceleration != nil:
		p.raws, err = s.encode(p.samples)
	default:
		err = p.writeOrder(pulse)
	}
	return p, err
}

// checkLocking guards every trial, since a locked record is never overwritten.
func (p *Plan) checkLocking() error {
	locking, peak := p.stimulus.rules.Locking, p.Severity
	if peak >= locking.DeltaV-1e-6 && !p.stimulus.AllowLocking {
		return fmt.Errorf("with what comes before it, the crash reaches %.1f km/h, and the locking level is %v. "+
			"A locked record is never overwritten. To do this anyway, set stimulus.allow_locking to true", peak, locking)
	}
	return nil
}

// leadIn is the time before the crash that fills the pre-crash buffer.
func (s *Stimulus) leadIn(script Script) time.Duration {
	const ms = time.Millisecond
	_, window, hold := s.rules.Trigger()
	slack := time.Duration(window)*ms + s.rules.TimeZeroTolerance + 2*s.TimingTolerance + ms
	var cycle time.Duration
	for _, drive := range s.Wiring.Elements() {
		cycle = max(cycle, drive.Element.Cycle)
	}
	// Events that can run into the crash, or into one that does, move time zero and the pre-crash data with it.
	zero, spans := 0, script.precursors()
	slices.SortFunc(spans, func(a, b Span) int { return b.End - a.End })
	for _, span := range spans {
		if span.End+hold+edr.Millis(slack) >= zero {
			zero = min(zero, span.Start)
		}
	}
	lead := s.rules.PreCrash.Window + s.rules.PreCrash.Early + cycle - time.Duration(zero)*ms
	lead = max(lead, -time.Duration(script.reach().Start)*ms) + slack
	if s.Wiring.Request != nil {
		lead = max(lead, s.Wiring.Request.Delay)
	}
	return lead
}

func (s *Stimulus) shortestCycle() time.Duration {
	shortest := can.Never
	for _, message := range s.Wiring.Cyclic {
		shortest = min(shortest, message.Cycle)
	}
	return shortest
}

func (s *Stimulus) encode(samples []float64) ([]uint64, error) {
	raws := make([]uint64, len(samples))
	for i, g := range samples {
		if i > 0 && g == samples[i-1] {
			raws[i] = raws[i-1]
			continue
		}
		var err error
		if raws[i], err = s.Wiring.Acceleration.Raw(g); err != nil {
			return nil, err
		}
	}
	return raws, nil
}

// writeOrder fills in the parameter frame. A control trial asks for an event of no length and no level.
func (p *Plan) writeOrder(pulse Pulse) error {
	s, request, script := p.stimulus, p.stimulus.Wiring.Request, p.script
	if len(script.Events) > 1 || len(script.Bumps) > 0 || script.Margin != 0 && request.Level == nil ||
		script.CrashDeltaV != 0 && request.DeltaV == nil {
		return errors.New("the message of injection.parameters has no signal for this scenario's acceleration; stream it instead")
	}
	var (
		point Span
		level float64
		err   error
	)
	if len(script.Events) == 1 {
		point = script.Events[0]
		level = s.level(point.End-point.Start, cmp.Or(script.Margin, s.Margin))
	}
	p.order = request.Message.Template
	put := func(signal *dbc.Signal, value float64) {
		if signal != nil {
			err = cmp.Or(err, signal.Encode(&p.order, value))
		}
	}
	put(request.Start, float64(point.Start))
	put(request.End, float64(point.End))
	put(request.Level, level)
	put(request.DeltaV, math.Abs(pulse.DeltaV()))
	put(request.Duration, float64(len(s.Pulse)))
	return err
}

// Millis is a time on the bus's clock in milliseconds from the crash.
func (p *Plan) Millis(t time.Duration) float64 {
	return float64(t-p.Origin) / float64(time.Millisecond)
}
