package stimulus

import (
	"math"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/can/dbc"
	"edrbench/internal/edr"
	"edrbench/internal/trial"
	"edrbench/internal/wiring"
)

// Sent decodes the echoed frames into the signals as the ECU got them, and the acceleration's steps.
// The events must have passed Timing, which gives the latency.
func (p *Plan) Sent(events []can.Event, latency time.Duration) (edr.Sent, []trial.Step) {
	var (
		sent         edr.Sent
		acceleration []trial.Step
	)
	wires := p.stimulus.Wiring
	for _, message := range wires.Cyclic {
		for _, drive := range message.Drives {
			if drive.Element != nil {
				steps := p.steps(events, latency, message, drive.Signal, drive.Recorded)
				sent.Signals = append(sent.Signals, edr.Signal{Element: *drive.Element, Steps: steps})
			}
		}
	}
	if wires.Acceleration != nil {
		acceleration = p.steps(events, latency, wires.Acceleration.Message, wires.Acceleration.Signal, wires.Acceleration.Read)
	} else {
		acceleration = p.plannedSteps()
	}
	sent.Motion = integrate(acceleration, p.first-edr.Millis(p.stimulus.MaxLateness), edr.Millis(p.End-p.Origin))
	sent.Trivial, sent.Lone = p.precursor, len(p.script.Events) == 1 && len(p.script.Bumps) == 0
	for _, event := range p.script.Events {
		sent.Events = append(sent.Events, edr.Span(event))
	}
	return sent, acceleration
}

// steps lists a signal's changes of value.
func (p *Plan) steps(events []can.Event, latency time.Duration, message *wiring.Message, signal *dbc.Signal, read func(*can.Frame) float64) []trial.Step {
	var steps []trial.Step
	for i := range events {
		if e := &events[i]; e.Frame.ID == message.ID && e.Played && e.Due >= p.Begin && message.Carries(&e.Frame, signal) {
			if value := read(&e.Frame); len(steps) == 0 || value != steps[len(steps)-1].Value {
				steps = append(steps, trial.Step{Time: p.Millis(e.At - latency), Value: value})
			}
		}
	}
	return steps
}

// plannedSteps stands in for the wire when another rig plays the acceleration.
func (p *Plan) plannedSteps() []trial.Step {
	steps := []trial.Step{{Time: p.Millis(p.Begin)}}
	for i, g := range p.samples {
		if g != steps[len(steps)-1].Value {
			steps = append(steps, trial.Step{Time: float64(p.first + i), Value: g})
		}
	}
	return append(steps, trial.Step{Time: float64(p.first + len(p.samples))})
}

// integrate holds each step until the next, as a receiver does.
func integrate(steps []trial.Step, first, last int) edr.Motion {
	means := make([]float64, last-first)
	for i, step := range steps {
		from, to := max(step.Time, float64(first)), float64(last)
		if i+1 < len(steps) {
			to = min(to, steps[i+1].Time)
		}
		for t := math.Floor(from); t < to; t++ {
			means[int(t)-first] += step.Value * max(min(to, t+1)-max(from, t), 0)
		}
	}
	return edr.Integrate(first, means)
}
