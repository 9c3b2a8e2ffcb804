package characterize

import (
	"context"
	"math"
	"slices"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

const (
	// leastStrength, in km/h, is just enough to force a record, also from a sensor that reads 5 % low.
	leastStrength = 8.7
	// softEdge is the time in ms that a softened rectangle takes to rise.
	softEdge = 4
	// attempts is how often a probe is played while its frames are late.
	attempts = 4
)

// probe is a frontal acceleration in g for each millisecond, without its sign. It ends in a marker: a
// rectangle that forces a record. Where the record's time zero lies tells what woke the ECU.
type probe struct {
	g []float64
	// marker is the index at which the marker starts, which is time 0.
	marker int
	// parted is set if the ECU may see two events, and store two records.
	parted bool
}

func rectangle(level float64, duration int) []float64 {
	return slices.Repeat([]float64{level}, duration)
}

// softened gives a rectangle a rising edge. A filter overshoots after a step, and the ECU would seem to wake at a lower level.
func softened(g []float64) []float64 {
	for i := range min(softEdge, len(g)) {
		g[i] *= float64(i+1) / (softEdge + 1)
	}
	return g
}

// newProbe puts a marker of about that level and of that delta-V after a lead and a gap.
func newProbe(lead []float64, gap int, level, strength float64) probe {
	duration := int(math.Ceil(strength / level / edr.SpeedPerG))
	marker := rectangle(strength/float64(duration)/edr.SpeedPerG, duration)
	return probe{g: slices.Concat(lead, rectangle(0, gap), marker), marker: len(lead) + gap, parted: gap > 0}
}

// script has a pulse for each stretch of motion, so that the frames of a gap need not be punctual.
func (p probe) script() (script trial.Script) {
	for i, g := range p.g {
		if g == 0 {
			continue
		}
		if i == 0 || p.g[i-1] == 0 {
			script.Pulses = append(script.Pulses, trial.Pulse{At: i - p.marker})
		}
		last := &script.Pulses[len(script.Pulses)-1]
		last.G = append(last.G, -g)
	}
	return script
}

// sighting is what the records of one probe showed.
type sighting struct {
	// sent is the acceleration on the wire, from the time first on.
	sent   []float64
	first  int
	motion edr.Motion
	// zeros and gain are those of the new record that starts last. records is 0 if none fits the motion.
	records int
	zeros   []int
	gain    float64
	// recording is for the stage that needs more.
	recording *trial.Recording
}

// play runs a script until its frames were on time and the store had room. With single, the first record ends the polling.
func (s *study) play(ctx context.Context, script trial.Script, single bool) (sighting, error) {
	t, erased := s.Tester, false
	for attempt := 1; ; attempt++ {
		if err := s.count(); err != nil {
			return sighting{}, err
		}
		procedure := trial.Procedure{
			Actions:   []trial.Action{trial.Read(), trial.Play(script), trial.Poll(t.Patience(s.model.Slots == 0))},
			Variation: uint64(s.model.Probes),
		}
		if single && s.model.Slots > 0 {
			// The ECU may have seen two events after all. Its second record must not pass for the next probe's.
			procedure.Actions = append(procedure.Actions, trial.Wait(time.Duration(s.model.WriteTime.High)*time.Millisecond), trial.Read())
		}
		recording, err := t.Perform(ctx, procedure, true, nil, func(recording *trial.Recording) bool {
			return single || len(t.NewRecords(recording)) > 1
		})
		switch {
		case err != nil:
			return sighting{}, err
		case recording.Fault != nil && recording.Fault.Reason.Verdict() == trial.Inconclusive && attempt < attempts:
			continue
		case recording.Fault != nil:
			return sighting{}, recording.Fault
		}
		held := len(recording.Snapshots[0].Records())
		if len(t.NewRecords(recording)) > 0 {
			s.model.Overwrites = s.model.Overwrites && !erased
			s.noteStore(recording)
			s.noteEdge(t.NewRecords(recording)[0].Data)
			return s.read(recording), nil
		}
		// With no new record, a store that has not grown may be full.
		mayBeFull := held > 0 && held >= s.model.Slots && held == len(recording.Snapshots[len(recording.Snapshots)-1].Records())
		if !mayBeFull || erased || s.storeKnown || !t.Rig.Can(trial.ActionErase) {
			return sighting{recording: recording}, nil
		}
		if err := t.Apply(ctx, trial.RemedyErase); err != nil {
			return sighting{recording: recording}, ctx.Err()
		}
		erased = true
	}
}

func (s *study) count() error {
	if s.model.Probes == MaxProbes {
		return refusal("the ECU is not characterised after %d probes; the last were for %s", MaxProbes, s.purpose)
	}
	s.model.Probes++
	if s.OnProbe != nil {
		s.OnProbe(s.model.Probes, s.purpose)
	}
	return nil
}

// noteStore takes the number of slots and the write time from a Recording with a new record.
func (s *study) noteStore(recording *trial.Recording) {
	model, fresh := &s.model, s.Tester.NewRecords(recording)
	held, last := len(recording.Snapshots[0].Records()), recording.Snapshots[len(recording.Snapshots)-1]
	first := slices.IndexFunc(recording.Snapshots, func(snapshot trial.Snapshot) bool { return s.Tester.Judge.Layout.Holds(&snapshot, fresh[0].Data) })
	if readAfter := math.Ceil(recording.Snapshots[first].Ended - recording.LastMotion(last.Began)); model.Slots == 0 {
		model.WriteTime.High = readAfter
	}
	model.WriteTime.Low = float64(s.Tester.Rig.SlowestWrite / time.Millisecond)
	model.WriteTime.High = max(model.WriteTime.High, model.WriteTime.Low)
	model.Slots = max(model.Slots, held, len(last.Records()))
	model.RecordsTrivial = model.RecordsTrivial || len(fresh) > 1
}

// read finds where in the motion each new record starts.
func (s *study) read(recording *trial.Recording) sighting {
	x, span := &recording.Acceleration[trial.X], edr.Millis(s.rules.Crash.Span)
	seen := sighting{first: recording.Played.End, recording: recording}
	if i := slices.IndexFunc(x.Values, func(g float64) bool { return g != 0 }); i >= 0 {
		seen.first = int(x.Times[i]) - 1
	}
	end := int(recording.LastMotion(math.Inf(1))) + 2
	seen.sent = edr.Means(x, trial.Span{Start: seen.first, End: end})
	seen.motion = edr.Integrate(seen.first, seen.sent)
	for _, slot := range s.Tester.NewRecords(recording) {
		series := s.Tester.Judge.Layout.Find(edr.FieldDeltaV).Series(slot.Data, span)
		zeros, gain := series.Zeros(seen.motion, trial.Span{Start: seen.first - span, End: end}, s.gains)
		if len(zeros) == 0 {
			continue
		}
		if seen.records == 0 || zeros[0] > seen.zeros[0] {
			seen.zeros, seen.gain = zeros, gain
		}
		seen.records++
	}
	return seen
}
