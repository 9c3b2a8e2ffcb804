package region

import (
	"cmp"
	"math"
	"slices"

	"edrbench/internal/region/shape"
)

const (
	// suspiciousLoss is a loss of evidence that suggests a wrong shape. A few tests at a region's edge lose less.
	suspiciousLoss = 4.0
	// minShapes is the least number of shapes that keeps a region worth following up.
	minShapes = 2
)

// refit brings r's fit up to date.
func (u *update) refit(r *Region) {
	u.handOver(r)
	if len(r.Failures) == 0 {
		u.remove(r)
		return
	}
	u.focus(r)
	fit := u.weigh(r, r.Fit, math.Inf(-1))
	if r.Fit != nil {
		r.surprise += r.logEvidence - fit.logEvidence
	}
	r.unreviewed = true
	u.install(r, fit)
}

// handOver gives away the failures that another region surely holds, so that r need not stretch to them.
func (u *update) handOver(r *Region) {
	const sure, established = 0.9, 5
	for _, other := range u.regions {
		if other == r || other.label != r.label && r.label != reported || other.Fitted < established ||
			r.Fit != nil && r.Reach.Gap(&other.Reach) > 0 {
			continue
		}
		u.work += 10 * len(r.Failures)
		if !slices.ContainsFunc(r.Failures, other.Likely) {
			continue
		}
		kept := make([]shape.Vec, 0, len(r.Failures))
		for _, v := range r.Failures {
			if other.Likely(v) && u.votes(other, v).Share() >= sure {
				u.join(other, entry{v, r.label})
			} else {
				kept = append(kept, v)
			}
		}
		u.work += 20 * len(r.Failures)
		r.Failures = kept
	}
}

// review tries other ways to group r's failures, and keeps one that has more evidence.
func (u *update) review(r *Region) {
	surprise := r.surprise
	r.unreviewed, r.surprise = false, 0
	u.focus(r)
	if r.Form == Band && r.Fitted > 1 && u.mergeIntoStripes(r) {
		return
	}
	for _, other := range u.partners(r) {
		r.unreviewed = u.exhausted()
		if r.unreviewed || u.merge(r, other) {
			return
		}
	}
	if len(r.Shapes) < minShapes {
		u.dissolve(r)
		return
	}
	u.focus(r)
	if u.seen > LongCampaign && u.exhausted() {
		r.unreviewed = true
		return
	}
	if r.Passes > 0.5 && u.trim(r) || r.Passes > 2.5 && u.rng.Float64() < 0.5 && u.shatter(r) {
		return
	}
	tries := int(bit(surprise >= suspiciousLoss || u.rng.Float64() < r.splitChance()))
	if surprise >= suspiciousLoss && r.Passes > 0.5 {
		tries++
	}
	for range tries {
		if u.regroup(r) {
			return
		}
	}
}

// splitChance is the probability with which a review tries to divide the region.
func (r *Region) splitChance() float64 {
	switch {
	case r.Passes > 0.5:
		return 0.4
	case r.Fitted < 6:
		return 0.3
	case r.Form > Box && r.Form != Ellipse:
		return 0.2
	}
	return 0.03
}

// partners returns the few regions that most likely belong to the same defect as r.
func (u *update) partners(r *Region) []*Region {
	const most = 2
	type partner struct {
		*Region
		odds float64
	}
	var partners []partner
	own := shape.ExtentOf(r.hull)
	for _, other := range u.regions {
		if other == r || !other.label.joins(r.label) {
			continue
		}
		// Small regions change with every test, and a band is rarely a part of something else.
		odds := 3 / float64(min(r.Fitted, other.Fitted))
		if r.Form == Band && r.Fitted > 8 || other.Form == Band && other.Fitted > 8 {
			odds /= 4
		}
		extent := shape.ExtentOf(other.hull)
		gap := own.Gap(&extent)
		switch {
		case gap < 0.01*u.plane.span:
			odds *= 4
		case u.clearBetween(r, other):
			odds *= 2
		case r.Fitted+other.Fitted < 5:
			continue
		default:
			odds /= 1 + gap/(0.05*u.plane.span)
		}
		odds /= u.rng.Float64()
		if odds > 1 {
			partners = append(partners, partner{other, odds})
		}
	}
	slices.SortFunc(partners, func(a, b partner) int { return cmp.Compare(b.odds, a.odds) })
	var likeliest []*Region
	for _, p := range partners[:min(most, len(partners))] {
		likeliest = append(likeliest, p.Region)
	}
	return likeliest
}

