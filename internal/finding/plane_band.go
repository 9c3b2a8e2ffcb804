package finding

import (
	"cmp"
	"math"
	"slices"

	"edrbench/internal/region"
	"edrbench/internal/region/boxes"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

const (
	// SharpMs is a rig's usual timing error. An edge that is known or blurred to that is as good as sharp.
	SharpMs = 5.0
	// To an ECU, an event of up to shortMs lasts about as long as its activation window or its input filter does.
	shortMs = 25.0
)

// roughBands describes the regions that are one band, apart from the shortest events and a few ms at the edges.
// Real firmware bends most bands so, and a shape that follows the bend hides the plain rule.
// It also returns the regions that are left.
func (p *plane) roughBands(regions []*region.Region) (drafts []*draft, left []*region.Region) {
	left = slices.Clone(regions)
	moreFailures := func(a, b *region.Region) int { return cmp.Compare(len(b.Failures), len(a.Failures)) }
	for _, r := range slices.SortedStableFunc(slices.Values(regions), moreFailures) {
		if !slices.Contains(left, r) {
			continue
		}
		if d, pieces := p.bandThrough(r, left); d != nil {
			drafts = append(drafts, d)
			left = slices.DeleteFunc(left, func(other *region.Region) bool { return slices.Contains(pieces, other) })
		}
	}
	return drafts, left
}

// bandThrough tries r together with all the regions that reach into its range on an axis, and then only with those
// that lie within it.
func (p *plane) bandThrough(r *region.Region, regions []*region.Region) (*draft, []*region.Region) {
	for _, axis := range []shape.Axis{shape.End, shape.Start} {
		own := p.around(p.membersOf(r), axis)[0]
		near := func(member int) bool {
			at := &p.tests[member].At
			return own.Depth(at) >= -SharpMs || own.Depth(at) >= -shortMs && isShort(at)
		}
		reaching := slices.DeleteFunc(slices.Clone(regions), func(other *region.Region) bool {
			return other.Reason != r.Reason || !slices.ContainsFunc(p.membersOf(other), near)
		})
		contained := slices.DeleteFunc(slices.Clone(reaching), func(other *region.Region) bool {
			return slices.ContainsFunc(p.membersOf(other), func(member int) bool { return !near(member) })
		})
		for _, pieces := range [][]*region.Region{reaching, contained} {
			if len(pieces) == 1 && p.isPlainBand(r, axis) {
				continue
			}
			if d := p.roughBand(p.membersOf(pieces...), axis); d != nil {
				return d, pieces
			}
		}
	}
	return nil, nil
}

// isPlainBand reports whether a region is a band that no short event has widened. Its own fit then tells blur from flakiness.
func (p *plane) isPlainBand(r *region.Region, axis shape.Axis) bool {
	members := p.membersOf(r)
	return r.Form == region.Band && p.around(members, axis)[0] == p.around(p.withoutShort(members), axis)[0]
}

func (p *plane) withoutShort(members []int) []int {
	return slices.DeleteFunc(slices.Clone(members), func(i int) bool { return isShort(&p.tests[i].At) })
}

func isShort(at *trial.Vector) bool { return at[1]-at[0] <= shortMs }

func (p *plane) within(members []int, box boxes.Box) []int {
	return slices.DeleteFunc(slices.Clone(members), func(i int) bool { return !box.Holds(&p.tests[i].At) })
}

// roughBand states the part of a band in which no test passes. The uncertainty covers the other failures.
// It is nil if the band has no pass to leave out, or one that neither its edges nor a short event explain.
func (p *plane) roughBand(members []int, axis shape.Axis) *draft {
	const leastFailures, leastWidth = 10, 4 * SharpMs
	long := p.withoutShort(members)
	if len(long) < leastFailures {
		return nil
	}
	whole := p.around(long, axis)[0]
	band, duration := whole, boxes.Condition{Axis: &p.axes[shape.Duration], Lo: math.Inf(-1), Hi: math.Inf(1)}
	for _, pass := range p.outside(p.tests[members[0]].Reason, p.around(members, shape.Start, shape.End)) {
		switch at := (&trial.Vector{pass.X, pass.Y}); {
		case whole.Depth(at) < 0:
		case isShort(at):
			duration.Lo = max(duration.Lo, duration.Of(at)+1)
		case whole.Of(at) < whole.Lo+SharpMs:
			band.Lo = max(band.Lo, whole.Of(at)+1)
		case whole.Of(at) > whole.Hi-SharpMs:
			band.Hi = min(band.Hi, whole.Of(at)-1)
		default:
			return nil
		}
	}
	inside := p.within(members, boxes.Box{band, duration})
	if band.Hi-band.Lo < leastWidth || len(inside) < leastFailures || band == whole && !duration.HasLo() {
		return nil
	}
	// The failures at the rough edges also show how far the band runs.
	along := p.within(members, boxes.Box{whole, duration})
	rule := p.around(inside, axis)
	if duration.HasLo() {
		duration.Lo = p.around(along, shape.Duration)[0].Lo
		rule = append(rule, duration)
	}
	rule, firm := p.alternatives(along, 0, rule).Confirm(rule)
	d := p.shapeDraft(boxShape(rule), members, p.shadow(rule))
	d.Tentative, d.FailureRate, d.FailuresBeside = !firm, 1, len(members)-len(p.within(members, rule))
	d.Outline = corners(p.outline(p.shadow(rule)))
	d.bound(rule, p.alternatives(members, 0, rule))
	return d
}
