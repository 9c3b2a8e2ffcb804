package finding

import (
	"cmp"
	"math"
	"slices"

	"edrbench/internal/region/boxes"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

// verdicts holds the points that passed or failed, in the order of the archive.
type verdicts struct {
	domain  trial.Domain
	archive *trial.Archive
	axes    boxes.Axes
	tests   []boxes.Test
	// reruns has an entry for each of the tests.
	reruns []Reproduction
}

// area is the part of the domain that a finding covers: planar shapes, or a box of any dimension.
type area interface {
	holds(*trial.Vector) bool
	// depth is above zero, and grows with the distance from the edge.
	depth(*trial.Vector) float64
}

// draft is a finding with its area. members are its failures, as indexes of verdicts.tests.
type draft struct {
	Finding
	area
	members []int
}

// Find groups the failures of any strategy's archive. Reruns are keyed by the failure that was
// run again. The same arguments always give the same report.
func Find(domain trial.Domain, outcomes []trial.Outcome, reruns map[trial.Point]Reproduction) Report {
	archive := trial.NewArchive(domain.Contains, outcomes...)
	v := &verdicts{domain: domain, archive: archive, axes: axesOf(domain)}
	for outcome := range archive.Outcomes {
		v.tests = append(v.tests, boxes.Test{At: domain.Vector(outcome.Point), Failed: outcome.Failed(), Reason: outcome.Reason})
		v.reruns = append(v.reruns, reruns[outcome.Point])
	}
	var drafts []*draft
	if len(domain.Parameters) == 0 {
		drafts = newPlane(v).fit()
	} else {
		drafts = v.fitBoxes()
	}
	slices.SortFunc(drafts, func(a, b *draft) int { return cmp.Compare(v.place(a), v.place(b)) })
	findings := []Finding{}
	for i, d := range drafts {
		d.ID, d.Failures, d.Example = i+1, len(d.members), domain.At(v.example(d))
		for _, member := range d.members {
			d.Members = append(d.Members, domain.At(v.tests[member].At))
			d.Reproduction.Runs += v.reruns[member].Runs
			d.Reproduction.Failures += v.reruns[member].Failures
		}
		d.FailureRate = math.Round(100*d.FailureRate) / 100
		findings = append(findings, d.Finding)
	}
	return Report{Findings: findings, Coverage: v.coverage(findings)}
}

// place orders the findings by their first failures, with the unreproduced ones last.
func (v *verdicts) place(d *draft) int {
	if d.Unreproduced {
		return len(v.tests) + slices.Min(d.members)
	}
	return slices.Min(d.members)
}

// axesOf lists the axes that a rule can bound. Without further parameters they match shape.Axis, in order and name.
func axesOf(domain trial.Domain) boxes.Axes {
	axes := boxes.NewAxes(domain)
	if len(domain.Parameters) == 0 {
		axes[shape.Sum].Name = shape.Sum.String()
	}
	return axes
}

// newDraft counts the passes in the area. The members must have one reason.
func (v *verdicts) newDraft(form Shape, members []int, within area) *draft {
	d := &draft{members: members, area: within, Finding: Finding{
		Reason: v.tests[members[0]].Reason, Shape: form,
		Bounds: map[string][2]float64{}, Failed: map[string][2]float64{}, Uncertainty: map[string][2]float64{},
	}}
	for i := range v.tests {
		if !v.tests[i].Failed && d.holds(&v.tests[i].At) {
			d.PassesInside++
		}
	}
	return d
}

// example is the failure that lies deepest in the area. One that passed in reruns counts for less.
func (v *verdicts) example(d *draft) (best trial.Vector) {
	highest := math.Inf(-1)
	for _, member := range d.members {
		depth := d.depth(&v.tests[member].At)
		if rerun := v.reruns[member]; rerun.Runs > 0 {
			depth *= float64(rerun.Failures) / float64(rerun.Runs)
		}
		if depth > highest {
			best, highest = v.tests[member].At, depth
		}
	}
	return best
}

// connected puts pieces into one group if they touch, directly or through other pieces.
func connected[T any](pieces []T, touch func(a, b T) bool) (groups [][]T) {
	for _, piece := range pieces {
		var group []T
		groups = slices.DeleteFunc(groups, func(other []T) bool {
			touches := slices.ContainsFunc(other, func(old T) bool { return touch(piece, old) })
			if touches {
				group = append(group, other...)
			}
			return touches
		})
		groups = append(groups, append(group, piece))
	}
	return groups
}

// times is where a point lies in the plane of t_start and t_end.
func times(at *trial.Vector) shape.Vec { return shape.Vec{X: at[0], Y: at[1]} }

// outlineAround is the convex hull of some tests.
func (v *verdicts) outlineAround(members []int) [][2]int {
	points := make([]shape.Vec, len(members))
	for i, member := range members {
		points[i] = times(&v.tests[member].At)
	}
	return corners(shape.Hull(points))
}

// corners rounds a polygon to whole milliseconds.
func corners(outline shape.Polygon) [][2]int {
	rounded := [][2]int{}
	for _, corner := range outline {
		rounded = append(rounded, [2]int{corner.Point().Start, corner.Point().End})
	}
	return slices.Compact(rounded)
}
