package offline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

const (
	// overlap, in ms, is how far a trivial event may run into a crash whose onset is still to be found exactly.
	overlap = 12
	// pause, in ms, is the longest rest within one trivial event.
	pause = 5
	// probeDeltaV, in km/h, is a little above the strongest probe of a characterisation that may not lock a record.
	probeDeltaV = 12.5
)

// shape is what a crash's acceleration shows. Its times are indices of the samples.
type shape struct {
	// first is the start of any motion.
	first, onset int
	// point is the last trivial event, counted from the onset, or nil.
	point *trial.Point
	// probe is set for a gentle, flat pulse that is not the bench's.
	probe bool
}

// shapeOf finds the onset of the crash that reached the recording level at an index, and the trivial event before it.
// An event that runs into the crash adds to it. So the crash is fitted by its later part, and then taken away.
func shapeOf(g trial.Axes[[]float64], reached, window int, usual []float64) shape {
	from := max(reached-window, 0)
	main, other := g[trial.X], g[trial.Y]
	if math.Abs(floats.Sum(other[from:reached])) > math.Abs(floats.Sum(main[from:reached])) {
		main, other = other, main
	}
	sign := math.Copysign(1, floats.Sum(main[from:reached]))
	end := max(reached-1, 0)
	for end < len(main) && sign*main[end] > floor {
		end++
	}
	best := fitPulse(main, usual, max(from-overlap-len(usual), 0), reached, end)
	isUsual, flat := best.good(), flatEnd(main[:max(end-1, 0)])
	for length := 2 * overlap; !isUsual && flat < overlap && length <= min(end+overlap, 3*window); length++ {
		// A half-sine falls below the floor shortly before its end.
		pulse := make([]float64, length)
		for i := range pulse {
			pulse[i] = math.Sin(math.Pi * (float64(i) + 0.5) / float64(length))
		}
		if next := fitPulse(main, pulse, max(end-length-1, 0), min(end-length+length/10+2, reached), end); next.misfit < best.misfit {
			best = next
		}
	}
	s, rest := shape{onset: best.onset}, slices.Clone(main)
	if best.good() {
		for i, value := range best.pulse[:min(len(best.pulse), len(rest)-s.onset)] {
			rest[s.onset+i] -= best.gain * value
		}
		rest = rest[:min(s.onset+overlap, len(rest))]
	} else {
		s.onset = onsetOf(main, sign, from, reached)
		rest = rest[:s.onset]
	}
	// A probe's lead may run into its flat end, which alone is measured.
	s.probe = !isUsual && flat >= overlap && math.Abs(main[end-2])*float64(min(flat, window))*edr.SpeedPerG < probeDeltaV
	// An oblique crash has the same shape on the other axis, which is no trivial event.
	oblique := math.Abs(floats.Sum(other[min(s.onset+overlap, end):end]))*edr.SpeedPerG > 1
	for i := range rest {
		if rest[i] = math.Abs(rest[i]); other[i] != 0 && (i < s.onset || !oblique) {
			rest[i] = math.Hypot(rest[i], other[i])
		}
	}
	s.first = s.onset
	if i := slices.IndexFunc(rest, func(size float64) bool { return size > floor }); i >= 0 {
		s.first = min(i, s.onset)
	}
	if event, found := lastEvent(rest); found {
		s.point = &trial.Point{Start: event.Start - s.onset, End: event.End - s.onset}
	}
	return s
}

// flatEnd counts the last samples that are at one level.
func flatEnd(g []float64) (length int) {
	for length < len(g) && math.Abs(g[len(g)-1-length]-g[len(g)-1]) < floor/4 {
		length++
	}
	return length
}

// fit is a pulse laid over the samples. misfit is the share of their energy that it leaves unexplained.
type fit struct {
	pulse        []float64
	onset        int
	gain, misfit float64
}

func (f fit) good() bool { return f.misfit < 0.002 }

// fitPulse tries each onset in a range at which the pulse lasts until the motion's end. It leaves out the pulse's start.
func fitPulse(g, pulse []float64, from, to, end int) fit {
	best, skipped := fit{misfit: math.Inf(1)}, min(overlap, len(pulse)/2)
	tail := pulse[skipped:]
	energy := floats.Dot(tail, tail)
	for onset := max(from, end-len(pulse)-2); onset < to && onset+len(pulse) <= len(g); onset++ {
		sent := g[onset+skipped : onset+len(pulse)]
		shared := floats.Dot(sent, tail)
		if misfit := 1 - shared*shared/energy/floats.Dot(sent, sent); misfit < best.misfit {
			best = fit{pulse: pulse, onset: onset, gain: shared / energy, misfit: misfit}
		}
	}
	return best
}

// onsetOf goes back from the strongest part of a pulse of unknown shape until it is at rest, or meets another event.
func onsetOf(g []float64, sign float64, from, reached int) int {
	peak := max(reached-1, 0)
	for i := peak; i >= from && sign*g[i] > floor; i-- {
		if sign*g[i] >= sign*g[peak] {
			peak = i
		}
	}
	onset := peak
	for onset > 0 && sign*g[onset-1] > floor {
		onset--
	}
	for onset > 0 && sign*g[onset-1] > 0 && sign*g[onset-1] < sign*g[onset] {
		onset--
	}
	return onset
}

// lastEvent is the last run of sizes above the floor. Its edges lie at half its level, since jitter spreads them.
func lastEvent(sizes []float64) (event trial.Span, found bool) {
	// A single sample of noise may pass the floor, but wakes no ECU.
	const leastLevel = 2 * floor
	for event.End = len(sizes); event.End > 0; event.End = event.Start {
		for event.End > 0 && sizes[event.End-1] <= floor {
			event.End--
		}
		event.Start = event.End
		for i := event.End - 1; i >= 0 && event.Start-i <= pause; i-- {
			if sizes[i] > floor {
				event.Start = i
			}
		}
		if run := sizes[event.Start:event.End]; len(run) > 0 && floats.Max(run) > leastLevel {
			half := floats.Max(run) / 2
			for n := 0; n < pause && sizes[event.Start] < half; n++ {
				event.Start++
			}
			for n := 0; n < overlap && sizes[event.End-1] < half; n++ {
				event.End--
			}
			return event, true
		}
	}
	return event, false
}
