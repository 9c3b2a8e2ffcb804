package compare

import (
	"slices"

	"edrbench/internal/region/boxes"
	"edrbench/internal/report/describe"
	"edrbench/internal/trial"
)

// Edge is one side of a defect's region. Before and After are the outermost values at which a test failed.
type Edge struct {
	Axis string `json:"axis"`
	// Side is "low" or "high".
	Side   string  `json:"side"`
	Unit   string  `json:"unit"`
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// movedEdges lists the edges beyond which one campaign has failures where the other has passes.
func (p pair) movedEdges(before, after []*defect) []Edge {
	// retreats gives the wider region's value as Before.
	edges := p.retreats(before, after)
	for _, edge := range p.retreats(after, before) {
		edge.Before, edge.After = edge.After, edge.Before
		edges = append(edges, edge)
	}
	slices.SortStableFunc(edges, func(a, b Edge) int { return slices.Compare([]string{a.Axis, b.Side}, []string{b.Axis, a.Side}) })
	return edges
}

// retreats lists the edges of the narrow defects that lie well inside a wide one.
func (p pair) retreats(wide, narrow []*defect) (edges []Edge) {
	for _, n := range narrow {
		for _, c := range n.Conditions {
			for side := range 2 {
				for _, w := range wide {
					if edge, moved := p.retreat(w, n, narrow, c.Axis, side); moved {
						edges = append(edges, edge)
						break
					}
				}
			}
		}
	}
	return edges
}

// retreat looks at one edge of the narrow defect. side is 0 for the low one and 1 for the high one.
func (p pair) retreat(wide, narrow *defect, pieces []*defect, axis *boxes.Axis, side int) (_ Edge, moved bool) {
	if narrow.hull == nil || narrow.Tentative || axis.Nominal || wide.Period > 0 || narrow.Period > 0 || p.cannotSee(wide) != "" {
		return Edge{}, false
	}
	// past is how far a point lies outside the narrow defect's outermost failure.
	outward, edge := float64(2*side-1), narrow.Failed[axis.Name][side]
	past := func(at trial.Point) float64 { return outward * (narrow.valueOf(axis, narrow.domain.Vector(at)) - edge) }
	doubt := outward*(narrow.Bounds[axis.Name][side]-edge) + narrow.Uncertainty[axis.Name][side]
	unit := unitOf(axis, narrow.run.Description.Parameters)
	if unit == "ms" {
		doubt += float64(max(p.before.ResolutionMs, p.after.ResolutionMs))
	}
	// The strip is the part of the wide defect past the edge. What lies outside the other campaign's space shows nothing.
	inStrip := func(points []trial.Point) []trial.Point {
		return slices.DeleteFunc(wide.inside(points), func(at trial.Point) bool { return past(at) <= 0 || !narrow.domain.Contains(at) })
	}
	if slices.ContainsFunc(pieces, func(piece *defect) bool { return len(inStrip(piece.Members)) > 0 }) {
		return Edge{}, false
	}
	failures, passes := inStrip(wide.Members), inStrip(narrow.run.passes(wide.OnlyOn))
	furthest := 0.0
	for _, at := range failures {
		furthest = max(furthest, past(at))
	}
	moved = furthest > doubt && wide.unlikelyToPass(len(passes)) && narrow.unlikelyToPass(len(passes))
	if !wide.sharp() || !narrow.sharp() {
		// The rate of the whole region says little about its edge, so the strip's own verdicts must differ.
		moved = moved && chanceOfSplit(len(failures), len(inStrip(wide.run.passes(wide.OnlyOn))), len(passes)) <= byChance
	}
	return Edge{axis.Name, []string{"low", "high"}[side], unit, axis.Rounded(edge + outward*furthest), edge}, moved
}

// sharp reports whether a defect's rule is firm, and no test in its region has passed.
func (d *defect) sharp() bool {
	return !d.Tentative && d.Blur == 0 && d.PassesInside+d.passesInside == 0 && d.Reproduction.Failures == d.Reproduction.Runs
}

// chanceOfSplit is the probability that one campaign gets all the failures if both test the same ECU (Fisher's exact test).
func chanceOfSplit(failures, ownPasses, otherPasses int) float64 {
	chance := 1.0
	for i := range failures {
		own := failures + ownPasses - i
		chance *= float64(own) / float64(own+otherPasses)
	}
	return chance
}

// unitOf relies on the parameters' order, which is that of the domain's dimensions.
func unitOf(axis *boxes.Axis, parameters []describe.Parameter) string {
	if axis.First < len(parameters) {
		return parameters[axis.First].Unit
	}
	return ""
}
