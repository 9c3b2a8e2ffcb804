// Package region infers failure regions from verdicts.
//
// A region is a set of failures with one reason, and a sample of the shapes that hold them all and
// (but for flaky verdicts) no pass. Shapes come from several families, each weighted by its
// evidence: the prior probability of the verdicts. The same number decides whether failures are
// one region or two, so a form that no family has is covered by several simple pieces.
package region

import (
	"slices"

	"edrbench/internal/search/shape"
	"edrbench/internal/trial"
)

// label is a verdict in one byte. Failures take the values from reported on, one to a reason.
type label uint8

const (
	passed label = iota
	overridden
	reported
)

// joins reports whether two failures may be the same defect. A person's report names no reason, so it may be any.
func (l label) joins(other label) bool { return l == other || l == reported || other == reported }

type entry struct {
	at    shape.Vec
	label label
}

// Archive holds the verdicts in the order in which they came. It knows a point by t_start and t_end alone.
type Archive struct {
	space   trial.Space
	bounds  shape.Polygon
	span    float64
	entries []entry
	index   map[shape.Vec]int32
	reasons []trial.Reason
}

// NewArchive returns an empty archive for a valid space.
func NewArchive(space trial.Space) *Archive {
	return &Archive{
		space:   space,
		bounds:  shape.Triangle(space),
		span:    float64(space.High()-space.Low()-space.MinDuration) + 1,
		index:   map[shape.Vec]int32{},
		reasons: []trial.Reason{trial.ReasonReported},
	}
}

// Add stores a point's first pass or failure, or a failure that overrides its pass. It ignores
// anything else, and reports whether the point is new.
func (a *Archive) Add(outcome trial.Outcome) bool {
	if !outcome.Verdict.Decisive() || !a.space.Contains(outcome.Point) {
		return false
	}
	earlier, known := a.index[shape.At(outcome.Point)]
	if known {
		if !outcome.Failed() || a.entries[earlier].label != passed {
			return false
		}
		a.entries[earlier].label = overridden
	}
	added := entry{at: shape.At(outcome.Point)}
	if outcome.Failed() {
		if !slices.Contains(a.reasons, outcome.Reason) {
			a.reasons = append(a.reasons, outcome.Reason)
		}
		added.label = reported + label(slices.Index(a.reasons, outcome.Reason))
	}
	a.index[shape.At(outcome.Point)] = int32(len(a.entries))
	a.entries = append(a.entries, added)
	return !known
}

// Len is the number of points with a verdict.
func (a *Archive) Len() int { return len(a.index) }

// Verdict reports whether p failed, and whether it has a verdict at all.
func (a *Archive) Verdict(p trial.Point) (failed, known bool) {
	i, known := a.index[shape.At(p)]
	return known && a.entries[i].label != passed, known
}

// All yields each point's current verdict, with the reason if it failed.
func (a *Archive) All(yield func(trial.Outcome) bool) {
	for _, e := range a.entries {
		if e.label == overridden {
			continue
		}
		outcome := trial.Outcome{Point: e.at.Point(), Verdict: trial.Pass}
		if e.label != passed {
			outcome.Verdict, outcome.Reason = trial.Fail, a.reason(e.label)
		}
		if !yield(outcome) {
			return
		}
	}
}

func (a *Archive) reason(l label) trial.Reason { return a.reasons[l-reported] }
