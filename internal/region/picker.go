package region

import (
	"cmp"
	"math"
	"slices"

	"edrbench/internal/region/shape"
)

const (
	sectors = 16
	// So many verdicts in a row are kept in each direction, without noise and with. All but the last may be flaky.
	steadyDepth, noisyDepth = 3, 10
)

// nearest keeps up to limit points, those with the lowest keys.
type nearest struct {
	count, limit int
	keys         [noisyDepth]float64
	points       [noisyDepth]shape.Vec
}

func (n *nearest) offer(key float64, v shape.Vec) {
	if n.count == n.limit && key >= n.keys[n.limit-1] {
		return
	}
	n.count = min(n.count+1, n.limit)
	i := n.count - 1
	for ; i > 0 && key < n.keys[i-1]; i-- {
		n.keys[i], n.points[i] = n.keys[i-1], n.points[i-1]
	}
	n.keys[i], n.points[i] = key, v
}

// picker keeps the points that lie closest around a set of failures, by each distance that a family uses.
type picker struct {
	*evidence
	guide shape.Shape

	bySector, byGuide [sectors]nearest
	// byAxis is below, level with and above the failures on one axis, whatever the others.
	byAxis [shape.Axes][3]nearest
	// bySide is beyond one side of their extent, by more than beyond any other.
	bySide [shape.Axes][3]nearest
}

func newPicker(e *evidence, guide shape.Shape) *picker {
	p := &picker{evidence: e, guide: guide}
	for i := range sectors {
		p.bySector[i].limit, p.byGuide[i].limit = 2*e.depth/3, 2*e.depth/3
	}
	for axis := range shape.Axes {
		for side := range 3 {
			p.byAxis[axis][side].limit, p.bySide[axis][side].limit = e.depth, e.depth
		}
	}
	return p
}

// sector returns v's direction and squared distance, in a frame where the failures look round.
func (p *picker) sector(v shape.Vec) (int, float64) {
	d := p.spread.Whiten(v)
	x, y, sector := d.X, d.Y, 0
	if x < 0 {
		x, sector = -x, 8
	}
	if y < 0 {
		y, sector = -y, sector+4
	}
	if x < y {
		x, y, sector = y, x, sector+2
	}
	if y > x*(math.Sqrt2-1) {
		sector++
	}
	return sector, x*x + y*y
}

// beyond says on which side of the failures a value of an axis lies, and how far.
func (p *picker) beyond(axis int, value float64) (side int, excess float64) {
	switch {
	case value < p.extent.Lo[axis]:
		return 0, p.extent.Lo[axis] - value
	case value > p.extent.Hi[axis]:
		return 2, value - p.extent.Hi[axis]
	}
	return 1, 0
}

func (p *picker) offer(v shape.Vec) {
	sector, distance := p.sector(v)
	p.bySector[sector].offer(distance, v)
	if p.guide != nil {
		p.byGuide[sector].offer(math.Abs(p.guide.Depth(v)), v)
	}
	var furthest *nearest
	most := -1.0
	for axis, value := range shape.Values(v) {
		side, excess := p.beyond(axis, value)
		p.byAxis[axis][side].offer(excess+distance*1e-9, v)
		if excess > most {
			furthest, most = &p.bySide[axis][side], excess
		}
	}
	furthest.offer(most, v)
}

// offerDistant takes a point that matters only if the region is a band.
func (p *picker) offerDistant(v shape.Vec, reach float64) {
	for axis, value := range shape.Values(v) {
		if value >= p.extent.Lo[axis]-reach && value <= p.extent.Hi[axis]+reach {
			side, excess := p.beyond(axis, value)
			p.byAxis[axis][side].offer(excess+0.5, v)
		}
	}
}

func (p *picker) picked() []shape.Vec {
	var points []shape.Vec
	for i := range sectors {
		points = append(points, p.bySector[i].points[:p.bySector[i].count]...)
		points = append(points, p.byGuide[i].points[:p.byGuide[i].count]...)
	}
	for axis := range shape.Axes {
		for side := range 3 {
			for _, n := range [...]*nearest{&p.byAxis[axis][side], &p.bySide[axis][side]} {
				points = append(points, n.points[:n.count]...)
			}
		}
	}
	slices.SortFunc(points, func(a, b shape.Vec) int { return cmp.Or(cmp.Compare(a.X, b.X), cmp.Compare(a.Y, b.Y)) })
	return slices.Compact(points)
}

// outermost returns, of more than limit points, those in each sector that are nearest the guide's
// edge or past it: outside for sign 1, inside for sign -1.
func (p *picker) outermost(points []shape.Vec, limit int, sign float64) []shape.Vec {
	if len(points) <= limit || len(p.guide) == 0 || p.guide[0].Kind == shape.Line {
		return nil
	}
	bySector := slices.Repeat([]nearest{{limit: steadyDepth}}, sectors)
	for _, v := range points {
		sector, _ := p.sector(v)
		key := p.guide.Depth(v)
		if sign < 0 {
			key = math.Abs(key)
		}
		bySector[sector].offer(key, v)
	}
	var kept []shape.Vec
	for _, n := range bySector {
		kept = append(kept, n.points[:n.count]...)
	}
	return kept
}
