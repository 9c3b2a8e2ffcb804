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

// fewTrials are too few to show that everything fails.
const fewTrials = 30

// verdicts is the archive in the forms that findings are read from.
type verdicts struct {
	space    trial.Space
	bounds   shape.Polygon
	passes   []shape.Vec
	failures []trial.Outcome
	// order is each failure's place among the failures.
	order map[trial.Point]int
	// axes are in the order of shape.Axis. tests has the failures, in order, and then the passes.
	axes  boxes.Axes
	tests []boxes.Test
}

// draft is a finding with the failures that it stands for.
type draft struct {
	Finding
	members []shape.Vec
	pieces  []shape.Shape
}

// Explain groups the failures of any strategy's archive. Reruns are keyed by the failure that was
// run again. The same arguments always give the same report.
func Explain(space trial.Space, outcomes []trial.Outcome, reruns map[trial.Point]Reproduction) Report {
	archive := trial.NewArchive(trial.Domain{Space: space}.Contains, outcomes...)
	v := &verdicts{space: space, bounds: shape.Triangle(space), order: map[trial.Point]int{}}
	tested := make([]trial.Point, 0, archive.Decided())
	for outcome := range archive.Outcomes {
		if tested = append(tested, outcome.Point); outcome.Failed() {
			v.order[outcome.Point], v.failures = len(v.failures), append(v.failures, outcome)
		} else {
			v.passes = append(v.passes, shape.At(outcome.Point))
		}
	}

	v.axes = boxes.NewAxes(trial.Domain{Space: space})
	v.axes[shape.Sum].Name = shape.Sum.String()
	for _, failure := range v.failures {
		v.tests = append(v.tests, boxes.Test{At: trial.Vector{float64(failure.Point.Start), float64(failure.Point.End)}, Failed: true})
	}
	for _, pass := range v.passes {
		v.tests = append(v.tests, boxes.Test{At: trial.Vector{pass.X, pass.Y}})
	}

	drafts := v.drafts(mapOf(region.NewPlane(space, archive)))
	first := map[*draft]int{}
	for _, d := range drafts {
		first[d] = math.MaxInt
		for _, member := range d.members {
			first[d] = min(first[d], v.order[member.Point()])
			rerun := reruns[member.Point()]
			d.Reproduction.Runs += rerun.Runs
			d.Reproduction.Failures += rerun.Failures
		}
	}
	slices.SortFunc(drafts, func(a, b *draft) int { return cmp.Compare(first[a], first[b]) })
	report := Report{Findings: []Finding{}}
	for i, d := range drafts {
		d.ID, d.Failures, d.Example = i+1, len(d.members), v.example(d, reruns)
		report.Findings = append(report.Findings, d.Finding)
	}
	report.SetReplayFlags("")
	report.Coverage = coverageOf(space, tested, report.Findings)
	return report
}

// mapOf fits the regions within a fixed amount of work.
func mapOf(plane *region.Plane) *region.Map {
	const budget, reviews = 180_000_000, 6
	m, spent := new(region.Map).Update(plane, 0, budget*2/3)
	for seed := uint64(1); seed <= reviews && spent < budget; seed++ {
		var work int
		m, work = m.Review(plane, seed, budget-spent)
		spent += work
	}
	return m
}

