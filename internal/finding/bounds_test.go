package finding

import (
	"testing"

	"edrbench/internal/trial"
)

func TestStripesEncloseTheirRepeats(t *testing.T) {
	stripes := Finding{Bounds: map[string][2]float64{"t_end": {-520, -500}}, Period: 500}
	if !stripes.Encloses(trial.Domain{}, trial.Point{End: -1510}) || stripes.Encloses(trial.Domain{}, trial.Point{End: -1530}) {
		t.Error("the stripes are not repeated at their period")
	}
}

func TestEnclosesLooksAtEveryParameter(t *testing.T) {
	domain := trial.Domain{Space: trial.DefaultSpace(), Parameters: trial.Parameters{
		{Name: "delay", Min: 0, Max: 900, Type: trial.Int}, {Name: "gear", Min: 0, Max: 3, Type: trial.Int, Nominal: true},
	}}
	at := func(delay, gear float64) trial.Point { return domain.At(trial.Vector{-2000, -100, delay, gear}) }
	for name, test := range map[string]struct {
		finding Finding
		outside trial.Point
	}{
		"no bounds":    {Finding{Shape: ShapePoint, Example: at(100, 2)}, at(800, 2)},
		"a sum":        {Finding{Bounds: map[string][2]float64{"t_end + delay": {0, 200}}}, at(800, 2)},
		"a difference": {Finding{Bounds: map[string][2]float64{"t_end - delay": {-400, -200}}}, at(0, 2)},
		"categories":   {Finding{Bounds: map[string][2]float64{"gear": {0, 2}}, Categories: map[string][]int{"gear": {0, 2}}}, at(200, 1)},
	} {
		if !test.finding.Encloses(domain, at(200, 2)) || test.finding.Encloses(domain, test.outside) {
			t.Errorf("%s: want %v inside and %v outside", name, at(200, 2), test.outside)
		}
	}
}
