package report

import (
	"maps"
	"math"
	"slices"
	"strings"

	"edrbench/internal/finding"
	"edrbench/internal/localize"
	"edrbench/internal/store"
	"edrbench/internal/trial"
)

// Localized gives the stored results of fault localisation by the ID of their finding. Findings merge and
// get other numbers as a campaign goes on, so a result belongs to the one that holds its failing tuple.
// With an error it still returns the results that can be read.
func Localized(from *store.Store, campaign store.Campaign, report finding.Report) (map[int]localize.Result, error) {
	results, err := localize.Results(from.Dir(), campaign.ID)
	byFinding, ranges := map[int]localize.Result{}, campaign.Search.Ranges()
	for _, result := range results {
		holders := slices.DeleteFunc(slices.Clone(report.Findings), func(f finding.Finding) bool { return !Encloses(ranges, f, *result.Failing) })
		if i := slices.IndexFunc(holders, func(f finding.Finding) bool { return f.Example == *result.Failing }); i >= 0 {
			holders = holders[i : i+1]
		} else if len(holders) > 1 {
			holders = slices.DeleteFunc(holders, func(f finding.Finding) bool { return f.ID != result.Origin.Finding })
		}
		if len(holders) == 1 {
			byFinding[holders[0].ID] = result
		}
	}
	return byFinding, err
}

// Encloses reports whether a point is within a finding's bounds, or as far past them as the region may reach.
// A finding that has no bounds, such as one failing drive, encloses the points near its example.
func Encloses(ranges trial.Domain, f finding.Finding, p trial.Point) bool {
	if len(f.Bounds) == 0 && f.Shape != finding.ShapeEverywhere {
		return ranges.Near(f.Example, p)
	}
	values := map[string]float64{"t_start": float64(p.Start), "t_end": float64(p.End), "duration": float64(p.Duration()), "sum": float64(p.Start + p.End)}
	maps.Insert(values, p.Params.All)
	for axis, bounds := range f.Bounds {
		value := values[axis]
		if a, b, isSum := strings.Cut(axis, " + "); isSum {
			value = values[a] + values[b]
		} else if a, b, isDifference := strings.Cut(axis, " - "); isDifference {
			value = values[a] - values[b]
		}
		low, high := bounds[0]-f.Uncertainty[axis][0], bounds[1]+f.Uncertainty[axis][1]
		if f.Period > 0 {
			value -= f.Period * math.Floor((value-low)/f.Period)
		}
		if failing, nominal := f.Categories[axis]; value < low || value > high || nominal && !slices.Contains(failing, int(value)) {
			return false
		}
	}
	return true
}
