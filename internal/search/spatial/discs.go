package spatial

import (
	"math"

	"edrbench/internal/trial"
)

// Discs holds numbered tuples, each with a radius, and finds those whose radius reaches a given tuple.
type Discs struct {
	tree   tree
	metric Metric
}

// NewDiscs returns no discs.
func NewDiscs(space trial.Space, metric Metric) *Discs {
	return &Discs{tree: newTree(space), metric: metric}
}

// Add adds a disc. Its radius may be infinite.
func (d *Discs) Add(id int, centre trial.Point, radius float64) {
	d.tree.insert(entry{at: pack(centre), id: int32(id), radius: roundUp(radius)})
}

// Resize calls newRadius for every disc that holds p, and gives the disc the radius that it returns.
// Radii are rounded up to whole milliseconds.
func (d *Discs) Resize(p trial.Point, newRadius func(id int) float64) {
	d.resize(&d.tree.nodes[0], p, newRadius)
}

func (d *Discs) resize(n *node, p trial.Point, newRadius func(id int) float64) int32 {
	if n.bounds.distance(p, d.metric) > float64(n.radius) {
		return n.radius
	}
	if n.children != 0 {
		lower, upper := &d.tree.nodes[n.children], &d.tree.nodes[n.children+1]
		n.radius = max(d.resize(lower, p, newRadius), d.resize(upper, p, newRadius))
		return n.radius
	}
	n.radius = 0
	for i := range n.entries {
		e := &n.entries[i]
		if d.metric.Distance(p, e.at.point()) <= float64(e.radius) {
			e.radius = roundUp(newRadius(int(e.id)))
		}
		n.radius = max(n.radius, e.radius)
	}
	return n.radius
}

func roundUp(radius float64) int32 { return int32(math.Ceil(min(radius, math.MaxInt32))) }
