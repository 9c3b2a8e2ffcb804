package spatial

import (
	"math"
	"slices"
)

const leafSize = 16

// Set is a k-d tree of points. It answers queries in any metric with the same axes as its own.
type Set struct {
	// metric decides which axis of a leaf is the widest.
	metric Metric
	root   node
}

type node struct {
	// low and high bound every point below the node.
	low, high []float64
	// points holds the coordinates of a leaf's points, one point after the other.
	points []float64
	// An inner node has the points below cut on axis in its first child, and the others in its second.
	axis     int
	cut      float64
	children *[2]node
}

// NewSet returns an empty set.
func NewSet(metric Metric) *Set { return &Set{metric: metric} }

// Add puts a point into the set.
func (s *Set) Add(at []float64) { s.root.add(at[:len(s.metric)], s.metric) }

// Remove takes a point out of the set.
func (s *Set) Remove(at []float64) {
	leaf, size := &s.root, len(s.metric)
	for leaf.children != nil {
		leaf = &leaf.children[leaf.side(at)]
	}
	for i := 0; i < len(leaf.points); i += size {
		if slices.Equal(leaf.points[i:i+size], at[:size]) {
			leaf.points = slices.Delete(leaf.points, i, i+size)
			return
		}
	}
}

func (n *node) side(at []float64) int {
	if at[n.axis] < n.cut {
		return 0
	}
	return 1
}

func (n *node) add(at []float64, metric Metric) {
	if n.low == nil {
		n.low, n.high = append(n.low, at...), append(n.high, at...)
	}
	for i, value := range at {
		n.low[i], n.high[i] = min(n.low[i], value), max(n.high[i], value)
	}
	if n.children != nil {
		n.children[n.side(at)].add(at, metric)
		return
	}
	if len(n.points) >= leafSize*len(at) && metric.Distance(n.low, n.high) > 0 {
		n.split(metric)
		n.add(at, metric)
		return
	}
	n.points = append(n.points, at...)
}

// split cuts a leaf across its widest axis.
func (n *node) split(metric Metric) {
	for i, axis := range metric {
		if axis.Weigh(n.high[i]-n.low[i]) > metric[n.axis].Weigh(n.high[n.axis]-n.low[n.axis]) {
			n.axis = i
		}
	}
	// The cut is the roundest binary number in the range, so that points which arrive in order do
	// not grow one long branch.
	low, high := n.low[n.axis], n.high[n.axis]
	_, exponent := math.Frexp(max(-low, high))
	n.cut = low
	for unit := math.Ldexp(1, exponent); n.cut <= low; unit /= 2 {
		n.cut = math.Floor(high/unit) * unit
	}
	n.children = new([2]node)
	for at := range slices.Chunk(n.points, len(metric)) {
		n.children[n.side(at)].add(at, metric)
	}
	n.points = nil
}

// Neighbour is a member of a set and its distance from some point.
type Neighbour struct {
	// At is nil if no member was found. It is valid until the set changes.
	At       []float64
	Distance float64
}

// Beats reports whether n is nearer than other, or as near with lower coordinates.
func (n Neighbour) Beats(other Neighbour) bool {
	return n.Distance < other.Distance || n.Distance == other.Distance && slices.Compare(n.At, other.At) < 0
}

// Nearest returns the member that beats all others. In an empty set, its distance is infinite.
func (s *Set) Nearest(at []float64, metric Metric) Neighbour {
	return s.Nearer(at, metric, Neighbour{Distance: math.Inf(1)})
}

// Nearer returns the member that beats all others and the rival, or else the rival.
func (s *Set) Nearer(at []float64, metric Metric, rival Neighbour) Neighbour {
	s.root.search(at, metric, 0, &rival)
	return rival
}

// Distance is the distance to the nearest member, but at most limit. To save time, the search stops
// at the first member that is nearer than enough, and returns the distance to that one.
func (s *Set) Distance(at []float64, metric Metric, enough, limit float64) float64 {
	best := Neighbour{Distance: limit}
	s.root.search(at, metric, enough, &best)
	return best.Distance
}

func (n *node) search(at []float64, metric Metric, enough float64, best *Neighbour) {
	toBounds := 0.0
	for i, low := range n.low {
		if at[i] < low {
			toBounds += metric[i].Weigh(low - at[i])
		} else if at[i] > n.high[i] {
			toBounds += metric[i].Weigh(at[i] - n.high[i])
		}
	}
	if toBounds > best.Distance || best.Distance < enough {
		return
	}
	for rest := n.points; len(rest) > 0; rest = rest[len(metric):] {
		if member := (Neighbour{rest[:len(metric)], metric.Distance(at, rest)}); member.Beats(*best) {
			*best = member
		}
	}
	if n.children != nil {
		near := n.side(at)
		n.children[near].search(at, metric, enough, best)
		n.children[1-near].search(at, metric, enough, best)
	}
}
