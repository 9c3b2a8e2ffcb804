package boundary

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"edrbench/internal/region"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// A region in which a test fails with a chance above steady is not flaky, so a pass in it casts doubt on its shape.
const steady = 0.85

// probe is a point on which a region's shapes disagree. It stands for some of the area in doubt, and is a possible test.
type probe struct {
	point trial.Point
	votes region.Votes
	// doubt is that area as a share of the region's, weighted by the variance of the votes.
	doubt float64
}

// survey is the doubt that is left about one region's edge.
type survey struct {
	fit *region.Fit
	// hiding are the regions whose failures would hide this one's.
	hiding []*region.Fit
	probes []probe
	// gains holds the first result of gain for each probe.
	gains  []float64
	checks checks
}

// newSurvey draws probes just inside the edge of one shape and outside another. Edges that lie
// closer together than the resolution give none.
func (s *planar) newSurvey(r *region.Fit, hiding []*region.Fit) *survey {
	const wanted, attempts, enoughBlurred = 96, 400, 100
	v := &survey{fit: r, hiding: hiding}
	if len(r.Shapes) == 0 || r.Blur > 0 && r.Fitted > enoughBlurred {
		return v
	}
	rng := rand.New(rand.NewPCG(s.seed, math.Float64bits(r.Reach.Lo[shape.Sum]+r.Reach.Hi[shape.Duration])))
	// Without a floor, the smaller a region might be, the more tests it would get.
	floor := 0.001 * s.explorer.area
	drawn := 0
	for ; drawn < attempts && len(v.probes) < wanted; drawn++ {
		i, j := drawn%len(r.Shapes), rng.IntN(region.Draws)
		outline := r.Outlines[i]
		at, inward, perimeter := onEdge(outline, rng)
		area := outline.Area()
		if area <= 0 || perimeter == 0 {
			continue
		}
		halfWidth := area / perimeter
		// An outline cuts the corners of a curved edge. The rim of the space is no edge, and moves nothing.
		if depth := r.Shapes[i].Depth(at); math.Abs(depth) < 0.2*halfWidth {
			at = at.Sub(inward.Scale(depth))
		}
		apart := halfWidth
		if j < len(r.Shapes) {
			apart = -r.Shapes[j].Depth(at)
		}
		if apart < s.resolution/2 {
			continue
		}
		apart = min(apart, halfWidth)
		p := at.Add(inward.Scale(apart * rng.Float64())).Point()
		votes := r.Votes(shape.At(p))
		if s.space.Contains(p) && votes != 0 && ^votes != 0 && !likelyIn(hiding, shape.At(p)) {
			// Where the shapes differ by less than the blur, a verdict says little about which is right.
			clarity := apart * apart / (apart*apart + r.Blur*r.Blur/20)
			v.probes = append(v.probes, probe{p, votes, clarity * perimeter * apart / (area + floor)})
		}
	}
	for i := range v.probes {
		v.probes[i].doubt *= doubtFactor(r) * float64(len(r.Shapes)) / region.Draws / float64(drawn)
	}
	v.checks = newChecks(r, s.space, rng)
	for _, p := range v.probes {
		v.gains = append(v.gains, v.gain(p.votes, []region.Votes{^region.Votes(0)}))
	}
	return v
}

// doubtFactor scales a region's uncertainty. The shapes understate it for a new region, and for a rare form, which
// may only approximate the true one.
func doubtFactor(fit *region.Fit) float64 {
	switch {
	case fit.Form > region.Box && fit.Form != region.Ellipse || fit.Passes > 0.5 && fit.Chance > steady && fit.Form != region.Band:
		return 8
	case fit.Fitted < 4:
		return 4
	case fit.Form == region.Band:
		return 1
	}
	return 2.5
}

// onEdge draws a position on an outline, evenly by length.
func onEdge(outline shape.Polygon, rng *rand.Rand) (at, inward shape.Vec, perimeter float64) {
	for i := range outline {
		_, step := outline.Edge(i)
		perimeter += step.Length()
	}
	left := rng.Float64() * perimeter
	for i := range outline {
		from, step := outline.Edge(i)
		length := step.Length()
		if left < length {
			return from.Add(step.Scale(left / length)), step.Left().Scale(1 / length), perimeter
		}
		left -= length
	}
	return at, inward, 0
}

