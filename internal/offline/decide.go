package offline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"edrbench/internal/edr"
	"edrbench/internal/judge"
	"edrbench/internal/trial"
)

// Crash is one crash with its verdict.
type Crash struct {
	// Time is that of the onset, by the log's clock.
	Time time.Time
	// Point is nil if no trivial event came before.
	Point *trial.Point
	trial.Result
}

// doubt takes back a verdict. The Recording keeps the cause, so that judging it again gives the same.
func (c *Crash) doubt(reason trial.Reason, because string) {
	detail := fmt.Sprintf("it failed with %s (%s), but %s", c.Reason, c.Detail, because)
	c.Verdict, c.Reason, c.Detail = reason.Verdict(), reason, detail
	c.Evidence.Recording.Fault = &trial.Fault{Reason: reason, Detail: detail}
}

// Decide gives the best result that any of the judges finds: an ECU fails only if every algorithm does.
func Decide(judges []*judge.Judge, recording *trial.Recording) trial.Result {
	// A wrong algorithm shows as a wrong time zero or delta-V, so any other reason says more.
	rank := func(r trial.Result) int {
		switch {
		case r.Verdict != trial.Fail:
			return 2
		case r.Reason == trial.ReasonTimeZero || r.Reason == trial.ReasonDeltaV:
			return 0
		}
		return 1
	}
	var best trial.Result
	for i, j := range judges {
		switch result := j.Decide(recording); {
		case result.Verdict == trial.Pass:
			return result
		case i == 0 || rank(result) > rank(best):
			best = result
		}
	}
	return best
}

// closeGroup judges the crashes that the latest readings belong to. Each record goes to one crash only.
func (l *Log) closeGroup() {
	identity := l.listener.identity()
	judges, results := l.Judges(identity), make([]Crash, len(l.crashes))
	var taken []trial.Slot
	// The second round keeps a failed crash from being held against the record of a later one.
	for range min(len(l.crashes), 2) {
		for i, c := range l.crashes {
			if c.recording == nil {
				l.cut(c)
			}
			if c.recording.ECU = strings.Join(identity, ", "); results[i].Verdict == trial.Pass {
				continue
			}
			results[i] = Crash{Time: c.time, Point: c.shape.point, Result: l.decide(judges, c, taken)}
			if results[i].Verdict == trial.Pass {
				taken = append(taken, trial.Slot{Data: results[i].Evidence.Record})
			}
		}
	}
	for i, result := range results {
		if result.Verdict == trial.Fail {
			l.question(&result, judges, i)
		}
		l.witness.add(result, l.Layout)
	}
	all := slices.Concat(l.earlier, l.later)
	l.crashes, l.later, l.earlier = nil, nil, nil
	for i, s := range all {
		lastWhole := s.Whole && !slices.ContainsFunc(all[i+1:], func(s trial.Snapshot) bool { return s.Whole })
		if lastWhole || i >= len(all)-earlierSnapshots {
			l.earlier = append(l.earlier, s)
		}
	}
}

// decide passes a crash at the first reading that has its record, as a rig that polls does. Otherwise it judges
// the last whole reading before the store was erased.
func (l *Log) decide(judges []*judge.Judge, c *crash, taken []trial.Slot) trial.Result {
	earlier := l.earlier
	if len(taken) > 0 {
		earlier = append(slices.Clone(earlier), trial.Snapshot{Began: math.Inf(-1), Ended: math.Inf(-1), Slots: taken})
	}
	with := func(judges []*judge.Judge, later []trial.Snapshot) trial.Result {
		recording := *c.recording
		recording.Snapshots = slices.Concat(earlier, later)
		recording.Shift(-c.origin)
		// What was read before the crash is old, even if a trivial event had begun by then.
		for i := range earlier {
			s := &recording.Snapshots[i]
			s.Ended = float64(recording.Played.Start) - max(0, min(float64(recording.Played.Start)-s.Ended, l.memory()))
			s.Began = s.Ended
		}
		return Decide(judges, &recording)
	}
	// The strictest judge goes first. A lenient one could take the trivial event's own record for the crash's.
	for k := range judges {
		for i := range l.later {
			if len(l.Layout.NewRecords(slices.Concat(earlier, l.later[:i]), &l.later[i])) == 0 {
				continue
			}
			if result := with(judges[k:k+1], l.later[:i+1]); result.Verdict == trial.Pass {
				return result
			}
		}
	}
	usable, held, erased := 0, 0, false
	for i, s := range l.later {
		if erased = erased || s.Ended > c.upset || s.Whole && len(s.Records()) < held; !erased && (s.Whole || usable == 0) {
			usable = i + 1
		}
		if s.Whole {
			held = len(s.Records())
		}
	}
	return with(judges, l.later[:usable])
}

