package spatial

import (
	"slices"

	"edrbench/internal/trial"
)

// Set is a set of tuples that answers nearest-neighbour queries in any Metric.
type Set struct {
	tree tree
	size int
}

// NewSet returns an empty set for the tuples of a space.
func NewSet(space trial.Space) *Set { return &Set{tree: newTree(space)} }

// Len is the number of tuples in the set.
func (s *Set) Len() int { return s.size }

// Contains reports whether p is in the set.
func (s *Set) Contains(p trial.Point) bool {
	_, index := s.tree.find(p)
	return index >= 0
}

// Add puts p into the set and reports whether it is new.
func (s *Set) Add(p trial.Point) bool {
	if s.Contains(p) {
		return false
	}
	s.tree.insert(entry{at: pack(p)})
	s.size++
	return true
}

// Remove takes p out of the set and reports whether it was there.
func (s *Set) Remove(p trial.Point) bool {
	leaf, index := s.tree.find(p)
	if index < 0 {
		return false
	}
	leaf.entries = slices.Delete(leaf.entries, index, index+1)
	s.size--
	return true
}

// Nearest returns the tuple nearest to p; among equals, the one Before the others.
func (s *Set) Nearest(p trial.Point, metric Metric) Neighbour {
	best := Nobody()
	s.tree.nearest(&s.tree.nodes[0], p, metric, &best)
	return best
}