// clearBetween reports whether the first tests leave room for one convex shape around two regions.
func (u *update) clearBetween(a, b *Region) bool {
	const looked = 1000
	hull := shape.Hull(slices.Concat(a.hull, b.hull))
	extent := shape.ExtentOf(hull)
	allowed := a.Passes + b.Passes + 10*u.flakiness.mean()
	u.work += 3000 + 10*min(u.seen, looked)
	for _, e := range u.plane.entries[:min(u.seen, looked)] {
		if e.label == passed && extent.Near(e.at, 0) && hull.Encloses(e.at) {
			allowed--
			if allowed < -0.5 {
				return false
			}
		}
	}
	return true
}

// merge makes one region of two, or divides their failures anew, if that has more evidence.
func (u *update) merge(a, b *Region) bool {
	if a.Fitted < b.Fitted && a.Form != Stripes || b.Form == Stripes {
		a, b = b, a
	}
	u.focus(a, b)
	whole := u.regionOf(max(a.label, b.label), slices.Concat(a.Failures, b.Failures))
	apart := a.logEvidence + b.logEvidence
	if fit := u.weigh(whole, a.restart(), apart); fit.logEvidence > apart {
		u.remove(a)
		u.remove(b)
		whole.unreviewed = true
		u.install(whole, fit)
		return true
	}
	touch := a.Reach.Gap(&b.Reach) < 0
	return touch && a.label == b.label && b.Fitted > 1 && u.rng.Float64() < 2*max(a.splitChance(), b.splitChance()) && u.regroup(a, b)
}

func (u *update) regionOf(l label, failures []shape.Vec) *Region {
	return &Region{Reason: u.plane.reason(l), label: l, Failures: failures}
}

// regroup divides the failures of one or two regions in two, if that has more evidence.
func (u *update) regroup(regions ...*Region) bool {
	var failures []shape.Vec
	target := 0.0
	for _, r := range regions {
		failures, target = append(failures, r.Failures...), target+r.logEvidence
	}
	if len(failures) < 2 || len(u.regions)-len(regions)+2 > maxRegions || u.exhausted() {
		return false
	}
	if len(regions) == 2 {
		// The estimates are noisy. Demand a clear gain, or two equally good divisions would replace each other for ever.
		target += 2
	}
	large, small := u.divide(u.regionOf(regions[0].label, failures))
	if len(small) == 0 || len(regions) == 2 && len(small) == min(len(regions[0].Failures), len(regions[1].Failures)) {
		return false
	}
	return u.replace(regions, large, small, target)
}

// replace puts two regions in the place of some others, if their evidence is clearly above the target.
func (u *update) replace(regions []*Region, large, small []shape.Vec, target float64) bool {
	minor, major := u.regionOf(regions[0].label, small), u.regionOf(regions[0].label, large)
	minorFit := u.weigh(minor, nil, target)
	if minorFit.logEvidence < target {
		return false
	}
	majorFit := u.weigh(major, regions[0].restart(), target-minorFit.logEvidence)
	if minorFit.logEvidence+majorFit.logEvidence < target+0.5 {
		return false
	}
	for _, r := range regions {
		u.remove(r)
	}
	minor.unreviewed, major.unreviewed = true, true
	u.install(major, majorFit)
	u.install(minor, minorFit)
	return true
}
