package stimulus

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/dbc"
	"edrbench/internal/edr"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/trial"
)

// armingTime lets a plan reach the sending thread before it begins.
const armingTime = 5 * time.Millisecond

// Plan is one script on the bus's clock. It never changes, so the sending thread may read it.
type Plan struct {
	// The lead-in starts at Begin, and the script's times count from Origin. By End the records' data have all been sent.
	Begin, Origin, End time.Duration
	// Onset is when the lead-in's quiet part ends. Until then the ECU may be read, and the script called off.
	// By Quiet everything that the script times has been sent.
	Onset, Quiet time.Duration
	// Severity is the largest planned change of speed within the profile's locking window.
	Severity float64

	stimulus  *Stimulus
	script    trial.Script
	pulses    []trial.Span
	overrides []override
	variation uint64
	// since is where the record's data start. It lies before Begin if the drive has run on from the last plan.
	since time.Duration
	// samples holds the acceleration in g from the millisecond first on, and raws the same encoded.
	first   int
	samples trial.Axes[[]float64]
	raws    trial.Axes[[]uint64]
	// order is the frame that asks another rig to play the samples.
	order can.Frame
	// waveform spans the rows for an outside rig. The plan is unplaced until that rig marks its moment,
	// which then moves Origin on by delay.
	waveform           trial.Span
	unplaced           bool
	delay, uncertainty time.Duration
}

