package edr

import (
	"math"
	"slices"
	"sync"

	"edrbench/internal/trial"
)

// lateralWindow is the time in ms within which a lateral motion must reach the activation level.
const lateralWindow = 5

// Detector describes how an ECU notices events. Its ranges stand for every ECU that lies within them.
type Detector struct {
	Kind     AlgorithmKind `json:"algorithm"`
	TimeZero TimeZero      `json:"time_zero"`
	// A continuous algorithm starts above Level km/h within Window ms. A wake-up algorithm starts above
	// Level g, once it has gathered so many km/h beyond that level.
	Window int   `json:"window_ms"`
	Level  Range `json:"level"`
	Gather Range `json:"gather_kmh"`
	// SoftZero is the time zero of a crash that is too soft to start the algorithm: the start of the recording
	// window that holds it, or the end. It is empty if that is not known.
	SoftZero TimeZero `json:"soft_time_zero,omitempty"`
	// Hold is the time below the level that ends an event.
	Hold Range `json:"hold_ms"`
	// Lag is the delay of the input's low-pass filter, and 0 without one.
	Lag Range `json:"delay_ms"`
}

// CutoffOf is the frequency in Hz of the second-order low-pass that has a delay of so many ms.
func CutoffOf(lag float64) float64 { return 1000 * math.Sqrt2 / (2 * math.Pi * lag) }

// Activity follows the two extremes of a Detector through a motion. Every ECU within its ranges is awake
// whenever the dull one is, and only while the keen one is.
type Activity struct {
	Detector
	first      int
	keen, dull []state
}

// state is an ECU's at the end of one millisecond.
type state struct {
	awake, above bool
	// starts has a bit for each axis that would wake the ECU now.
	starts uint8
}

// Follow runs the detector over accelerations in g, one for each ms from first on. Either axis may be nil.
// Each pulse may have ended up to uncertainty ms earlier or later.
func (d Detector) Follow(first int, g trial.Axes[[]float64], uncertainty int) *Activity {
	a, w := &Activity{Detector: d, first: first + 1}, workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	a.keen = d.run(d.measure(w, g, uncertainty, measure.higher), d.Level.Low, d.Gather.Low, d.Hold.High)
	a.dull = d.run(d.measure(w, g, -uncertainty, measure.lower), d.Level.High, d.Gather.High, d.Hold.Low)
	return a
}

