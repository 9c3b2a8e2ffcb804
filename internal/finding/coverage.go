package finding

import (
	"edrbench/internal/region/coverage"
	"edrbench/internal/region/shape"
	"edrbench/internal/trial"
)

func coverageOf(space trial.Space, tested []trial.Point, findings []Finding) Coverage {
	c := Coverage{Trials: len(tested), LargestGap: coverage.LargestGap(space, tested), WidestBand: map[string]Band{}}
	for axis := range shape.Sum {
		c.WidestBand[axis.String()] = widestBand(space, axis, tested, findings)
	}
	return c
}

// widestBand is the longest run of untested values. A band that has been found is not hiding.
func widestBand(space trial.Space, axis shape.Axis, tested []trial.Point, findings []Finding) Band {
	lo, hi := axis.Range(space)
	known := make([]bool, hi-lo+1)
	for _, p := range tested {
		known[axis.Of(p)-lo] = true
	}
	for _, f := range findings {
		if bounds, named := f.Bounds[axis.String()]; named && f.Shape == ShapeBand && !f.Tentative {
			for value := int(bounds[0]); value <= int(bounds[1]); value++ {
				known[value-lo] = true
			}
		}
	}
	var widest Band
	run := 0
	for i := range known {
		if run++; known[i] {
			run = 0
		} else if float64(run) > widest.Width {
			widest = Band{Width: float64(run), From: float64(lo + i - run + 1), To: float64(lo + i)}
		}
	}
	return widest
}