// Plan lays out a script that begins soon after now, with its origin at a multiple of grid. The
// variation selects the drive before the crash.
func (s *Stimulus) Plan(script trial.Script, variation uint64, now, grid time.Duration) (*Plan, error) {
	const ms = time.Millisecond
	var err error
	if script.Events, err = s.stretch(script.Events); err != nil {
		return nil, err
	}
	p := &Plan{stimulus: s, script: script, pulses: s.pulseSpans(script), variation: variation}
	moving := extent(append(precursors(script), p.pulses...))
	p.first = moving.Start
	if p.samples, err = s.compose(script, moving); err != nil {
		return nil, err
	}
	if p.overrides, err = s.resolve(script); err != nil {
		return nil, err
	}
	timed := moving
	for _, o := range p.overrides {
		timed = extent([]trial.Span{timed, o.Span})
	}

	// The bus already holds the next frame, which the plan can no longer change.
	p.Begin = now + s.shortestCycle() + armingTime
	p.since = p.Begin
	// A drive that has run on keeps its place on the grid, so that a replay meets the ECU's tasks in the same phase.
	offset := ranOn(variation) % grid
	p.Origin = (p.Begin+s.leadIn(script, timed.Start)-offset+grid-1)/grid*grid + offset
	p.Onset = p.Origin + time.Duration(timed.Start)*ms - s.MaxLateness
	if request := s.Wiring.Request; request != nil {
		p.Onset = min(p.Onset, p.Origin-request.Delay-s.MaxLateness)
	}
	_, window, hold := s.rules.Trigger()
	p.Quiet = p.Origin + time.Duration(timed.End)*ms + s.MaxLateness
	p.End = p.Quiet + time.Duration(window+hold)*ms + s.rules.Crash.AfterEnd
	for _, pulse := range p.pulses {
		p.End = max(p.End, p.Origin+time.Duration(pulse.Start)*ms+s.rules.Crash.MaxSpan)
	}

	for axis, samples := range p.samples {
		p.Severity = max(p.Severity, edr.Integrate(p.first, samples).Peak(edr.Millis(s.rules.Locking.Window), math.MaxInt))
		if signal := s.Wiring.Axes[axis]; signal != nil && err == nil {
			p.raws[axis], err = encode(signal, samples)
		}
	}
	if s.Wiring.Request != nil {
		err = p.writeOrder()
	} else if s.Wiring.Outside != nil {
		err = p.layOutWaveform(moving)
	}
	return p, cmp.Or(p.checkLocking(), err)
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

// leadIn is the time before the origin that fills the pre-crash buffer. The script's first change is at first.
func (s *Stimulus) leadIn(script trial.Script, first int) time.Duration {
	lead := max(s.preCrashLead(s.earliestZero(script)), -time.Duration(first)*time.Millisecond) + s.zeroSlack()
	if s.Wiring.Request != nil {
		lead = max(lead, s.Wiring.Request.Delay)
	}
	return lead
}

// preCrashLead is the time before the origin from which a record with a time zero may show the drive.
func (s *Stimulus) preCrashLead(zero int) time.Duration {
	var cycle time.Duration
	for _, drive := range s.Wiring.Elements() {
		cycle = max(cycle, drive.Element.Cycle)
	}
	return s.rules.PreCrash.Window + s.rules.PreCrash.Early + cycle - time.Duration(zero)*time.Millisecond
}

// zeroSlack is how long before an event's start its time zero may lie.
func (s *Stimulus) zeroSlack() time.Duration {
	const ms = time.Millisecond
	_, window, _ := s.rules.Trigger()
	slack := time.Duration(window)*ms + s.rules.TimeZeroTolerance + 2*s.TimingTolerance + ms
	if s.rules.Model != nil && s.rules.Model.Kind == edr.WakeUp {
		// A crash that is too soft for the algorithm has its time zero up to a recording window earlier.
		slack += s.rules.Recording.Window
	}
	if s.Wiring.Outside != nil {
		slack += 2 * wiring.MostUncertainty
	}
	return slack
}

// earliestZero is the start of the first event that can run into the crash, or into one that does.
// Such an event moves time zero, and the pre-crash data with it.
func (s *Stimulus) earliestZero(script trial.Script) int {
	_, _, hold := s.rules.Trigger()
	zero, spans := extent(s.pulseSpans(script)).Start, precursors(script)
	slices.SortFunc(spans, func(a, b trial.Span) int { return b.End - a.End })
	for _, span := range spans {
		if span.End+hold+edr.Millis(s.zeroSlack()) >= zero {
			zero = min(zero, span.Start)
		}
	}
	return zero
}

func (s *Stimulus) shortestCycle() time.Duration {
	shortest := can.Never
	for _, message := range s.Wiring.Cyclic {
		shortest = min(shortest, message.Cycle)
	}
	return shortest
}

func encode(signal *wiring.Acceleration, samples []float64) ([]uint64, error) {
	raws := make([]uint64, len(samples))
	for i, g := range samples {
		if i > 0 && g == samples[i-1] {
			raws[i] = raws[i-1]
			continue
		}
		var err error
		if raws[i], err = signal.Raw(g); err != nil {
			return nil, err
		}
	}
	return raws, nil
}

// writeOrder fills in the parameter frame. A control trial asks for an event of no length and no level.
func (p *Plan) writeOrder() error {
	s, request, script := p.stimulus, p.stimulus.Wiring.Request, p.script
	plain := len(script.Pulses) == 1 && script.Pulses[0].At == 0 && script.Pulses[0].G == nil && len(script.Events) <= 1 && len(script.Bumps) == 0
	if !plain || script.Margin != 0 && request.Level == nil || script.Pulses[0].DeltaV != 0 && request.DeltaV == nil {
		return errors.New("the message of injection.parameters has no signal for this scenario's acceleration; stream it instead")
	}
	var (
		point trial.Span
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
	put(request.DeltaV, math.Abs(s.samplesOf(script.Pulses[0]).DeltaV()))
	put(request.Duration, float64(len(s.Pulse)))
	return err
}

// NearPulse reports whether a pulse starts within a time from now, or its record is still being sampled.
func (p *Plan) NearPulse(now, within time.Duration) bool {
	return slices.ContainsFunc(p.pulses, func(pulse trial.Span) bool {
		start := p.Origin + time.Duration(pulse.Start)*time.Millisecond
		return now >= start-within && now < start+p.stimulus.rules.Crash.MaxSpan
	})
}

// Millis is a time on the bus's clock in milliseconds from the origin.
func (p *Plan) Millis(t time.Duration) float64 {
	return float64(t-p.Origin) / float64(time.Millisecond)
}
