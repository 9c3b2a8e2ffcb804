package acquire

import (
	"cmp"
	"context"
	"math"
	"slices"

	"edrbench/internal/trial"
)

// archivedTries is how many of the archive's passes are tried.
const archivedTries = 3

// border is a failing and a passing point close together, and the step that leads from the one to the other:
// 1 ms, or a small change of one parameter.
type border struct {
	failing, passing, step trial.Point
}

func moved(p, step trial.Point, times int) trial.Point {
	p.Start, p.End = p.Start+times*step.Start, p.End+times*step.End
	for name, change := range step.Params.All {
		const digits = 1e9
		value, _ := p.Params.Get(name)
		p = with(p, name, math.Round((value+float64(times)*change)*digits)/digits)
	}
	return p
}

func distance(a, b trial.Point) int {
	return max(a.Start-b.Start, b.Start-a.Start, a.End-b.End, b.End-a.End)
}

// explorer looks for the border of one failure, and remembers the outcome of each point.
type explorer struct {
	// judge plays a point.
	judge func(context.Context, trial.Point) (outcome, error)
	space trial.Space
	// contains tells the points of the scenario, which may have more than the space's two times.
	contains func(trial.Point) bool
	failure  outcome
	// byClause makes a failure of other clauses count as a pass. anyReason makes every failure count as that one.
	byClause, anyReason bool
	known               map[trial.Point]outcome
	err                 error
}

// at plays a point unless its outcome is known. The outcome is empty outside the scenario, for a point that
// gets no verdict, and after an error.
func (e *explorer) at(ctx context.Context, p trial.Point) outcome {
	if _, played := e.known[p]; !played && e.err == nil && e.contains(p) {
		e.known[p], e.err = e.judge(ctx, p)
	}
	if e.byClause && e.known[p].cleared {
		return outcome{verdict: trial.Pass}
	}
	return e.known[p]
}

// settle moves a border's points apart, by strides of so many steps, until their outcomes repeat. A slow task
// that a reset does not restart blurs a border. Where a race decides every trial, the points stay.
func (e *explorer) settle(ctx context.Context, b border, stride int) border {
	steps := []trial.Point{b.step}
	// In a blur, chance has decided which of the two times the last step changed.
	if way := b.step.Start + b.step.End; way != 0 {
		steps = append(steps, trial.Point{Start: way, End: way})
	}
	for _, step := range steps {
		if passing, found := e.steady(ctx, b.passing, step, stride); found {
			b.passing, b.step = passing, step
			break
		}
	}
	b.failing, _ = e.steady(ctx, b.failing, b.step, -stride)
	return b
}

// steady looks for the first point on a line at which the outcome of its start repeats. Without one it returns the start.
func (e *explorer) steady(ctx context.Context, from, step trial.Point, stride int) (_ trial.Point, found bool) {
	const strides, repeats = 5, 3
	want, original := e.at(ctx, from), e.known[from]
	defer func() { e.known[from] = original }()
	holds := func(p trial.Point) bool {
		for range repeats {
			delete(e.known, p)
			if e.at(ctx, p) != want {
				return false
			}
		}
		return true
	}
	for i := range strides {
		if p := moved(from, step, i*stride); holds(p) {
			return p, true
		}
	}
	return from, false
}

func (e *explorer) fails(ctx context.Context, p trial.Point) bool {
	got := e.at(ctx, p)
	return got == e.failure || e.anyReason && got.verdict == trial.Fail
}

// The kinds of border, from the least useful for finding the fault to the most useful.
const (
	noBorder = iota
	// The two events merge on the passing side. The firmware then behaves quite differently, which hides the fault.
	mergeBorder
	// A parameter decides. The runs differ from its first effect on.
	parameterBorder
	// The event's length decides. Correct firmware may also treat two lengths differently, long before the crash.
	durationBorder
	// The event's time decides. Both runs are alike until the crash, so the first difference points to the fault.
	timingBorder
)

func (e *explorer) kindOf(ctx context.Context, b border) int {
	const clearOfJitter = 5
	switch got, way := e.at(ctx, b.passing), b.step.Start+b.step.End; {
	case !passed(got):
		return noBorder
	case got.reason == trial.ReasonMerged:
		return mergeBorder
	case b.step.Params != (trial.Params{}):
		return parameterBorder
	case passed(e.at(ctx, moved(b.failing, trial.Point{Start: way, End: way}, clearOfJitter))):
		return timingBorder
	}
	return durationBorder
}

// find looks for the best border: first towards the archive's nearest passes, then by moving the whole event, then by
// moving each of its ends.
func (e *explorer) find(ctx context.Context, from trial.Point, archive []trial.Outcome) (best border, kind int) {
	try := func(outside trial.Point) {
		b := e.bisect(ctx, from, outside)
		if k := e.kindOf(ctx, b); k > kind {
			best, kind = b, k
		}
	}
	walk := func(enough int, steps ...trial.Point) {
		for i := 0; i < len(steps) && kind < enough; i++ {
			if outside, left := e.leave(ctx, from, steps[i]); left {
				try(outside)
			}
		}
	}
	passes := nearestPasses(archive, from)
	for i := 0; i < min(len(passes), archivedTries) && kind < durationBorder; i++ {
		try(passes[i])
	}
	walk(timingBorder, trial.Point{Start: -1, End: -1}, trial.Point{Start: 1, End: 1})
	walk(durationBorder, trial.Point{End: -1}, trial.Point{End: 1}, trial.Point{Start: -1}, trial.Point{Start: 1})
	return best, kind
}

// leave moves away from a failure in growing steps, until a point does not fail or the space ends.
func (e *explorer) leave(ctx context.Context, from, step trial.Point) (outside trial.Point, left bool) {
	const firstStride, growth = 16, 4
	room := 0
	for e.space.Contains(moved(from, step, room+1)) {
		room++
	}
	for stride := firstStride; stride/growth < room || stride == firstStride && room > 0; stride *= growth {
		outside = moved(from, step, min(stride, room))
		if !e.fails(ctx, outside) {
			return outside, true
		}
	}
	return outside, false
}

// bisect ends with two points that differ by 1 ms in one of their times.
func (e *explorer) bisect(ctx context.Context, inside, outside trial.Point) border {
	narrow := func(between trial.Point) {
		if e.fails(ctx, between) {
			inside = between
		} else {
			outside = between
		}
	}
	for distance(inside, outside) > 1 {
		// Shifts round both times down, which keeps the point in the space.
		narrow(trial.Point{Start: (inside.Start + outside.Start) >> 1, End: (inside.End + outside.End) >> 1, Params: inside.Params})
	}
	if inside.Start != outside.Start && inside.End != outside.End {
		// Of the two corners, that with the longer event is sure to be in the space.
		corner := trial.Point{Start: inside.Start, End: outside.End, Params: inside.Params}
		if !e.space.Contains(corner) {
			corner.Start, corner.End = outside.Start, inside.End
		}
		narrow(corner)
	}
	return border{inside, outside, trial.Point{Start: outside.Start - inside.Start, End: outside.End - inside.End}}
}

// nearestPasses lists the archive's passes that differ from a point only in their times, the nearest first.
func nearestPasses(archive []trial.Outcome, from trial.Point) []trial.Point {
	var passes []trial.Point
	for _, o := range archive {
		if o.Verdict == trial.Pass && o.Reason != trial.ReasonMerged && o.Point.Params == from.Params && o.Point != from {
			passes = append(passes, o.Point)
		}
	}
	slices.SortStableFunc(passes, func(a, b trial.Point) int { return cmp.Compare(distance(from, a), distance(from, b)) })
	return passes
}
