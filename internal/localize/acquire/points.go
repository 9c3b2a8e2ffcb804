package acquire

import (
	"context"
	"fmt"
	"slices"

	"edrbench/internal/edr"
	"edrbench/internal/trial"
)

// points are those of a capture's runs.
type points struct {
	failure outcome
	failing trial.Point
	// near lists passing points, the neighbour first, and far those well away from the border.
	near, far []trial.Point
	// deeper lists further points that fail for the same reason.
	deeper []trial.Point
	// byClause is set if the passing points may fail other clauses than the finding's.
	byClause bool
}

// reproduce plays the finding's example until it fails. A failure may depend on the phase of a slow task, so
// each further try puts the crash one period later after the reset, and every later pass keeps that.
func (s *Session) reproduce(ctx context.Context) (outcome, error) {
	for range attempts {
		p, err := s.play(ctx, s.example, measurement{})
		if i := slices.IndexFunc(p.clauses, func(c trial.ClauseResult) bool { return c.Result == trial.Fail }); i >= 0 {
			s.failedClause = p.clauses[i].ID
		}
		if err != nil || p.got.verdict == trial.Fail {
			return p.got, err
		}
		s.delay += s.Period
	}
	err := fmt.Errorf("the failure at %v did not come back in %d trials", s.Failing, attempts)
	if s.Reset {
		err = fmt.Errorf("%w; if it needs what earlier trials leave behind, set xcp.reset to false", err)
	}
	return outcome{}, err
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
	b, kind := s.findAnyBorder(ctx, e)
	if kind == noBorder {
		return points{failure: failure, failing: s.Failing}, e.err
	}
	failure = e.at(ctx, b.failing)
	// Move both points away from the border by the timing tolerance, so that their verdicts repeat.
	margin, period, success := max(edr.Millis(s.Rig.Stimulus.TimingTolerance), 1), max(edr.Millis(s.Period), 2), e.at(ctx, b.passing)
	apart := 1
	if deeper := moved(b.failing, b.step, -margin); e.at(ctx, deeper) == failure {
		b.failing, apart = deeper, apart+margin
	}
	if further := moved(b.passing, b.step, margin); e.at(ctx, further) == success {
		b.passing, apart = further, apart+margin
	}
	if s.passesLeft() > 0 {
		b = e.settle(ctx, b, period)
	}
	// The last two distances give the same phase of the ECU's task as the failing run has. They show which differences
	// come from the phase alone.
	found, inPhase := points{failure: failure, failing: b.failing, byClause: e.byClause}, period-apart%period
	for _, away := range slices.Compact(slices.Sorted(slices.Values([]int{0, period / 2, inPhase, inPhase + period}))) {
		if p := moved(b.passing, b.step, away); (away == 0 || s.passesLeft() > 0) && e.at(ctx, p) == success {
			found.near = append(found.near, p)
		}
	}
	if s.passesLeft() > 0 {
		found.far = s.farPasses(ctx, e, b)
		// The first has another phase of the task than the failing run, and the second the same.
		for _, within := range []int{period / 2, period} {
			if p := moved(b.failing, b.step, -within); e.at(ctx, p) == failure {
				found.deeper = append(found.deeper, p)
			}
		}
	}
	return found, e.err
}

// findAnyBorder settles for less if other failures surround this one.
func (s *Session) findAnyBorder(ctx context.Context, e *explorer) (border, int) {
	b, kind := s.findBorder(ctx, e)
	if kind > mergeBorder {
		return b, kind
	}
	e.byClause = true
	if own, better := s.findBorder(ctx, e); better > mergeBorder {
		s.caveat("no pass borders on this failure, so the passing runs pass the clause %s and may fail others", s.failedClause)
		return own, better
	}
	// One defect can fail a clause for different reasons at different times.
	e.byClause, e.anyReason = false, true
	if beyond, better := s.findBorder(ctx, e); better > mergeBorder {
		s.caveat("no pass borders on this failure, so the runs are of the adjoining one at %v, with the reason %s, which may have another cause",
			beyond.failing, e.at(ctx, beyond.failing).reason)
		return beyond, better
	}
	return b, kind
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

// farPasses looks for passes well away from the border. Near it, a pass often has the defect and only just gets by.
func (s *Session) farPasses(ctx context.Context, e *explorer, b border) (found []trial.Point) {
	const wanted, far = 2, 200
	tries := []trial.Point{moved(b.passing, b.step, far), moved(b.passing, b.step, far/4)}
	if b.step.Params == (trial.Params{}) {
		passes := slices.DeleteFunc(nearestPasses(s.Archive, b.failing), func(p trial.Point) bool { return distance(p, b.failing) < far })
		tries = append(tries, passes[:min(len(passes), archivedTries)]...)
	}
	for _, p := range tries {
		if len(found) == wanted || !s.contains(p) {
			continue
		}
		// A longer lead-in would lengthen every pass.
		if r, err := s.newRun("", trial.Request{Point: p}, passed); err != nil || s.lead(r) > s.longestLead+leeway {
			continue
		}
		if got := e.at(ctx, p); passed(got) && got.reason != trial.ReasonMerged {
			found = append(found, p)
		}
	}
	return found
}
