package stimulus

import (
	"fmt"
	"math"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/trial"
)

// Timing is how well the bus kept to a plan.
type Timing struct {
	// SendError is measured from Latency, the median delay, which moves the whole trial and harms nothing.
	Latency   time.Duration
	SendError trial.Spread
	// Reason is empty if the stimulus was sent whole and in time.
	Reason trial.Reason
	Detail string
}

// Timing measures the echoes of a plan that has been played to its end.
func (p *Plan) Timing(events []can.Event) Timing {
	// The last frames may still be on their way, and carry nothing that the record needs.
	until := p.End - p.stimulus.MaxLateness
	counted := func(e *can.Event) bool { return e.Played && e.Due >= p.Begin && e.Due < until }
	latency, spread, echoed := SendError(events, counted)
	if !echoed {
		return Timing{Reason: trial.ReasonFramesLost, Detail: "none of the stimulus frames came back from the bus"}
	}
	timing := Timing{Latency: latency, SendError: spread}
	if timing.Detail = p.missing(events, counted, p.Begin, until); timing.Detail != "" {
		timing.Reason = trial.ReasonFramesLost
	} else if timing.Detail = p.late(events, counted, timing); timing.Detail != "" {
		timing.Reason = trial.ReasonLateFrames
	}
	return timing
}

// SendError is the median delay of the counted echoes and their spread around it, if there are any.
func SendError(events []can.Event, counted func(*can.Event) bool) (latency time.Duration, spread trial.Spread, echoed bool) {
	// In virtual time every frame is punctual, so those are only counted at first.
	var delays []time.Duration
	n := 0
	for i := range events {
		if e := &events[i]; counted(e) {
			if n++; e.At != e.Due {
				delays = append(slices.Grow(delays, len(events)-i), e.At-e.Due)
			}
		}
	}
	if len(delays) == 0 {
		return 0, spread, n > 0
	}
	delays = append(delays, make([]time.Duration, n-len(delays))...)
	slices.Sort(delays)
	latency = delays[n/2]
	for i := range delays {
		delays[i] = (delays[i] - latency).Abs()
	}
	slices.Sort(delays)
	return latency, trial.Spread{Median: delays[n/2], P99: delays[n*99/100], Max: delays[n-1]}, true
}

// missing names the first frame that has no echo.
func (p *Plan) missing(events []can.Event, counted func(*can.Event) bool, from, until time.Duration) string {
	cyclic := p.stimulus.Wiring.Cyclic
	previous, index := make([]time.Duration, len(cyclic)), make(map[can.ID]int, len(cyclic))
	for i, message := range cyclic {
		previous[i], index[message.ID] = from-1, i
	}
	gap := func(i int, due time.Duration) string {
		for owed := previous[i] + cyclic[i].Cycle; owed < due; owed += cyclic[i].Cycle {
			if !p.silenced(cyclic[i], owed) {
				return fmt.Sprintf("frames of %s were not seen on the bus from %.0f to %.0f ms", cyclic[i].Name, p.Millis(previous[i]), p.Millis(due))
			}
		}
		return ""
	}
	ordered := p.stimulus.Wiring.Request == nil
	for k := range events {
		e := &events[k]
		if !counted(e) {
			continue
		}
		// Most frames are those of the first message, which spares the map.
		i, isCyclic := 0, e.Frame.ID == cyclic[0].ID
		if !isCyclic {
			i, isCyclic = index[e.Frame.ID]
		}
		if !isCyclic {
			ordered = true
		} else if lost := gap(i, e.Due); lost != "" {
			return lost
		} else {
			previous[i] = max(previous[i], e.Due)
		}
	}
	for i := range cyclic {
		if lost := gap(i, until); lost != "" {
			return lost
		}
	}
	if !ordered {
		return "the frame with the trial's parameters was not seen on the bus"
	}
	return ""
}

// late names the first frame that missed its tolerance.
func (p *Plan) late(events []can.Event, counted func(*can.Event) bool, timing Timing) string {
	s := p.stimulus
	if timing.Latency > s.MaxLateness {
		return fmt.Sprintf("frames left %v late as a rule; at most %v is allowed", timing.Latency, s.MaxLateness)
	}
	if timing.SendError.Max <= s.TimingTolerance {
		return ""
	}
	for i := range events {
		e, limit := &events[i], s.MaxLateness
		if p.critical(e) {
			limit = s.TimingTolerance
		}
		if off := (e.At - e.Due - timing.Latency).Abs(); counted(e) && off > limit {
			return fmt.Sprintf("the frame %v due at %.0f ms was %v off its time; at most %v is allowed there",
				e.Frame.ID, p.Millis(e.Due), off.Round(time.Microsecond), limit)
		}
	}
	return ""
}

// critical reports whether a frame's time shapes the stimulus: an edge of the trivial event, or a pulse.
func (p *Plan) critical(e *can.Event) bool {
	wires := p.stimulus.Wiring
	if wires.Request != nil {
		return e.Frame.ID == wires.Request.Message.ID
	}
	if wires.Outside != nil || e.Frame.ID != wires.Acceleration.Message.ID {
		return false
	}
	t := int(math.Round(p.Millis(e.Due)))
	return slices.ContainsFunc(p.pulses, func(pulse trial.Span) bool { return t >= pulse.Start && t <= pulse.End }) ||
		slices.ContainsFunc(p.script.Events, func(event trial.Span) bool { return t == event.Start || t == event.End })
}

// SpoiledShare estimates the share of trials that would be lost if their frames were as late as these
// echoes of the restbus. A late frame spoils every trial that needs a punctual one at that moment.
func (s *Stimulus) SpoiledShare(events []can.Event) float64 {
	latency, _, _ := SendError(events, func(e *can.Event) bool { return e.Played })
	// The first message carries the acceleration. Where one frame orders the trial, it stands in for that frame.
	message := s.Wiring.Cyclic[0]
	criticalTime := message.Cycle
	if s.Wiring.Acceleration != nil {
		criticalTime = time.Duration(len(s.Pulse)+1) * time.Millisecond
	} else if s.Wiring.Outside != nil {
		criticalTime = 0
	}
	trialTime := s.leadIn(trial.Script{}, 0) + s.rules.Crash.MaxSpan
	first, last := can.Never, time.Duration(0)
	var spoiled, spoiledUntil time.Duration
	for i := range events {
		e := &events[i]
		if !e.Played {
			continue
		}
		first, last = min(first, e.Due), max(last, e.Due)
		var reach time.Duration
		if off := (e.At - e.Due - latency).Abs(); off > s.MaxLateness || latency > s.MaxLateness {
			reach = trialTime
		} else if off > s.TimingTolerance && e.Frame.ID == message.ID {
			reach = criticalTime
		}
		// Late frames that come together spoil the same trials.
		if from := max(e.Due, spoiledUntil); e.Due+reach > from {
			spoiled, spoiledUntil = spoiled+e.Due+reach-from, e.Due+reach
		}
	}
	return min(float64(spoiled)/float64(max(last-first, 1)), 1)
}
