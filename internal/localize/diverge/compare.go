// Package diverge finds a fault by the values in memory. It compares the failing run with a passing one
// whose inputs are a few milliseconds away, discounts what differs between passing runs too, and ranks
// the rest by when it first differs.
package diverge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/memory"
)

// Report is the outcome of a comparison.
type Report struct {
	// Found is false if nothing sets the failing run apart.
	Found bool
	// Frame is the frame in which the failing run first departs from the passing runs.
	Frame int
	// Suspects is in the order in which to examine them.
	Suspects []Suspect
	// Notes says what in the capture weakens the result.
	Notes []string
}

// comparison is the runs on a common time axis: the frames that both the failing run and the neighbour have.
type comparison struct {
	layout             *memory.Layout
	failing, neighbour *capture.Run
	witnesses          []witness
	shift              shift
	covered            bool
	// zero is the place of time zero on the axis, and idle the number of frames before any input.
	length, zero, idle int
	// lagsFrom is the first frame in which the failing run does what the neighbour did a frame before, or length.
	lagsFrom int
	unstable []bool
}

func (c *comparison) frameOf(run *capture.Run, t int) int { return t - c.zero + run.Zero }

// Compare sets the failing run of a valid set against its passing runs.
func Compare(ctx context.Context, set *capture.Set, layout *memory.Layout) (Report, error) {
	neighbours := set.WithRole(capture.Neighbour)
	if len(neighbours) == 0 {
		return Report{}, errors.New("the capture has no neighbour run")
	}
	c := newComparison(set, layout, neighbours[0])
	differs, families := c.survey()
	c.lagsFrom = c.firstLag(differs)
	var all []divergence
	skipped := 0
	for _, family := range slices.Sorted(maps.Keys(families)) {
		members := families[family]
		if !slices.ContainsFunc(members, func(index int) bool { return differs[index] }) {
			continue
		}
		allowed := c.allowanceOf(members)
		for _, index := range members {
			if err := ctx.Err(); err != nil {
				return Report{}, err
			}
			switch {
			case !differs[index]:
			case c.unstable[index]:
				skipped++
			default:
				k := c.track(&layout.Variables[index])
				verdicts := c.judge(k, allowed)
				c.tolerateCarries(k, verdicts)
				all = append(all, c.summarise(k, verdicts, allowed.noise > 0))
			}
		}
	}
	report := c.rank(all)
	report.Notes = c.notes(set, skipped)
	return report, nil
}

func newComparison(set *capture.Set, layout *memory.Layout, neighbour *capture.Run) *comparison {
	failing, period := set.WithRole(capture.Failing)[0], milliseconds(set.Period)
	c := &comparison{layout: layout, failing: failing, neighbour: neighbour, shift: shiftOf(failing, neighbour, period)}
	c.witnesses = chooseWitnesses(set, neighbour, c.shift)
	c.unstable = layout.Unstable(failing, neighbour)
	c.covered = covers(c.witnesses, c.shift, period)
	c.zero = min(failing.Zero, neighbour.Zero)
	c.length = c.zero + min(layout.Frames(failing)-failing.Zero, layout.Frames(neighbour)-neighbour.Zero)
	firstInput := min(memory.FirstInput(failing)-failing.Zero, memory.FirstInput(neighbour)-neighbour.Zero)
	c.idle = min(max(1, c.zero+firstInput), c.length)
	return c
}

// survey marks the variables in which the failing run differs from the neighbour, and lists by family
// those in which any run does.
func (c *comparison) survey() (differs []bool, families map[int][]int) {
	mark := func(run *capture.Run, marks []bool) {
		for t := range c.length {
			if frame := c.frameOf(run, t); frame >= 0 && frame < c.layout.Frames(run) {
				for _, offset := range memory.Differing(c.layout.Frame(run, frame), c.layout.Frame(c.neighbour, c.frameOf(c.neighbour, t))) {
					marks[c.layout.Owner(offset)] = true
				}
			}
		}
	}
	differs = make([]bool, len(c.layout.Variables))
	mark(c.failing, differs)
	varies := slices.Clone(differs)
	for _, w := range c.witnesses {
		mark(w.Run, varies)
	}
	families = map[int][]int{}
	for index, v := range c.layout.Variables {
		if varies[index] {
			families[v.Family] = append(families[v.Family], index)
		}
	}
	return differs, families
}

// firstLag looks for a sign that the failing run took up a later input a whole period later: a step from one
// value to another that the neighbour made in the frame before.
func (c *comparison) firstLag(differs []bool) int {
	first := c.length
	if !slices.ContainsFunc(c.shift.inputs, func(moved float64) bool { return moved > 0 }) {
		return first
	}
	for index := range c.layout.Variables {
		if !differs[index] || c.unstable[index] {
			continue
		}
		failing, neighbour := c.values(&c.layout.Variables[index], c.failing), c.values(&c.layout.Variables[index], c.neighbour)
		for t := max(c.idle, 2); t < first; t++ {
			if written(failing, t) && failing[t] == neighbour[t-1] && failing[t-1] == neighbour[t-2] && failing[t-2] == neighbour[t-2] {
				first = t
			}
		}
	}
	return first
}

func (c *comparison) notes(set *capture.Set, skipped int) []string {
	var notes []string
	add := func(applies bool, format string, values ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, values...))
		}
	}
	add(!c.shift.sameInputs, "The failing run and the neighbour list different inputs, so what only one of them got counts as a divergence.")
	add(c.shift.frames > nearEnough, "The neighbour's inputs are %g ms from the failing run's. A nearer one gives a sharper result.", c.shift.distance)
	add(!c.covered, "No further passing runs move the same inputs by a period (%v) or more, so harmless effects of timing may be listed.", set.Period)
	add(c.failing.Zero != c.neighbour.Zero, "The failing run and the neighbour start at different times before time zero, so their clocks and ring buffers differ.")
	add(skipped > 0, "Variables that differ but were unstable between passes are left out: %d.", skipped)
	return notes
}
