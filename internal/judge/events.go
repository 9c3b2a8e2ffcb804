package judge

import (
	"math"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// scene is a Recording with its acceleration integrated.
type scene struct {
	*Judge
	recording *trial.Recording
	// span covers all motion. acceleration has a mean for each of its milliseconds, or nil for an axis at rest.
	span         trial.Span
	acceleration trial.Axes[[]float64]
	motion       trial.Axes[edr.Motion]
	// activity is when the ECU's algorithm is awake.
	activity *edr.Activity
}

func (j *Judge) newScene(recording *trial.Recording) *scene {
	s := &scene{Judge: j, recording: recording, span: trial.Span{Start: recording.Played.End, End: recording.Played.End}}
	firstMove := func(signal *trial.Signal) int {
		return slices.IndexFunc(signal.Values, func(g float64) bool { return g != 0 })
	}
	for _, signal := range recording.Acceleration {
		if i := firstMove(&signal); i >= 0 {
			s.span.Start = min(s.span.Start, max(int(signal.Times[i])-recording.Uncertainty-1, recording.Played.Start))
		}
	}
	for axis, signal := range recording.Acceleration {
		if firstMove(&signal) >= 0 {
			s.acceleration[axis] = edr.Means(&signal, s.span)
			s.motion[axis] = edr.Integrate(s.span.Start, s.acceleration[axis])
		}
	}
	s.activity = s.Rules.Detector().Follow(s.span.Start, s.acceleration, max(recording.Uncertainty, 1))
	return s
}

// event is one way in which a conforming ECU may have seen a crash.
type event struct {
	// zeros holds the possible time zeros, and zero the one that is taken.
	zeros trial.Span
	zero  int
	// The algorithm starts at wake, and must record from reached on. The event lasts until end at least.
	wake, reached, end int
}

// crash lists the events that one crash may have been, the latest first.
type crash []event

// findCrashes finds each stretch of motion that reaches the recording level. The regulation fixes that.
// When its event began is up to the ECU's algorithm.
func (s *scene) findCrashes() []crash {
	recording := s.Rules.Recording
	x, y := s.motion[trial.X], s.motion[trial.Y]
	var crashes []crash
	lastEnd := s.span.Start
	strength := func(t int) float64 {
		from := max(t-edr.Millis(recording.Window), lastEnd)
		return max(math.Abs(x.Change(from, t)), math.Abs(y.Change(from, t)))
	}
	for t := s.span.Start; t <= s.span.End; t++ {
		if strength(t) < recording.DeltaV {
			continue
		}
		// An ECU may trigger somewhat below the recording level, and with a sensor that reads low, a little above it.
		const earliestShare, latestShare = 0.8, 1.1
		early, reached, late := t, t, t
		for before := t - 1; before > t-edr.Millis(recording.Window); before-- {
			if strength(before) >= earliestShare*recording.DeltaV {
				early = before
			}
		}
		t = s.endOfMotion(t, s.Rules.Activation.DeltaV)
		for late < t && strength(late) < latestShare*recording.DeltaV {
			late++
		}
		// A crash that may fall into the event of the one before needs no record of its own.
		found := s.eventsOf(early, reached, late, t)
		if len(crashes) == 0 || found[len(found)-1].wake >= lastEnd {
			crashes = append(crashes, found)
		}
		lastEnd = t
	}
	return crashes
}

func (s *scene) eventsOf(early, reached, late, end int) crash {
	activity := s.activity
	if activity.Kind != edr.WakeUp {
		early, late = reached, reached
	}
	base := event{reached: reached, end: activity.LastSurelyAbove(trial.Span{Start: reached, End: end}) + 1}
	var events crash
	add := func(wake int, zeros trial.Span) {
		e := base
		e.wake, e.zeros, e.zero = wake, zeros, zeros.Start+(zeros.End-zeros.Start-1)/2
		events = append(events, e)
	}
	for _, start := range activity.Starts(early, late, end) {
		add(start.Wake, start.Zero)
	}
	// A crash that is too soft for the algorithm must still be recorded, from a time that the regulation leaves open.
	for t := early; t <= late; t++ {
		if !activity.SurelyAwake(t) {
			if activity.Kind == edr.WakeUp {
				// An algorithm that never woke cannot reset, so only the motion ends this event: sooner if its sensor reads low.
				const lowSensorMargin = 1.5
				base.end = max(base.end, s.endOfMotion(reached, lowSensorMargin*s.Rules.Activation.DeltaV))
			}
			add(t, activity.SoftZeros(trial.Span{Start: t, End: late + 1}, edr.Millis(s.Rules.Recording.Window)))
			break
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return b.wake - a.wake })
	return events
}

// endOfMotion is when the change of speed within the activation window next falls to a level.
func (s *scene) endOfMotion(from int, level float64) int {
	x, y, window := s.motion[trial.X], s.motion[trial.Y], edr.Millis(s.Rules.Activation.Window)
	t := from
	for math.Hypot(x.Change(t-window, t), y.Change(t-window, t)) > level {
		t++
	}
	return t
}

// beganAsTrivial reports whether a trivial event ran into the crash. The event then either woke long
// before it had to be recorded, or its acceleration fell sharply just once before the crash took over.
func (s *scene) beganAsTrivial(e event) bool {
	level, window, _ := s.Rules.Trigger()
	if e.reached-e.wake > edr.Millis(s.Rules.Recording.Window) {
		return true
	}
	g, sharp := s.acceleration[trial.X], level/float64(window)/edr.SpeedPerG/2
	size := func(t int) float64 { return math.Abs(g[min(max(t-s.span.Start, 0), len(g)-1)]) }
	falls, highestLater := 0, 0.0
	for t := e.reached; t >= e.wake && g != nil; t-- {
		highestLater = max(highestLater, size(t))
		// A frame that is off its time spreads one fall over two milliseconds.
		if size(t-2)-size(t) > sharp && highestLater-size(t) > sharp {
			falls++
			t -= 2
		}
	}
	return falls == 1
}
