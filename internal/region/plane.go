// Package region infers failure regions from verdicts.
//
// A region is a set of failures with one reason, and a sample of the shapes that hold them all and
// no pass, but for flaky verdicts and blurred edges. Shapes come from several families, each weighted by its
// evidence: the prior probability of the verdicts. The same number decides whether failures are
// one region or two, so a form that no family has is covered by several simple pieces.
package region

import (
	"slices"

	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// label is a verdict in one byte. Failures take the values from reported on, one to a reason.
type label uint8

const (
	passed label = iota
	overridden
	reported
)

// joins reports whether two failures may be the same defect. A failure entered by hand has no reason, so it matches any.
func (l label) joins(other label) bool { return l == other || l == reported || other == reported }

type entry struct {
	at    shape.Vec
	label label
}

// Plane is an archive's verdicts in the compact form that the fits read, in the order in which they came.
type Plane struct {
	archive *trial.Archive
	// read counts the archive's changes that the entries hold.
	read    int
	bounds  shape.Polygon
	span    float64
	entries []entry
	reasons []trial.Reason
	reruns  map[shape.Vec]trial.Reproduction
}

// NewPlane follows an archive whose points are in a valid space and have no further parameters.
func NewPlane(space trial.Space, archive *trial.Archive) *Plane {
	return &Plane{
		archive: archive,
		bounds:  shape.Triangle(space),
		span:    float64(space.High()-space.Low()-space.MinDuration) + 1,
		reasons: []trial.Reason{trial.ReasonReported},
		reruns:  map[shape.Vec]trial.Reproduction{},
	}
}

// NoteReruns records how often a failure came back. It must be called before an update takes the failure in.
func (p *Plane) NoteReruns(failure trial.Point, counts trial.Reproduction) {
	p.reruns[shape.At(failure)] = counts
}

// WasRerun reports whether a failure was run again.
func (p *Plane) WasRerun(failure trial.Point) bool { return p.reruns[shape.At(failure)].Reruns > 0 }

// rerunsOf lists the reruns of a region's first failures. Beside more failures than that, reruns add little.
func (p *Plane) rerunsOf(failures []shape.Vec) (reruns []verdict) {
	const looked = 256
	for _, at := range failures[:min(len(failures), looked)] {
		counts := p.reruns[at]
		for run := range counts.Reruns {
			reruns = append(reruns, verdict{at, run < counts.Reproduced})
		}
	}
	return reruns
}

// update takes in the archive's new verdicts.
func (p *Plane) update() {
	for _, change := range p.archive.Changes()[p.read:] {
		added := entry{at: shape.At(change.Point), label: passed}
		if change.Before == trial.Passed {
			p.entries[slices.Index(p.entries, added)].label = overridden
		}
		if change.After == trial.Failed {
			if !slices.Contains(p.reasons, change.Reason) {
				p.reasons = append(p.reasons, change.Reason)
			}
			added.label = reported + label(slices.Index(p.reasons, change.Reason))
		}
		if change.After >= trial.Passed {
			p.entries = append(p.entries, added)
		}
		p.read++
	}
}

func (p *Plane) reason(l label) trial.Reason { return p.reasons[l-reported] }
