package stimulus

import (
	"cmp"
	"math"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/dbc"
	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// armingTime lets a plan reach the sending thread before it begins.
const armingTime = 5 * time.Millisecond

// Plan is one trial on the bus's clock. It never changes, so the sending thread may read it.
type Plan struct {
	// The lead-in starts at Begin and the crash at Origin. By End the record's data have all been sent.
	Begin, Origin, End time.Duration

	stimulus *Stimulus
	request  trial.Request
	trivial  []float64
	// samples holds the acceleration in g from the millisecond first on, and raws the same encoded.
	first   int
	samples []float64
	raws    []uint64
	// order is the frame that asks another rig to play the samples.
	order can.Frame
}

// Plan lays out a trial that begins soon after now, with its crash at a multiple of grid.
func (s *Stimulus) Plan(request trial.Request, now, grid time.Duration) (*Plan, error) {
	p := &Plan{stimulus: s, request: request}
	last := len(s.Pulse)
	if !request.Control {
		p.trivial = s.trivial(request.Point.Duration())
		p.first, last = min(request.Point.Start, 0), max(request.Point.End, last)
	}
	p.samples = make([]float64, last-p.first)
	copy(p.samples[-p.first:], s.Pulse)
	for i, g := range p.trivial {
		p.samples[request.Point.Start-p.first+i] += g
	}

	_, window, hold := s.rules.Trigger()
	// The bus already holds the next frame, which the plan can no longer change.
	p.Begin = now + s.shortestCycle() + armingTime
	p.Origin = (p.Begin + s.leadIn(request) + grid - 1) / grid * grid
	settled := time.Duration(last+window+hold)*time.Millisecond + s.rules.Crash.AfterEnd + s.MaxLateness
	p.End = p.Origin + max(settled, s.rules.Crash.MaxSpan)

	var err error
	if s.Wiring.Acceleration != nil {
		p.raws, err = s.encode(p.samples)
	} else {
		err = p.writeOrder()
	}
	return p, err
}

// leadIn is the time before the crash that fills the pre-crash buffer.
func (s *Stimulus) leadIn(request trial.Request) time.Duration {
	const ms = time.Millisecond
	_, window, hold := s.rules.Trigger()
	slack := time.Duration(window)*ms + s.rules.TimeZeroTolerance + 2*s.TimingTolerance + ms
	var cycle time.Duration
	for _, drive := range s.Wiring.Elements() {
		cycle = max(cycle, drive.Element.Cycle)
	}
	lead := s.rules.PreCrash.Window + s.rules.PreCrash.Early + cycle + slack
	if start := time.Duration(min(request.Point.Start, 0)) * ms; !request.Control {
		// An event that can run into the crash moves time zero, and the pre-crash data with it.
		if time.Duration(request.Point.End+hold)*ms+slack >= 0 {
			lead -= start
		}
		lead = max(lead, slack-start)
	}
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
func (p *Plan) writeOrder() error {
	s, request := p.stimulus, p.stimulus.Wiring.Request
	var (
		point trial.Point
		level float64
		err   error
	)
	if !p.request.Control {
		point, level = p.request.Point, s.Level(p.request.Point.Duration())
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
	put(request.DeltaV, math.Abs(s.Pulse.DeltaV()))
	put(request.Duration, float64(len(s.Pulse)))
	return err
}

func (p *Plan) motion() edr.Motion { return edr.Integrate(p.first, p.samples) }

// millis is a time on the bus's clock in milliseconds from the crash.
func (p *Plan) millis(t time.Duration) float64 {
	return float64(t-p.Origin) / float64(time.Millisecond)
}
