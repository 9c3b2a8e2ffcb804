package diverge

import (
	"cmp"
	"math"
	"slices"
	"time"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/memory"
)

const (
	// longestLag is the most frames by which an update may move and still be the same update.
	longestLag = 16
	// A passing run is near if its inputs are within nearEnough times the nearest run's distance, or as many periods.
	nearEnough = 4
	// These limits bound the time of an analysis. More runs would add little.
	mostFailing, mostNear, mostFar, mostAlone = 4, 10, 4, 5
)

// reference is a passing run on the failing run's time axis.
type reference struct {
	*capture.Run
	// offset turns a frame of the failing run into one of this run.
	offset int
	// shifts is how much later each input comes than in the failing run, in milliseconds. distance is the largest.
	shifts   []float64
	distance float64
	// An update of the failing run may come from early to late frames later in this run. early is negative.
	early, late int
	// sameInputs is false if one run has an input that the other lacks.
	sameInputs bool
	writes     writeLog
}

// comparison is one failing run with the runs that it is compared with.
type comparison struct {
	layout  *memory.Layout
	homes   []home
	failing *capture.Run
	// own is the failing run on its own time axis.
	own reference
	// period is in milliseconds.
	period float64
	// near begins with the nearest run. The runs of alone have only the failing run's last input.
	near, far, alone []reference
	// The frames from 0 to length are compared. Those before idle come before any input, and last is that of the last input.
	length, idle, last int
	// reach is the most frames by which a near run moves an update.
	reach int
	// covered is set if the near runs differ among themselves, by a period or more, in each input that the failing run moves.
	covered bool
	// clocks are counters of time that time stamps may be taken from.
	clocks []*memory.Variable
	// unstable marks the variables that the capture calls unstable, if too few runs show the noise.
	unstable []bool
}

func newComparison(set *capture.Set, layout *memory.Layout, homes []home, failing *capture.Run) *comparison {
	period := float64(set.Period) / float64(time.Millisecond)
	c := &comparison{layout: layout, homes: homes, failing: failing, period: period, length: layout.Frames(failing), last: failing.Zero}
	c.choosePassing(set, period)
	c.length = min(c.length, layout.Frames(c.near[0].Run)-c.near[0].offset)
	c.idle = memory.FirstInput(failing)
	for _, r := range c.near {
		c.idle, c.reach = min(c.idle, memory.FirstInput(r.Run)-r.offset), max(c.reach, -r.early, r.late)
	}
	c.idle = min(max(c.idle, 1), c.length)
	if len(failing.Inputs) > 0 {
		last := slices.MaxFunc(failing.Inputs, func(a, b capture.Input) int { return a.Frame - b.Frame })
		c.last = last.Frame
		c.chooseAlone(set, last)
	}
	c.last, c.covered = min(c.last, c.length-1), c.covers(period)
	c.own = reference{Run: failing}
	c.own.writes = c.logWrites(c.own)
	for _, runs := range [][]reference{c.near, c.far, c.alone} {
		for i := range runs {
			runs[i].writes = c.logWrites(runs[i])
		}
	}
	c.clocks = c.findClocks()
	c.unstable = make([]bool, len(layout.Variables))
	if len(c.near) < 3 {
		c.unstable = layout.Unstable(failing, c.near[0].Run)
	}
	return c
}

func (c *comparison) choosePassing(set *capture.Set, period float64) {
	var passing []reference
	for _, run := range set.WithRole(capture.Passing) {
		passing = append(passing, c.align(run, period))
	}
	slices.SortStableFunc(passing, func(a, b reference) int { return cmp.Compare(a.distance, b.distance) })
	for _, run := range set.WithRole(capture.Neighbour) {
		passing = slices.Insert(passing, 0, c.align(run, period))
	}
	c.near = []reference{passing[0]}
	for _, r := range passing[1:] {
		isNear := r.sameInputs && r.distance <= nearEnough*max(passing[0].distance, period)
		if isNear && len(c.near) < mostNear {
			c.near = append(c.near, r)
		} else if !isNear && len(c.far) < mostFar {
			r.early, r.late = -1, 1
			c.far = append(c.far, r)
		}
	}
}

// align allows one frame more than the inputs moved, because the phase of the ECU's task may differ too.
func (c *comparison) align(run *capture.Run, period float64) reference {
	r := reference{Run: run, offset: run.Zero - c.failing.Zero, sameInputs: len(run.Inputs) == len(c.failing.Inputs)}
	byName := map[string][]int{}
	for _, input := range run.Inputs {
		byName[input.Name] = append(byName[input.Name], input.Frame-r.offset)
	}
	for _, input := range c.failing.Inputs {
		moved := 0
		if frames := byName[input.Name]; len(frames) > 0 {
			moved, byName[input.Name] = frames[0]-input.Frame, frames[1:]
		} else {
			r.sameInputs = false
		}
		r.shifts = append(r.shifts, float64(moved)*period)
	}
	if ours, theirs := c.failing.Tuple, run.Tuple; ours != nil && theirs != nil && ours.Params == theirs.Params {
		r.shifts = []float64{float64(theirs.Start - ours.Start), float64(theirs.End - ours.End)}
	}
	for _, shift := range r.shifts {
		frames := int(min(max(shift/period, -longestLag), longestLag))
		r.distance, r.early, r.late = max(r.distance, math.Abs(shift)), min(r.early, frames), max(r.late, frames)
	}
	r.early, r.late = r.early-1, r.late+1
	return r
}

// chooseAlone takes the single-function runs that begin with the failing run's last input, and aligns them on it.
func (c *comparison) chooseAlone(set *capture.Set, last capture.Input) {
	for _, run := range set.WithRole(capture.Single) {
		first := slices.MinFunc(run.Inputs, func(a, b capture.Input) int { return a.Frame - b.Frame })
		if len(c.alone) < mostAlone && last.Name != "" && cmp.Or(first.Name, run.Function) == last.Name {
			c.alone = append(c.alone, reference{Run: run, offset: first.Frame - last.Frame, early: -1, late: 1})
		}
	}
}

func (c *comparison) covers(period float64) bool {
	for i, moved := range c.near[0].shifts {
		earliest, latest := moved, moved
		for _, r := range c.near {
			if len(r.shifts) == len(c.near[0].shifts) {
				earliest, latest = min(earliest, r.shifts[i]), max(latest, r.shifts[i])
			}
		}
		if moved != 0 && latest-earliest < period {
			return false
		}
	}
	return len(c.near) > 1
}

// frame is the memory of a run at a frame of the failing run. Before and after its dump, the run is taken to stand still.
func (c *comparison) frame(r reference, t int) []byte {
	return c.layout.Frame(r.Run, min(max(t+r.offset, 0), c.layout.Frames(r.Run)-1))
}
