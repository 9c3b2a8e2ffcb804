package localize

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"edrbench/internal/localize/capture"
	"edrbench/internal/localize/diverge"
	"edrbench/internal/localize/memory"
	"edrbench/internal/localize/pattern"
)

// The lists are limited, because the effects of a fault spread to much of the memory in the end.
const mostCandidates, mostMembers = 100, 10

// Progress hears what the analysis is doing, and how much of it is done, from 0 to 1.
type Progress func(step string, done float64)

type analysis struct {
	set     *capture.Set
	layout  *memory.Layout
	failing *capture.Run
	period  float64
}

// Analyse runs both methods. One that the set lacks the runs for is skipped. Progress may be nil.
func Analyse(ctx context.Context, set *capture.Set, progress Progress) (Result, error) {
	if err := set.Validate(); err != nil {
		return Result{}, err
	}
	if progress == nil {
		progress = func(string, float64) {}
	}
	a := analysis{set, memory.NewLayout(set), set.WithRole(capture.Failing)[0], float64(set.Period) / float64(time.Millisecond)}
	result := Result{Origin: set.Origin, Failing: a.failing.Tuple, Period: a.period}
	for _, neighbour := range set.WithRole(capture.Neighbour) {
		result.Neighbour = neighbour.Tuple
	}
	const comparing = 0.1
	progress("comparing values", 0)
	result.Values = a.byValues(ctx)
	result.Values.Notes = append(result.Values.Notes, set.Notes...)
	progress("mining patterns", comparing)
	var sequenceAt func(*Moment) *Sequence
	result.Patterns, sequenceAt = a.byPatterns(ctx, func(done float64) { progress("training the classifiers", comparing+(1-comparing)*done) })
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	result.Values.Sequence = sequenceAt(result.Values.Moment)
	leading := result.Values
	if len(leading.Candidates) == 0 {
		leading = result.Patterns
	}
	result.Candidates, result.Moment = leading.Candidates, leading.Moment
	result.Grid, result.Updated = a.grid(result.Candidates)
	progress("done", 1)
	return result, nil
}

func (a analysis) moment(frame int) *Moment {
	return &Moment{Frame: frame, Time: float64(time.Duration(frame-a.failing.Zero)*a.set.Period) / float64(time.Millisecond)}
}

func skipped(cause error) Method { return Method{Skipped: cause.Error(), Candidates: []Candidate{}} }

func (a analysis) byValues(ctx context.Context) Method {
	report, err := diverge.Compare(ctx, a.set, a.layout)
	if err != nil {
		return skipped(err)
	}
	method := Method{Candidates: []Candidate{}, Notes: report.Notes}
	if len(report.Candidates) > 0 {
		method.Moment = a.moment(report.Frame)
	}
	for i, found := range report.Candidates[:min(len(report.Candidates), mostCandidates)] {
		c := a.variable(i+1, found.Members[0])
		if len(found.Members) > 1 {
			c.Symbol, c.Address, c.Size, c.MoreMembers = found.Name, found.Address, found.Size, max(0, len(found.Members)-mostMembers)
			for j, member := range found.Members[:len(found.Members)-c.MoreMembers] {
				c.Members = append(c.Members, a.variable(j+1, member))
			}
		}
		method.Candidates = append(method.Candidates, c)
	}
	return method
}

func (a analysis) variable(rank int, s diverge.Suspect) Candidate {
	v := s.Differing(s.Failing, s.Passing)
	d := &Difference{Moment: *a.moment(s.Frame), Evidence: s.Evidence, Failing: v.Text(s.Failing), Passing: v.Text(s.Passing)}
	d.Text = d.String()
	return Candidate{Symbol: v.Name, Address: s.Address, Rank: rank, Size: s.Size, Difference: d}
}

// byPatterns also returns a function that names the sequence which the failing run had reached at a moment.
func (a analysis) byPatterns(ctx context.Context, progress func(float64)) (Method, func(*Moment) *Sequence) {
	var seen []pattern.Sighting
	model, err := pattern.Learn(ctx, a.set, a.layout, progress)
	if err == nil {
		seen, err = model.Recognise(ctx, a.failing)
	}
	describe := func(step pattern.Step) *Sequence {
		p := model.Patterns[step.Function]
		return &Sequence{Function: p.Function, Number: step.Sequence + 1, Of: len(p.Sequences)}
	}
	sequenceAt := func(moment *Moment) *Sequence {
		for _, s := range slices.Backward(seen) {
			if moment != nil && s.Frame <= moment.Frame {
				return describe(s.Step)
			}
		}
		return nil
	}
	if err != nil {
		return skipped(err), sequenceAt
	}
	method := Method{Candidates: []Candidate{}, Accuracy: model.Accuracy}
	if fault, found := pattern.FindFault(model.Patterns, seen); found {
		method.Moment, method.Sequence = a.moment(fault.Frame), describe(fault.Step)
		method.Sequence.Break = fault.Break
		if a.neighbourBreaksAlike(ctx, model, fault) {
			method.Notes = append(method.Notes, "The passing neighbour leaves the patterns at the same sequence, so the time by patterns says little.")
		}
	}
	for rank, offsets := range pattern.Ranks(model.Patterns, seen) {
		method.Candidates = append(method.Candidates, a.candidates(rank+1, offsets)...)
	}
	if len(model.Without) > 0 {
		method.Notes = append(method.Notes, fmt.Sprintf("These functions show no pattern: %s.", strings.Join(model.Without, ", ")))
	}
	return method, sequenceAt
}

// neighbourBreaksAlike exposes a false alarm. Functions that overlap break each other's patterns without any fault.
func (a analysis) neighbourBreaksAlike(ctx context.Context, model *pattern.Model, fault pattern.Fault) bool {
	return slices.ContainsFunc(a.set.WithRole(capture.Neighbour), func(neighbour *capture.Run) bool {
		seen, err := model.Recognise(ctx, neighbour)
		other, found := pattern.FindFault(model.Patterns, seen)
		return err == nil && found && other.Break == fault.Break && other.Step == fault.Step
	})
}

// candidates joins the adjacent bytes of a variable.
func (a analysis) candidates(rank int, offsets []int) []Candidate {
	var list []Candidate
	slices.Sort(offsets)
	for i, offset := range offsets {
		if i > 0 && offset == offsets[i-1]+1 && a.layout.Owner(offset) == a.layout.Owner(offset-1) {
			list[len(list)-1].Size++
			continue
		}
		list = append(list, Candidate{Symbol: a.layout.At(offset).Name, Address: a.layout.Address(offset), Rank: rank, Size: 1})
	}
	return list
}