// workspace holds the buffers of Follow, which would otherwise be half of all that a trial allocates.
type workspace struct {
	measures []measure
	squares  []float64
	moved    trial.Axes[[]float64]
	motion   trial.Axes[Motion]
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// resized gives a buffer a length, without clearing it.
func resized[T any](buffer []T, length int) []T { return slices.Grow(buffer[:0], length)[:length] }

// measure is what the algorithm compares with its level: to start on either axis, and to stay awake.
type measure struct{ x, y, stay float64 }

func (m measure) higher(other measure) measure {
	return measure{max(m.x, other.x), max(m.y, other.y), max(m.stay, other.stay)}
}

func (m measure) lower(other measure) measure {
	return measure{min(m.x, other.x), min(m.y, other.y), min(m.stay, other.stay)}
}

// measure gives the extreme over the range of filters, for each ms.
func (d Detector) measure(w *workspace, g trial.Axes[[]float64], moveBy int, extreme func(a, b measure) measure) []measure {
	w.measures = resized(w.measures, max(len(g[trial.X]), len(g[trial.Y])))
	measures, moved := w.measures, w.moveEnds(g, moveBy)
	for pass, lag := range slices.Compact([]float64{d.Lag.Low, d.Lag.High}) {
		for axis := range w.motion {
			w.motion[axis].integrate(lowPass(moved[axis], lag))
		}
		alongX, alongY := w.motion[trial.X], w.motion[trial.Y]
		for i := range measures {
			end := i + 1
			dx, dy := math.Abs(alongX.Change(end-d.Window, end)), math.Abs(alongY.Change(end-d.Window, end))
			m := measure{dx, dy, dx}
			switch {
			case d.Kind == WakeUp:
				m = measure{dx / SpeedPerG, dy / SpeedPerG, max(dx, dy) / SpeedPerG}
			case dy != 0:
				m.y, m.stay = math.Abs(alongY.Change(end-lateralWindow, end)), math.Sqrt(dx*dx+dy*dy)
			}
			if pass > 0 {
				m = extreme(m, measures[i])
			}
			measures[i] = m
		}
	}
	return measures
}

func (d Detector) run(measures []measure, level, gather, hold float64) []state {
	// An algorithm that gathers keeps a little more than it needs, and loses it again below the level.
	const surplus = 0.1
	states := make([]state, len(measures))
	var (
		awake           bool
		gathered, quiet float64
	)
	for i, m := range measures {
		s := &states[i]
		if gather > 0 {
			gathered = min(max(gathered+(m.stay-level)*SpeedPerG, 0), gather+surplus)
		}
		if gathered >= gather && m.x > level {
			s.starts |= 1 << trial.X
		}
		if gathered >= gather && m.y > level {
			s.starts |= 1 << trial.Y
		}
		quiet++
		if m.stay > level || s.starts != 0 {
			s.above, quiet = true, 0
		}
		awake = s.starts != 0 || awake && quiet < hold
		s.awake = awake
	}
	return states
}

// moveEnds makes every fall in the size of the acceleration later by some milliseconds, or earlier if they are negative.
func (w *workspace) moveEnds(g trial.Axes[[]float64], by int) trial.Axes[[]float64] {
	if by == 0 {
		return g
	}
	// A rotating event keeps its size but for rounding, which is no fall.
	const rounding = 1.04
	w.squares = resized(w.squares, len(w.measures))
	squares, moved := w.squares, &w.moved
	clear(squares)
	for axis, samples := range g {
		moved[axis] = append(moved[axis][:0], samples...)
		for i, value := range samples {
			squares[i] += value * value
		}
	}
	// Most of a Recording is rest, in which nothing falls.
	lastMotion := math.MinInt
	for i, square := range squares {
		if square != 0 {
			lastMotion = i
		} else if lastMotion < i-by || by < 0 {
			continue
		}
		from := i
		for k := max(i-max(by, 0), 0); k <= min(i-min(by, 0), len(squares)-1); k++ {
			if by > 0 && squares[k] > rounding*squares[from] || by < 0 && rounding*squares[k] < squares[from] {
				from = k
			}
		}
		for axis := 0; from != i && axis < len(g); axis++ {
			if g[axis] != nil {
				moved[axis][i] = g[axis][from]
			}
		}
	}
	return *moved
}

// lowPass is a second-order Butterworth filter. It takes its delay out again, since the ECU's record has the same delay.
func lowPass(g []float64, lag float64) []float64 {
	if lag == 0 || len(g) == 0 {
		return g
	}
	const stepsPerMs = 3
	k := math.Tan(math.Pi * min(CutoffOf(lag), 1000) / (1000 * stepsPerMs))
	norm := 1 + math.Sqrt2*k + k*k
	b, a1, a2 := k*k/norm, 2*(k*k-1)/norm, (1-math.Sqrt2*k+k*k)/norm
	filtered, delay := make([]float64, len(g)), int(math.Round(lag*stepsPerMs))
	var z1, z2 float64
	for step := range stepsPerMs*len(g) + delay {
		// The tiny term keeps the state from decaying into denormal numbers, which are slow.
		w := g[min(step/stepsPerMs, len(g)-1)] + 1e-30 - a1*z1 - a2*z2
		if step >= delay {
			filtered[(step-delay)/stepsPerMs] += b * (w + 2*z1 + z2) / stepsPerMs
		}
		z1, z2 = w, z1
	}
	return filtered
}

func (a *Activity) at(states []state, t int) state {
	if i := t - a.first; i >= 0 && i < len(states) {
		return states[i]
	}
	return state{}
}

// SurelyAwake reports whether every ECU within the ranges is awake at time t.
func (a *Activity) SurelyAwake(t int) bool { return a.at(a.dull, t).awake }

// MayBeAwake reports whether any is.
func (a *Activity) MayBeAwake(t int) bool { return a.at(a.keen, t).awake }

// LastSurelyAbove is the last time in a span at which every ECU is above its level, or else the span's start.
func (a *Activity) LastSurelyAbove(span trial.Span) int {
	t := span.End
	for t > span.Start && !a.at(a.dull, t).above {
		t--
	}
	return t
}

// SoftZeros holds the time zeros of a crash that the algorithm misses, if the ECU triggers within a span.
func (d Detector) SoftZeros(trigger trial.Span, window int) trial.Span {
	if d.SoftZero != ThresholdReached {
		trigger.Start -= window
	}
	if d.SoftZero == WindowStart {
		trigger.End -= window
	}
	return trigger
}

// Start is a run of times at which an ECU may have woken. Zero holds the time zeros that go with them.
type Start struct {
	Wake int
	Zero trial.Span
}

// Starts lists how an event may have begun that is under way at some time from one moment to another,
// or that wakes the ECU only later, up to the time end.
func (a *Activity) Starts(from, to, end int) []Start {
	for a.MayBeAwake(from) && a.MayBeAwake(from-1) {
		from--
	}
	for to < end && !a.SurelyAwake(to) {
		to++
	}
	var starts []Start
	windows := trial.Axes[int]{a.Window, min(a.Window, lateralWindow)}
	for t := from; t <= to; t++ {
		for axis, window := range windows {
			if a.at(a.keen, t).starts>>axis&1 == 0 || a.SurelyAwake(t-1) {
				continue
			}
			zero := t
			if a.TimeZero == WindowStart {
				zero -= window
			}
			i := slices.IndexFunc(starts, func(s Start) bool { return zero >= s.Zero.Start && zero <= s.Zero.End+a.Window })
			if i < 0 {
				i, starts = len(starts), append(starts, Start{Wake: t, Zero: trial.Span{Start: zero, End: zero}})
			}
			starts[i].Zero.End = max(starts[i].Zero.End, zero+1)
		}
	}
	return starts
}
