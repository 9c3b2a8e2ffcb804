package stimulus

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// longestStretch is the most ms that a short trivial event is played for, to get it past a learnt ECU's filter.
const longestStretch = 40

// Level is the trivial event's acceleration in g, without sign.
func (s *Stimulus) Level(duration int) float64 { return s.level(duration, s.Margin) }

func (s *Stimulus) level(duration int, margin float64) float64 {
	if model := s.rules.Model; model != nil {
		least, _ := model.LeastLevel(model.Trivial, duration)
		return least * model.Trivial.Boost * (1 + margin)
	}
	deltaV, window, _ := s.rules.Trigger()
	return deltaV * (1 + margin) / float64(min(duration, window)) / edr.SpeedPerG
}

// trivial ends by pushing in the crash's direction, where it can do most harm.
func (s *Stimulus) trivial(duration int, margin float64) trial.Axes[[]float64] {
	wave := edr.Trivial{Waveform: edr.Rectangle}
	if s.rules.Model != nil {
		wave = s.rules.Model.Trivial
	}
	event, level := wave.Shape(duration), math.Copysign(s.level(duration, margin), s.Pulse.DeltaV())
	for _, samples := range event {
		floats.Scale(level, samples)
	}
	for i := range event[trial.X] {
		if s.rules.Model == nil && s.Waveform == edr.Alternating && i/edr.Millis(s.HalfPeriod)%2 == 1 {
			event[trial.X][i] = -level
		}
	}
	return event
}

// stretch starts each event earlier that is too short to wake a learnt ECU at any playable level.
func (s *Stimulus) stretch(events []trial.Span) ([]trial.Span, error) {
	model := s.rules.Model
	if model == nil {
		return events, nil
	}
	var stretched []trial.Span
	for _, event := range events {
		for {
			if _, wakes := model.LeastLevel(model.Trivial, event.End-event.Start); wakes {
				break
			}
			if event.Start--; event.End-event.Start > longestStretch {
				return nil, fmt.Errorf("no %s event of %d ms wakes this ECU", model.Trivial.Waveform, event.End-event.Start-1)
			}
		}
		stretched = append(stretched, event)
	}
	return stretched, nil
}

// checkTrivial proves that a trivial event of one duration keeps to its band after the DBC's rounding.
func (s *Stimulus) checkTrivial(duration int) error {
	stretched, err := s.stretch([]trial.Span{{End: duration}})
	if err != nil {
		return err
	}
	played := duration - stretched[0].Start
	motion, err := s.rounded(0, s.trivial(played, s.Margin)[trial.X])
	if err != nil {
		return fmt.Errorf("a trivial event of %d ms needs %.1f g; raise search.d_min, or use a wider signal: %w",
			duration, s.Level(played), err)
	}
	level, window, _ := s.rules.Trigger()
	if s.rules.Model == nil && motion.Peak(window, math.MaxInt) < level*(1+leastMargin*0.9) {
		return fmt.Errorf("stimulus.margin: the signal's resolution rounds a trivial event of %d ms down to the activation level; "+
			"raise the margin", duration)
	}
	recording := s.rules.Recording
	if peak := motion.Peak(edr.Millis(recording.Window), math.MaxInt); peak > recording.DeltaV*(1-leastMargin) {
		return fmt.Errorf("stimulus.margin: a trivial event of %d ms reaches %.1f km/h, too near the recording level of %v; "+
			"lower the margin or, for an ECU that wakes on acceleration, set stimulus.waveform to alternating", duration, peak, recording)
	}
	return s.checkOverlaps(duration)
}

// checkLevels makes sure that jitter has not taken a trivial event out of its band. origin is the plan's in the Recording.
func (p *Plan) checkLevels(recording *trial.Recording, origin int) string {
	rules, slack := p.stimulus.rules, recording.Uncertainty
	level, window, _ := rules.Trigger()
	for _, event := range p.script.Events {
		// Only the event's own frames count, or a neighbour could stand in for it.
		own := trial.Span{Start: origin + event.Start - slack, End: origin + event.End + slack}
		var sent trial.Axes[[]float64]
		for axis := range sent {
			sent[axis] = edr.Means(&recording.Acceleration[axis], own)
		}
		motion := edr.Integrate(event.Start-slack, sent[trial.X])
		if rules.Model != nil {
			if !rules.Model.Sustains(sent, event.End-event.Start) {
				return fmt.Sprintf("the trivial event from %d to %d ms as sent may have let the ECU sleep", event.Start, event.End)
			}
		} else if peak := motion.Peak(window, motion.Last()); peak <= level*(1+edr.SensorTolerance) {
			return fmt.Sprintf("the trivial event from %d to %d ms as sent reached only %.0f %% of the activation level",
				event.Start, event.End, 100*peak/level)
		}
		if len(p.script.Events) == 1 && motion.Peak(edr.Millis(rules.Recording.Window), 0) >= rules.Recording.DeltaV {
			return fmt.Sprintf("the trivial event as sent reached the recording level of %v", rules.Recording)
		}
	}
	return ""
}

// addEvents writes a script's trivial events into samples that start at first. Where two overlap, the stronger counts.
func (s *Stimulus) addEvents(samples trial.Axes[[]float64], first int, script trial.Script) {
	for _, span := range script.Events {
		event, at := s.trivial(span.End-span.Start, cmp.Or(script.Margin, s.Margin)), span.Start-first
		size := func(g trial.Axes[[]float64], i int) float64 {
			if g[trial.Y] == nil {
				return math.Abs(g[trial.X][i])
			}
			return math.Hypot(g[trial.X][i], g[trial.Y][i])
		}
		for i := range event[trial.X] {
			if size(event, i) <= size(samples, at+i) {
				continue
			}
			samples[trial.X][at+i] = event[trial.X][i]
			if event[trial.Y] != nil {
				samples[trial.Y][at+i] = event[trial.Y][i]
			}
		}
	}
}
