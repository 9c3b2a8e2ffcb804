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
	return s
}

// event is a span in which the recorder must be awake, and which reaches the recording level.
type event struct {
	// zero is the record's time zero. The algorithm starts at wake, and the event must be recorded from reached on.
	zero, wake, reached, end int
}

func (e event) overlaps(other event) bool { return e.wake < other.end && other.wake < e.end }

// crash lists the events that a conforming ECU may have seen in one stretch of motion, the nominal one first.
type crash []event

// findCrashes tries both extremes besides the nominal: every pulse ends early and the threshold is
// higher, which parts two events most; or every pulse ends late and the threshold is lower.
func (s *scene) findCrashes() []crash {
	var crashes []crash
	for _, nominal := range s.findEvents(s.motion, 1) {
		crashes = append(crashes, crash{nominal})
	}
	for _, side := range []int{-1, 1} {
		var motion trial.Axes[edr.Motion]
		for axis, g := range s.acceleration {
			motion[axis] = edr.Integrate(s.span.Start, moveEnds(g, side*max(s.recording.Uncertainty, 1)))
		}
		for _, other := range s.findEvents(motion, 1-float64(side)*edr.SensorTolerance) {
			for i, c := range crashes {
				if c[0].overlaps(other) && !slices.Contains(c, other) {
					crashes[i] = append(c, other)
				}
			}
		}
	}
	return crashes
}

// moveEnds makes every fall in the size of the acceleration later by some milliseconds, or earlier if they are negative.
func moveEnds(g []float64, by int) []float64 {
	moved := slices.Clone(g)
	for i := range g {
		for k := max(i-max(by, 0), 0); k <= min(i-min(by, 0), len(g)-1); k++ {
			if size, kept := math.Abs(g[k]), math.Abs(moved[i]); by > 0 && size > kept || by < 0 && size < kept {
				moved[i] = g[k]
			}
		}
	}
	return moved
}

// findEvents runs the ECU's algorithm over a motion, with its trigger level scaled by sensitivity.
// The recording level is always held against the motion as it was sent.
func (s *scene) findEvents(motion trial.Axes[edr.Motion], sensitivity float64) []event {
	level, window, hold := s.Rules.Trigger()
	level *= sensitivity
	lateralWindow, recordingWindow := s.Rules.TriggerWindow(trial.Y), edr.Millis(s.Rules.Recording.Window)
	var (
		events          []event
		current         event
		awake, recorded bool
		lastAbove       int
	)
	for t := s.span.Start; t <= s.span.End+window+hold; t++ {
		x, y := motion[trial.X].Change(t-window, t), motion[trial.Y].Change(t-window, t)
		if !awake {
			startWindow := window
			if math.Abs(x) <= level {
				startWindow = lateralWindow
				if math.Abs(motion[trial.Y].Change(t-lateralWindow, t)) <= level {
					continue
				}
			}
			awake, recorded, lastAbove, current = true, false, t, event{zero: t, wake: t}
			if s.Rules.ZeroAtWindowStart() {
				current.zero -= startWindow
			}
		}
		if x*x+y*y > level*level {
			lastAbove = t
		}
		if from := max(t-recordingWindow, current.zero); !recorded {
			strength := max(math.Abs(s.motion[trial.X].Change(from, t)), math.Abs(s.motion[trial.Y].Change(from, t)))
			recorded, current.reached = strength >= s.Rules.Recording.DeltaV, t
		}
		if t-lastAbove >= hold {
			awake, current.end = false, t
			if recorded {
				events = append(events, current)
			}
		}
	}
	return events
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
