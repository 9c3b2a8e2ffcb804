package spatial

import (
	"math"
	"slices"

	"edrbench/internal/trial"
)

const leafSize = 16

// tree halves the space at fixed places, so its depth does not depend on the order of insertion.
type tree struct {
	space box
	nodes []node
}

type node struct {
	// bounds holds every entry below the node.
	bounds box
	// radius is at least that of every entry below the node.
	radius int32
	// children is the index of the first of two adjacent children, or 0 in a leaf.
	children int32
	entries  []entry
}

// entry is a tuple. Only Discs uses id and radius.
type entry struct {
	at         pair
	id, radius int32
}

func newTree(space trial.Space) tree {
	low, high := int32(space.Low()), int32(space.High())
	return tree{space: box{pair{low, low}, pair{high, high}}, nodes: []node{{bounds: emptyBox()}}}
}

func (n *node) cover(e entry) {
	n.bounds.include(e.at)
	n.radius = max(n.radius, e.radius)
}

func (t *tree) insert(e entry) {
	n, cell := &t.nodes[0], t.space
	for {
		n.cover(e)
		children := n.children
		if children == 0 {
			if len(n.entries) < leafSize || cell.low == cell.high {
				n.entries = append(n.entries, e)
				return
			}
			children = t.split(n, cell)
		}
		n = &t.nodes[children+cell.narrow(e.at)]
	}
}

// split moves a leaf's entries into two new children and returns their index. It invalidates leaf.
func (t *tree) split(leaf *node, cell box) int32 {
	children, entries := int32(len(t.nodes)), leaf.entries
	leaf.children, leaf.entries = children, nil
	t.nodes = append(t.nodes, node{bounds: emptyBox()}, node{bounds: emptyBox()})
	for _, e := range entries {
		half := cell
		child := &t.nodes[children+half.narrow(e.at)]
		child.cover(e)
		child.entries = append(child.entries, e)
	}
	return children
}

// find returns the leaf where p belongs, and p's index in it or -1.
func (t *tree) find(p trial.Point) (*node, int) {
	n, cell, at := &t.nodes[0], t.space, pack(p)
	for n.children != 0 {
		n = &t.nodes[n.children+cell.narrow(at)]
	}
	return n, slices.IndexFunc(n.entries, func(e entry) bool { return e.at == at })
}

// Neighbour is the answer to a search for the nearest tuple.
type Neighbour struct {
	Point trial.Point
	// Distance is infinite if there is no tuple at all.
	Distance float64
}

// Nobody is the neighbour in an empty set.
func Nobody() Neighbour { return Neighbour{Distance: math.Inf(1)} }

// Found reports whether there is a neighbour.
func (n Neighbour) Found() bool { return !math.IsInf(n.Distance, 1) }

// Beats reports whether n is nearer than other, or as near and Before it.
func (n Neighbour) Beats(other Neighbour) bool {
	return n.Distance < other.Distance || n.Distance == other.Distance && Before(n.Point, other.Point)
}

func (t *tree) nearest(n *node, p trial.Point, metric Metric, best *Neighbour) {
	if n.children == 0 {
		for _, e := range n.entries {
			distance := metric.Weigh(abs(p.Start-int(e.at[0])), abs(p.End-int(e.at[1])))
			if distance > best.Distance {
				continue
			}
			if candidate := (Neighbour{e.at.point(), distance}); candidate.Beats(*best) {
				*best = candidate
			}
		}
		return
	}
	near, far := &t.nodes[n.children], &t.nodes[n.children+1]
	toNear, toFar := near.bounds.distance(p, metric), far.bounds.distance(p, metric)
	if toFar < toNear {
		near, far, toNear, toFar = far, near, toFar, toNear
	}
	if toNear <= best.Distance {
		t.nearest(near, p, metric, best)
	}
	if toFar <= best.Distance {
		t.nearest(far, p, metric, best)
	}
}