// question takes back a failure that the log does not bear out. i is the crash's place in its group.
func (l *Log) question(result *Crash, judges []*judge.Judge, i int) {
	c, recording := l.crashes[i], result.Evidence.Recording
	snapshots := recording.Snapshots
	last, before := &snapshots[len(snapshots)-1], 0
	for _, s := range l.earlier {
		if s.Whole {
			before = len(s.Records())
		}
	}
	switch {
	case c.shape.probe:
		result.doubt(trial.ReasonStimulusLevel, "a gentle, flat pulse that is not the bench's is taken for a probe of a characterisation")
	case c.gap:
		result.doubt(trial.ReasonLogGap, "frames of the acceleration are missing from the log")
	case len(last.Records()) < before:
		result.doubt(trial.ReasonNotRead, "the record store was erased before it was read")
	case i < len(l.crashes)-1 && len(l.Layout.NewRecords(l.earlier, last)) == l.Layout.SlotCount():
		result.doubt(trial.ReasonNotRead, "later crashes may have overwritten the record before it was read")
	case (i > 0 || c.shape.first < floorRest) && mayBeAwakeThroughout(judges, recording):
		result.doubt(trial.ReasonLogGap, "the ECU's event may have begun before this crash's part of the log")
	case result.Reason == trial.ReasonPreCrash:
		if name := c.unseen(result, l.Judge.Rules); name != "" {
			result.doubt(trial.ReasonLogGap, "the log lacks "+name+" at that time")
		}
	}
}

// floorRest, in ms, is the rest at a Recording's start that shows that no motion was cut off.
const floorRest = 2 * pause

// mayBeAwakeThroughout reports whether an ECU that was awake at the Recording's start may have stayed so until the crash.
func mayBeAwakeThroughout(judges []*judge.Judge, recording *trial.Recording) bool {
	const waking, jolt = 30, 20.0
	span := trial.Span{Start: recording.Played.Start - waking, End: 1}
	var g trial.Axes[[]float64]
	for axis := range g {
		g[axis] = edr.Means(&recording.Acceleration[axis], span)
	}
	copy(g[trial.X], slices.Repeat([]float64{jolt}, waking))
	return slices.ContainsFunc(judges, func(j *judge.Judge) bool {
		activity := j.Rules.Detector().Follow(span.Start, g, recording.Uncertainty)
		t := recording.Played.Start
		for t < 0 && activity.MayBeAwake(t) {
			t++
		}
		return t >= 0
	})
}

// unseen names the signal of a pre-crash failure if every wrong sample is from before the log has its signal.
func (c *crash) unseen(result *Crash, rules edr.Rules) (name string) {
	zero := float64(c.shape.first - c.shape.onset)
	for _, check := range result.Evidence.Checks {
		if check.Reason == trial.ReasonTimeZero && len(check.Samples) > 0 {
			zero = check.Samples[0].Low
		}
	}
	for _, check := range result.Evidence.Checks {
		i := slices.IndexFunc(c.recording.Signals, func(s trial.Signal) bool { return s.Element == check.Name })
		for _, sample := range check.Samples {
			if i < 0 || sample.Passed {
				continue
			} else if zero+sample.Time-float64(edr.Millis(rules.PreCrash.Early)) >= c.seen[i] {
				return ""
			}
			name = cmp.Or(name, c.recording.Signals[i].Name)
		}
	}
	return name
}
