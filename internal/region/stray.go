package region

import (
	"math"
	"slices"

	"edrbench/internal/region/shape"
)

// StrayRate is the share of the tests outside every region that fail. It is 0 until a stray failure is found.
func (m *Map) StrayRate() float64 {
	outside := m.seen
	for _, r := range m.regions {
		outside -= len(r.Failures) + int(r.Passes)
	}
	return float64(m.strays) / float64(max(outside, m.strays, 1))
}

// learnStrayChance estimates the probability that a test outside every region fails. Until a stray failure is
// seen, it is low enough for every failure to be followed up.
func (u *update) learnStrayChance(except ...*Region) float64 {
	strays := float64(u.strays)
	for _, r := range u.regions {
		if r.Form == Speck && !slices.Contains(except, r) {
			strays += 1 - float64(len(r.Shapes))/Draws
		}
	}
	return u.chanceOf(strays)
}

func (u *update) chanceOf(strays float64) float64 {
	const unseen, most = 0.05, 0.1
	// The first stray counts less, since it may be a flaky region's only failure.
	return min((unseen+strays*strays/(strays+1))/float64(u.seen+100), most)
}

// logStray is the evidence for some failures having no region around them.
func (u *update) logStray(failures int) float64 { return float64(failures) * math.Log(u.strayChance) }

// dissolve turns the failures of a region that hardly any shape fits into strays.
func (u *update) dissolve(r *Region) {
	u.remove(r)
	for _, at := range r.Failures {
		u.loose = append(u.loose, looseFailure{entry{at, r.label}, true})
	}
	u.strays += len(r.Failures)
}

// adoptNeighbours gives a new region the strays right beside its failure, which that failure confirms.
func (u *update) adoptNeighbours(r *Region) {
	const beside = 12
	u.work += 5 * len(u.loose)
	u.loose = slices.DeleteFunc(u.loose, func(failure looseFailure) bool {
		near := failure.stray && failure.label.joins(r.label) && failure.at.Sub(r.Failures[0]).Length() < beside
		if near {
			u.join(r, failure.entry)
			u.strays--
		}
		return near
	})
}

// reopenStrays gives each stray another chance of being a region.
func (u *update) reopenStrays() {
	for i := range u.loose {
		u.loose[i].stray = false
	}
	u.strays = 0
}

// outlier returns the failure that alone pulls a side of r's best shape over the most passes, if one does.
func (u *update) outlier(r *Region) (outlier shape.Vec, found bool) {
	const looked = 400
	if len(r.Failures) < 3 {
		return outlier, false
	}
	var inside []shape.Vec
	for _, e := range u.plane.entries[:u.seen] {
		if e.label == passed && r.Likely(e.at) {
			inside = append(inside, e.at)
		}
	}
	u.work += 10*u.seen + 40*len(r.Best)*(len(r.Failures)+looked)
	most := 0.0
	for _, slab := range r.Best {
		for _, sign := range [...]float64{-1, 1} {
			outermost := nearest{limit: 2}
			for _, at := range r.Failures {
				outermost.offer(-sign*slab.Of(at), at)
			}
			freed := 0.0
			for _, pass := range shape.Thin(inside, looked) {
				freed += float64(bit(-sign*slab.Of(pass) < outermost.keys[1]))
			}
			// A random part lets each of several outliers have its turn.
			if freed *= 1 + u.rng.Float64(); freed > most {
				outlier, most = outermost.points[0], freed
			}
		}
	}
	return outlier, most > 0
}

// trim takes an outlier out of r, if that has more evidence.
func (u *update) trim(r *Region) bool {
	outlier, found := u.outlier(r)
	if !found {
		return false
	}
	rest := slices.DeleteFunc(slices.Clone(r.Failures), func(at shape.Vec) bool { return at == outlier })
	return u.replace([]*Region{r}, rest, []shape.Vec{outlier}, r.logEvidence)
}
