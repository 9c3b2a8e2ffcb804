package finding

import (
	"slices"

	"edrbench/internal/region/boxes"
	"edrbench/internal/region/coverage"
	"edrbench/internal/trial"
)

func (v *verdicts) coverage(findings []Finding) Coverage {
	tested := make([]trial.Point, len(v.tests))
	for i := range v.tests {
		tested[i] = times(&v.tests[i].At).Point()
	}
	c := Coverage{Trials: len(tested), LargestGap: coverage.LargestGap(v.domain.Space, tested), WidestBand: map[string]Band{}}
	for a := range v.axes.Plain() {
		c.WidestBand[v.axes[a].Name] = v.widestBand(&v.axes[a], findings)
	}
	return c
}

// widestBand is the longest run of untested values, apart from those inside a band that is known to fail.
func (v *verdicts) widestBand(axis *boxes.Axis, findings []Finding) (widest Band) {
	tested := []float64{axis.Min - axis.Step, axis.Max + axis.Step}
	for i := range v.tests {
		tested = append(tested, axis.Of(&v.tests[i].At))
	}
	slices.Sort(tested)
	for i, after := range tested[1:] {
		from, to := axis.Rounded(tested[i]+axis.Step), axis.Rounded(after-axis.Step)
		covers := func(f Finding) bool {
			bounds, named := f.Bounds[axis.Name]
			return named && f.Shape == ShapeBand && !f.Tentative && !axis.Nominal && bounds[0] <= from && to <= bounds[1]
		}
		if width := axis.Rounded(after - tested[i] - axis.Step); width > widest.Width && !slices.ContainsFunc(findings, covers) {
			widest = Band{Width: width, From: from, To: to}
		}
	}
	return widest
}
