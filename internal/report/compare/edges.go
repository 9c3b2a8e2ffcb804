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
	if narrow.hull == nil || axis.Nominal || wide.Period > 0 || narrow.Period > 0 || p.cannotSee(wide) != "" {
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
	furthest := 0.0
	for _, member := range wide.Members {
		// A failure outside the other campaign's space shows nothing, and neither does one in another piece of the same defect.
		if past(member) > max(furthest, doubt) && narrow.domain.Contains(member) &&
			!slices.ContainsFunc(pieces, func(piece *defect) bool { return piece != narrow && piece.mayReach(member) }) {
			furthest = past(member)
		}
	}
	passes := slices.DeleteFunc(wide.inside(narrow.run.passes(wide.OnlyOn)), func(at trial.Point) bool { return past(at) <= 0 })
	moved = furthest > 0 && wide.unlikelyToPass(len(passes)) && narrow.unlikelyToPass(len(passes))
	return Edge{axis.Name, []string{"low", "high"}[side], unit, axis.Rounded(edge + outward*furthest), edge}, moved
}

// unitOf relies on the parameters' order, which is that of the domain's dimensions.
func unitOf(axis *boxes.Axis, parameters []describe.Parameter) string {
	if axis.First < len(parameters) {
		return parameters[axis.First].Unit
	}
	return ""
}