func (v *verdicts) drafts(m *region.Map) []*draft {
	var drafts []*draft
	var alone []shape.Vec
	for _, group := range touching(m.Regions(), v.bounds) {
		switch r := group[0]; {
		case len(v.passes) == 0 && len(v.failures) < fewTrials:
			// Without a pass any shape fits, and a few failures do not show that everything fails.
			for _, piece := range group {
				alone = append(alone, piece.Failures...)
			}
		case len(group) == 1 && (len(r.Failures) == 1 || r.Form == region.Speck):
			alone = append(alone, r.Failures...)
		case len(group) == 1 && r.Form <= region.CutBox:
			drafts = append(drafts, v.boxed(r))
		case r.Form == region.Stripes:
			drafts = append(drafts, v.striped(r))
		default:
			// An odd form that holds more passes than failures is a pattern in noise.
			if d := v.enclosed(group); d.PassesInside <= len(d.members) {
				drafts = append(drafts, d)
			} else {
				alone = append(alone, d.members...)
			}
		}
	}
	for p := range m.Loose {
		alone = append(alone, shape.At(p))
	}
	var reasons []trial.Reason
	rest := map[trial.Reason][]shape.Vec{}
	for _, at := range alone {
		reason := v.failures[v.order[at.Point()]].Reason
		if i := slices.IndexFunc(drafts, func(d *draft) bool { return d.Reason == reason && d.holds(at) }); i >= 0 {
			drafts[i].add(at)
		} else if rest[reason] = append(rest[reason], at); len(rest[reason]) == 1 {
			reasons = append(reasons, reason)
		}
	}
	for _, reason := range reasons {
		drafts = append(drafts, v.isolated(reason, rest[reason])...)
	}
	return drafts
}

// add takes in a failure that lies in the draft's shape, but was not among those that it was fitted to.
func (d *draft) add(at shape.Vec) {
	d.members = append(d.members, at)
	for axis, value := range shape.Values(at) {
		if failed, named := d.Failed[shape.Axis(axis).String()]; named {
			d.Failed[shape.Axis(axis).String()] = [2]float64{min(failed[0], value), max(failed[1], value)}
		}
	}
}

func (d *draft) holds(at shape.Vec) bool {
	return slices.ContainsFunc(d.pieces, func(s shape.Shape) bool { return s.Contains(at) })
}

// touching groups the regions that are pieces of one irregular whole. Bands, stripes, and boxes that
// touch only boxes, each have a rule of their own and stay apart.
func touching(regions []*region.Region, bounds shape.Polygon) [][]*region.Region {
	joined := func(a, b *region.Region) bool {
		if least, most := min(a.Form, b.Form), max(a.Form, b.Form); a.Reason != b.Reason || least <= region.Band || most <= region.Box || most == region.Stripes {
			return false
		}
		return slices.ContainsFunc(a.Best.Outline(bounds), b.Best.Contains) || slices.ContainsFunc(b.Best.Outline(bounds), a.Best.Contains)
	}
	var groups [][]*region.Region
	for _, r := range regions {
		group := []*region.Region{r}
		groups = slices.DeleteFunc(groups, func(other []*region.Region) bool {
			touches := slices.ContainsFunc(other, func(piece *region.Region) bool { return joined(r, piece) })
			if touches {
				group = append(group, other...)
			}
			return touches
		})
		groups = append(groups, group)
	}
	return groups
}

// example is the failure that lies deepest in the region and in the space, unless reruns spoke against it.
func (v *verdicts) example(d *draft, reruns map[trial.Point]Reproduction) trial.Point {
	var best trial.Point
	highest := math.Inf(-1)
	for _, at := range d.members {
		p, depth := at.Point(), 0.0
		for _, piece := range d.pieces {
			depth = max(depth, piece.Depth(at))
		}
		depth = 1 + min(depth, float64(min(p.Start-v.space.Low(), v.space.High()-p.End, p.Duration()-v.space.MinDuration)))
		if rerun := reruns[p]; rerun.Runs > 0 {
			depth *= float64(rerun.Failures) / float64(rerun.Runs)
		}
		if depth > highest {
			best, highest = p, depth
		}
	}
	return best
}

func (v *verdicts) passesInside(d *draft) int {
	inside := 0
	for _, pass := range v.passes {
		if d.holds(pass) {
			inside++
		}
	}
	return inside
}

// corners rounds a polygon to whole milliseconds.
func corners(outline shape.Polygon) [][2]int {
	rounded := [][2]int{}
	for _, corner := range outline {
		p := corner.Point()
		rounded = append(rounded, [2]int{p.Start, p.End})
	}
	return slices.Compact(rounded)
}
