package stimulus

import (
	"math"
	"slices"
	"time"

	"edrbench/internal/can"
	"edrbench/internal/edr"
	"edrbench/internal/rig/wiring"
	"edrbench/internal/trial"
)

// Recorder decodes the frames of a Procedure into the signals of its Recording.
type Recorder struct {
	recording *trial.Recording
	// first is the Procedure's first plan, whose origin is the Recording's.
	first *Plan
	// sources holds the signals of each message that ids lists.
	sources [][]source
	ids     []can.ID
	// decoded counts the events that have been taken in. latency is the median delay of our own frames.
	decoded int
	latency time.Duration
}

// source says where the values of one signal come from.
type source struct {
	wiring.Tap
	read   func(*can.Frame) float64
	values *trial.Signal
	// from is the time of the first frame that counts.
	from time.Duration
}

// NewRecorder records the acceleration, the pre-crash elements and the named signals, from a plan's lead-in on.
func (p *Plan) NewRecorder(recording *trial.Recording, watched []trial.SignalRef) (*Recorder, error) {
	r, wires := &Recorder{recording: recording, first: p}, p.stimulus.Wiring
	recording.Uncertainty, recording.Played.Start = edr.Millis(p.stimulus.TimingTolerance), int(p.Millis(p.Begin))
	var sources []source
	add := func(s source, signal trial.Signal) {
		sources, recording.Signals = append(sources, s), append(recording.Signals, signal)
	}
	for _, message := range wires.Cyclic {
		for _, drive := range message.Drives {
			if drive.Element != nil {
				add(source{Tap: wiring.Tap{Message: message.Message, Signal: drive.Signal, Sent: message}, read: drive.Recorded, from: p.since}, trial.Signal{
					Name: message.Name + "." + drive.Signal.Name, Element: drive.Element.Field.Name, Cycle: edr.Millis(drive.Element.Cycle),
				})
			}
		}
	}
	for _, ref := range watched {
		if tap, err := wires.Settable(ref); err == nil {
			add(source{Tap: *tap, read: tap.Signal.Decode, from: p.since}, trial.Signal{Name: ref.Name, Cycle: edr.Millis(tap.Sent.Cycle)})
		} else if tap, err = wires.Received(ref.Name); err == nil {
			add(source{Tap: *tap, read: tap.Signal.Decode}, trial.Signal{Name: ref.Name})
		} else {
			return nil, err
		}
	}
	for i := range sources {
		sources[i].values = &recording.Signals[i]
	}
	for axis, a := range wires.Axes {
		if a != nil {
			recording.Acceleration[axis] = trial.Signal{Name: a.Message.Name + "." + a.Signal.Name, Cycle: edr.Millis(a.Message.Cycle)}
			tap := wiring.Tap{Message: a.Message.Message, Signal: a.Signal, Sent: a.Message}
			sources = append(sources, source{Tap: tap, read: a.Reader(), values: &recording.Acceleration[axis], from: p.Begin})
		}
	}
	// The acceleration's frames are the most frequent, so they are looked for first.
	for _, s := range slices.Backward(sources) {
		i := slices.Index(r.ids, s.Message.ID)
		if i < 0 {
			i, r.ids, r.sources = len(r.ids), append(r.ids, s.Message.ID), append(r.sources, nil)
		}
		r.sources[i] = append(r.sources[i], s)
	}
	return r, nil
}

// Decode takes in the events that are new since the last call.
func (r *Recorder) Decode(events []can.Event) {
	for ; r.decoded < len(events); r.decoded++ {
		e := &events[r.decoded]
		message := slices.Index(r.ids, e.Frame.ID)
		if message < 0 {
			continue
		}
		for i := range r.sources[message] {
			switch s := &r.sources[message][i]; {
			case !s.Message.Carries(&e.Frame, s.Signal):
			case s.Sent != nil && e.Played && e.Due >= s.from:
				s.take(r.first, e.At-r.latency, &e.Frame)
			case s.Sent == nil && !e.Echo && e.At >= r.first.Begin:
				s.take(r.first, e.At, &e.Frame)
			}
		}
	}
}

// take notes a frame's value. Most frames repeat the last one, and need no time worked out.
func (s *source) take(first *Plan, at time.Duration, frame *can.Frame) {
	if value, values := s.read(frame), s.values.Values; len(values) == 0 || value != values[len(values)-1] {
		s.values.Add(first.Millis(at), value)
	}
}

// Finish takes in a plan that has been played to its end. It returns a *trial.Fault unless the wire
// carried what was asked for.
func (r *Recorder) Finish(plan *Plan, events []can.Event) error {
	timing, recording := plan.Timing(events), r.recording
	if timing.SendError.Max >= recording.SendError.Max {
		recording.SendError = timing.SendError
	}
	recording.Played.End = int(math.Ceil(r.first.Millis(plan.End)))
	// Our own delay does not move a rig that marks its moment itself.
	if plan.stimulus.Wiring.Outside == nil {
		r.latency = timing.Latency
	}
	r.Decode(events)
	if timing.Reason != "" {
		return &trial.Fault{Reason: timing.Reason, Detail: timing.Detail}
	}
	recording.Stimulated = true
	if plan.stimulus.Wiring.Request != nil {
		r.Take(plan, plan.planned())
	}
	origin := int(math.Round(r.first.Millis(plan.Origin)))
	if detail := plan.checkLevels(recording, origin); detail != "" {
		return &trial.Fault{Reason: trial.ReasonStimulusLevel, Detail: detail}
	}
	return nil
}

// Take notes the acceleration that another rig played for a plan.
func (r *Recorder) Take(plan *Plan, played Played) {
	r.recording.Uncertainty = max(r.recording.Uncertainty, plan.slack())
	origin, begin, end := r.first.Millis(plan.Origin), r.first.Millis(plan.Begin), r.first.Millis(plan.End)
	for axis, signal := range played {
		if len(signal.Times) == 0 {
			continue
		}
		taken := &r.recording.Acceleration[axis]
		taken.Add(begin, 0)
		for i := signal.IndexAt(begin - origin); i < len(signal.Times) && origin+signal.Times[i] < end; i++ {
			taken.Add(max(origin+signal.Times[i], begin), signal.Values[i])
		}
		taken.Add(end, 0)
	}
}
