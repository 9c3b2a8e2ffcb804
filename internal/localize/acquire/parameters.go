package acquire

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"
	"strings"

	"edrbench/internal/trial"
)

func (o Options) contains(p trial.Point) bool {
	if o.Episode.Steps > 0 {
		return o.Episode.Contains(p)
	}
	return trial.Domain{Space: o.Space, Parameters: o.Parameters}.Contains(p)
}

// involves reports whether an axis is the parameter, or a sum or a difference with it.
func involves(axis string, p trial.Parameter) bool {
	return slices.Contains(strings.Fields(axis), p.Name)
}

// ruledByParameters reports whether each axis of the finding's rule involves a parameter.
func (o Options) ruledByParameters() bool {
	for _, axis := range o.Rule {
		if !slices.ContainsFunc(o.Parameters, func(p trial.Parameter) bool { return involves(axis, p) }) {
			return false
		}
	}
	return len(o.Rule) > 0
}

func with(p trial.Point, name string, value float64) trial.Point {
	values := p.Params.Map()
	values[name] = value
	p.Params = trial.NewParams(values)
	return p
}

// change gives one parameter another value.
type change struct {
	trial.Parameter
	to float64
}

// findByParameters first changes one parameter at a time. If none decides alone, it changes one after
// another towards a point that passes.
func (s *Session) findByParameters(ctx context.Context, e *explorer) (border, int) {
	alone, together := s.changes()
	for _, c := range alone {
		if b, kind := e.along(ctx, s.Failing, c); kind > mergeBorder {
			return b, kind
		}
	}
	for _, target := range together {
		if b, kind := e.towards(ctx, s.Failing, target); kind > mergeBorder {
			return b, kind
		}
	}
	return border{}, noBorder
}

// towards changes the times and then each parameter, and bisects the change that ends the failure.
func (e *explorer) towards(ctx context.Context, from trial.Point, target destination) (border, int) {
	path := []trial.Point{{Start: target.Start, End: target.End, Params: from.Params}}
	for _, c := range target.changes {
		path = append(path, with(path[len(path)-1], c.Name, c.to))
	}
	switch outside := sort.Search(len(path), func(i int) bool { return !e.fails(ctx, path[i]) }); outside {
	case len(path):
		return border{}, noBorder
	case 0:
		// The times decide. Another failure may cover their border, but not with the parameters of a pass.
		passing := path[len(path)-1]
		if from.Params = passing.Params; !e.fails(ctx, from) {
			return border{}, noBorder
		}
		b := e.bisect(ctx, from, passing)
		return b, e.kindOf(ctx, b)
	default:
		return e.along(ctx, path[outside-1], target.changes[outside-1])
	}
}

// destination is a point that should pass, as its times and the changes that lead to its parameters.
type destination struct {
	trial.Span
	changes []change
}

// changes lists the changes to try alone, and the points to head for.
func (s *Session) changes() (alone []change, together []destination) {
	if s.Episode.Steps > 0 {
		const triedAlone = 3
		calm := s.calming()
		return calm[:min(len(calm), triedAlone)], []destination{{trial.Span{Start: s.Failing.Start, End: s.Failing.End}, calm}}
	}
	if len(s.Parameters) == 0 {
		return nil, nil
	}
	for _, p := range s.Parameters {
		ends := []change{{p, p.Min}, {p, p.Max}}
		if slices.ContainsFunc(s.Rule, func(axis string) bool { return involves(axis, p) }) {
			alone = append(ends, alone...)
		} else {
			alone = append(alone, ends...)
		}
	}
	passes := slices.DeleteFunc(slices.Clone(s.Archive), func(o trial.Outcome) bool {
		return o.Verdict != trial.Pass || o.Reason == trial.ReasonMerged || !s.contains(o.Point)
	})
	slices.SortStableFunc(passes, func(a, b trial.Outcome) int { return cmp.Compare(s.remoteness(a.Point), s.remoteness(b.Point)) })
	for _, pass := range passes[:min(len(passes), archivedTries)] {
		target := destination{Span: trial.Span{Start: pass.Point.Start, End: pass.Point.End}}
		for _, p := range s.Parameters {
			value, _ := pass.Point.Params.Get(p.Name)
			target.changes = append(target.changes, change{p, value})
		}
		together = append(together, target)
	}
	return alone, together
}

// remoteness adds up how far a point is from the failure on each axis, as shares of the axes.
func (s *Session) remoteness(point trial.Point) float64 {
	sum := float64(distance(point, s.Failing)) / float64(s.Space.Window())
	for _, p := range s.Parameters {
		a, _ := point.Params.Get(p.Name)
		b, _ := s.Failing.Params.Get(p.Name)
		sum += math.Abs(a-b) / (p.Max - p.Min)
	}
	return sum
}

// calming takes each disturbance of the failing episode back to its median, the most unusual first.
func (s *Session) calming() []change {
	var calm []change
	unusual := map[string]float64{}
	for i, p := range s.Episode.Parameters() {
		value, _ := s.Failing.Params.Get(p.Name)
		median := s.Episode.Value(i, 0)
		// A disturbance that is weaker than usual is calm already.
		if unusual[p.Name] = math.Abs(s.Episode.Deviation(i, value)); math.Abs(value) > math.Abs(median) {
			calm = append(calm, change{p, median})
		}
	}
	slices.SortStableFunc(calm, func(a, b change) int { return cmp.Compare(unusual[b.Name], unusual[a.Name]) })
	return calm
}

// along bisects a change of one parameter, if the change ends the failure.
func (e *explorer) along(ctx context.Context, from trial.Point, c change) (border, int) {
	// A finer step than this would be lost in the resolution of a signal.
	const stepsInRange = 200
	value, _ := from.Params.Get(c.Name)
	size, way := c.Step(), c.to-value
	if c.Nominal {
		size = max(math.Abs(way), 1)
	} else if c.Type == trial.Float {
		size *= math.Ceil((c.Max - c.Min) / stepsInRange / size)
	}
	steps := int(math.Abs(way) / size)
	if steps == 0 {
		size, steps = math.Abs(way), 1
	}
	step := trial.Point{Params: trial.NewParams(map[string]float64{c.Name: math.Copysign(size, way)})}
	if e.fails(ctx, moved(from, step, steps)) {
		return border{}, noBorder
	}
	inside := sort.Search(steps-1, func(i int) bool { return !e.fails(ctx, moved(from, step, i+1)) })
	b := border{moved(from, step, inside), moved(from, step, inside+1), step}
	return b, e.kindOf(ctx, b)
}
