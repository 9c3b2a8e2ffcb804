package spatial

import (
	"slices"

	"edrbench/internal/trial"
)

// Layout gives points their coordinates, and says how distances between those are measured.
type Layout struct {
	Locate func(trial.Point) []float64
	Metric Metric
}

// LayoutOf uses the domain's own axes and the Even metric.
func LayoutOf(domain trial.Domain) Layout {
	locate := func(p trial.Point) []float64 {
		at := domain.Vector(p)
		return slices.Clone(at[:domain.Dimensions()])
	}
	return Layout{Locate: locate, Metric: NewMetric(domain, Even)}
}

// Index is the set of an archive's points that are in certain states.
type Index struct {
	*Set
	Layout
	archive *trial.Archive
	states  []trial.State
	// read counts the archive's changes that the set has taken in.
	read int
}

// NewIndex returns an index that is empty until it is updated.
func NewIndex(archive *trial.Archive, layout Layout, states ...trial.State) *Index {
	return &Index{Set: NewSet(layout.Metric), Layout: layout, archive: archive, states: states}
}

// Update takes in the archive's new changes.
func (x *Index) Update() {
	for _, change := range x.archive.Changes()[x.read:] {
		switch was, is := slices.Contains(x.states, change.Before), slices.Contains(x.states, change.After); {
		case is && !was:
			x.Add(x.Locate(change.Point))
		case was && !is:
			x.Remove(x.Locate(change.Point))
		}
		x.read++
	}
}
