package acquire

import (
	"cmp"
	"context"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// archivedTries is how many of the archive's passes are tried.
const archivedTries = 3

// border is a failing and a passing point close together, and the step of 1 ms that leads from the one to the other.
type border struct {
	failing, passing, step trial.Point
}

func moved(p, step trial.Point, times int) trial.Point {
	p.Start, p.End = p.Start+times*step.Start, p.End+times*step.End
	return p
}

func distance(a, b trial.Point) int {
	return max(a.Start-b.Start, b.Start-a.Start, a.End-b.End, b.End-a.End)
}

// explorer looks for the border of one failure, and plays no point twice.
type explorer struct {
	// judge plays a point.
	judge   func(context.Context, trial.Point) (outcome, error)
	space   trial.Space
	failure outcome
	// anyReason makes every failure count as that one.
	anyReason bool
	known     map[trial.Point]outcome
	err       error
}

// at plays a point unless its outcome is known. The outcome is empty outside the space, and after an error.
func (e *explorer) at(ctx context.Context, p trial.Point) outcome {
	if _, played := e.known[p]; !played && e.err == nil && e.space.Contains(p) {
		e.known[p], e.err = e.judge(ctx, p)
	}
	return e.known[p]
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
	passes := slices.DeleteFunc(slices.Clone(archive), func(o trial.Outcome) bool {
		return o.Verdict != trial.Pass || o.Reason == trial.ReasonMerged || o.Point.Params != from.Params || o.Point == from
	})
	slices.SortStableFunc(passes, func(a, b trial.Outcome) int { return cmp.Compare(distance(from, a.Point), distance(from, b.Point)) })
	for i := 0; i < min(len(passes), archivedTries) && kind < durationBorder; i++ {
		try(passes[i].Point)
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

// choosePoints picks the point of the failing run, and those of the passing runs. The first of these is the
// neighbour.
func (s *Session) choosePoints(ctx context.Context) (failure outcome, failing trial.Point, passing []trial.Point, err error) {
	judge := func(accepts func(outcome) bool, name string) func(context.Context, trial.Point) (outcome, error) {
		return func(ctx context.Context, p trial.Point) (outcome, error) {
			r, err := s.newRun(name, trial.Request{Point: p}, accepts)
			if err != nil {
				return outcome{}, err
			}
			got, _, err := s.play(ctx, r, nil)
			return got, err
		}
	}
	failed := func(o outcome) bool { return o.verdict == trial.Fail }
	if failure, err = judge(failed, "the failure at "+s.Failing.String())(ctx, s.Failing); err != nil {
		return failure, failing, nil, err
	}
	e := &explorer{judge: judge(anyVerdict, "the search for a neighbour"), space: s.Space, failure: failure}
	e.known = map[trial.Point]outcome{s.Failing: failure}
	b, kind := e.find(ctx, s.Failing, s.Archive)
	if kind <= mergeBorder {
		// One defect can fail for different reasons at different times. If no pass borders on this reason, follow the others.
		e.anyReason = true
		if beyond, better := e.find(ctx, s.Failing, s.Archive); better > mergeBorder {
			b, kind, failure = beyond, better, e.at(ctx, beyond.failing)
			s.note("no pass borders on this failure, so the capture is of the adjoining one at %v, with the reason %s", b.failing, failure.reason)
		}
	}
	if kind == noBorder {
		return failure, s.Failing, nil, e.err
	}
	// Move both points away from the border by the timing tolerance, so that their verdicts repeat.
	margin, period, success := max(edr.Millis(s.Rig.Stimulus.TimingTolerance), 1), max(edr.Millis(s.Period), 2), e.at(ctx, b.passing)
	if deeper := moved(b.failing, b.step, -margin); e.at(ctx, deeper) == failure {
		b.failing = deeper
	}
	if further := moved(b.passing, b.step, margin); e.at(ctx, further) == success {
		b.passing = further
	}
	// The last two distances give the same phase of the ECU's task as the failing run has. They show which differences
	// come from the phase alone.
	inPhase := period - distance(b.failing, b.passing)%period
	for _, away := range slices.Compact(slices.Sorted(slices.Values([]int{0, period / 2, inPhase, inPhase + period}))) {
		if p := moved(b.passing, b.step, away); e.at(ctx, p) == success {
			passing = append(passing, p)
		}
	}
	return failure, b.failing, passing, e.err
}
