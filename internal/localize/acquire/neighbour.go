package acquire

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"edrbench/internal/edr"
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

// explorer looks for the border of one failure, and plays no point twice.
type explorer struct {
	// judge plays a point.
	judge func(context.Context, trial.Point) (outcome, error)
	space trial.Space
	// contains tells the points of the scenario, which may have more than the space's two times.
	contains func(trial.Point) bool
	failure  outcome
	// anyReason makes every failure count as that one.
	anyReason bool
	known     map[trial.Point]outcome
	err       error
}

// at plays a point unless its outcome is known. The outcome is empty outside the scenario, for a point that
// gets no verdict, and after an error.
func (e *explorer) at(ctx context.Context, p trial.Point) outcome {
	if _, played := e.known[p]; !played && e.err == nil && e.contains(p) {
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

// points are those of a capture's runs.
type points struct {
	failure outcome
	failing trial.Point
	// near lists passing points, the neighbour first. far passes well away from the border, and may be nil.
	near []trial.Point
	far  *trial.Point
}

// reproduce plays the finding's example until it fails. A failure may depend on the phase of a slow task, so
// each further try puts the crash one period later after the reset, and every later pass keeps that.
func (s *Session) reproduce(ctx context.Context) (outcome, error) {
	for range attempts {
		p, err := s.play(ctx, s.example, measurement{})
		if err != nil || p.got.verdict == trial.Fail {
			return p.got, err
		}
		s.delay += s.Period
	}
	return outcome{}, fmt.Errorf("the failure at %v did not come back in %d trials; if it needs what earlier trials leave behind, set xcp.reset to false",
		s.Failing, attempts)
}

func (s *Session) judgePoint(ctx context.Context, point trial.Point) (outcome, error) {
	r, unplayable := s.newRun("the search for a neighbour", trial.Request{Point: point}, anyVerdict)
	if unplayable != nil {
		return outcome{}, nil
	}
	p, err := s.play(ctx, r, measurement{})
	if err != nil && p.got.verdict == trial.Inconclusive && ctx.Err() == nil {
		return outcome{}, nil
	}
	return p.got, err
}

func (s *Session) choosePoints(ctx context.Context) (points, error) {
	failure, err := s.reproduce(ctx)
	if err != nil {
		return points{}, err
	}
	e := &explorer{judge: s.judgePoint, space: s.Space, contains: s.contains, failure: failure, known: map[trial.Point]outcome{s.Failing: failure}}
	b, kind := s.findBorder(ctx, e)
	if kind <= mergeBorder {
		// One defect can fail for different reasons at different times. If no pass borders on this reason, follow the others.
		e.anyReason = true
		if beyond, better := s.findBorder(ctx, e); better > mergeBorder {
			b, kind, failure = beyond, better, e.at(ctx, beyond.failing)
			s.note("no pass borders on this failure, so the capture is of the adjoining one at %v, with the reason %s", b.failing, failure.reason)
		}
	}
	if kind == noBorder {
		return points{failure: failure, failing: s.Failing}, e.err
	}
	// Move both points away from the border by the timing tolerance, so that their verdicts repeat.
	margin, period, success := max(edr.Millis(s.Rig.Stimulus.TimingTolerance), 1), max(edr.Millis(s.Period), 2), e.at(ctx, b.passing)
	apart := 1
	if deeper := moved(b.failing, b.step, -margin); e.at(ctx, deeper) == failure {
		b.failing, apart = deeper, apart+margin
	}
	if further := moved(b.passing, b.step, margin); e.at(ctx, further) == success {
		b.passing, apart = further, apart+margin
	}
	// The last two distances give the same phase of the ECU's task as the failing run has. They show which differences
	// come from the phase alone.
	found, inPhase := points{failure: failure, failing: b.failing}, period-apart%period
	for _, away := range slices.Compact(slices.Sorted(slices.Values([]int{0, period / 2, inPhase, inPhase + period}))) {
		if p := moved(b.passing, b.step, away); e.at(ctx, p) == success {
			found.near = append(found.near, p)
		}
	}
	if s.passesLeft() > 0 {
		found.far = s.farPass(ctx, e, b)
	}
	return found, e.err
}

// findBorder prefers the event's times to a parameter, unless parameters decide in the finding's rule.
func (s *Session) findBorder(ctx context.Context, e *explorer) (b border, kind int) {
	if s.ruledByParameters() {
		if b, kind = s.findByParameters(ctx, e); kind > mergeBorder {
			return b, kind
		}
	}
	if s.Episode.Steps == 0 {
		b, kind = e.find(ctx, s.Failing, s.Archive)
	}
	if kind <= mergeBorder {
		if other, better := s.findByParameters(ctx, e); better > kind {
			return other, better
		}
	}
	return b, kind
}

// farPass looks for a pass well away from the border. Near it, a pass often has the defect and only just gets by.
func (s *Session) farPass(ctx context.Context, e *explorer, b border) *trial.Point {
	const far = 200
	tries := []trial.Point{moved(b.passing, b.step, far), moved(b.passing, b.step, far/4)}
	if b.step.Params == (trial.Params{}) {
		passes := slices.DeleteFunc(nearestPasses(s.Archive, b.failing), func(p trial.Point) bool { return distance(p, b.failing) < far })
		tries = append(tries[:1], passes[:min(len(passes), archivedTries)]...)
	}
	for _, p := range tries {
		// A longer lead-in would lengthen every pass.
		if r, err := s.newRun("", trial.Request{Point: p}, passed); err != nil || s.lead(r) > s.longestLead+leeway {
			continue
		}
		if got := e.at(ctx, p); passed(got) && got.reason != trial.ReasonMerged {
			return &p
		}
	}
	return nil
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