// chanceIn is the probability that v is in one of the regions.
func chanceIn(fits []*region.Fit, v shape.Vec) float64 {
	outside := 1.0
	for _, fit := range fits {
		outside *= 1 - fit.Votes(v).Share()
		if outside == 0 {
			break
		}
	}
	return 1 - outside
}

func likelyIn(fits []*region.Fit, v shape.Vec) bool {
	return slices.ContainsFunc(fits, func(fit *region.Fit) bool { return fit.Likely(v) })
}

func count(votes region.Votes) float64 { return float64(bits.OnesCount64(uint64(votes))) }

// gain is the doubt that a test with these votes is expected to remove, once the planned tests have
// told which of the groups of shapes is right.
func (v *survey) gain(test region.Votes, groups []region.Votes) float64 {
	gain := 0.0
	for _, group := range groups {
		size, failing := count(group), count(group&test)
		if failing == 0 || failing == size {
			continue
		}
		explained := 0.0
		for _, p := range v.probes {
			covariance := count(group&test&p.votes) - failing*count(group&p.votes)/size
			holding := count(p.votes)
			explained += p.doubt * covariance * covariance / (holding * (region.Draws - holding))
		}
		gain += explained * region.Draws * size * v.fit.Chance / (failing * (size - v.fit.Chance*failing))
	}
	return gain
}

// groups divides the shapes by what they say of the planned tests.
func (v *survey) groups(planned []trial.Point) []region.Votes {
	groups := []region.Votes{^region.Votes(0)}
	// In a flaky region a test may pass although a shape holds it, so it tells only an even share of those apart.
	failing := ^region.Votes(0)
	for i := 0.0; v.fit.Chance < steady && i < region.Draws; i += 1 / (1 - v.fit.Chance) {
		failing &^= 1 << int(i)
	}
	for turn, p := range planned {
		votes := v.fit.Votes(shape.At(p)) & region.Votes(bits.RotateLeft64(uint64(failing), turn))
		for i, group := range groups {
			if group&votes != 0 && group&^votes != 0 {
				groups = append(groups, group&^votes)
				groups[i] = group & votes
			}
		}
	}
	return groups
}

// shortlist returns the open probes that would remove the most doubt, given the planned tests.
func (v *survey) shortlist(planned []trial.Point, open func(trial.Point) bool) []scored {
	const kept = 16
	groups := v.groups(planned)
	var list []scored
	for i, p := range v.probes {
		if !open(p.point) {
			continue
		}
		gain := v.gains[i]
		if len(groups) > 1 {
			gain = v.gain(p.votes, groups)
		}
		if gain > 0 {
			list = append(list, scored{p.point, gain})
		}
	}
	slices.SortStableFunc(list, bestFirst)
	return list[:min(kept, len(list))]
}

// surveysOf returns a survey of each region. Those of the last call are reused where nothing
// they depend on has changed.
func (s *planar) surveysOf(m *region.Map) []*survey {
	var surveys []*survey
	for _, r := range m.Regions() {
		if _, waits := s.nextBeside(r); waits {
			surveys = append(surveys, &survey{fit: &region.Fit{}})
			continue
		}
		var hiding []*region.Fit
		for _, other := range m.Regions() {
			if other != r && other.Reason == r.Reason && r.Reach.Gap(&other.Reach) < 0 {
				hiding = append(hiding, other.Fit)
			}
		}
		i := slices.IndexFunc(s.cache.surveys, func(v *survey) bool {
			return v.fit == r.Halfway && slices.Equal(v.hiding, hiding)
		})
		if i >= 0 {
			surveys = append(surveys, s.cache.surveys[i])
		} else {
			surveys = append(surveys, s.newSurvey(r.Halfway, hiding))
		}
	}
	s.cache.surveys = surveys
	return surveys
}
