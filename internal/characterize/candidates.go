package characterize

import (
	"context"
	"math"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

const (
	// zeroTolerance allows for the task's rate, and for filters of other kinds than the model's, in ms.
	zeroTolerance = 2
	// patience is how many more probes than the best a candidate may miss before it is dropped.
	patience = 2
	// worthPlaying is the share of the candidates that a probe must be expected to rule out.
	worthPlaying = 0.08
)

// candidate is one small box of algorithms, with the count of probes that none of them explains.
type candidate struct {
	edr.Detector
	misses int
}

// candidates holds the algorithms that the ECU may still have.
type candidates struct {
	rules edr.Rules
	all   []candidate
}

func rangesBetween(edges ...float64) (ranges []edr.Range) {
	for i := 1; i < len(edges); i++ {
		ranges = append(ranges, edr.Range{Low: edges[i-1], High: edges[i]})
	}
	return ranges
}

// ladder lists the values from low on that grow by a factor, up to high.
func ladder(low, high, factor float64) (values []float64) {
	for value := low; value <= high; value *= factor {
		values = append(values, value)
	}
	return values
}

// newCandidates covers both kinds of algorithm, behind filters from none down to 25 Hz.
func newCandidates(rules edr.Rules) *candidates {
	c, activation := &candidates{rules: rules}, rules.Activation
	for _, lag := range rangesBetween(0, 0.7, 1.2, 1.8, 2.5, 3.3, 4.3, 5.5, 7, 9) {
		for _, level := range rangesBetween(ladder(activation.DeltaV/2, 2*activation.DeltaV, 1.08)...) {
			for _, zero := range []edr.TimeZero{edr.WindowStart, edr.ThresholdReached} {
				c.all = append(c.all, candidate{Detector: edr.Detector{
					Kind: edr.Continuous, TimeZero: zero, Window: edr.Millis(activation.Window), Level: level, Lag: lag,
				}})
			}
		}
		for _, level := range rangesBetween(ladder(0.5, 10, 1.06)...) {
			for _, gather := range rangesBetween(0, 0.03, 0.1, 0.2, 0.3, 0.42, 0.55, 0.7, 0.9, 1.15, 1.5) {
				c.all = append(c.all, candidate{Detector: edr.Detector{
					Kind: edr.WakeUp, TimeZero: edr.WindowStart, Window: 1, Level: level, Gather: gather, Lag: lag,
				}})
			}
		}
	}
	c.setHold(edr.Range{Low: 1, High: longestGap})
	return c
}

func (c *candidates) setHold(hold edr.Range) {
	for i := range c.all {
		c.all[i].Hold = hold
	}
}

// zeros lists the time zeros that a detector may give the last event of an acceleration.
func (c *candidates) zeros(d edr.Detector, first int, g []float64) []edr.Range {
	recording, motion := c.rules.Recording, edr.Integrate(first, g)
	window := edr.Millis(recording.Window)
	reaches := func(share float64) int {
		t := first
		for t < motion.Last() && math.Abs(motion.Change(t-window, t)) < share*recording.DeltaV {
			t++
		}
		return t
	}
	early, reached := reaches(0.8), reaches(1.05)
	// The filter is followed from a little before the motion, since its delay is taken out.
	const lead = 10
	activity := d.Follow(first-lead, trial.Axes[[]float64]{slices.Concat(make([]float64, lead), g)}, 0)
	var zeros []edr.Range
	for _, start := range activity.Starts(early, reached, motion.Last()) {
		zeros = append(zeros, edr.Range{Low: float64(start.Zero.Start), High: float64(start.Zero.End - 1)})
	}
	if !activity.SurelyAwake(early) || !activity.SurelyAwake(reached) {
		// A crash that is too soft for the algorithm is recorded from either end of the recording window,
		// or from within the window in which a continuous algorithm would have started.
		activation, t := c.rules.Activation, first
		for t < reached && math.Abs(motion.Change(t-edr.Millis(activation.Window), t)) <= activation.DeltaV {
			t++
		}
		zeros = append(zeros, edr.Range{Low: float64(t - edr.Millis(activation.Window)), High: float64(t)})
		for _, back := range []int{window, 0} {
			zeros = append(zeros, edr.Range{Low: float64(early - back), High: float64(reached - back)})
		}
	}
	return zeros
}

// explains reports whether one of the time zeros that a record allows is among the expected.
func explains(expected []edr.Range, seen []int) bool {
	return slices.ContainsFunc(seen, func(zero int) bool {
		return slices.ContainsFunc(expected, edr.Range{Low: float64(zero - zeroTolerance), High: float64(zero + zeroTolerance)}.Overlaps)
	})
}

// observe counts a miss for each candidate that does not explain a record.
func (c *candidates) observe(seen sighting) {
	for i := range c.all {
		if !explains(c.zeros(c.all[i].Detector, seen.first, seen.sent), seen.zeros) {
			c.all[i].misses++
		}
	}
	fewest := c.best()[0].misses
	c.all = slices.DeleteFunc(c.all, func(other candidate) bool { return other.misses > fewest+patience })
}

// best lists the candidates with the fewest misses.
func (c *candidates) best() []candidate {
	fewest := slices.MinFunc(c.all, func(a, b candidate) int { return a.misses - b.misses }).misses
	return slices.DeleteFunc(slices.Clone(c.all), func(other candidate) bool { return other.misses > fewest })
}

// bounds is the least box around the best candidates. Where the records allow both kinds, the two behave
// alike, and it takes the continuous one, but only at the level that the regulation fixes.
func (c *candidates) bounds() (box edr.Detector, misses int) {
	best := c.best()
	lawful := edr.Around(c.rules.Activation.DeltaV, c.rules.Crash.Accuracy)
	i := slices.IndexFunc(best, func(other candidate) bool { return other.Kind == edr.Continuous && other.Level.Overlaps(lawful) })
	if i < 0 {
		i = max(slices.IndexFunc(best, func(other candidate) bool { return other.Kind == edr.WakeUp }), 0)
	}
	first := best[i]
	box = first.Detector
	for _, other := range best {
		if other.Kind == box.Kind && other.TimeZero == box.TimeZero {
			box.Level, box.Gather, box.Lag = box.Level.Join(other.Level), box.Gather.Join(other.Gather), box.Lag.Join(other.Lag)
		}
	}
	if box.Kind == edr.Continuous {
		box.Level = lawful
	} else {
		// The sensor's offset wanders with what was played before.
		box.Level = edr.Range{Low: 0.96 * box.Level.Low, High: 1.04 * box.Level.High}
	}
	return box, first.misses
}

// keepLags drops the candidates whose filter lies outside a range, unless that leaves none of the best.
func (c *candidates) keepLags(lag edr.Range) {
	outside := func(other candidate) bool { return !other.Lag.Overlaps(lag) }
	if len(slices.DeleteFunc(c.best(), outside)) > 0 {
		c.all = slices.DeleteFunc(c.all, outside)
	}
}

// mostTelling picks the probe that is expected to rule out most candidates, or -1 if none is worth playing.
func (c *candidates) mostTelling(probes []probe) int {
	const sampleSize = 36
	best := c.best()
	var sample []candidate
	for i := range min(len(best), sampleSize) {
		// Golden steps spread the sample over every dimension of the list.
		sample = append(sample, best[(int(float64(len(best))*math.Phi)|1)*i%len(best)])
	}
	choice, most := -1, worthPlaying
	for i, p := range probes {
		zeros := make([][]edr.Range, len(sample))
		for k := range sample {
			zeros[k] = c.zeros(sample[k].Detector, -p.marker, p.g)
		}
		ruledOut := 0.0
		for _, truth := range zeros {
			for _, zero := range truth {
				middle := int(zero.Low+zero.High) / 2
				for _, other := range zeros {
					if !explains(other, []int{middle - 1, middle + 2}) {
						ruledOut += 1 / float64(len(truth)*len(sample)*len(sample))
					}
				}
			}
		}
		if ruledOut > most {
			choice, most = i, ruledOut
		}
	}
	return choice
}

// narrow plays the most telling probes of a list, each at most once.
func (s *study) narrow(ctx context.Context, c *candidates, probes []probe, limit int) error {
	for range limit {
		i := c.mostTelling(probes)
		if i < 0 {
			break
		}
		seen, err := s.play(ctx, probes[i].script(), !probes[i].parted)
		if err != nil {
			return err
		}
		if seen.records > 0 {
			c.observe(seen)
		}
		probes = slices.Delete(probes, i, i+1)
	}
	return nil
}
