package findings

import (
	"math"
	"slices"

	"edrbench/internal/explain"
	"edrbench/internal/localize"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Localized gives the stored results of fault localisation by the ID of their finding. Findings merge and
// get other numbers as a campaign goes on, so a result belongs to the one that holds its failing tuple.
// With an error it still returns the results that can be read.
func Localized(from *store.Store, campaign int64, report explain.Report) (map[int]localize.Result, error) {
	results, err := localize.Results(from.Dir(), campaign)
	byFinding := map[int]localize.Result{}
	for _, result := range results {
		holders := slices.DeleteFunc(slices.Clone(report.Findings), func(f explain.Finding) bool { return !Encloses(f, *result.Failing) })
		if len(holders) > 1 {
			holders = slices.DeleteFunc(holders, func(f explain.Finding) bool { return f.ID != result.Origin.Finding })
		}
		if len(holders) == 1 {
			byFinding[holders[0].ID] = result
		}
	}
	return byFinding, err
}

// Encloses reports whether a point is within a finding's bounds, or as far past them as the region may reach.
func Encloses(f explain.Finding, p trial.Point) bool {
	values, start, end := p.More.Map(), float64(p.Start), float64(p.End)
	values["t_start"], values["t_end"], values["duration"], values["sum"] = start, end, end-start, start+end
	for axis, value := range values {
		bounds, named := f.Bounds[axis]
		low, high := bounds[0]-f.Uncertainty[axis][0], bounds[1]+f.Uncertainty[axis][1]
		if f.Period > 0 {
			value -= f.Period * math.Floor((value-low)/f.Period)
		}
		if named && (value < low || value > high) {
			return false
		}
	}
	return true
}
